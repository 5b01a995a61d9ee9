"""Find ADNI's tables in a folder, and read their IDs, dates, codes and missing values."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from adgraph.errors import StudyError
from adgraph.sources.tables.numbers import BLANK, read_numbers
from adgraph.sources.tables.table import Table, header_key, is_missing, read_table, some_of

# The FreeSurfer version of each table of scans, most preferred first.
SCAN_TABLES = {
    "UCSFFSX7": "7",
    "UCSFFSX6": "6.0",
    "UCSFFSX51": "5.1",
    "UCSFFSX51_ADNI1_3T": "5.1",
    "UCSFFSX": "4.3",
}
_NAMES = sorted((*SCAN_TABLES, "DXSUM", "PTDEMOG", "MMSE", "ADNIMERGE", "ROSTER"), key=len)[::-1]
# A download has a date after the name, and may have the name of a search before it.
_FILE = re.compile(rf"(?:[^.].*_)?({'|'.join(_NAMES)})(?:[\W_].*)?\.(?:CSV|TSV|XLSX?)")
_USUAL_HEADERS = ("rid", "ptid", "viscode", "examdate", "phase", "colprot")
_MISSING_CODE = re.compile(r"-[14](\.0*)?")
_PTID = re.compile(r"\d{3}_S_(\d{4,5})")
# ADNI writes ISO dates; a spreadsheet saves them again in its own country's way.
_DATE_FORMATS = (
    *(f"{order}/{year}" for order in ("%m/%d", "%d/%m") for year in ("%Y", "%y")),
    "%d.%m.%Y",
    "%Y/%m/%d",
    "%d-%b-%Y",
    "%d-%b-%y",
)


@dataclass(frozen=True)
class AdniTable:
    """Each method gives one value a row. A column that the table lacks is all missing."""

    table: Table
    rids: list[int]

    def require(self, *names: str) -> None:
        if self.table.find(*names) is None:
            raise StudyError(
                f"{self.table.name}: has no column {' or '.join(names)}. "
                "Download the whole table again."
            )

    def text(self, name: str) -> list[str]:
        position = self.table.find(name)
        if position is None:
            return [""] * len(self.table.rows)
        cells = self.table.column(position)
        return ["" if is_missing(cell) or _MISSING_CODE.fullmatch(cell) else cell for cell in cells]

    def decoded(self, name: str, meanings: Mapping[str, str]) -> list[str]:
        """`meanings` is keyed by `header_key`. An unknown code is refused, never guessed."""
        cells = self.text(name)
        keys = [cell.removesuffix(".0") for cell in cells]
        keys = [header_key(key) if key[:1].isalpha() else key for key in keys]
        unknown = [bool(key) and key not in meanings for key in keys]
        self.refuse(name, cells, unknown, "which is not one of ADNI's codes")
        return [meanings.get(key, "") for key in keys]

    def numbers(self, name: str) -> list[float | None]:
        """For scores and ages, which are never negative and never reach 1,000."""
        position = self.table.find(name)
        if position is None:
            return [None] * len(self.table.rows)
        cells = read_numbers(self.table, [position], [position])[position]
        unreadable = [isinstance(cell, str) and cell != BLANK for cell in cells]
        self.refuse(
            name, self.table.column(position), unreadable, "which is not a number, or is cut short"
        )
        return [None if isinstance(cell, str) or cell < 0 else cell for cell in cells]

    def dates(self, *names: str) -> list[date | None]:
        """The date in the first of these columns that has one."""
        columns = zip(*map(self._dates, names), strict=True)
        return [next(filter(None, dates), None) for dates in columns]

    def refuse(self, name: str, cells: list[str], bad: list[bool], why: str) -> None:
        if any(bad):
            row = bad.index(True)
            raise StudyError(
                f"{self.table.name}: line {list(self.table.rows)[row]}: {name} is "
                f"{cells[row][:40]!r}, {why}. Use the table as it was downloaded, without saving "
                "it in a spreadsheet."
            )

    def _dates(self, name: str) -> list[date | None]:
        cells = [re.split(r"[ T](?=\d+:)", cell)[0] for cell in self.text(name)]
        known = _parse_dates(set(cells), "%Y-%m-%d")
        if others := set(cells) - known.keys() - {""}:
            readings = [_parse_dates(others, pattern) for pattern in _DATE_FORMATS]
            best = max(readings, key=len)
            unreadable = [cell in others and cell not in best for cell in cells]
            self.refuse(name, cells, unreadable, "which is not a date like the others")
            rivals = [reading for reading in readings if reading.keys() == best.keys()]
            unclear = [any(rival.get(cell) != best.get(cell) for rival in rivals) for cell in cells]
            self.refuse(name, cells, unclear, "where either number could be the month")
            known |= best
        return [known.get(cell) for cell in cells]


def read_adni_tables(folder: Path) -> dict[str, AdniTable]:
    """The tables that adgraph uses, by ADNI's name for them, from anywhere under the folder."""
    candidates = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        name = path.name.upper()
        found = None if "DICT" in name or name.startswith("~$") else _FILE.fullmatch(name)
        if found and not path.is_dir():
            candidates[found[1]].append(path)
    problems = [
        f"{folder}: {some_of(path.relative_to(folder) for path in paths)} could each be ADNI's "
        f"{name} table. Keep one of them in this folder."
        for name, paths in candidates.items()
        if len(paths) > 1
    ]
    if candidates.keys().isdisjoint(SCAN_TABLES):
        problems.append(
            f"{folder}: has no cross-sectional FreeSurfer table. Download UCSFFSX7 (or UCSFFSX6, "
            "UCSFFSX51 or UCSFFSX) into it, and keep its name."
        )
    if candidates.keys().isdisjoint(("DXSUM", "ADNIMERGE")):
        problems.append(f"{folder}: has no diagnoses. Download DXSUM into it, and keep its name.")
    tables = {}
    for name, paths in candidates.items():
        try:
            tables[name] = _read(paths[0])
        except StudyError as error:
            problems += error.problems
    if problems:
        raise StudyError(*problems)
    return tables


