"""The cells of a participants table as values, with those that cannot be right refused."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from adgraph.data.labels import plain_code
from adgraph.errors import StudyError
from adgraph.sources.tables.numbers import BLANK, read_numbers
from adgraph.sources.tables.table import Table, is_missing, some_of

_POSSIBLE = {"age": (0.1, 120), "mmse": (0, 30)}
_SEXES = {"f": "F", "female": "F", "woman": "F", "m": "M", "male": "M", "man": "M"}
_NEITHER = re.compile(r"[oxud]|other|unknown|diverse|intersex|non.?binary|prefer not.*", re.I)
# A value is a gross outlier if the gap before it is this many times the range of the majority.
_GROSS = 5
_CODES = "If it stands for a missing value, list it under data.missing_values in params.yaml."

Values = dict[str, Sequence[float | str | None]]


def decode(table: Table, position: int, names: Mapping[str, str], missing: Collection[str]) -> None:
    """Replace a column's codes by the user's names for them, and blank the `missing` ones."""
    meanings = {
        plain_code(code): name for code, name in (dict.fromkeys(missing, "") | dict(names)).items()
    }
    for row in table.rows.values():
        row[position] = meanings.get(plain_code(row[position]), row[position])


def text_values(cells: list[str], name: str) -> list[str | None]:
    """Spellings that differ only in letter case or by `.0` become the commonest of them."""
    spelling = dict(_SEXES) if name == "sex" else {}
    for cell, _ in Counter(sorted(cells)).most_common():
        spelling.setdefault(plain_code(cell), cell)
    return [None if is_missing(cell) else spelling[plain_code(cell)] for cell in cells]


def check_sexes(table: Table, position: int, values: Sequence[float | str | None]) -> None:
    codes = sorted({str(v) for v in values if v is not None and not _NEITHER.fullmatch(str(v))})
    if len(codes) > 2 or len({code[-1].isdigit() for code in codes}) > 1:
        raise StudyError(
            f"{table.name}: {table.header[position]} mixes codings ({some_of(codes)}). Use one, or "
            "say what each code means in params.yaml, as in data.codes: {sex: {1: M, 2: F}}. "
            "Take care that a code means the same at every site."
        )


def number_values(table: Table, positions: dict[str, int], lines: Collection[int]) -> Values:
    """Only the cells on `lines` are checked."""
    cells = read_numbers(
        table, positions.values(), {positions[n] for n in _POSSIBLE if n in positions}
    )
    problems = []
    for name, position in positions.items():
        own = {n: cell for n, cell in zip(table.rows, cells[position], strict=True) if n in lines}
        header = f"{table.name}: {table.header[position]}"
        if faults := [
            f"on line {n} {c}" for n, c in own.items() if isinstance(c, str) and c != BLANK
        ]:
            problems.append(f"{header} {some_of(faults, 3)}. Write a plain number, or n/a.")
        numbers = {line: cell for line, cell in own.items() if not isinstance(cell, str)}
        low, high = _POSSIBLE.get(name) or _usual_range(list(numbers.values()))
        odd = [f"on line {n} is {x:g}" for n, x in numbers.items() if not low <= x <= high]
        # A wrong head size loses only that person.
        if odd and name != "head_size":
            usual = f"{low:g} to {high:g}"
            why = f"it can only be {usual}" if name in _POSSIBLE else f"all others are {usual}"
            problems.append(f"{header} {some_of(odd, 3)}, and {why}. Correct the cell. {_CODES}")
    if problems:
        raise StudyError(*problems)
    return {
        name: [None if isinstance(cell, str) else cell for cell in cells[position]]
        for name, position in positions.items()
    }


def _usual_range(numbers: list[float]) -> tuple[float, float]:
    """From the median outwards, until most values are in and the nearest of the rest is far off."""
    values, counts = np.unique(numbers, return_counts=True)
    if len(numbers) < 8:
        return -np.inf, np.inf
    gaps = np.diff(values, prepend=-np.inf, append=np.inf)
    low = high = np.searchsorted(counts.cumsum(), len(numbers) / 2)
    inside = counts[low]
    while inside < len(numbers):
        below, above = gaps[low], gaps[high + 1]
        if (
            high > low
            and inside > len(numbers) / 2
            and min(below, above) > _GROSS * (values[high] - values[low])
        ):
            break
        low, high = (low - 1, high) if below < above else (low, high + 1)
        inside += counts[low if below < above else high]
    return float(values[low]), float(values[high])
