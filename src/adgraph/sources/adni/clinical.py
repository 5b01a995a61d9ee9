"""Diagnosis, conversion, age, sex and MMSE from ADNI's clinical tables.

Visit codes changed from phase to phase, so everything is joined by RID and date.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Generic, TypeVar

from adgraph.data.visits import DAYS_A_YEAR
from adgraph.errors import SubjectError
from adgraph.sources.adni.tables import QC_ERROR, AdniTable
from adgraph.sources.tables.table import header_key

T = TypeVar("T")

# The visit that ends the horizon is seldom on its very day, and counts if it is this close.
_SCHEDULE_SLACK = timedelta(days=60)
# ADNIMERGE dates a visit, and the others each form. Visits are at least six months apart.
_SAME_VISIT_DAYS = 90
# USERDATE is when a form was entered, which is all that some old exports have.
VISIT_DATES = ("EXAMDATE", "VISDATE", "USERDATE")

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
_NONE_MADE = {"10": "", "teamnodx": ""}
_OTHER = "dementia of another cause"
_DEMENTIA = ("AD", _OTHER)
_CAUSES = {
    **dict.fromkeys(("", "1", "dementiaduetoalzheimersdisease"), ""),
    **dict.fromkeys(("2", "dementiaduetootheretiology"), _OTHER),
}
# Phase 1 has no DXDDUE. It has a box for other dementias, and a list of the parkinsonian ones.
_OTHER_DEMENTIA = {"": "", "0": "", "no": "", "1": _OTHER, "yes": _OTHER}
_PARKINSONIAN = {
    **dict.fromkeys(("", "1", "pd", "4", "pdad"), ""),
    **dict.fromkeys(("2", "pdd", "3", "dlb"), _OTHER),
}
_SEXES = {"1": "M", "2": "F", "male": "M", "female": "F", "m": "M", "f": "F"}


@dataclass
class _Course(Generic[T]):
    """One person's diagnoses, or scores.

    Attributes:
        days: What the usable rows say.
        doubts: The day, value and fault of each row with a fault or no date. These never give a
            label, but may withhold one. A value of None could be anything.
    """

    days: dict[date, set[T]] = field(default_factory=dict)
    doubts: list[tuple[date | None, T | None, str | None]] = field(default_factory=list)

    def covers(self, day: date | None) -> bool:
        """Whether a row so far may be of this day's visit."""
        faulty = [other for other, _, fault in self.doubts if fault]
        taken = filter(None, [*self.days, *faulty])
        return None in faulty or bool(day and _nearest(taken, day, _SAME_VISIT_DAYS))


class Clinical:
    """What the tables say of each RID. ADNIMERGE only fills gaps that the others leave.

    A row with a fault leaves no gap, since ADNIMERGE is made from the same rows.
    """

    def __init__(self, tables: Mapping[str, AdniTable]) -> None:
        # The first visit, even if its diagnosis is lost: a later one would not fit a baseline map.
        self.entries: dict[int, date] = {}
        self._diagnoses: dict[int, _Course[str]] = defaultdict(_Course)
        self._scores: dict[int, _Course[float]] = defaultdict(_Course)
        self._sexes: dict[int, set[str]] = {}
        self._births: dict[int, set[date]] = {}
        self._other_cause: set[int] = set()
        if table := tables.get("DXSUM"):
            self._add_diagnoses(table, _dxsum_labels(table))
        if table := tables.get("MMSE"):
            _add_events(self._scores, table, table.numbers("MMSCORE"))
        if table := tables.get("PTDEMOG"):
            self._add_facts(table, table.decoded("PTGENDER", _SEXES), _birth_dates(table))
        if table := tables.get("ADNIMERGE"):
            labels, sexes = table.decoded("DX", _DIAGNOSES), table.decoded("PTGENDER", _SEXES)
            self._add_diagnoses(table, labels)
            _add_events(self._scores, table, table.numbers("MMSE"))
            self._add_facts(table, sexes, _births_from_age(table))

    def visits(self, rid: int) -> list[date]:
        return sorted(self._diagnoses[rid].days)

    def label(self, rid: int, day: date, window_days: int, horizon_months: int) -> str:
        """The diagnosis nearest the day, with MCI split by what followed."""
        visit, label = self._diagnosis(rid, day, window_days)
        # The cause is the person's: many rows, and all of ADNIMERGE's, say only "Dementia".
        if rid in self._other_cause:
            if label in _DEMENTIA:
                raise SubjectError("has dementia of another cause than Alzheimer's disease")
            return label
        end = day + timedelta(days=round(horizon_months * DAYS_A_YEAR / 12))
        return _outcome(self._diagnoses[rid], visit, end) if label == "MCI" else label

    def follow_up(self, rid: int, day: date, window_days: int) -> tuple[float, bool] | None:
        """The years to the first diagnosis of dementia, if any, or else to the last visit.

        None unless the person had MCI on that day, and no dementia before it.
        """
        try:
            visit, label = self._diagnosis(rid, day, window_days)
        except SubjectError:
            return None
        sure = {
            when: min(said) for when, said in self._diagnoses[rid].days.items() if len(said) == 1
        }
        onset = min((when for when in sure if sure[when] in _DEMENTIA), default=None)
        if label != "MCI" or (onset and onset < visit):
            return None
        end = onset or max(sure)
        return (end > visit) * (end - day).days / DAYS_A_YEAR, onset is not None

    def _diagnosis(self, rid: int, day: date, window_days: int) -> tuple[date, str]:
        course = self._diagnoses[rid]
        visit = _nearest(course.days, day, window_days)
        reach = abs((visit - day).days) if visit else window_days + 1
        for when, said, fault in course.doubts:
            agrees = visit and course.days[visit] == {said}
            if when and abs((when - day).days) < reach and not agrees:
                raise SubjectError(f"the diagnosis nearest the first scan has {fault}")
        if visit is None:
            raise SubjectError(f"no diagnosis within {window_days} days of the first scan")
        if len(course.days[visit]) > 1:
            raise SubjectError(f"has different diagnoses on {visit}")
        return visit, min(course.days[visit])

    def covariates(self, rid: int, day: date, window_days: int) -> dict[str, object]:
        """A value on which the tables contradict themselves is missing."""
        births, scores = self._births.get(rid, set()), self._scores[rid].days
        # The same birth may be known to the month in one row and to the year in another.
        agree = births and (max(births) - min(births)).days < DAYS_A_YEAR
        tested = _nearest(scores, day, window_days)
        return {
            "age": round((day - min(births)).days / DAYS_A_YEAR, 1) if agree else None,
            "sex": _only(self._sexes.get(rid, set())),
            "mmse": _only(scores[tested]) if tested else None,
        }

    def _add_diagnoses(self, table: AdniTable, labels: list[str]) -> None:
        days = _add_events(self._diagnoses, table, [label or None for label in labels])
        for rid, day, label in zip(table.rids, days, labels, strict=True):
            if day:
                self.entries[rid] = min(day, self.entries.get(rid, day))
            if label == _OTHER:
                self._other_cause.add(rid)

    def _add_facts(self, table: AdniTable, sexes: list[str], births: list[date | None]) -> None:
        self._sexes = _by_rid(table, sexes) | self._sexes
        self._births = _by_rid(table, births) | self._births


