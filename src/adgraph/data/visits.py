"""Whether a label and a scan come from one visit, and how much each of a person's visits weighs."""

import re
from collections.abc import Iterable, Mapping
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adgraph.data.identity import BASELINES
from adgraph.rows import person_of

# Joins the names of a visit that has two, as an ADNI baseline has with its date.
ALSO_CALLED = " = "
_ONE_VISIT_DAYS = 90
DAYS_A_YEAR = 365.25
# Where rows are visits, the column with their places in time, from 1 for each person.
VISIT_NUMBER = "visit_number"


def people_of(rows: Iterable[object]) -> NDArray[np.int64]:
    """Each row's person, numbered from 0 in the order of their first rows."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(person_of(row), len(numbers)) for row in rows], np.int64)


def person_weights(people: NDArray[np.int64]) -> NDArray[np.float64]:
    """Each person's rows share a weight of 1."""
    return np.asarray(1 / np.bincount(people)[people])


def row_weights(rows: Iterable[object]) -> NDArray[np.float64]:
    return person_weights(people_of(rows))


def other_visits(people: pd.DataFrame, scan_visits: Mapping[str, str]) -> dict[str, str]:
    """A reason for each person whose row names one visit and whose scan names another.

    Both spell IDs alike.
    """
    labelled = people["visit"].dropna().to_dict() if "visit" in people else {}
    return {
        person: f"the label is of the visit {row}, but the scan of {scan}. Add the row or the scan "
        "that is missing and set data.visit, or name the visit alike in both"
        for person, scan in scan_visits.items()
        if (row := labelled.get(person))
        and not any(_same(name, scan) for name in row.split(ALSO_CALLED))
    }


def other_dates(people: pd.DataFrame, dates: Mapping[str, str], window: int) -> dict[str, str]:
    """A reason for each person who was measured too long before or after their row's date."""
    own = people["date"].dropna().to_dict() if "date" in people else {}
    days = {p: (day_in(dates[p]), day_in(own[p])) for p in dates.keys() & own}
    apart = {p: measured - row for p, (measured, row) in days.items() if measured and row}
    return {
        person: f"measured {abs(gap.days)} days from the label, which is over cohort.window_days"
        for person, gap in apart.items()
        if abs(gap.days) > window
    }


def _same(first: str, second: str) -> bool:
    if (one := day_in(first)) and (other := day_in(second)):
        return abs((one - other).days) <= _ONE_VISIT_DAYS
    return plain_visit(first) == plain_visit(second)


def plain_visit(visit: str) -> str:
    """Screening counts as the baseline, and `tp2` or `MR2` as `2`."""
    return "bl" if visit in BASELINES else re.sub(r"^(tp|visit|mr|v) ?(?=[0-9]+$)", "", visit)


def day_in(visit: str) -> date | None:
    found = re.fullmatch(r"(\d{4})-(\d\d?)-(\d\d?)|((?:19|20)\d\d)(\d\d)(\d\d)", visit)
    try:
        return date(*map(int, filter(None, found.groups()))) if found else None
    except ValueError:
        return None
