"""Dates, as programs write them and as spreadsheets save them again."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime

from adgraph.errors import StudyError
from adgraph.sources.tables.table import Table, is_missing

LIKE_A_DATE = re.compile(r"\d+[-/.]\w+[-/.]\d+")
_FORMATS = (
    *(f"{order}/{year}" for order in ("%m/%d", "%d/%m") for year in ("%Y", "%y")),
    "%d.%m.%Y",
    "%Y/%m/%d",
    "%d-%b-%Y",
    "%d-%b-%y",
)


def read_dates(
    table: Table, name: str, written: Sequence[str], mend: str = "Write dates as 2024-03-21."
) -> list[date | None]:
    """The column `name`, whose cells must all be in one form, and leave the month in no doubt."""
    cells = ["" if is_missing(cell) else re.split(r"[ T](?=\d+:)", cell)[0] for cell in written]
    known = _parsed(set(cells), "%Y-%m-%d")
    if others := set(cells) - known.keys() - {""}:
        readings = [_parsed(others, pattern) for pattern in _FORMATS]
        best = max(readings, key=len)
        rivals = [reading for reading in readings if reading.keys() == best.keys()]
        faults = {
            "which is not a date like the others": others - best.keys(),
            "where either number could be the month": {
                cell for cell in best if any(rival[cell] != best[cell] for rival in rivals)
            },
        }
        for why, bad in faults.items():
            for line, cell in zip(table.rows, cells, strict=True):
                if cell in bad:
                    raise StudyError(
                        f"{table.name}: line {line}: {name} is {cell[:40]!r}, {why}. {mend}"
                    )
        known |= best
    return [known.get(cell) for cell in cells]


def _parsed(cells: Iterable[str], pattern: str) -> dict[str, date]:
    dates = {}
    for cell in cells:
        try:
            dates[cell] = datetime.strptime(cell, pattern).date()
        except ValueError:
            continue
    return dates
