"""With every visit as a row: which of a person's measurements belong to each visit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import pandas as pd

from adgraph.data.block import Block
from adgraph.data.extraction import Extraction
from adgraph.data.identity import baseline_visit
from adgraph.data.matching import matched, rekeyed, respelled, rows_by_scan
from adgraph.data.visits import VISIT_NUMBER, day_in, plain_visit
from adgraph.errors import SubjectError
from adgraph.rows import person_of, row_name, visit_of_row


class _When(NamedTuple):
    row: str
    visit: str
    day: date | None

    @property
    def is_stated(self) -> bool:
        return bool(self.visit or self.day)


def at_visits(found: Extraction, block: Block, people: pd.DataFrame, window: int) -> Extraction:
    """By the rows of `people`. Whatever belongs to none of them keeps a name of its own.

    A row takes what has its visit's name, or else the nearest date, and nothing that is dated more
    than `window` days from it. An input that never gives either is taken to be of the first
    visit: a table's values (APOE, education) then hold for later visits too, but a scan does not.
    """
    visits = _by_person(people.index, people["date"].dropna() if "date" in people else {})
    spelling = matched(set(map(person_of, found.ids)), visits.keys())
    if len(by_scan := rows_by_scan(found, people)) > len(spelling):
        return replace(respelled(found, by_scan), visits={}, dates={})
    numbers = people.get(VISIT_NUMBER, pd.Series(1, people.index))
    is_scan, sources = block.mri or bool(block.essential), {}
    by_person = _by_person(found.ids, found.dates)
    timeless = _timeless(found, [each for own in by_person.values() for each in own])
    for written, measured in by_person.items():
        person, used = spelling.get(written, written), set()
        rows = visits.get(person, [])
        for visit in rows:
            own = list(_sources(visit, measured, window))
            if not is_scan or numbers[visit.row] == 1:
                rest = (each.row for each in measured if not each.is_stated)
                own += [row for row in rest if row in timeless or not visit.is_stated]
            if own:
                sources[visit.row] = own[:1] if is_scan else own
                used |= set(sources[visit.row])
        for each in (each for each in measured if each.row not in used):
            name = row_name(person, each.visit)
            taken = any(name == visit.row for visit in rows)
            sources[row_name(person, str(each.day or "other")) if taken else name] = [each.row]
    return replace(_merged(found, sources), visits={})


def _by_person(
    rows: pd.Index | list[str], dates: Mapping[str, str] | pd.Series
) -> dict[str, list[_When]]:
    people = defaultdict(list)
    for row in rows:
        visit = visit_of_row(row)
        people[person_of(row)].append(_When(row, visit, day_in(dates.get(row, visit))))
    return people


def _timeless(found: Extraction, measured: list[_When]) -> set[str]:
    """Where others' values of a measure have a time, one without may be from any."""
    stated = found.features.index.isin([each.row for each in measured if each.is_stated])
    known = found.features.notna()
    timed = known.loc[:, known[stated].any()].any(axis=1)
    return {*timed.index[~timed], *(() if stated.any() else found.excluded)}


def _sources(visit: _When, measured: list[_When], window: int) -> Iterator[str]:
    """The best first."""

    def apart(each: _When) -> int:
        return abs((each.day - visit.day).days) if each.day and visit.day else 0

    near = [each for each in measured if each.is_stated and apart(each) <= window]
    name = visit.visit if visit.is_stated else _first(near)
    named = [each for each in near if plain_visit(each.visit) == plain_visit(name)]
    dated = [each for each in near if each.day and visit.day and each not in named]
    yield from (each.row for each in sorted(named, key=lambda each: each.visit != name))
    yield from (each.row for each in sorted(dated, key=lambda each: (apart(each), each.day)))


def _first(measured: list[_When]) -> str:
    try:
        return baseline_visit({each.visit for each in measured}) if measured else ""
    except SubjectError:
        return ""


def _merged(found: Extraction, sources: dict[str, list[str]]) -> Extraction:
    """Each row's first source, with the gaps filled from its others."""
    best = rekeyed(found, {row: own[0] for row, own in sources.items()})
    pairs = pd.Series(sources, dtype=object).explode()
    pairs = pairs[pairs.isin(found.features.index) & pairs.index.isin(best.features.index)]
    features = (
        found.features.loc[list(pairs)].set_axis(pairs.index.astype(str)).groupby(level=0).first()
    )
    return replace(best, features=features.rename_axis("participant_id"))
