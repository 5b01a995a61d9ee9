"""Whom the tasks want, whatever their features are, and why not the others."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from adgraph.data.block import Block
from adgraph.data.extraction import Extraction
from adgraph.data.labels import class_of_label, label_names
from adgraph.data.outcome_columns import event_column, has_outcome, lacks
from adgraph.params import Selection
from adgraph.rows import person_of, visit_of_row

_NOT_SELECTED, IN_NO_TASK = "not selected", "is in no task on their features"


HELD_OUT = "held out"


def of_task(task: str) -> str:
    return f"task {task}"


@dataclass(frozen=True)
class Rules:
    """Who belongs in the cohort.

    `classes` lists, for each feature set, the classes of the tasks that run on it, and `outcomes`
    the names of its other tasks. `needed` names the columns that a subject cannot do without. A
    `registry` lists people whether or not they were scanned, so those without features are no loss.
    `use_head_size` names feature sets. Someone must have a value in each column of `present`.
    Those with a value in `held_out` are only there to test the final models.
    """

    selection: Selection
    classes: Mapping[str, Sequence[Sequence[str]]]
    needed: Sequence[str] = ()
    registry: bool = False
    use_head_size: Sequence[str] = ()
    present: Sequence[str] = ()
    outcomes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    all_visits: bool = False
    held_out: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def visit_window(self) -> int | None:
        return self.selection.window_days if self.all_visits else None

    @property
    def other_tasks(self) -> list[str]:
        return sorted({task for tasks in self.outcomes.values() for task in tasks})


class Exclusion(NamedTuple):
    """`feature_set` may also be `all`, or as `of_task` gives it."""

    participant_id: str
    reason: str
    feature_set: str
    category: str
    lost: bool


def with_labels(people: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """With the study's names for the labels. A study without classes may have no label."""
    labels, selection = (
        people.get("label", pd.Series(index=people.index, dtype=str)),
        rules.selection,
    )
    classes = {name for tasks in rules.classes.values() for task in tasks for name in task}
    standard = selection.standard_labels and bool(classes)
    names = label_names(
        labels.dropna(), standard=standard, rename=selection.rename, classes=classes
    )
    return people.assign(label=labels.map(names).astype("str"))


def choose_members(
    subjects: Sequence[str],
    people: pd.DataFrame,
    found: Mapping[str, Extraction],
    blocks: Mapping[str, Block],
    rules: Rules,
    needed: Sequence[str],
) -> tuple[dict[str, list[str]], list[Exclusion]]:
    """Whom each feature set's tasks want, whatever their features are; and why not the others."""
    present = {name: set(each.ids) for name, each in found.items()}
    wanted = {name: _wanted(people, name, rules) for name in found}
    measured = {person_of(subject) for own in present.values() for subject in own}
    listed, rows = set(map(person_of, people.index)), people.to_dict("index")
    lacking = defaultdict(list)
    # Any other row is a later one that ADNI's reader has added for conversion alone.
    visits = rules.all_visits | (people.index.map(visit_of_row) == "")
    with_events = [task for task in rules.other_tasks if event_column(task) in people]
    for task in rules.other_tasks:
        for name, category, reason, lost in lacks(people[visits | (task in with_events)], task):
            lacking[name].append(
                Exclusion(name, f"{category}: {reason}", of_task(task), category, lost)
            )

    members: dict[str, list[str]] = {name: [] for name in found}
    exclusions = []
    for subject in subjects:
        has, row = [name for name in found if subject in present[name]], rows.get(subject)
        if not has and (rules.registry or person_of(subject) in measured):
            why = "no scan among the inputs" if rules.registry else "no measure at this visit"
            exclusions.append(not_selected(subject, why))
        elif row is None and person_of(subject) in listed:
            why, is_scan = (
                "no row of the participants table is known to be of this visit",
                any(blocks[n].mri for n in has),
            )
            exclusions.append(_no_label(subject, why) if is_scan else not_selected(subject, why))
        elif row is None:
            exclusions.append(_no_label(subject, "not in the participants table"))
        elif not any(subject in wanted[name] for name in has or wanted):
            exclusions += lacking[subject] or [_in_no_task(subject, row, rules)]
        elif not has:
            why = "no features: no file or row has this ID"
            exclusions.append(Exclusion(subject, why, "all", "no features", True))
        elif missing := [column for column in needed if pd.isna(row[column])]:
            why = f"no {missing[0]}, which params.yaml uses"
            exclusions.append(Exclusion(subject, why, "all", "missing covariate", True))
        else:
            exclusions += lacking[subject]
            for name in (name for name in has if subject in wanted[name]):
                members[name].append(subject)
    return members, exclusions


def _wanted(people: pd.DataFrame, feature_set: str, rules: Rules) -> set[str]:
    standard = rules.selection.standard_labels
    tasks = (class_of_label(task, standard=standard) for task in rules.classes[feature_set])
    wanted = people["label"].isin([label for task in tasks for label in task])
    for task in rules.outcomes.get(feature_set, ()):
        wanted |= has_outcome(people, task)
    return set(people.index[wanted])


def not_selected(subject: str, reason: str) -> Exclusion:
    return Exclusion(subject, f"{_NOT_SELECTED}: {reason}", "all", _NOT_SELECTED, False)


def _no_label(subject: str, why: str) -> Exclusion:
    return Exclusion(subject, f"no label: {why}", "all", "no label", True)


def _in_no_task(subject: str, row: Mapping[Any, Any], rules: Rules) -> Exclusion:
    if pd.isna(row["label"]) and pd.notna(row.get("problem")):
        return _no_label(subject, row["problem"])
    if not any(rules.classes.values()):
        return not_selected(subject, "no follow-up is given")
    if pd.isna(row["label"]):
        return _no_label(subject, "the cell is empty")
    return not_selected(subject, f"the label {row['label']} {IN_NO_TASK}")
