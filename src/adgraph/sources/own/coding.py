"""Whether a user's column holds numbers, APOE genotypes or a category, and its cells as numbers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from adgraph.data.block import Origin
from adgraph.data.labels import plain_code
from adgraph.errors import StudyError
from adgraph.sources.tables import values
from adgraph.sources.tables.dates import LIKE_A_DATE
from adgraph.sources.tables.numbers import BLANK, LIMIT, Cell
from adgraph.sources.tables.source import USUAL_HEADERS
from adgraph.sources.tables.table import Table, header_key, is_missing, some_of

_MOST_LEVELS = 20
# Levels are named in the report and in saved models, so one that few people have is not.
_FEWEST_PEOPLE, _RARE = 5, "(rare)"
_GENOTYPE = re.compile(r"(?:apo)?[eε]? ?([234]) ?[/_|,-]? ?[eε]? ?([234])(?:\.0)?", re.IGNORECASE)
_LIKE_A_CODE = re.compile(r"-\d|-?(9{2,}|8{2,}|7{2,})")
_FEWEST_TO_JUDGE = 5
_LEAVE_OUT = "If the column is no predictor, list it under predictors.leave_out in params.yaml."


@dataclass(frozen=True)
class Written:
    """One column of one table. By line: the person, the cell, and what that is as a number."""

    table: Table
    header: str
    people: dict[int, str]
    cells: dict[int, str]
    numbers: dict[int, Cell]
    held_out: frozenset[int] = frozenset()

    def in_training(self) -> "Written":
        cells = {line: cell for line, cell in self.cells.items() if line not in self.held_out}
        return replace(self, cells=cells) if self.held_out else self

    @cached_property
    def given(self) -> dict[int, str]:
        return {line: cell for line, cell in self.cells.items() if not is_missing(cell)}

    @cached_property
    def plain_numbers(self) -> set[str]:
        numeric = (c for n, c in self.given.items() if isinstance(self.numbers[n], float))
        return {cell for cell in numeric if not LIMIT.match(cell)}

    @property
    def censored(self) -> int:
        return sum(bool(LIMIT.match(c)) for c in self.given.values()) if self.plain_numbers else 0

    def spelled(self, cells: Sequence[str]) -> list[str | None]:
        is_sex = header_key(self.header) in USUAL_HEADERS["sex"]
        return values.text_values(list(cells), "sex" if is_sex else self.header)

    def fault(self, lines: Sequence[int], why: str) -> StudyError:
        shown = some_of((f"on line {line} is {self.cells[line][:40]!r}" for line in lines), 3)
        return StudyError(f"{self.table.name}: {self.header} {shown}, {why}")


def origins_of(column: Sequence[Written]) -> list[Origin]:
    """The features that a column gives, from all the tables that have it."""
    first, cells = column[0], [cell for own in column for cell in own.given.values()]
    distinct, numbers = set(cells), set().union(*(own.plain_numbers for own in column))
    if not cells:
        return []
    named_apoe = re.search("apoe|genotype", header_key(first.header))
    if (named_apoe or not numbers) and all(map(_GENOTYPE.fullmatch, distinct)):
        return [Origin(first.header, allele) for allele in "42"]
    if numbers and 2 * len(numbers | set(filter(LIMIT.match, distinct))) >= len(distinct):
        return [Origin(first.header)]
    if all(map(LIKE_A_DATE.match, distinct)):
        raise StudyError(
            f"{first.table.name}: {first.header} holds dates. If they say when each row was "
            f"measured, write data.headers: {{{first.header}: date}} in params.yaml. {_LEAVE_OUT}"
        )
    levels = tuple(sorted(set(filter(None, first.spelled(cells)))))
    if len(levels) > min(_MOST_LEVELS, max(len(cells) / 2, 2)):
        raise StudyError(
            f"{first.table.name}: {first.header} holds {len(levels)} different texts, too many for "
            f"a category. {_LEAVE_OUT}"
        )
    people = (own.people[line] for own in column for line in own.given)
    sizes = Counter(level for level, _ in set(zip(first.spelled(cells), people, strict=True)))
    levels = tuple(sorted({level if sizes[level] >= _FEWEST_PEOPLE else _RARE for level in levels}))
    return [Origin(first.header, level, levels) for level in levels[len(levels) <= 2 :]]


def coded(own: Written, origin: Origin, codes: Mapping[str, Mapping[str, str]]) -> dict[int, Cell]:
    """By line: a number, or `BLANK`."""
    if origin.level is None:
        return _numbers(own, codes)
    if origin.levels:
        levels = {plain_code(level): level for level in origin.levels}
        spelled = (plain_code(cell or "") for cell in own.spelled(list(own.given.values())))
        found = {n: [levels[c]] for n, c in zip(own.given, spelled, strict=True) if c in levels}
        if _RARE in origin.levels:
            found = {line: [_RARE] for line in own.given} | found
        expected = f"none of the model's categories ({some_of(origin.levels, _MOST_LEVELS)})"
    else:
        matches = {line: _GENOTYPE.fullmatch(cell) for line, cell in own.given.items()}
        found = {line: list(match.groups()) for line, match in matches.items() if match}
        expected = "no APOE genotype such as 3/4"
    if unknown := [line for line in own.in_training().given if line not in found]:
        raise own.fault(
            unknown,
            f"which is {expected}. Say what it means under data.codes in params.yaml, as n/a if "
            "it is to be a gap.",
        )
    return {n: float(found[n].count(origin.level)) if n in found else BLANK for n in own.cells}


def _numbers(own: Written, codes: Mapping[str, Mapping[str, str]]) -> dict[int, Cell]:
    if texts := [line for line in own.given if isinstance(own.numbers[line], str)]:
        raise own.fault(texts, f"among numbers. Correct the cell. {values.CODES} {_LEAVE_OUT}")
    numbers = {line: x for line, x in own.numbers.items() if isinstance(x, float)}
    meanings = (m for name, m in codes.items() if header_key(name) == header_key(own.header))
    real = {plain_code(value) for meaning in meanings for value in meaning.values()}
    distinct = set(numbers.values())
    suspects = {x for x in distinct if _LIKE_A_CODE.fullmatch(f"{x:g}") and f"{x:g}" not in real}
    if len(others := distinct - suspects) >= _FEWEST_TO_JUDGE:
        low, high = min(others), max(others)
        few = sum(x < 0 for x in suspects) <= 2
        least = 0 if few and low >= 0 else low - (high - low)
        odd = {x for x in suspects if not least <= x <= high + (high - low)}
        if lines := [line for line, x in numbers.items() if x in odd]:
            why = f"and all others are {low:g} to {high:g}. {values.CODES} {values.REAL}"
            raise own.fault(lines, why)
    return own.numbers
