"""Joins participants to features, and accounts for everyone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from adgraph.data.block import Block
from adgraph.data.checks import duplicated, unusable
from adgraph.data.dataset import Dataset
from adgraph.data.design import Design, with_head_size
from adgraph.data.extraction import Extraction
from adgraph.data.filters import filtered_out
from adgraph.data.identity import match_key
from adgraph.data.labels import class_of_label, label_names
from adgraph.data.outcome import Classes
from adgraph.errors import StudyError
from adgraph.params import Selection

_NOT_SELECTED = "not selected"
Rows = TypeVar("Rows", pd.DataFrame, pd.Series)


@dataclass(frozen=True)
class Rules:
    """Who belongs in the cohort.

    `classes` lists, for each feature set, the classes of the tasks that run on it. `needed` names
    the columns that a subject cannot do without. A `registry` lists people whether or not they
    were scanned, so those without features are no loss. `use_head_size` names feature sets.
    """

    selection: Selection
    classes: Mapping[str, Sequence[Sequence[str]]]
    needed: Sequence[str] = ()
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


def rows_of(table: Rows, ids: pd.Index) -> Rows:
    """The rows of those people, under the given spelling of their IDs."""
    return table.rename(index=match_key).loc[ids.map(match_key)].set_axis(ids)


def build_cohort(
    participants: pd.DataFrame,
    extractions: Mapping[str, Extraction],
    blocks: Mapping[str, Block],
    rules: Rules,
) -> Cohort:
    selection = rules.selection
    _require_columns(participants, [*selection.where, *rules.needed])
    spelling = {match_key(subject): subject for subject in participants.index}
    found = {name: _respelled(extraction, spelling) for name, extraction in extractions.items()}
    present = {name: {*each.features.index, *each.excluded} for name, each in found.items()}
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
        elif exclusion := _person_exclusion(subject, rows.get(subject), has, wanted, rules.needed):
            exclusions.append(exclusion)
        else:
            for name in has:
                if rows[subject]["label"] in wanted[name]:
                    members[name].append(subject)

    for name, extraction in found.items():
        people, block = kept.loc[members[name]], blocks[name]
        from_table = name in rules.use_head_size and "head_size" in people and not block.head_size
        failed = unusable(
            extraction, block, people, people["head_size"].median() if from_table else None
        )
        failed |= duplicated(
            extraction.features.loc[people.index.drop(list(failed))], kept["label"]
        )
        exclusions += [Exclusion(s, why, name, kind, True) for s, (kind, why) in failed.items()]
        kept[name] = kept.index.isin([s for s in members[name] if s not in failed])
    return Cohort(
        kept[kept[list(found)].any(axis=1)]
        .drop(columns=["problem", "visit"], errors="ignore")
        .sort_index(),
        pd.DataFrame(sorted(exclusions), columns=Exclusion._fields).astype({"lost": bool}),
    )


def build_dataset(
    subjects: pd.DataFrame,
    found: Extraction,
    blocks: Mapping[str, Block],
    classes: Sequence[str],
    design: Design,
    standard_labels: bool,
) -> Dataset:
    """Take a task's people from the cohort's `subjects`, and their features from `found`."""
    labels = subjects["label"].map(class_of_label(classes, standard=standard_labels))
    members, block = (
        subjects[subjects[design.feature_set] & labels.notna()],
        blocks[design.feature_set],
    )
    ids, measures = members.index, rows_of(found.features, members.index)
    bookkeeping = ["label", *blocks, *(f"{name}_outlier" for name in blocks)]
    covariates = with_head_size(members.drop(columns=bookkeeping, errors="ignore"), measures, block)
    visits = {match_key(person): visit for person, visit in found.visits.items()}
    keys = pd.DataFrame({"visit": ids.map(match_key).map(visits), "group": ids}, ids)
    used = design.narrow(block)
    features = design.features(measures, covariates, used)
    return Dataset(keys, (used,), features, covariates, Classes.of(labels[ids], classes))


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
