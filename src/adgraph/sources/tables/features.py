"""From tables of measurements, and any other readings, to one row a person."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from adgraph.data.extraction import Extraction
from adgraph.data.identity import AT_AGE, USUAL, Conventions, Scan, choose_scans, visit_of
from adgraph.errors import StudyError, SubjectError
from adgraph.sources import limits
from adgraph.sources.tables.id_columns import decisions, read_rows
from adgraph.sources.tables.numbers import Cell, read_numbers
from adgraph.sources.tables.table import Table, header_key, read_table, some_of

# ENIGMA's scripts round to six digits.
_SAME_WITHIN = 1e-5
READY_TABLE = "table"  # which does not say what software made it


class Reading(NamedTuple):
    """What one source says of one scan: for each column a value, or why it has none."""

    scan: Scan
    source: str
    values: Mapping[str, Cell]
    software: str = ""
    day: date | None = None


def read_features(paths: list[Path], features: list[str], conventions: Conventions) -> Extraction:
    """From tables that each have an ID and all the `features`."""
    columns, readings = {header_key(name): name for name in features}, []
    for path in paths:
        table = read_table(
            path, columns.__contains__, f"columns such as {features[0]}", conventions
        )
        if missing := [name for name in features if table.find(name) is None]:
            raise StudyError(f"{table.name}: has no column for {some_of(missing)}.")
        readings += table_readings(table, columns)
    return combine(readings, features, conventions)


def table_readings(
    table: Table, columns: Mapping[str, str], small: Collection[str] = ()
) -> list[Reading]:
    """One reading a row. `columns` maps a `header_key` to a feature; see `read_numbers`."""
    candidates = defaultdict(list)
    for position, header in enumerate(table.header):
        if feature := columns.get(header_key(header)):
            candidates[feature].append(position)
    if len(table.ragged) * 2 > len(table.rows):
        table.refuse_ragged()
    positions = {feature: table.one_of(found) for feature, found in candidates.items()}
    scans, _, used, days = read_rows(table)
    used |= {position for found in candidates.values() for position in found}
    if unused := [name for at, name in enumerate(table.header) if name and at not in used]:
        decisions.debug(f"{table.name}: these columns are not used: {some_of(unused, 8)}.")
    numbers = read_numbers(
        table, positions.values(), {positions[name] for name in positions if name in small}
    )
    readings = []
    for row, line in enumerate(table.rows):
        if line not in scans:
            continue
        source = f"{table.name}, line {line}"
        values = {feature: numbers[position][row] for feature, position in positions.items()}
        for feature, value in values.items():
            if line in table.ragged:
                values[feature] = f"{source} {table.ragged[line]}"
            elif isinstance(value, str):
                values[feature] = f"{source}: {feature} {value}"
        readings.append(Reading(scans[line], source, values, day=days.get(line)))
    return readings


def combine(
    readings: Iterable[Reading],
    features: Sequence[str],
    conventions: Conventions = USUAL,
    optional: Collection[str] = (),
) -> Extraction:
    """Choose each person's scan and merge what the sources say of it.

    An `optional` feature may be missing. Someone who has no value at all is in neither list.
    """
    by_scan = defaultdict(list)
    for reading in readings:
        by_scan[reading.scan].append(reading)
    chosen, excluded = choose_scans(by_scan, conventions)
    limits.check_limit("The input", len(chosen) + len(excluded), limits.SUBJECTS, "subjects")
    rows, conflicts = {}, []
    software: dict[str, str] = {}
    dates = {}
    for person, scans in sorted(chosen.items()):
        own = [reading for scan in scans for reading in by_scan[scan]]
        try:
            rows[person] = _merge(person, own, features, optional)
        except SubjectError as error:
            excluded[person] = str(error)
        except StudyError as error:
            conflicts.append(str(error))
        else:
            software[person] = " and ".join(sorted({each.software for each in own} - {""}))
            if days := {each.day for each in own if each.day}:
                dates[person] = str(max(days))
    if conflicts:
        more = [f"{len(conflicts) - 5} more people have such conflicts."] * (len(conflicts) > 5)
        raise StudyError(*conflicts[:5], *more)
    rows = {person: row for person, row in rows.items() if not all(map(math.isnan, row))}
    software, notes = (
        {person: name for person, name in software.items() if name and person in rows},
        [],
    )
    if unused := len(by_scan) - sum(map(len, chosen.values())):
        which = "the baseline" if conventions.visit is None else "the chosen visit"
        taken = (
            "a visit is used" if conventions.all_visits else f"a person is used, that of {which}"
        )
        notes.append(f"One scan {taken}; {unused} others are not.")
    if examples := [" at ".join(filter(None, own[0][:2])) for own in chosen.values()]:
        decisions.debug(f"Its rows were read as {some_of(examples, 3)}.")
    visits = {person: name for person in rows if (name := visit_of(chosen[person]))}
    # A visit that is only a date has no name to compare.
    visits = {person: name for person, name in visits.items() if name != dates.get(person)}
    names = {name for name in visits.values() if not name.startswith(AT_AGE)}
    if len(names) > 1 and not conventions.all_visits:
        notes.append("The scans used do not all have the same visit name.")
    if longitudinal := [person for person in rows if chosen[person][0].longitudinal]:
        notes.append(
            f"{len(longitudinal)} subjects have only FreeSurfer's longitudinal output, "
            "which draws on their later scans."
        )
    index = pd.Index(list(rows), name="participant_id", dtype=str)
    return Extraction(
        pd.DataFrame(list(rows.values()), index=index, columns=list(features), dtype=float),
        dict(sorted(excluded.items())),
        {"software": dict(Counter(sorted(software.values()))), "notes": notes},
        visits,
        {person: name for person, name in software.items() if name != READY_TABLE},
        dates={person: day for person, day in dates.items() if person in rows},
        longitudinal=dict.fromkeys(longitudinal, "processed with the person's later scans"),
    )


def _merge(
    person: str, readings: list[Reading], features: Sequence[str], optional: Collection[str]
) -> list[float]:
    row, reasons, absent = [], [], []
    for feature in features:
        said = [(r.values[feature], r.source) for r in readings if feature in r.values]
        numbers = [(value, source) for value, source in said if isinstance(value, float)]
        if len(numbers) > 1:
            # The same answer whatever the order of the sources: the one with most digits.
            numbers.sort(key=lambda pair: (-len(repr(pair[0]).rstrip(".0")), pair))
            for value, source in numbers[1:]:
                if not math.isclose(value, numbers[0][0], rel_tol=_SAME_WITHIN):
                    raise StudyError(
                        f"{person}: {feature} is {numbers[0][0]} in {numbers[0][1]} but {value} "
                        f"in {source}. Keep the right one, or tell visits apart with a "
                        "session_id column, or with data.id_pattern in params.yaml."
                    )
        if numbers:
            row.append(numbers[0][0])
        elif feature in optional:
            row.append(math.nan)
        elif said:
            reasons.append(str(said[0][0]))
        else:
            absent.append(feature)
    if reasons:
        raise SubjectError(some_of(dict.fromkeys(reasons), 2))
    if absent:
        raise SubjectError(f"no input gives {some_of(absent, 3)}")
    return row
