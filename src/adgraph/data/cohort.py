"""Joins participants to features, and accounts for everyone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from adgraph.data.block import Block
from adgraph.data.checks import (
    Failure,
    duplicated,
    families,
    identifying,
    in_another_unit,
    unusable,
)
from adgraph.data.design import OF_SCANS, with_scan_facts
from adgraph.data.extraction import Extraction
from adgraph.data.filters import filtered_out, held_out
from adgraph.data.joining import joinable
from adgraph.data.lookalikes import joined, look_alikes
from adgraph.data.matching import SCANS
from adgraph.data.members import (
    HELD_OUT,
    Exclusion,
    Rules,
    choose_members,
    not_selected,
    of_task,
    with_labels,
)
from adgraph.data.outcome_columns import has_outcome, outcome_columns
from adgraph.data.visits import VISIT_NUMBER, other_dates, people_of
from adgraph.errors import StudyError
from adgraph.rows import person_of

# People with one value here are on one side of every split.
GROUP = "split_group"


def membership(feature_set: str) -> str:
    """The column of the cohort's subjects that says who is in a feature set."""
    return f"has_{feature_set}"


@dataclass(frozen=True)
class Cohort:
    """`subjects` has everyone used, with the `membership` of each feature set."""

    subjects: pd.DataFrame
    exclusions: pd.DataFrame

    def counts(self) -> dict[str, int]:
        """Of people, but for the `visits` in use."""
        used, people = set(map(person_of, self.subjects.index)), self.exclusions["participant_id"]
        people = people.map(person_of)
        lost = self.exclusions["lost"].groupby(people).any().drop(list(used), errors="ignore")
        apart = people[self.exclusions["category"] == HELD_OUT].nunique()
        counts = {
            "people": len(used) + len(lost),
            "used": len(used),
            "not_selected": len(lost) - int(lost.sum()) - apart,
            "excluded": int(lost.sum()),
        } | ({"held_out": apart} if apart else {})
        return counts | ({"visits": len(self.subjects)} if VISIT_NUMBER in self.subjects else {})

    def describe(self) -> str:
        counts = self.counts()
        reasons = Counter(self.exclusions.loc[self.exclusions["lost"], "category"])
        why = ", ".join(f"{category}: {count}" for category, count in reasons.most_common())
        visits = f" at {counts['visits']} visits" if "visits" in counts else ""
        apart = f"{counts['held_out']} held out, " if "held_out" in counts else ""
        return (
            f"{counts['people']} people: {counts['used']} used{visits}, {apart}"
            f"{counts['not_selected']} not selected, {counts['excluded']} excluded"
            + (f" ({why})" if why else "")
        )


def build_cohort(
    participants: pd.DataFrame,
    extractions: Mapping[str, Extraction],
    blocks: Mapping[str, Block],
    rules: Rules,
) -> Cohort:
    selection = rules.selection
    if rules.all_visits and not participants.index.map(person_of).has_duplicates:
        raise StudyError(
            "data.all_visits needs a row for each visit, with its own label, but nobody has more "
            "than one among the participants. Add the rows, or set it to false in params.yaml."
        )
    found = joinable(participants, extractions, blocks, rules.visit_window)
    # Readers may know the software. What describes a scan is looked for in each feature set.
    columns = [name for name in rules.needed if name != "software"]
    _require_columns(participants, [*selection.where, *columns], rules.present)
    needed = [name for name in columns if name not in OF_SCANS]
    everyone = sorted(set(participants.index).union(*(each.ids for each in found.values())))

    filtered = filtered_out(everyone, participants, selection.where, selection.leave_out)
    exclusions = [not_selected(subject, reason) for subject, reason in filtered.items()]
    apart, rest = held_out(participants, rules.held_out), []
    for subject in (subject for subject in everyone if subject not in filtered):
        if person_of(subject) in apart:
            exclusions.append(
                Exclusion(subject, f"{HELD_OUT}: by hold_out.where", "all", HELD_OUT, False)
            )
        else:
            rest.append(subject)
    if apart and not participants.index.isin(rest).any():
        raise StudyError(
            "params.yaml: hold_out.where holds everyone out, so nobody is left to train on."
        )
    kept = with_labels(participants[participants.index.isin(rest)], rules)
    members, unwanted = choose_members(rest, kept, found, blocks, rules, needed)
    exclusions += unwanted
    alike = []
    for name, extraction in found.items():
        dates = extraction.visits | extraction.dates  # a visit may be named by its date
        late = other_dates(kept.loc[members[name]], dates, selection.window_days)
        exclusions += [Exclusion(s, why, name, "of another date", False) for s, why in late.items()]
        members[name] = [subject for subject in members[name] if subject not in late]
        failed = _failures(extraction, blocks[name], kept.loc[members[name]], rules)
        exclusions += [Exclusion(s, why, name, kind, True) for s, (kind, why) in failed.items()]
        used = extraction.features.loc[[s for s in members[name] if s not in failed]]
        kept[membership(name)] = kept.index.isin(used.index)
        telling = identifying(used, blocks[name])
        # Many visits of few people would make strangers pass for look-alikes.
        telling = telling[~telling.index.map(person_of).duplicated()]
        alike += [telling.index[rows] for rows in look_alikes(telling.to_numpy())]
    subjects = kept[kept[list(map(membership, found))].any(axis=1)].sort_index()
    return Cohort(
        _grouped(subjects, alike).drop(
            columns=["problem", "visit", "date", SCANS], errors="ignore"
        ),
        pd.DataFrame(sorted(exclusions), columns=Exclusion._fields).astype({"lost": bool}),
    )


