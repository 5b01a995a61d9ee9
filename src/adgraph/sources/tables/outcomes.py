"""A participants table's times to an event, in years, and whether the event happened."""

import re
from datetime import date

import pandas as pd

from adgraph.data.labels import plain_code
from adgraph.data.outcome_columns import event_column, value_column
from adgraph.data.visits import DAYS_A_YEAR, VISIT_NUMBER
from adgraph.errors import StudyError
from adgraph.params import Measured, TimeToEvent
from adgraph.rows import person_of
from adgraph.sources.tables.dates import LIKE_A_DATE, read_dates
from adgraph.sources.tables.id_columns import Rows, decisions
from adgraph.sources.tables.numbers import BLANK, read_numbers
from adgraph.sources.tables.table import Table, is_missing, some_of
from adgraph.sources.tables.values import CODES

_A_YEAR = {"years": 1, "months": 12, "weeks": DAYS_A_YEAR / 7, "days": DAYS_A_YEAR}
_IN_A_HEADER = {
    "years": r"year|(?<![a-z])yrs?(?![a-z])",
    "months": r"month|(?<![a-z])(mos?|mths?)(?![a-z])",
    "weeks": r"week|(?<![a-z])wks?(?![a-z])",
    "days": r"day",
}
_LONGEST_YEARS = 40
_EVENTS = {
    **dict.fromkeys(("1", "yes", "y", "true", "event"), 1.0),
    **dict.fromkeys(("0", "no", "n", "false", "censored"), 0.0),
}


def outcome_positions(table: Table, task: str, spec: Measured) -> dict[str, int]:
    positions = {}
    for key, header in spec.columns.items():
        if (position := table.find(header)) is None:
            raise StudyError(
                f"{table.name}: has no column {header!r}, which the task {task} needs. Its columns "
                f"are {some_of(table.header, 20)}."
            )
        positions[key] = position
    if len(set(positions.values())) < len(positions):
        raise StudyError(f"The task {task} names one column twice. It needs a time and an event.")
    return positions


def follow_up(
    table: Table, rows: Rows, task: str, spec: TimeToEvent, positions: dict[str, int], coded: bool
) -> dict[str, pd.Series]:
    """The task's two columns by line, and the row's `date` if the time is counted from one.

    `positions` are those of `time`, `event` and any `since`. `coded` says that the user has given
    the event's codes their meanings.
    """
    header, lines = table.header[positions["time"]], list(rows.scans)
    dated = "since" in positions and any(map(LIKE_A_DATE.match, table.column(positions["time"])))
    read = _days if dated else _numbers
    times = read(table, positions["time"], lines)
    since = read(table, positions["since"], lines) if "since" in positions else 0 * times
    times, unit = times - since, "days" if dated else _unit(task, header, spec)
    years = (times / _A_YEAR[unit]).round(9)
    if odd := [f"on line {n} is {x:g}" for n, x in times[years.abs() > _LONGEST_YEARS].items()]:
        raise StudyError(
            f"{table.name}: {header} {some_of(odd, 3)}, which is no follow-up in {unit}. If it is "
            f"in another unit, set tasks.{task}.unit in params.yaml (--time-unit). If it is an "
            f"age, name the age at the visit as tasks.{task}.since (--time-since). {CODES}"
        )
    decisions.debug(f"{table.name}: {header} is read as {unit}; the longest is {times.max():g}.")
    events = _events(table, positions["event"], lines)
    _check_events(table, rows, years, events, table.header[positions["event"]], coded)
    columns = {value_column(task): years, event_column(task): events}
    if dated:
        columns["date"] = since.dropna().map(lambda day: str(date.fromordinal(int(day))))
    return columns


def _unit(task: str, header: str, spec: TimeToEvent) -> str:
    said = [unit for unit, words in _IN_A_HEADER.items() if re.search(words, header.casefold())]
    if spec.unit and said and spec.unit not in said:
        raise StudyError(
            f"The time of the task {task} is in {spec.unit}, but its column is headed {header!r}. "
            "Correct the unit, or the header."
        )
    return spec.unit or next(iter(said), "years")


def _check_events(
    table: Table, rows: Rows, years: pd.Series, events: pd.Series, header: str, coded: bool
) -> None:
    """Ways of writing a follow-up that would be read as another."""
    start, at_risk = f"{table.name}: {header}", events[years > 0].dropna()
    if re.search(r"cens|cnsr", header.casefold()) and not coded:
        raise StudyError(
            f"{start} may be 1 for those who were censored, or for those who had the event. Say "
            f"which in params.yaml: data.codes: {{{header}: {{1: censored, 0: event}}}}, or the "
            "other way round."
        )
    by_person = at_risk.groupby(lambda line: rows.scans[line].person)
    if mixed := [f"{p} (lines {some_of(own.index)})" for p, own in by_person if own.nunique() > 1]:
        raise StudyError(
            f"{start} differs between the rows of {some_of(mixed, 3)}. On every row it must say "
            "whether the person had the event by the end of their follow-up."
        )
    if len(at_risk) > 1 and at_risk.all() and years.isna().any():
        raise StudyError(
            f"{start} is 1 for everyone who has a time, and line {years.index[years.isna()][0]} "
            "has none. Those without the event need the time to their last contact, and a 0."
        )


def check_counted_from_visits(table: Table, people: pd.DataFrame, task: str) -> None:
    """A time that is counted from the first visit would be wrong for all the later ones."""
    years = people.sort_values(VISIT_NUMBER)[value_column(task)].dropna()
    steps = years[years > 0].groupby(person_of).diff().dropna()
    if (steps >= 0).mean() > 0.2:
        raise StudyError(
            f"{table.name}: the time of the task {task} does not fall from visit to visit, as at "
            f"{some_of(steps.index[steps >= 0], 3)}. With all visits it must be counted from each "
            f"row's own visit. Name a column with the visit's time, on the same clock, as "
            f"tasks.{task}.since in params.yaml (--time-since)."
        )


def _numbers(table: Table, position: int, lines: list[int]) -> pd.Series:
    cells = dict(zip(table.rows, read_numbers(table, [position])[position], strict=True))
    own = {line: cells[line] for line in lines if cells[line] != BLANK}
    if faults := [f"on line {line} {x}" for line, x in own.items() if isinstance(x, str)]:
        raise StudyError(
            f"{table.name}: {table.header[position]} {some_of(faults, 3)}. Write a plain number, "
            "or n/a. A column of dates needs the visit's date as the task's `since` (--time-since)."
        )
    return pd.Series(own, lines, dtype=float)


def _days(table: Table, position: int, lines: list[int]) -> pd.Series:
    dates = read_dates(table, table.header[position], table.column(position))
    return pd.Series([day and day.toordinal() for day in dates], list(table.rows), float)[lines]


def _events(table: Table, position: int, lines: list[int]) -> pd.Series:
    header = table.header[position]
    cells = {n: cell for n in lines if not is_missing(cell := table.rows[n][position].strip())}
    if odd := [
        f"on line {n} is {c[:40]!r}" for n, c in cells.items() if plain_code(c) not in _EVENTS
    ]:
        raise StudyError(
            f"{table.name}: {header} {some_of(odd, 3)}. An event is 1 if it happened, and 0 if the "
            "person was last seen without it. Correct the cell, or say what each code means in "
            f"params.yaml, as in data.codes: {{{header}: {{1: 0, 2: 1}}}}."
        )
    return pd.Series(
        {line: _EVENTS[plain_code(cell)] for line, cell in cells.items()}, lines, float
    )
