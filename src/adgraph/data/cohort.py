"""Joins participants to features, and accounts for everyone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from adgraph.data.block import Block
from adgraph.data.checks import Failure, duplicated, identifying, in_another_unit, unusable
from adgraph.data.design import OF_SCANS, with_scan_facts
from adgraph.data.extraction import Extraction
from adgraph.data.filters import filtered_out
from adgraph.data.labels import class_of_label, label_names
from adgraph.data.lookalikes import joined, look_alikes
from adgraph.data.matching import SCANS, matched, respelled, rows_for
from adgraph.data.visits import other_dates
from adgraph.errors import StudyError
from adgraph.params import Selection

_NOT_SELECTED = "not selected"
# People with one value here are on one side of every split.
GROUP = "split_group"


def membership(feature_set: str) -> str:
    """The column of the cohort's subjects that says who is in a feature set."""
    return f"has_{feature_set}"


@dataclass(frozen=True)
class Rules:
    """Who belongs in the cohort.

    `classes` lists, for each feature set, the classes of the tasks that run on it. `needed` names
    the columns that a subject cannot do without. A `registry` lists people whether or not they
    were scanned, so those without features are no loss. `use_head_size` names feature sets.
    Someone must have a value in each column of `present`.
    """

    selection: Selection
    classes: Mapping[str, Sequence[Sequence[str]]]
    needed: Sequence[str] = ()
    registry: bool = False
    use_head_size: Sequence[str] = ()
    present: Sequence[str] = ()


class Exclusion(NamedTuple):
    participant_id: str
    reason: str
    feature_set: str
    category: str
    lost: bool


@dataclass(frozen=True)
class Cohort:
    """`subjects` has everyone used, with the `membership` of each feature set."""

    subjects: pd.DataFrame
    exclusions: pd.DataFrame

    def counts(self) -> dict[str, int]:
        unused = self.exclusions[~self.exclusions["participant_id"].isin(self.subjects.index)]
        lost = unused.groupby("participant_id")["lost"].any()
        return {
            "people": len(self.subjects) + len(lost),
            "used": len(self.subjects),
            "not_selected": len(lost) - int(lost.sum()),
            "excluded": int(lost.sum()),
        }

    def describe(self) -> str:
        counts = self.counts()
        reasons = Counter(self.exclusions.loc[self.exclusions["lost"], "category"])
        why = ", ".join(f"{category}: {count}" for category, count in reasons.most_common())
        return (
            f"{counts['people']} people: {counts['used']} used, {counts['not_selected']} not "
            f"selected, {counts['excluded']} excluded" + (f" ({why})" if why else "")
        )


def joinable(
    participants: pd.DataFrame, extractions: Mapping[str, Extraction]
) -> dict[str, Extraction]:
    """Each with its IDs spelled as in the participants table, or else as in an earlier set."""
    found = {}
    others: list[str] = []
    for name, each in extractions.items():
        rows = rows_for(each, participants)
        rest = [s for s in each.ids if s not in rows]
        if rest and not rows:
            raise StudyError(
                f"No ID of the {name} inputs ({', '.join(rest[:3])}) is in the participants table "
                f"({', '.join(participants.index[:3])}). `adgraph check` looks for a column that "
                "would match. If the IDs hold more than the person, set data.id_pattern in "
                "params.yaml."
            )
        spelling = matched(rest, others)
        others += [subject for subject in rest if subject not in spelling]
        found[name] = respelled(each, rows | spelling)
    return found


