"""Which of a person's visits are rows, and on which days."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from adgraph.sources.adni.clinical import Clinical
from adgraph.sources.adni.scans import Run
from adgraph.sources.adni.source import WhichRows


class Visit(NamedTuple):
    """`name` follows the person's in the row's. `runs` is None if they had no scan then."""

    name: str
    day: date | None
    runs: list[Run] | None


def visits_of(
    rid: int, scans: list[list[Run]] | None, clinical: Clinical, rows: WhichRows, window: int
) -> Iterator[Visit]:
    """The first is the first scan, or without one the first visit."""
    dated = [Visit("", min(run.day for run in runs), runs) for runs in scans or ()]
    first = (
        dated[0] if dated else Visit("", clinical.entries.get(rid), None if scans is None else [])
    )
    if rows == "all" and first.day:
        days = {visit.day or first.day: visit for visit in dated or [first]}
        for day in clinical.visits(rid):
            if all(abs((day - other).days) > window for other in days):
                days[day] = Visit("", day, None)
        yield from (days[day]._replace(name=_name(day, min(days))) for day in sorted(days))
        return
    yield first
    if rows == "conversion" and first.day:
        at_risk = (v for v in dated if v.day and clinical.follow_up(rid, v.day, window))
        if (later := next(at_risk, first)) is not first and later.day:
            yield later._replace(name=_name(later.day, first.day))


def _name(day: date, first: date) -> str:
    return f"day{(day - first).days}"
