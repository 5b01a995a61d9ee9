"""Joins participants to features, and accounts for everyone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from adgraph.data.checks import duplicated, implausible, implausible_head_sizes
from adgraph.data.extraction import Extraction
from adgraph.data.filters import filtered_out
from adgraph.data.identity import match_key
from adgraph.data.labels import class_of_label, label_names
from adgraph.data.visits import other_visits
from adgraph.errors import StudyError

_NOT_SELECTED = "not selected"


@dataclass(frozen=True)
class Rules:
    """Who belongs in the cohort: params.yaml's `cohort` section, and what the tasks ask for.

    `classes` lists, for each feature set, the classes of the tasks that run on it. `needed` names
    the columns that a subject cannot do without. A `registry` lists people whether or not they
    were scanned, so those without features are no loss. `use_head_size` names feature sets.
    """

    standard_labels: bool
    rename: Mapping[str, str]
    where: Mapping[str, Sequence[str]]
    leave_out: Sequence[str]
    max_loss: float
    head_size_litres: Sequence[float]
    classes: Mapping[str, Sequence[Sequence[str]]]
    needed: Sequence[str]
    registry: bool = False
    use_head_size: Sequence[str] = ()


class Exclusion(NamedTuple):
    participant_id: str
    reason: str
    feature_set: str
    category: str
    lost: bool


@dataclass(frozen=True)
class Cohort:
    """`subjects` has everyone used, with a column for each feature set that says who is in it."""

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


def rows_of(table: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    """The rows of those people, under the given spelling of their IDs."""
    return table.rename(index=match_key).loc[ids.map(match_key)].set_axis(ids)


def build_cohort(
    participants: pd.DataFrame, extractions: Mapping[str, Extraction], rules: Rules
) -> Cohort:
    _require_columns(participants, [*rules.where, *rules.needed])
    spelling = {match_key(subject): subject for subject in participants.index}
    found = {name: _respelled(extraction, spelling) for name, extraction in extractions.items()}
    present = {name: {*each.features.index, *each.excluded} for name, each in found.items()}
    everyone = sorted(set(participants.index).union(*present.values()))

    filtered = filtered_out(everyone, participants, rules.where, rules.leave_out)
    kept = participants[~participants.index.isin(list(filtered))]
    names = label_names(
        kept["label"].dropna(),
        standard=rules.standard_labels,
        rename=rules.rename,
        classes={name for tasks in rules.classes.values() for task in tasks for name in task},
    )
    kept = kept.assign(label=kept["label"].map(names))
    wanted = {
        name: {
            label
            for task in tasks
            for label in class_of_label(task, standard=rules.standard_labels)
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
        elif exclusion := _person_exclusion(subject, rows.get(subject), has, wanted, rules.needed):
            exclusions.append(exclusion)
        else:
            for name in has:
                if rows[subject]["label"] in wanted[name]:
                    members[name].append(subject)

    for name, extraction in found.items():
        failed = _failures(extraction, members[name], kept, rules)
        if (
            name in rules.use_head_size
            and "head_size" in kept
            and "eTIV" not in extraction.features
        ):
            sizes = kept["head_size"][members[name]]
            failed = implausible_head_sizes(sizes, sizes.median()) | failed
        exclusions += [Exclusion(s, why, name, kind, True) for s, (kind, why) in failed.items()]
        kept[name] = kept.index.isin([s for s in members[name] if s not in failed])
    return Cohort(
        kept[kept[list(found)].any(axis=1)]
        .drop(columns=["problem", "visit"], errors="ignore")
        .sort_index(),
        pd.DataFrame(sorted(exclusions), columns=Exclusion._fields).astype({"lost": bool}),
    )


def check_loss(cohort: Cohort, feature_sets: Sequence[str], max_loss: float) -> None:
    """Stop if too much of the whole cohort, or of one feature set's, is lost."""
    lost = cohort.exclusions[cohort.exclusions["lost"]]
    unused = lost[~lost["participant_id"].isin(cohort.subjects.index)]
    losses = {"the cohort": (unused, len(cohort.subjects))} | {
        f"the {name} cohort": (lost[lost["feature_set"] == name], cohort.subjects[name].sum())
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


def _require_columns(participants: pd.DataFrame, columns: Sequence[str]) -> None:
    problems = [
        f"params.yaml uses the column {column!r}, which the participants table lacks. Add it, or "
        "name its header under data.columns."
        for column in columns
        if column not in participants
    ]
    if problems:
        raise StudyError(*problems)


def _respelled(extraction: Extraction, spelling: dict[str, str]) -> Extraction:
    """The extraction with each ID spelled as it first was. New people are added to `spelling`."""

    def respell(subject: str) -> str:
        return spelling.setdefault(match_key(subject), subject)

    excluded = {respell(subject): reason for subject, reason in extraction.excluded.items()}
    visits = {respell(subject): visit for subject, visit in extraction.visits.items()}
    return Extraction(extraction.features.rename(index=respell), excluded, visits=visits)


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


def _failures(
    extraction: Extraction, members: Sequence[str], people: pd.DataFrame, rules: Rules
) -> dict[str, tuple[str, str]]:
    causes = {
        "label and scan of different visits": other_visits(people, extraction.visits),
        "unreadable": extraction.excluded,
    }
    failed = {s: (kind, why[s]) for kind, why in causes.items() for s in members if s in why}
    features = extraction.features.loc[[subject for subject in members if subject not in failed]]
    failed |= implausible(features, rules.head_size_litres)
    return failed | duplicated(features.drop(index=list(failed), errors="ignore"), people["label"])