def build_cohort(
    participants: pd.DataFrame,
    extractions: Mapping[str, Extraction],
    blocks: Mapping[str, Block],
    rules: Rules,
) -> Cohort:
    selection = rules.selection
    found = joinable(participants, extractions)
    # Readers may know the software. What describes a scan is looked for in each feature set.
    columns = [name for name in rules.needed if name != "software"]
    _require_columns(participants, [*selection.where, *columns], rules.present)
    needed = [name for name in columns if name not in OF_SCANS]
    present = {name: set(each.ids) for name, each in found.items()}
    everyone = sorted(set(participants.index).union(*present.values()))

    filtered = filtered_out(everyone, participants, selection.where, selection.leave_out)
    kept = participants[~participants.index.isin(list(filtered))]
    names = label_names(
        kept["label"].dropna(),
        standard=selection.standard_labels,
        rename=selection.rename,
        classes={name for tasks in rules.classes.values() for task in tasks for name in task},
    )
    kept = kept.assign(label=kept["label"].map(names))
    wanted = {
        name: {
            label
            for task in tasks
            for label in class_of_label(task, standard=selection.standard_labels)
        }
        for name, tasks in rules.classes.items()
    }

    exclusions = []
    members: dict[str, list[str]] = {name: [] for name in found}
    rows = kept.to_dict("index")
    for subject in everyone:
        has = [name for name in found if subject in present[name]]
        if reason := filtered.get(subject):
            exclusions.append(_not_selected(subject, reason))
        elif rules.registry and not has:
            exclusions.append(_not_selected(subject, "no scan among the inputs"))
        elif exclusion := _person_exclusion(subject, rows.get(subject), has, wanted, needed):
            exclusions.append(exclusion)
        else:
            for name in has:
                if rows[subject]["label"] in wanted[name]:
                    members[name].append(subject)

    alike = []
    for name, extraction in found.items():
        late = other_dates(kept.loc[members[name]], extraction.dates, selection.window_days)
        exclusions += [Exclusion(s, why, name, "of another date", False) for s, why in late.items()]
        members[name] = [subject for subject in members[name] if subject not in late]
        failed = _failures(extraction, blocks[name], kept.loc[members[name]], rules)
        exclusions += [Exclusion(s, why, name, kind, True) for s, (kind, why) in failed.items()]
        used = extraction.features.loc[[s for s in members[name] if s not in failed]]
        kept[membership(name)] = kept.index.isin(used.index)
        telling = identifying(used, blocks[name])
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
    return failed | duplicated(identifying(measures, block), people["label"])


def _grouped(subjects: pd.DataFrame, alike: list[pd.Index]) -> pd.DataFrame:
    """Each family, and each set of brains that look like one, is named for its first member."""
    groups = [subjects.index.get_indexer(ids) for ids in alike]
    if "family" in subjects:
        for family, rows in subjects.groupby("family").indices.items():
            # More than a test fold holds.
            if len(rows) > max(10, len(subjects) / 5):
                raise StudyError(
                    f"{len(rows)} of {len(subjects)} people are in the family {family!r}, too "
                    "many to keep on one side of every split. If it stands for no relatives, say "
                    f"so in params.yaml, with data.codes: {{family: {{{family}: n/a}}}}."
                )
            groups.append(np.asarray(rows))
    return subjects.assign(**{GROUP: subjects.index[joined(len(subjects), groups)]})


def check_loss(cohort: Cohort, feature_sets: Sequence[str], max_loss: float) -> None:
    """Stop if too much of the whole cohort, or of one feature set's, is lost."""
    lost = cohort.exclusions[cohort.exclusions["lost"]]
    unused = lost[~lost["participant_id"].isin(cohort.subjects.index)]
    losses = {"the cohort": (unused, len(cohort.subjects))} | {
        f"the {name} cohort": (
            lost[lost["feature_set"] == name],
            cohort.subjects[membership(name)].sum(),
        )
        for name in feature_sets
    }
    for name, (rows, used) in losses.items():
        count = rows["participant_id"].nunique()
        if count > max_loss * (count + used):
            causes = "; ".join(
                f"{category}: {len(group)}, such as {group['participant_id'].iloc[0]} "
                f"({group['reason'].iloc[0]})"
                for category, group in rows.groupby("category")
            )
            raise StudyError(
                f"{count} of {count + used} people in {name} would be lost, which is over "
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


def _not_selected(subject: str, reason: str) -> Exclusion:
    return Exclusion(subject, f"{_NOT_SELECTED}: {reason}", "all", _NOT_SELECTED, False)


def _person_exclusion(
    subject: str,
    row: Mapping[Any, Any] | None,
    has: Sequence[str],
    wanted: Mapping[str, set[str]],
    needed: Sequence[str],
) -> Exclusion | None:
    """Why someone is in no feature set's cohort, whatever their features are."""
    if row is None:
        return Exclusion(
            subject, "no label: not in the participants table", "all", "no label", True
        )
    if pd.isna(row["label"]):
        why = row["problem"] if pd.notna(row.get("problem")) else "the cell is empty"
        return Exclusion(subject, f"no label: {why}", "all", "no label", True)
    if not any(row["label"] in wanted[name] for name in has or wanted):
        return _not_selected(subject, f"the label {row['label']} is in no task on their features")
    if not has:
        return Exclusion(
            subject, "no features: no file or row has this ID", "all", "no features", True
        )
    if missing := [column for column in needed if pd.isna(row[column])]:
        reason = f"no {missing[0]}, which params.yaml uses"
        return Exclusion(subject, reason, "all", "missing covariate", True)
    return None
