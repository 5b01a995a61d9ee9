"""Numbers in a table's cells, with a decimal point or comma and with or without grouping."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable

from adgraph.errors import StudyError
from adgraph.sources.tables.table import Table, is_missing

# A value, or why the cell has none.
Cell = float | str
BLANK = "is blank"
LIMIT = re.compile(r"^(?:[<>]=?|[≤≥])\s*")

_GROUPING = {".": ", '’", ",": ". '’"}
_PLAIN = {
    mark: re.compile(rf"[+-]?([0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)([eE][+-]?[0-9]+)?")
    for mark in _GROUPING
}
_GROUPED = {
    mark: re.compile(
        rf"[+-]?[1-9][0-9]{{0,2}}([{others}])[0-9]{{3}}(\1[0-9]{{3}})*([{mark}][0-9]+)?"
    )
    for mark, others in _GROUPING.items()
}


def read_numbers(
    table: Table, positions: Iterable[int], small: Collection[int] = (), censored: bool = False
) -> dict[int, list[Cell]]:
    """The numbers in some columns. `small` columns, such as thickness, never reach 1,000.

    `1,234` has two readings. Cells that have only one show the table's decimal mark; where they
    do not settle it, the table is refused. If values may be `censored`, `>1700` is read as 1700.
    """
    cells = {position: table.column(position) for position in positions}
    readings = {
        position: {
            cell: _readings(LIMIT.sub("", cell) if censored else cell, position in small)
            for cell in set(column)
        }
        for position, column in cells.items()
    }
    marks = {mark for own in readings.values() for r in own.values() if len(r) == 1 for mark in r}

    def settle(position: int, line: int, cell: str) -> Cell:
        values = readings[position][cell]
        if not values:
            return BLANK if is_missing(cell) else f"is {cell[:40]!r}, which is not a number"
        if len(values) == 1 or values["."] == values[","]:
            return next(iter(values.values()))
        if len(marks) == 1:
            return values[next(iter(marks))]
        if not marks and "." in cell and table.delimiter in ("", ","):
            return values["."]
        raise StudyError(
            f"{table.name}: line {line}: {table.header[position]} is {cell!r}, which could mean "
            f"{min(values.values()):g} or {max(values.values()):g}. Save the table with commas "
            "between cells, decimal points and no thousands separators."
        )

    numbers = {
        position: [settle(position, *pair) for pair in zip(table.rows, column, strict=True)]
        for position, column in cells.items()
    }
    last = len(table.header) - 1
    if table.unterminated and last in cells and _ends_short(cells[last]):
        numbers[last][-1] = (
            f"is {cells[last][-1]!r}, where the file seems cut short "
            "(if the value is whole, add a line end after it)"
        )
    return numbers


def _readings(cell: str, small: bool) -> dict[str, float]:
    """The cell's value under each decimal mark that fits it."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    values = {}
    for mark in _GROUPING:
        if _PLAIN[mark].fullmatch(cell):
            value = float(cell.replace(mark, "."))
        elif not small and (grouped := _GROUPED[mark].fullmatch(cell)):
            value = float(cell.replace(grouped[1], "").replace(mark, "."))
        else:
            continue
        if math.isfinite(value):
            values[mark] = value
    return values


def _ends_short(column: list[str]) -> bool:
    """Many whole files lack the last line end, so only an unusually short value is doubted."""
    others = sorted(len(cell) for cell in column[:-1] if not is_missing(cell))
    if len(others) < 3 or is_missing(column[-1]):
        return False
    return len(column[-1]) < others[len(others) // 50]  # a few failed runs are written as 0
