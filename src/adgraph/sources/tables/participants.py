"""The participants table: a label and covariates for each person."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from adgraph.data.identity import (
    USUAL,
    Conventions,
    choose_scans,
    split_ids,
    visit_of,
)
from adgraph.data.matching import BETWEEN_SCANS, SCANS, matched
from adgraph.data.outcome_columns import value_column
from adgraph.data.visits import VISIT_NUMBER
from adgraph.errors import StudyError
from adgraph.params import Measured, TimeToEvent
from adgraph.rows import row_name
from adgraph.sources import limits
from adgraph.sources.tables import values
from adgraph.sources.tables.dates import read_dates
from adgraph.sources.tables.id_columns import DATES, Rows, decisions, is_id_header, read_rows
from adgraph.sources.tables.outcomes import check_counted_from_visits, follow_up, outcome_positions
from adgraph.sources.tables.source import USUAL_HEADERS
from adgraph.sources.tables.table import Table, header_key, read_table, some_of
from adgraph.sources.tables.visit_order import visit_numbers


def read_participants(
    path: Path | str,
    label: str | None,
    columns: Mapping[str, str],
    numeric: Sequence[str] = (),
    text: Sequence[str] = (),
    conventions: Conventions = USUAL,
    *,
    usual: Collection[str] = USUAL_HEADERS,
    codes: Mapping[str, Mapping[str, str]] | None = None,
    missing_values: Collection[str] = (),
    label_optional: bool = False,
    dated: bool = False,
    outcomes: Mapping[str, Measured] | None = None,
) -> pd.DataFrame:
    """One row a person, or a visit, indexed by `participant_id` and sorted.

    It has `label` unless that is None, or optional and absent; those of the `usual` columns that
    the table has; and the further columns `numeric` and `text`. `columns` maps any of these names,
    `participant_id` or `visit` to the table's own header, and `codes` to the meanings of its codes.
    If the rows name visits, a column `visit` has them. People without a row for the visit have no
    values, and the reason in a column `problem`. If `dated`, a column `date` has any of the rows.
    Each of the `outcomes` adds its `outcome_columns`.
    """
    named = {name: name for name in (*numeric, *text) if name not in (*usual, "label")}
    named |= dict(columns) | ({} if label is None else {"label": label})
    measured = {task: each.in_columns(columns) for task, each in (outcomes or {}).items()}
    headers = [header for each in measured.values() for header in each.headers]
    table = open_table(Path(path), [*named.values(), *headers], conventions)
    if label_optional and label is not None and table.find(label) is None:
        del named["label"]
    positions = _positions(table, named, usual)
    rows = read_rows(table, positions.pop("participant_id", None), positions.pop("visit", None))
    of_tasks = {task: outcome_positions(table, task, each) for task, each in measured.items()}
    further = {at: table.header[at] for own in of_tasks.values() for at in own.values()}
    used = {*rows.columns, *positions.values(), *further}
    if unused := [name for at, name in enumerate(table.header) if name and at not in used]:
        decisions.debug(
            f"{table.name}: these columns are neither label nor covariate: {some_of(unused, 40)}."
        )

    by_column = {header_key(column): names for column, names in (codes or {}).items()}
    meanings = {
        at: by_column.get(header_key(name)) or by_column.get(header_key(table.header[at]), {})
        for at, name in (further | {at: name for name, at in positions.items()}).items()
    }
    for position, own in meanings.items():
        values.decode(table, position, own, missing_values)
    numbers = [name for name in positions if name in ("age", "mmse", "head_size", *numeric)]
    cells: values.Values = {
        n: values.text_values(table.column(at), n) for n, at in positions.items()
    }
    if "sex" in cells:
        values.check_sexes(table, positions["sex"], cells["sex"])
        _check_one_sex_each(table, rows, dict(zip(table.rows, cells["sex"], strict=True)))
    of_numbers = {name: positions[name] for name in numbers}
    cells |= values.number_values(table, of_numbers, rows.scans, meanings)
    frame = pd.DataFrame(cells, index=list(table.rows))
    frame = frame.astype({name: float if name in numbers else "str" for name in positions})
    if (dated or conventions.dated) and (at := table.find(*DATES)) is not None:
        days = read_dates(table, table.header[at], table.column(at))
        frame["date"] = pd.Series([day and str(day) for day in days], frame.index, dtype="str")
    for task, spec in measured.items():
        if isinstance(spec, TimeToEvent):
            coded = bool(meanings[of_tasks[task]["event"]])
            frame = frame.assign(**follow_up(table, rows, task, spec, of_tasks[task], coded))
        else:
            place = of_tasks[task]["continuous"]
            # Age and MMSE have checks of their own.
            name = next((name for name in numbers if positions[name] == place), value_column(task))
            read = values.number_values(table, {name: place}, rows.scans, meanings)[name]
            frame[value_column(task)] = np.array(read, float)
    people = _one_row_each(table, frame, rows)
    if conventions.all_visits:
        people[VISIT_NUMBER] = visit_numbers(table, people)
        for task in (task for task, spec in measured.items() if isinstance(spec, TimeToEvent)):
            check_counted_from_visits(table, people, task)
    return people


def open_table(path: Path, headers: Collection[str], conventions: Conventions) -> Table:
    known = set(map(header_key, headers)).union(*USUAL_HEADERS.values())
    expected = "an ID column. Name it participant_id, or name it under data.columns in params.yaml"
    table = read_table(path, lambda key: key in known or is_id_header(key), expected, conventions)
    table.refuse_ragged()
    return table


def column_with(table: Table, ids: Collection[str]) -> tuple[str, int]:
    """The header of the column that holds the most of these IDs, and how many."""

    def found(position: int) -> int:
        scans = split_ids(set(table.column(position)), table.conventions.id_pattern)
        return len(matched(ids, {scan.person for scan in scans.values()}))

    return max(((name, found(at)) for at, name in enumerate(table.header)), key=lambda p: p[1])


def _positions(table: Table, named: dict[str, str], usual: Collection[str]) -> dict[str, int]:
    positions, problems = {}, []
    for name in dict.fromkeys(("label", *usual, *named)):
        position = table.find(*([named[name]] if name in named else USUAL_HEADERS.get(name, ())))
        if position is not None:
            positions[name] = position
        elif name in named:
            where = "in the setting that uses it, or under data.columns"
            where = "with --label, or as data.label" if name == "label" else where
            problems.append(
                f"{table.name}: has no column {named[name]!r}. Its columns are "
                f"{some_of(table.header, 20)}. Name the right one {where} in params.yaml."
            )
    if problems:
        raise StudyError(*problems)
    return positions


def _check_one_sex_each(table: Table, rows: Rows, sexes: Mapping[int, object]) -> None:
    """Strangers whose IDs were read as one person's give themselves away here."""
    lines: dict[str, dict[object, int]] = defaultdict(dict)
    for line, scan in rows.scans.items():
        if sexes[line] is not None:
            lines[scan.person].setdefault(sexes[line], line)
    if mixed := [
        f"{person} (lines {some_of(own.values())})" for person, own in lines.items() if len(own) > 1
    ]:
        raise StudyError(
            f"{table.name}: rows that are read as one person differ in sex: {some_of(mixed, 3)}. "
            "Correct the cell. If they are different people, rename a column that is no ID with "
            "--header OLD=NEW, or take the IDs as written with --id-pattern '(?P<person>.+)' "
            "(data.headers and data.id_pattern in params.yaml)."
        )


