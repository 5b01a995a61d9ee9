"""Tables as people save them, read as text. The one place where a user's table is opened."""

import csv
import functools
import io
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import chardet

from adgraph.data.identity import USUAL, Conventions
from adgraph.errors import StudyError
from adgraph.sources import limits
from adgraph.sources.tables.workbooks import is_workbook, read_sheets

_DELIMITERS = "\t,;|"
_HEADER_WITHIN = 50  # rows from the top
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
# With the error values of spreadsheets in any language, and Stata's and SAS's lettered gaps.
_MISSING = re.compile(
    r"|n/?a|nan|null|<(na|missing|undefined)>|missing|sysmis|\.[a-z_]?|err:\d+"
    r"|#(n[/.]?[advb]\.?|error|[^\W\d][\w/ ]*[!?]|[¡¿].+)"
)
_UNIT = re.compile(r"[(\[](years?|yrs?|y|mm|mm\^?3)[)\]]")

Recogniser = Callable[[str], object]
Row = tuple[int, list[str]]


@functools.lru_cache(maxsize=2**16)
def header_key(header: str) -> str:
    """A header's letters and digits: `Subject ID` is `subjectid`, and `Age (years)` is `age`."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", unicodedata.normalize("NFKC", header).casefold()))


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell.casefold()))


def some_of(items: Iterable[object], shown: int = 5) -> str:
    """A list short enough for a message."""
    texts = [str(item) for item in items]
    more = f" and {len(texts) - shown} more" if len(texts) > shown else ""
    return ", ".join(texts[:shown]) + more


@dataclass(frozen=True)
class Table:
    """Cells as text.

    Attributes:
        name: The file, and the sheet if there is one, for messages.
        rows: By line number, each as wide as the header.
        ragged: What is wrong with each line whose cells do not line up with the header.
        delimiter: Empty for a workbook.
        unterminated: The last line has no line end, so the file may have been cut short.
    """

    name: str
    header: list[str]
    rows: dict[int, list[str]]
    ragged: dict[int, str] = field(default_factory=dict)
    delimiter: str = ""
    unterminated: bool = False
    conventions: Conventions = USUAL

    def find(self, *names: str) -> int | None:
        """The position of the first of `names` that is a header, in any spelling."""
        for name in names:
            exact = [i for i, header in enumerate(self.header) if header == name]
            alike = [i for i, h in enumerate(self.header) if header_key(h) == header_key(name)]
            if positions := exact or alike:
                return self.one_of(positions)
        return None

    def one_of(self, positions: Sequence[int]) -> int:
        """Columns that mean the same must say the same."""
        first = positions[0]
        for other in positions[1:]:
            for line, row in self.rows.items():
                if row[first].strip() != row[other].strip() and line not in self.ragged:
                    raise StudyError(
                        f"{self.name}: columns {first + 1} ({self.header[first]!r}) and "
                        f"{other + 1} ({self.header[other]!r}) mean the same but differ on line "
                        f"{line}. Remove or rename one."
                    )
        return first

    def column(self, position: int) -> list[str]:
        return [row[position].strip() for row in self.rows.values()]

    def refuse_ragged(self) -> None:
        if self.ragged:
            lines = some_of((f"line {line} {fault}" for line, fault in self.ragged.items()), 3)
            raise StudyError(
                f"{self.name}: {lines}. Check that the file is whole, and put quotes around "
                "cells that contain the delimiter."
            )


def read_tables(path: Path, recognise: Recogniser, conventions: Conventions = USUAL) -> list[Table]:
    """Each sheet of a file that has a header, with the headers that the user has renamed."""
    new = {header_key(old): name for old, name in conventions.headers.items()}
    tables = _read_sheets(path, lambda key: recognise(header_key(new.get(key, key))))
    return [
        replace(t, header=[new.get(header_key(h), h) for h in t.header], conventions=conventions)
        for t in tables
    ]


def _read_sheets(path: Path, recognise: Recogniser) -> list[Table]:
    """The header is the row near the top with the most cells whose `header_key` is recognised."""
    try:
        limits.check_limit(path, path.stat().st_size, limits.TABLE_BYTES, "bytes")
        data = path.read_bytes()
    except OSError as error:
        raise StudyError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    if not is_workbook(data):
        return _text_tables(path, data, recognise)
    tables = []
    for sheet, cells in read_sheets(path, data).items():
        rows = list(enumerate(cells, start=1))
        (recognised, _), start = _find_header(rows, recognise)
        if recognised:
            tables.append(_table(f"{path}, sheet {sheet!r}", rows[start:]))
    return tables


def read_table(
    path: Path, recognise: Recogniser, expected: str, conventions: Conventions = USUAL
) -> Table:
    """The one table in a file. `expected` describes its header, for when there is none."""
    tables = read_tables(path, recognise, conventions)
    if not tables:
        raise StudyError(
            f"{path}: none of the first {_HEADER_WITHIN} rows is a header with {expected}."
        )
    # One familiar word on a sheet of notes does not make it a table.
    tables = [table for table in tables if _score(table.header, recognise)[0] > 1] or tables
    if len(tables) > 1:
        raise StudyError(
            f"{some_of(table.name for table in tables)}: each could be the table. "
            "Save the right sheet as a file of its own."
        )
    return tables[0]


def _text_tables(path: Path, data: bytes, recognise: Recogniser) -> list[Table]:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    try:
        text = data.decode(found["encoding"] or "utf-8")
    except UnicodeError as error:
        raise StudyError(
            f"{path}: is not readable text. Save the table as .xlsx, or as .csv in UTF-8."
        ) from error
    # Only the right delimiter sets the header's names apart, whatever the cells below contain.
    top = list(itertools.islice(io.StringIO(text[:2_000_000], newline=None), _HEADER_WITHIN))
    headers = {
        mark: _find_header(list(enumerate(line.split(mark) for line in top)), recognise)
        for mark in _DELIMITERS + " "
    }
    delimiter = max(_DELIMITERS, key=lambda mark: headers[mark][0])
    if not headers[delimiter][0][0]:
        delimiter = " "  # last, because spaces also part the words of titles and names
    (recognised, _), start = headers[delimiter]
    if not recognised:
        return []
    rows = _split(path, text, delimiter, start)
    if _has_row_names(rows, delimiter):
        rows[0][1].insert(0, "")
    return [_table(str(path), rows, delimiter, unterminated=not text.endswith(("\n", "\r")))]


def _split(path: Path, text: str, delimiter: str, start: int) -> list[Row]:
    limits.check_limit(path, text.count(delimiter), limits.TABLE_CELLS, "cells")
    lines = itertools.islice(io.StringIO(text, newline=None), start, None)
    trimmed = (line.rstrip("\n").rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    line = start + 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = start + reader.line_num + 1
            limits.check_limit(path, len(rows), limits.TABLE_ROWS, "rows")
    except csv.Error as error:
        raise StudyError(
            f"{path}: line {line} cannot be split into cells ({error}). "
            "Look there for a stray or unclosed quotation mark."
        ) from error
    return rows


def _has_row_names(rows: list[Row], delimiter: str) -> bool:
    """R's write.table gives no header to its first column, which names or counts the rows."""
    header, *body = (cells for _, cells in rows if cells)
    if not body or any(len(cells) != len(header) + 1 or not cells[-1] for cells in body):
        return False
    names = [cells[0] for cells in body]
    # Any other delimiter may be part of a cell in every row, as a decimal comma is.
    numbered = delimiter != "," and all(map(str.isdigit, names))
    return len(set(names)) == len(names) and (delimiter == "\t" or numbered)


