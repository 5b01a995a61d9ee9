"""Diagnosis, conversion, age, sex and MMSE from ADNI's clinical tables.

Visit codes changed from phase to phase, so everything is joined by RID and date.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import TypeVar

from adgraph.errors import SubjectError
from adgraph.sources.adni.tables import AdniTable
from adgraph.sources.tables.table import header_key

T = TypeVar("T")
Timeline = dict[date, set[T]]

_DAYS_A_YEAR = 365.25
# The visit that ends the horizon is seldom on its very day, and counts if it is this close.
_SCHEDULE_SLACK = timedelta(days=60)
# USERDATE is when a form was entered, which is all that some old exports have.
_VISIT_DATES = ("EXAMDATE", "VISDATE", "USERDATE")

_STATES = {
    "NC": ("cn", "nl", "nc", "normal", "smc"),
    "MCI": ("mci", "emci", "lmci"),
    "AD": ("dementia", "ad"),
}
_WORDS = {word: label for label, words in _STATES.items() for word in words}
_CHANGE_WORDS = {
    header_key(f"{kind} {before} to {after}"): label
    for kind in ("", "Stable", "Conversion", "Reversion")
    for before in _WORDS
    for after, label in _WORDS.items()
}
_DIAGNOSES = {"1": "NC", "2": "MCI", "3": "AD", **_WORDS, **_CHANGE_WORDS}
_CHANGES = {
    **dict.fromkeys("179", "NC"),
    **dict.fromkeys("248", "MCI"),
    **dict.fromkeys("356", "AD"),
    **_CHANGE_WORDS,
}
_SEXES = {"1": "M", "2": "F", "male": "M", "female": "F", "m": "M", "f": "F"}


class Clinical:
    """What the tables say of each RID. ADNIMERGE only fills gaps that the others leave."""

    def __init__(self, tables: Mapping[str, AdniTable]) -> None:
        self.diagnoses: dict[int, Timeline[str]] = defaultdict(dict)
        self._scores: dict[int, Timeline[float]] = defaultdict(dict)
        self._sexes: dict[int, set[str]] = {}
        self._births: dict[int, set[date]] = {}
        self._undated_dementia: set[int] = set()
        if table := tables.get("DXSUM"):
            self._add_diagnoses(table, _dxsum_labels(table))
        if table := tables.get("MMSE"):
            _add_events(self._scores, table, table.numbers("MMSCORE"))
        if table := tables.get("PTDEMOG"):
            self._add_facts(table, _birth_dates(table))
        if table := tables.get("ADNIMERGE"):
            self._add_diagnoses(table, table.decoded("DX", _DIAGNOSES))
            _add_events(self._scores, table, table.numbers("MMSE"))
            self._add_facts(table, _births_from_age(table))

    def label(self, rid: int, day: date, window_days: int, horizon_months: int) -> str:
        """The diagnosis nearest the day, with MCI split by what followed."""
        timeline = self.diagnoses.get(rid, {})
        visit = _nearest(timeline, day, window_days)
        if visit is None:
            raise SubjectError(f"no diagnosis within {window_days} days of the first scan")
        if len(timeline[visit]) > 1:
            raise SubjectError(f"has different diagnoses on {visit}")
        [label] = timeline[visit]
        if label != "MCI":
            return label
        end = day + timedelta(days=round(horizon_months * _DAYS_A_YEAR / 12))
        for later in sorted(later for later in timeline if later > visit):
            if "AD" in timeline[later]:
                if later <= end + _SCHEDULE_SLACK and timeline[later] == {"AD"}:
                    return "MCIp"
                # Dementia seen only later may have begun before the horizon ended.
                return label if label == "MCIn" and later > end + _SCHEDULE_SLACK else "MCI"
            if later >= end - _SCHEDULE_SLACK and rid not in self._undated_dementia:
                label = "MCIn"
        return label

    def covariates(self, rid: int, day: date, window_days: int) -> dict[str, object]:
        """A value on which the tables contradict themselves is missing."""
        births, scores = self._births.get(rid, set()), self._scores.get(rid, {})
        # The same birth may be known to the month in one row and to the year in another.
        agree = births and (max(births) - min(births)).days < _DAYS_A_YEAR
        tested = _nearest(scores, day, window_days)
        return {
            "age": round((day - min(births)).days / _DAYS_A_YEAR, 1) if agree else None,
            "sex": _only(self._sexes.get(rid, set())),
            "mmse": _only(scores[tested]) if tested else None,
        }

    def _add_diagnoses(self, table: AdniTable, labels: list[str]) -> None:
        undated = _add_events(self.diagnoses, table, [label or None for label in labels])
        self._undated_dementia |= {rid for rid, label in undated if label == "AD"}

    def _add_facts(self, table: AdniTable, births: list[date | None]) -> None:
        self._sexes = _by_rid(table, table.decoded("PTGENDER", _SEXES)) | self._sexes
        self._births = _by_rid(table, births) | self._births


def _dxsum_labels(table: AdniTable) -> list[str]:
    """Phase 1 filled in DXCURREN, GO and 2 DXCHANGE, and later phases DIAGNOSIS."""
    columns = (
        table.decoded("DIAGNOSIS", _DIAGNOSES),
        table.decoded("DXCURREN", _DIAGNOSES),
        table.decoded("DXCHANGE", _CHANGES),
    )
    return [next(filter(None, labels), "") for labels in zip(*columns, strict=True)]


def _add_events(
    timelines: dict[int, Timeline[T]], table: AdniTable, values: Iterable[T | None]
) -> list[tuple[int, T]]:
    """Add the days that are not there yet, and return the values that have no date."""
    table.require(*_VISIT_DATES)
    events, undated = defaultdict(set), []
    for rid, day, value in zip(table.rids, table.dates(*_VISIT_DATES), values, strict=True):
        if value is not None and day:
            events[rid, day].add(value)
        elif value is not None:
            undated.append((rid, value))
    for (rid, day), said in events.items():
        timelines[rid].setdefault(day, said)
    return undated


def _birth_dates(table: AdniTable) -> list[date | None]:
    """The middle of the month of birth, or of the year where the month is withheld."""
    births: list[date | None] = []
    for both, month, year in zip(*map(table.text, ("PTDOB", "PTDOBMM", "PTDOBYY")), strict=True):
        if found := re.fullmatch(r"(?P<m>\d\d?)/(?P<y>\d{4})", both) or re.fullmatch(
            r"(?P<y>\d{4})-(?P<m>\d\d)(-\d\d)?", both
        ):
            month, year = found["m"], found["y"]
        in_year = re.search(r"(?<!\d)(19|20)\d\d(?!\d)", year)
        in_month = re.fullmatch(r"0?([1-9]|1[0-2])(\.0)?", month)
        middle = (int(in_month[1]), 15) if in_month else (7, 1)
        births.append(date(int(in_year[0]), *middle) if in_year else None)
    return births


def _births_from_age(table: AdniTable) -> list[date | None]:
    """ADNIMERGE repeats the age at baseline on every row."""
    days = table.dates("EXAMDATE_bl", "EXAMDATE")
    first = {rid: min(own) for rid, own in _by_rid(table, days).items()}
    return [
        first[rid] - timedelta(days=age * _DAYS_A_YEAR)
        if age and age < 150 and rid in first
        else None
        for rid, age in zip(table.rids, table.numbers("AGE"), strict=True)
    ]


def _by_rid(table: AdniTable, values: Iterable[T | None]) -> dict[int, set[T]]:
    said: dict[int, set[T]] = {}
    for rid, value in zip(table.rids, values, strict=True):
        if value:
            said.setdefault(rid, set()).add(value)
    return said


def _nearest(days: Iterable[date], day: date, window_days: int) -> date | None:
    near = (other for other in days if abs((other - day).days) <= window_days)
    return min(near, key=lambda other: (abs(other - day), other), default=None)


def _only(values: set[T]) -> T | None:
    return next(iter(values)) if len(values) == 1 else None