def _failures(
    found: Extraction, block: Block, people: pd.DataFrame, rules: Rules
) -> dict[str, Failure]:
    sized = block.name in rules.use_head_size and block.essential
    from_table = sized and "head_size" in people and not block.head_size
    failed = unusable(found, block, people, people["head_size"].median() if from_table else None)
    facts = [name for name in rules.needed if name in OF_SCANS and block.essential]
    for name, values in with_scan_facts(people, found, block).reindex(columns=facts).items():
        unknown = Failure("missing covariate", f"no {name}, which params.yaml uses")
        failed = dict.fromkeys(values.index[values.isna()], unknown) | failed
    measures = found.features.loc[people.index.drop(list(failed))]
    failed |= in_another_unit(measures, measures.median(), block)
    measures = measures.drop(index=list(failed), errors="ignore")
    return failed | duplicated(
        identifying(measures, block), people[["label", *outcome_columns(people)]]
    )


def _grouped(subjects: pd.DataFrame, alike: list[pd.Index]) -> pd.DataFrame:
    """Each family, and each set of brains that look like one, is named for its first member."""
    people = subjects[~subjects.index.map(person_of).duplicated()].rename(index=person_of)
    groups = [people.index.get_indexer(ids.map(person_of)) for ids in alike]
    groups += map(people.index.get_indexer, families(subjects))
    return subjects.assign(
        **{GROUP: people.index[joined(len(people), groups)[people_of(subjects.index)]]}
    )


def check_loss(
    cohort: Cohort, feature_sets: Sequence[str], max_loss: float, tasks: Sequence[str] = ()
) -> None:
    """Stop if too much is lost of the whole cohort, of one feature set's, or of one of `tasks`."""
    lost = cohort.exclusions[cohort.exclusions["lost"]]
    unused = lost[~lost["participant_id"].isin(cohort.subjects.index)]
    losses = {"the cohort": (unused, len(cohort.subjects))} | {
        f"the {name} cohort": (
            lost[lost["feature_set"] == name],
            cohort.subjects[membership(name)].sum(),
        )
        for name in feature_sets
    }
    for task in tasks:
        used = has_outcome(cohort.subjects, task).sum()
        losses[f"the {of_task(task)}"] = lost[lost["feature_set"] == of_task(task)], used
    unit = "visits" if "visits" in cohort.counts() else "people"
    for name, (rows, used) in losses.items():
        count = rows["participant_id"].nunique()
        if count > max_loss * (count + used):
            causes = "; ".join(
                f"{category}: {len(group)}, such as {group['participant_id'].iloc[0]} "
                f"({group['reason'].iloc[0]})"
                for category, group in rows.groupby("category")
            )
            raise StudyError(
                f"{count} of {count + used} {unit} in {name} would be lost, which is over "
                f"{max_loss:.0%}. {causes}. Mend the inputs, or raise cohort.max_loss in "
                "params.yaml to go on without them."
            )


def _require_columns(
    participants: pd.DataFrame, columns: Sequence[str], present: Sequence[str]
) -> None:
    given = participants.dropna(axis=1, how="all")
    problems = [
        f"params.yaml uses the column {column!r}, which the participants table lacks or leaves "
        "empty. Add it, or name its header under data.columns."
        for column in (*columns, *present)
        if column not in given
    ]
    if problems:
        raise StudyError(*problems)
