"""Find ADNI's tables in a folder, and read their IDs, dates, codes and missing values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from itertools import compress
from pathlib import Path

from adgraph.errors import StudyError
from adgraph.sources.tables.dates import read_dates
from adgraph.sources.tables.numbers import BLANK, read_numbers
from adgraph.sources.tables.table import Table, header_key, is_missing, read_tables, some_of

# The FreeSurfer version of each table of scans, most preferred first.
SCAN_TABLES = {
    "UCSFFSX7": "7",
    "UCSFFSX6": "6.0",
    "UCSFFSX51": "5.1",
    "UCSFFSX51_ADNI1_3T": "5.1",
    "UCSFFSX": "4.3",
}
# Beside an ID, a table has one of these columns, and others with a similar name do not.
_MARKS = {
    **dict.fromkeys(SCAN_TABLES, ("OVERALLQC",)),
    "DXSUM": ("DIAGNOSIS", "DXCURREN", "DXCHANGE"),
    "PTDEMOG": ("PTGENDER",),
    "MMSE": ("MMSCORE",),
    "ADNIMERGE": ("DX",),
    "ROSTER": ("PTID",),
}
_MARKERS = {
    "APOERES": ("GENOTYPE", "APGEN1"),
    "ADAS": ("TOTAL13",),
    "CDR": ("CDGLOBAL",),
    "FAQ": ("FAQTOTAL",),
    "MOCA": ("MOCA",),
    "UPENNBIOMK_ROCHE_ELECSYS": ("ABETA42",),
    "UPENN_PLASMA_FUJIREBIO_QUANTERIX": ("pT217_F",),
    "UCBERKELEY_AMY_6MM": ("CENTILOIDS",),
    "UCBERKELEY_TAU_6MM": ("META_TEMPORAL_SUVR",),
    "UCBERKELEYFDG_8MM": ("ROINAME",),
}
_NAMES = "|".join(sorted(_MARKS | _MARKERS, key=len, reverse=True))
# A download has a date after the name, and may have the name of a search before it.
_FILE = re.compile(rf"(?!~\$)(?:[^.].*_)?({_NAMES})([\W_].*)?\.(?:CSV|TSV|XLSX?)")
_DICTIONARY = re.compile(r"[\W_](DATA)?DIC")
_USUAL_HEADERS = ("rid", "ptid", "viscode", "examdate", "phase", "colprot")
QC_ERROR = "HAS_QC_ERROR = 1"
_QC_ERRORS = {
    **dict.fromkeys(("1", "yes", "true", "hasqcerror"), QC_ERROR),
    **dict.fromkeys(("", "0", "no", "false", "doesnothaveqcerrororqcerrorhasbeenapproved"), ""),
}
_MISSING_CODE = re.compile(r"-[14](\.0*)?")
_PTID = re.compile(r"\d{3}_S_(\d{4,5})")
_MEND = "Use the table as it was downloaded, without saving it in a spreadsheet."


@dataclass(frozen=True)
class AdniTable:
    """Each method gives one value a row. A column that the table lacks is all missing.

    `faults` says, by position, why a row must not be used. Such a row stays, because its date
    still tells which visit came first. `decoded` adds to them, so decode before using any column.
    """

    table: Table
    rids: list[int]
    faults: dict[int, str] = field(default_factory=dict)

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
        """`meanings` is keyed by `header_key`. An unknown code is a fault of its row."""
        cells = self.text(name)
        keys = [cell.removesuffix(".0") for cell in cells]
        keys = [header_key(key) if key[:1].isalpha() else key for key in keys]
        unknown = [bool(key) and key not in meanings for key in keys]
        if sum(unknown) > sum(key in meanings for key in keys):
            why = "which is not one of ADNI's codes, nor is most of the column"
            self.refuse(name, cells, unknown, why)
        for row in compress(range(len(keys)), unknown):
            self.faults.setdefault(row, f"an unknown code in {name}")
        return [meanings.get(key, "") for key in keys]

    def numbers(self, name: str, *, signed: bool = False) -> list[float | None]:
        """Never grouped in thousands. Unless `signed`, a negative one is a missing code."""
        position = self.table.find(name)
        if position is None:
            return [None] * len(self.table.rows)
        cells = read_numbers(self.table, [position], [position], censored=True)[position]
        unreadable = [isinstance(cell, str) and cell != BLANK for cell in cells]
        self.refuse(
            name, self.table.column(position), unreadable, "which is not a number, or is cut short"
        )
        return [
            None if isinstance(cell, str) or (cell < 0 and not signed) else cell for cell in cells
        ]

    def dates(self, *names: str) -> list[date | None]:
        """The date in the first of these columns that has one."""
        columns = zip(*(read_dates(self.table, n, self.text(n), _MEND) for n in names), strict=True)
        return [next(filter(None, dates), None) for dates in columns]

    def refuse(self, name: str, cells: list[str], bad: list[bool], why: str) -> None:
        if any(bad):
            row = bad.index(True)
            raise StudyError(
                f"{self.table.name}: line {list(self.table.rows)[row]}: {name} is "
                f"{cells[row][:40]!r}, {why}. {_MEND}"
            )


def read_adni_tables(folder: Path, markers: bool = False) -> tuple[dict[str, AdniTable], list[str]]:
    """The tables under the folder, by ADNI's name for them, and notes on those passed over.

    Those that hold only further measures are opened with `markers` alone.
    """
    named, wanted = defaultdict(list), _MARKS | _MARKERS if markers else _MARKS
    for path in sorted(folder.rglob("*")):
        found = _FILE.fullmatch(path.name.upper())
        if (
            found
            and found[1] in wanted
            and not _DICTIONARY.search(found[2] or "")
            and not path.is_dir()
        ):
            named[found[1]].append(path)
    problems = []
    if named.keys().isdisjoint(SCAN_TABLES):
        problems.append(
            f"{folder}: has no cross-sectional FreeSurfer table. Download UCSFFSX7 (or UCSFFSX6, "
            "UCSFFSX51 or UCSFFSX) into it, and keep its name."
        )
    if named.keys().isdisjoint(("DXSUM", "ADNIMERGE")):
        problems.append(f"{folder}: has no diagnoses. Download DXSUM into it, and keep its name.")
    # To go on without one of these would change the cohort or its labels.
    needed = {*SCAN_TABLES, "DXSUM" if "DXSUM" in named else "ADNIMERGE"}
    tables, notes = {}, []
    for name, paths in named.items():
        lack = f"has no column {' or '.join(wanted[name])} beside an RID or PTID"
        try:
            if table := _only_table(name, paths, wanted[name]):
                tables[name] = _keyed(table)
            elif name in needed:
                problems.append(f"{some_of(paths)}: {lack}. Download the whole table again.")
            else:
                notes.append(f"A file named like ADNI's {name} table {lack}, and is not used.")
        except StudyError as error:
            problems += error.problems
    if problems:
        raise StudyError(*problems)
    return tables, notes


def ptids(tables: Iterable[AdniTable]) -> dict[int, str]:
    """The PTID of each RID, from whichever tables give one."""
    known: dict[int, set[str]] = defaultdict(set)
    for table in tables:
        for rid, ptid in zip(table.rids, table.text("PTID"), strict=True):
            if _PTID.fullmatch(ptid.upper()):
                known[rid].add(ptid.upper())
    return {rid: min(spellings) for rid, spellings in known.items()}


def fault_notes(tables: Mapping[str, AdniTable]) -> list[str]:
    counts = [
        f"{count} in {name} with {fault}"
        for name, table in sorted(tables.items())
        for fault, count in sorted(Counter(table.faults.values()).items())
    ]
    return [f"Some rows of ADNI's tables are not used: {'; '.join(counts)}."] if counts else []


def _only_table(name: str, paths: list[Path], marks: tuple[str, ...]) -> Table | None:
    """A name cannot tell a search's prefix from another table's (RMT_PTDEMOG); the columns can."""
    tables = [
        table
        for path in paths
        for table in read_tables(path, _USUAL_HEADERS.__contains__)
        if table.find("RID", "PTID") is not None and table.find(*marks) is not None
    ]
    if len(tables) > 1:
        raise StudyError(
            f"{some_of(table.name for table in tables)} could each be ADNI's {name} table. "
            "Keep one of them in this folder."
        )
    return tables[0] if tables else None


def _keyed(table: Table) -> AdniTable:
    table.refuse_ragged()
    if not table.rows:
        raise StudyError(f"{table.name}: has a header but no rows. Download it again.")
    unkeyed = AdniTable(table, [])
    given = unkeyed.text("RID")
    rids = []
    for rid, ptid in zip(given, unkeyed.text("PTID"), strict=True):
        in_ptid = _PTID.fullmatch(ptid.upper())
        spellings = {rid.removesuffix(".0"), in_ptid[1] if in_ptid else ""} - {""}
        numbers = {int(text) if re.fullmatch("[0-9]{1,6}", text) else -1 for text in spellings}
        rids.append(numbers.pop() if len(numbers) == 1 else -1)
    unkeyed.refuse("RID", given, [rid < 0 for rid in rids], "which is not the number in a PTID")
    errors = unkeyed.decoded("HAS_QC_ERROR", _QC_ERRORS)
    flagged = {row: error for row, error in enumerate(errors) if error}
    return AdniTable(table, rids, unkeyed.faults | flagged)
