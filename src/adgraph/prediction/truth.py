"""What is known of new subjects' outcomes, by which a model is validated."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

import pandas as pd

from adgraph.analyses.fitting.model_files import Description
from adgraph.data.labels import class_of_label, label_names, standard_label
from adgraph.data.outcome_columns import has_outcome, lacks, outcome_columns, value_column
from adgraph.errors import StudyError
from adgraph.params import Continuous, Measured
from adgraph.sources.adni.measures import marker_named
from adgraph.sources.adni.source import CONVERSION

if TYPE_CHECKING:
    from adgraph.sources.tables.table import Table


def outcomes_in_adni(outcomes: Mapping[str, Measured]) -> dict[str, Measured]:
    """A model of another study's outcome can be applied to ADNI, but not be validated there."""
    known: dict[str, Measured] = {}
    for task, measured in outcomes.items():
        if isinstance(measured, Continuous):
            with suppress(StudyError):
                known[task] = Continuous(continuous=marker_named(measured.continuous))
        elif measured.columns == CONVERSION.columns:
            known[task] = measured
    return known


def outcome_in_table(
    task: str, measured: Measured, table: "Table", label: str | None
) -> Measured | None:
    """The outcome under the participants' own headers, if they have it."""
    if label:
        keys, headers = list(measured.columns)[: len(measured.headers)], label.split(":")
        if len(headers) != len(keys):
            raise StudyError(f"For {task}, write --label as {':'.join(measured.headers)}.")
        return measured.model_copy(update=dict(zip(keys, headers, strict=True)))
    return None if None in map(table.find, measured.columns.values()) else measured


def truth_of(model: Description, people: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """The rows that have the task's outcome, and the reason for others."""
    return (_values if model.measured else _classes)(model, people)


def _values(model: Description, people: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    if value_column(model.task) not in people:
        return people[:0], {}
    known = people.loc[has_outcome(people, model.task), outcome_columns(people)]
    return known, {lack.row: lack.category for lack in lacks(people, model.task)}


def study_labels(model: Description, people: pd.DataFrame) -> pd.Series:
    """Of those who have one. CN is NC, also in a study that took its own labels as written."""
    written = people.get("label", pd.Series(index=people.index, dtype=str)).dropna()
    classes = [*model.classes, *(model.controls.labels if model.controls else ())]
    standard = model.standard_labels and bool(model.classes)
    names = label_names(written, standard=standard, rename=model.rename, classes=classes)
    spelt = {standard_label(name): name for name in classes if standard_label(name)}
    return written.map(
        {
            old: new if new in classes else spelt.get(standard_label(new), new)
            for old, new in names.items()
        }
    )


def _classes(model: Description, people: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    labels = study_labels(model, people)
    truth = labels.map(class_of_label(model.classes, standard=model.standard_labels)).dropna()
    reasons = {row: f"the label {people['label'][row]} is not in the task" for row in labels.index}
    return truth.to_frame("label"), reasons