def ptids(tables: Iterable[AdniTable]) -> dict[int, str]:
    """The PTID of each RID, from whichever tables give one."""
    known: dict[int, set[str]] = defaultdict(set)
    for table in tables:
        for rid, ptid in zip(table.rids, table.text("PTID"), strict=True):
            if _PTID.fullmatch(ptid.upper()):
                known[rid].add(ptid.upper())
    return {rid: min(spellings) for rid, spellings in known.items()}


def _read(path: Path) -> AdniTable:
    table = read_table(path, _USUAL_HEADERS.__contains__, "a column RID or PTID")
    table.refuse_ragged()
    if not table.rows:
        raise StudyError(f"{table.name}: has a header but no rows. Download it again.")
    unkeyed = AdniTable(table, [])
    unkeyed.require("RID", "PTID")
    given = unkeyed.text("RID")
    rids = []
    for rid, ptid in zip(given, unkeyed.text("PTID"), strict=True):
        in_ptid = _PTID.fullmatch(ptid.upper())
        spellings = {rid.removesuffix(".0"), in_ptid[1] if in_ptid else ""} - {""}
        numbers = {int(text) if re.fullmatch("[0-9]{1,6}", text) else -1 for text in spellings}
        rids.append(numbers.pop() if len(numbers) == 1 else -1)
    unkeyed.refuse("RID", given, [rid < 0 for rid in rids], "which is not the number in a PTID")
    return AdniTable(table, rids)


def _parse_dates(cells: Iterable[str], pattern: str) -> dict[str, date]:
    dates = {}
    for cell in cells:
        try:
            dates[cell] = datetime.strptime(cell, pattern).date()
        except ValueError:
            continue
    return dates
