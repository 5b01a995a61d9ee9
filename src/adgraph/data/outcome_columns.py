"""The columns in which a table of people holds a task's number, or its years and event."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from adgraph.data.dataset import Dataset
from adgraph.data.outcome import FEWEST_AT_RISK, Events, Numbers, Outcome
from adgraph.errors import StudyError
from adgraph.params import Continuous, Measured
from adgraph.rows import person_of

_FEWEST_PEOPLE, _FEWEST_EVENTS = 20, 10
NO_TIME_AT_RISK = "no time at risk"


class Lack(NamedTuple):
    """Why a row is not in a task. It is `lost` if that is a fault of the data."""

    row: str
    category: str
    reason: str
    lost: bool


def value_column(task: str) -> str:
    return f"{task}:value"


def event_column(task: str) -> str:
    return f"{task}:event"


def outcome_columns(people: pd.DataFrame) -> list[str]:
    return [name for name in people.columns if name.endswith((value_column(""), event_column("")))]


def has_outcome(people: pd.DataFrame, task: str) -> pd.Series:
    values, events = people[value_column(task)], people.get(event_column(task))
    return values.notna() if events is None else values.gt(0) & events.notna()


def lacks(people: pd.DataFrame, task: str) -> Iterator[Lack]:
    """Someone with neither a time nor an event was not followed, and so lacks nothing."""
    rest = people[~has_outcome(people, task)]
    if event_column(task) not in rest:
        yield from (Lack(row, "no outcome", "the cell is empty", True) for row in rest.index)
        return
    for row, years, event in rest[[value_column(task), event_column(task)]].itertuples():
        if years <= 0:
            # Only an event can lie before the visit. A last contact there is a mistake or a code.
            faulty = years < 0 and event != 1
            yield Lack(row, NO_TIME_AT_RISK, f"the time is {years:.3g} years", bool(faulty))
        elif pd.isna(years) != pd.isna(event):
            empty = "time" if pd.isna(years) else "event"
            yield Lack(row, "incomplete outcome", f"the cell of the {empty} is empty", True)


def outcome_of(people: pd.DataFrame, task: str, measured: Measured) -> Outcome:
    """Of `people` who all have it."""
    values = people[value_column(task)]
    if isinstance(measured, Continuous):
        return Numbers.of(values)
    happened = people[event_column(task)] == 1
    return Events.of(values, happened, measured.horizon or _usual_horizon(values, happened))


def check_outcome(task: str, outcome: Outcome, rows: pd.Index) -> None:
    """Classes are checked against their splits instead."""

    def count(chosen: np.ndarray | slice) -> int:
        return len(set(map(person_of, rows[chosen])))

    problem = ""
    if isinstance(outcome, Numbers | Events) and count(slice(None)) < _FEWEST_PEOPLE:
        problem = f"{count(slice(None))} people have the outcome, and it needs {_FEWEST_PEOPLE}"
    elif isinstance(outcome, Numbers) and not np.ptp(outcome.values):
        problem = f"everyone has the value {outcome.values[0]:g}"
    elif isinstance(outcome, Events) and count(outcome.happened) < _FEWEST_EVENTS:
        problem = f"{count(outcome.happened)} people had the event, and it needs {_FEWEST_EVENTS}"
    if problem:
        raise StudyError(
            f"Task {task}: {problem}. Check its columns, or remove the task from params.yaml."
        )
    if isinstance(outcome, Events):
        cases, controls = count(outcome.cases), count(outcome.controls)
        if min(cases, controls) < FEWEST_AT_RISK:
            raise StudyError(
                f"Task {task}: by the horizon of {outcome.horizon:g} years, {cases} people had the "
                f"event and {controls} were still followed, and each needs {FEWEST_AT_RISK}. The "
                f"longest follow-up is {outcome.values.max():.3g} years. Set tasks.{task}.horizon "
                "in params.yaml, in years, and check the time's unit there."
            )


def in_years(count: float) -> str:
    return "1 year" if count == 1 else f"{count:g} years"


def describe_outcome(dataset: Dataset) -> str:
    outcome, weights, sizes = dataset.outcome, dataset.weights, dataset.sizes()
    if isinstance(outcome, Events):
        longest = pd.Series(outcome.values).groupby(dataset.people).max()
        return (
            f"{len(longest)} people, {sizes['event']} with the event, followed for a median of "
            f"{longest.median():.1f} years; the horizon is {in_years(outcome.horizon)}"
        )
    if isinstance(outcome, Numbers):
        mean = np.average(outcome.values, weights=weights)
        sd = np.sqrt(weights @ np.square(outcome.values - mean) / max(weights.sum() - 1, 1))
        return f"{sizes['all']} people, with a mean of {mean:.4g} and an SD of {sd:.3g}"
    return ", ".join(f"{count} {name}" for name, count in sizes.items())


def _usual_horizon(years: pd.Series, happened: pd.Series) -> float:
    """The time by which half of the events had happened, rounded down to a whole year if any."""
    middle = years[happened].groupby(person_of).max().median() if happened.any() else 1.0
    return float(np.floor(middle) or f"{middle:.2g}")