def _one_row_each(table: Table, frame: pd.DataFrame, rows: Rows) -> pd.DataFrame:
    lines = defaultdict(list)
    names: dict[str, list[str]] = defaultdict(list)
    ages = frame["age"].dropna().to_dict() if "age" in frame else {}

    def order(line: int) -> tuple[float, int, str]:
        name = rows.names.get(line, "")
        return ages.get(line, math.inf), len(name), name

    for line in sorted(rows.scans, key=order):
        lines[rows.scans[line]].append(line)
        person, visit = rows.scans[line][:2]
        owner = row_name(person, visit) if table.conventions.all_visits else person
        names[owner] += [rows.names[line]] if line in rows.names else []
    chosen, excluded = choose_scans(lines, table.conventions)
    limits.check_limit(table.name, len(chosen) + len(excluded), limits.SUBJECTS, "subjects")
    taken = {person: [n for scan in own for n in lines[scan]] for person, own in chosen.items()}

    def conflict(own: list[int]) -> bool:
        # Rows of different scans need agree in the label only. The youngest is then the first.
        of_scans = len({rows.names.get(line) for line in own}) == len(own)
        compared = frame.loc[own].filter(["label"]) if of_scans else frame.loc[own]
        return bool((compared.nunique(dropna=False) > 1).any())

    if conflicts := [
        f"{person} (lines {some_of(sorted(own))})"
        for person, own in taken.items()
        if len(own) > 1 and conflict(own)
    ]:
        raise StudyError(
            f"{table.name}: rows with the same ID differ: {some_of(conflicts)}. Keep one row a "
            "person, or tell visits apart with a session_id column. If the age does that, give "
            "--column visit=age (data.columns in params.yaml)."
        )
    people = frame.loc[[own[0] for own in taken.values()]].set_axis(list(taken))
    people = people.reindex(pd.Index(sorted([*taken, *excluded]), name="participant_id", dtype=str))
    first = {person: [rows.names.get(own[0], person)] for person, own in taken.items()}
    further = {
        "visit": {person: name for person, own in chosen.items() if (name := visit_of(own))},
        "problem": excluded,
        SCANS: {
            person: BETWEEN_SCANS.join(dict.fromkeys(first.get(person, []) + own))
            for person, own in names.items()
            if own and person in people.index
        },
    }
    return people.assign(
        **{name: pd.Series(own, dtype=str) for name, own in further.items() if own}
    )
