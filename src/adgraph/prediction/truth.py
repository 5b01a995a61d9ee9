"""What is known of new subjects' outcomes, by which a model is validated."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from adgraph.analyses.fitting.model_files import Description
from adgraph.data.identity import Conventions
from adgraph.data.labels import class_of_label, label_names, standard_label
from adgraph.data.outcome_columns import has_outcome, lacks, outcome_columns, value_column
from adgraph.errors import StudyError
from adgraph.params import Continuous, Data, Measured
from adgraph.sources.adni.measures import marker_named
from adgraph.sources.adni.source import CONVERSION
from adgraph.sources.tables.participants import open_table


def outcomes_in_adni(model: Description) -> dict[str, Measured]:
    """A model of another study's outcome can be applied to ADNI, but not be validated there."""
    measured = model.measured
    if isinstance(measured, Continuous):
        with suppress(StudyError):
            return {model.task: Continuous(continuous=marker_named(measured.continuous))}
    return {model.task: measured} if measured and measured.columns == CONVERSION.columns else {}


def outcome_in_table(model: Description, data: Data, label: str | None) -> Measured | None:
    """The outcome under the participants' own headers, if they have it."""
    if not model.measured:
        return None
    measured = model.measured.in_columns(data.columns)
    if label:
        keys, headers = list(measured.columns)[: len(measured.headers)], label.split(":")
        if len(headers) != len(keys):
            raise StudyError(f"For {model.task}, write --label as {':'.join(measured.headers)}.")
        return measured.model_copy(update=dict(zip(keys, headers, strict=True)))
    known = [*measured.headers, *data.columns.values()]
    table = open_table(Path(str(data.participants)), known, Conventions.of(data))
    return None if None in map(table.find, measured.columns.values()) else measured


def truth_of(model: Description, people: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """The rows that have the task's outcome, and the reason for others."""
    return (_values if model.measured else _classes)(model, people)


def _values(model: Description, people: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    if value_column(model.task) not in people:
        return people[:0], {}
    known = people.loc[has_outcome(people, model.task), outcome_columns(people)]
    return known, {lack.row: lack.category for lack in lacks(people, model.task)}


def _classes(model: Description, people: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """CN is a spelling of the class NC, also in a study that took its own labels as written."""
    written = people.get("label", pd.Series(index=people.index, dtype=str)).dropna()
    standard, classes = model.standard_labels, model.classes
    names = label_names(written, standard=standard, rename=model.rename, classes=classes)
    spelt = {standard_label(name): name for name in classes if standard_label(name)}
    names = {
        old: new if new in classes else spelt.get(standard_label(new), new)
        for old, new in names.items()
    }
    truth = written.map(names).map(class_of_label(classes, standard=standard)).dropna()
    reasons = {str(row): f"the label {text} is not in the task" for row, text in written.items()}
    return truth.to_frame("label"), reasons