def _outcome(course: _Course[str], visit: date, end: date) -> str:
    """What became of MCI by the end of the horizon."""
    last = end + _SCHEDULE_SLACK
    suspect = (when or visit for when, said, _ in course.doubts if said not in ("NC", "MCI"))
    maybe_dementia = min((when for when in suspect if when >= visit), default=date.max)
    label = "MCI"
    for later in sorted(later for later in course.days if later > visit):
        if "AD" in course.days[later]:
            if later <= last and course.days[later] == {"AD"}:
                return "MCIp"
            # Dementia seen only later may have begun before the horizon ended.
            return label if later > last else "MCI"
        if later >= end - _SCHEDULE_SLACK and max(later, last) < maybe_dementia:
            label = "MCIn"
    return label


def _dxsum_labels(table: AdniTable) -> list[str]:
    """Phase 1 filled in DXCURREN, GO and 2 DXCHANGE, and later phases DIAGNOSIS."""
    columns = (
        table.decoded("DXOTHDEM", _OTHER_DEMENTIA),
        table.decoded("DXPCOG", _PARKINSONIAN),
        table.decoded("DIAGNOSIS", _DIAGNOSES | _NONE_MADE),
        table.decoded("DXCURREN", _DIAGNOSES),
        table.decoded("DXCHANGE", _CHANGES),
    )
    labels = [next(filter(None, said), "") for said in zip(*columns, strict=True)]
    return [
        label if label in ("NC", "MCI") else cause or label
        for label, cause in zip(labels, table.decoded("DXDDUE", _CAUSES), strict=True)
    ]


def _add_events(
    courses: Mapping[int, _Course[T]], table: AdniTable, values: Iterable[T | None]
) -> list[date | None]:
    """Add the visits that no earlier table covers, and return each row's day."""
    table.require(*VISIT_DATES)
    days = table.dates(*VISIT_DATES)
    new = [
        (courses[rid], day, value, table.faults.get(row))
        for row, (rid, day, value) in enumerate(zip(table.rids, days, values, strict=True))
        if not courses[rid].covers(day)
    ]
    for course, day, value, fault in new:
        if fault:
            course.doubts.append((day, value if fault == QC_ERROR else None, fault))
        elif value is not None and day:
            course.days.setdefault(day, set()).add(value)
        elif value is not None:
            course.doubts.append((None, value, None))
    return days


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
    first = {rid: min(own) for rid, own in _by_rid(table, days).items() if own}
    return [
        first[rid] - timedelta(days=age * DAYS_A_YEAR)
        if age and age < 150 and rid in first
        else None
        for rid, age in zip(table.rids, table.numbers("AGE"), strict=True)
    ]


def _by_rid(table: AdniTable, values: Iterable[T | None]) -> dict[int, set[T]]:
    """A row with a fault says nothing, but gives its RID an entry, so that no other fills it."""
    said: dict[int, set[T]] = {}
    for row, (rid, value) in enumerate(zip(table.rids, values, strict=True)):
        if row in table.faults:
            said.setdefault(rid, set())
        elif value:
            said.setdefault(rid, set()).add(value)
    return said


def _nearest(days: Iterable[date], day: date, window_days: int) -> date | None:
    near = (other for other in days if abs((other - day).days) <= window_days)
    return min(near, key=lambda other: (abs(other - day), other), default=None)


def _only(values: set[T]) -> T | None:
    return next(iter(values)) if len(values) == 1 else None