def _score(cells: list[str], recognise: Recogniser) -> tuple[int, int]:
    keys = {header_key(cell) for cell in cells[: limits.TABLE_COLUMNS]} - {""}
    return sum(bool(recognise(key)) for key in keys), len(keys)


def _find_header(rows: list[Row], recognise: Recogniser) -> tuple[tuple[int, int], int]:
    scores = [_score(cells, recognise) for _, cells in rows[:_HEADER_WITHIN]] or [(0, 0)]
    return max(scores), scores.index(max(scores))


def _table(name: str, rows: list[Row], delimiter: str = "", unterminated: bool = False) -> Table:
    first = rows[0][1]
    header = [cell.strip() for cell in first]
    while header and not header[-1]:
        header.pop()
    width = len(header)
    body = {line: cells for line, cells in rows[1:] if cells != first and not _is_filler(cells)}
    limits.check_limit(name, len(body), limits.TABLE_ROWS, "rows")
    limits.check_limit(name, width, limits.TABLE_COLUMNS, "columns")
    limits.check_limit(name, len(body) * width, limits.TABLE_CELLS, "cells")
    ragged = _ragged(body, len(first), width) if delimiter else {}
    padded = {line: cells[:width] + [""] * (width - len(cells)) for line, cells in body.items()}
    return Table(name, header, padded, ragged, delimiter, unterminated and rows[-1][0] in body)


def _is_filler(cells: list[str]) -> bool:
    """An empty row, a rule or a comment."""
    if not any(cell.strip().strip("-=_`\x1a") for cell in cells):
        return True
    return cells[0].startswith("# ") and not any(cells[1:])


def _ragged(body: dict[int, list[str]], header_length: int, width: int) -> dict[int, str]:
    """A cell too many or too few shifts its neighbours into the wrong columns."""
    lengths = Counter(map(len, body.values()))
    if (
        len(lengths) == 1
        and min(lengths) >= width
        and not any(cell.strip() for cells in body.values() for cell in cells[width:])
    ):
        return {}  # every row ends with the same run of delimiters
    ragged: dict[int, str] = {}
    for line, cells in body.items():
        if len(cells) != header_length:
            if len(cells) == 1 and re.fullmatch("[0-9.,]+", cells[0]) and line - 1 in body:
                ragged.setdefault(line - 1, "seems to run on into the next line")
            ragged[line] = f"has {len(cells)} cells where the header has {header_length}"
    return ragged
