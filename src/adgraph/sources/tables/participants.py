"""The participants table: a label and covariates for each person."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from adgraph.data.identity import Scan, choose_scans, visit_of
from adgraph.errors import StudyError
from adgraph.sources import limits
from adgraph.sources.tables.id_columns import id_column, is_id_header, row_scans
from adgraph.sources.tables.numbers import BLANK, read_numbers
from adgraph.sources.tables.table import Table, header_key, is_missing, read_table, some_of

_USUAL_HEADERS = {
    "age": ("age",),
    "sex": ("sex", "gender", "ptgender"),
    "site": ("site",),
    "mmse": ("mmse",),
    "head_size": ("headsize",),
}
_SMALL_NUMBERS = ("age", "mmse")
_SEXES = {"f": "F", "female": "F", "woman": "F", "m": "M", "male": "M", "man": "M"}

Values = dict[str, Sequence[float | str | None]]


def read_participants(
    path: Path | str,
    label: str | None,
    columns: Mapping[str, str],
    numeric: Sequence[str] = (),
    text: Sequence[str] = (),
    visit: str | None = None,
    *,
    label_optional: bool = False,
) -> pd.DataFrame:
    """One row a person, indexed by `participant_id` and sorted.

    It has `label` unless that is None, or optional and absent; those of `age`, `sex`, `site`,
    `mmse` and `head_size` that the table has; and the further columns `numeric` and `text`.
    `columns` maps any of these names, `participant_id` or `visit` to the table's own header.
    If the rows name visits, a column `visit` has them. People without a row for the visit have no
    values, and the reason in a column `problem`.
    """
    usual = ("participant_id", "label", *_USUAL_HEADERS)
    named = {name: name for name in (*numeric, *text) if name not in usual} | dict(columns)
    if label is not None:
        named["label"] = label
    known = {header_key(header) for header in named.values()}.union(*_USUAL_HEADERS.values())
    table = read_table(
        Path(path),
        lambda key: key in known or is_id_header(key),
        "an ID column. Name it participant_id, or name it under data.columns in params.yaml",
    )
    table.refuse_ragged()
    if label_optional and label is not None and table.find(label) is None:
        del named["label"]
    positions = _positions(table, named)
    scans = row_scans(table, positions.pop("participant_id"), positions.pop("visit", None))
    numbers = [name for name in positions if name in (*_SMALL_NUMBERS, "head_size", *numeric)]
    values: Values = {name: _text(table.column(positions[name]), name) for name in positions}
    values |= _numbers(table, {name: positions[name] for name in numbers}, scans)
    frame = pd.DataFrame(values, index=list(table.rows))
    frame = frame.astype({name: float if name in numbers else "str" for name in positions})
    return _one_row_each(table, frame, scans, visit)


def _positions(table: Table, named: dict[str, str]) -> dict[str, int]:
    positions, problems = {}, []
    for name in dict.fromkeys(("label", *_USUAL_HEADERS, *named)):
        position = table.find(*([named[name]] if name in named else _USUAL_HEADERS.get(name, ())))
        if position is not None:
            positions[name] = position
        elif name in named:
            where = "with --label, or as data.label" if name == "label" else "under data.columns"
            problems.append(
                f"{table.name}: has no column {named[name]!r}. Its columns are "
                f"{some_of(table.header, 20)}. Name the right one {where} in params.yaml."
            )
    if "participant_id" not in named:
        try:
            positions["participant_id"] = id_column(table)
        except StudyError as error:
            problems += error.problems
    if problems:
        raise StudyError(*problems)
    return positions


def _text(cells: list[str], name: str) -> list[str | None]:
    """Spellings that differ only in letter case become the commonest of them."""
    spelling = dict(_SEXES) if name == "sex" else {}
    for cell, _ in Counter(sorted(cells)).most_common():
        spelling.setdefault(cell.casefold(), cell)
    return [None if is_missing(cell) else spelling[cell.casefold()] for cell in cells]


def _numbers(table: Table, positions: dict[str, int], scans: dict[int, Scan]) -> Values:
    small = {positions[name] for name in _SMALL_NUMBERS if name in positions}
    cells = read_numbers(table, positions.values(), small)
    problems = []
    for position, column in cells.items():
        faults = [
            f"on line {line} {cell}"
            for line, cell in zip(table.rows, column, strict=True)
            if isinstance(cell, str) and cell != BLANK and line in scans
        ]
        if faults:
            problems.append(
                f"{table.name}: {table.header[position]} {some_of(faults, 3)}. "
                "Write a plain number, or n/a."
            )
    if problems:
        raise StudyError(*problems)
    return {
        name: [None if isinstance(cell, str) else cell for cell in cells[position]]
        for name, position in positions.items()
    }


def _one_row_each(
    table: Table, frame: pd.DataFrame, scans: dict[int, Scan], visit: str | None
) -> pd.DataFrame:
    lines = defaultdict(list)
    for line, scan in scans.items():
        lines[scan].append(line)
    chosen, excluded = choose_scans(lines, visit)
    limits.check_limit(table.name, len(chosen) + len(excluded), limits.SUBJECTS, "subjects")
    rows = {person: [n for scan in own for n in lines[scan]] for person, own in chosen.items()}
    if conflicts := [
        f"{person} (lines {some_of(own)})"
        for person, own in rows.items()
        if len(own) > 1 and len(frame.loc[own].drop_duplicates()) > 1
    ]:
        raise StudyError(
            f"{table.name}: rows with the same ID differ: {some_of(conflicts)}. Keep one row a "
            "person, or tell visits apart with a session_id column."
        )
    people = frame.loc[[own[0] for own in rows.values()]].set_axis(list(rows))
    people = people.reindex(pd.Index(sorted([*rows, *excluded]), name="participant_id", dtype=str))
    visits = {person: name for person, own in chosen.items() if (name := visit_of(own))}
    further = {"visit": visits, "problem": excluded}
    return people.assign(
        **{name: pd.Series(own, dtype=str) for name, own in further.items() if own}
    )
