"""Whether a person's label and their scan come from one visit."""

import re
from collections.abc import Mapping
from datetime import date, datetime

import pandas as pd

from adgraph.data.identity import BASELINES

# Joins the names of a visit that has two, as an ADNI baseline has with its date.
ALSO_CALLED = " = "
_ONE_VISIT_DAYS = 90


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
    apart = {
        p: date.fromisoformat(dates[p]) - date.fromisoformat(own[p]) for p in dates.keys() & own
    }
    return {
        person: f"measured {abs(gap.days)} days from the label, which is over cohort.window_days"
        for person, gap in apart.items()
        if abs(gap.days) > window
    }


def _same(first: str, second: str) -> bool:
    if (one := _date(first)) and (other := _date(second)):
        return abs((one - other).days) <= _ONE_VISIT_DAYS
    return _plain(first) == _plain(second)


def _plain(visit: str) -> str:
    """Screening counts as the baseline, and `tp2` or `MR2` as `2`."""
    return "bl" if visit in BASELINES else re.sub(r"^(tp|visit|mr|v) ?(?=[0-9]+$)", "", visit)


def _date(visit: str) -> date | None:
    try:
        return datetime.strptime(visit, "%Y-%m-%d").date()
    except ValueError:
        return None
