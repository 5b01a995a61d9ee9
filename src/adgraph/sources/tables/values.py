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
_NEITHER = re.compile(
    r"[oxud]|other|un\w+|diverse|intersex|non.?binary|(prefer )?not .*|declined|refused", re.I
)
# Values are gross outliers if the gap before them is this many times the range of the rest,
_GROSS = 3
# and they are a few codes or a small share of the cells, so not a tail or a second cluster.
_FEW_CODES, _RARE = 3, 0.05
CODES = "If it stands for a missing value, list it under data.missing_values in params.yaml."
REAL = "If it is real, let it stand for itself under data.codes, as in {pack_years: {140: 140}}."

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


def number_values(
    table: Table,
    positions: dict[str, int],
    lines: Collection[int],
    meanings: Mapping[int, Mapping[str, str]],
) -> Values:
    """Only the cells on `lines` are checked. A number that a code means is no outlier."""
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
        if name in _POSSIBLE and (odd := _outside(numbers, *_POSSIBLE[name], "it can only be")):
            problems.append(f"{header} {odd}. Correct the cell. {CODES}")
        # A wrong head size loses only that person, and one low MMSE among controls is real.
        elif name not in ("head_size", "mmse"):
            real = set(map(plain_code, meanings[position].values()))
            doubted = {n: x for n, x in numbers.items() if plain_code(str(x)) not in real}
            if odd := _outside(doubted, *_usual_range(list(numbers.values())), "all others are"):
                problems.append(f"{header} {odd}. Correct the cell. {CODES} {REAL}")
    if problems:
        raise StudyError(*problems)
    return {
        name: [None if isinstance(cell, str) else cell for cell in cells[position]]
        for name, position in positions.items()
    }


def _outside(numbers: Mapping[int, float], low: float, high: float, why: str) -> str:
    odd = [f"on line {line} is {x:g}" for line, x in numbers.items() if not low <= x <= high]
    return f"{some_of(odd, 3)}, and {why} {low:g} to {high:g}" if odd else ""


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
        few = len(values) - (high + 1 - low) <= _FEW_CODES or inside >= (1 - _RARE) * len(numbers)
        if (
            high > low
            and few
            and inside > len(numbers) / 2
            and min(below, above) > _GROSS * (values[high] - values[low])
        ):
            break
        low, high = (low - 1, high) if below < above else (low, high + 1)
        inside += counts[low if below < above else high]
    return float(values[low]), float(values[high])
