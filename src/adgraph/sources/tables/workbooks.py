"""Excel workbooks, new and old, as rows of text."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from adgraph.errors import StudyError
from adgraph.sources import limits

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

Sheets = Iterator[tuple[str, Iterable[Iterable[object]]]]


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLE))


def read_sheets(path: Path, data: bytes) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, with the values that formulas had when it was saved."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and data validation
            sheets = _xlsx(path, data) if data.startswith(_ZIP) else _xls(data)
            return {name: _as_text(path, rows) for name, rows in sheets}
    except StudyError:
        raise
    except Exception as error:  # a damaged workbook can raise nearly anything
        raise StudyError(
            f"{path}: cannot be opened as an Excel workbook; it may be damaged, encrypted or of "
            "another format. Save it again as .xlsx or .csv."
        ) from error


def _xlsx(path: Path, data: bytes) -> Sheets:
    import openpyxl

    unzipped = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
    limits.check_limit(path, unzipped, limits.TABLE_BYTES, "bytes once unzipped")
    for sheet in openpyxl.load_workbook(
        io.BytesIO(data), read_only=True, data_only=True
    ).worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # some programs record a wrong size
            yield sheet.title, sheet.iter_rows(values_only=True)


def _xls(data: bytes) -> Sheets:
    import xlrd

    def value(cell: xlrd.sheet.Cell) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(float(cell.value), book.datemode)
        return "#ERROR" if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO())
    for sheet in book.sheets():
        if not sheet.visibility:
            yield sheet.name, (map(value, row) for row in sheet.get_rows())


def _as_text(path: Path, rows: Iterable[Iterable[object]]) -> list[list[str]]:
    text, cells = [], 0
    for row in rows:
        text.append([_cell_text(value) for value in row])
        cells += len(text[-1])
        limits.check_limit(path, cells, limits.TABLE_CELLS, "cells")
    return text


def _cell_text(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.date().isoformat()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)
