"""Who is left out on purpose."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import pandas as pd

from adgraph.data.identity import match_key
from adgraph.data.labels import plain_code
from adgraph.errors import StudyError
from adgraph.rows import person_of


def filtered_out(
    everyone: Sequence[str],
    participants: pd.DataFrame,
    where: Mapping[str, Sequence[str]],
    leave_out: Sequence[str],
) -> dict[str, str]:
    """The reason, for each person whom params.yaml leaves out on purpose."""
    reasons: dict[str, str] = {}
    for column, allowed in where.items():
        chosen = having(participants[column], allowed, f"params.yaml: cohort.where.{column}")
        others = participants.index[~chosen]
        reasons |= dict.fromkeys(others, f"{column} is not among those in cohort.where")
    for pattern in leave_out:
        for subject in everyone:
            person = person_of(subject)
            bare = (text.casefold().removeprefix("sub-") for text in (person, pattern))
            if fnmatchcase(*bare) or match_key(person) == match_key(pattern):
                reasons[subject] = "matches cohort.leave_out"
    return reasons


def held_out(participants: pd.DataFrame, where: Mapping[str, Sequence[str]]) -> set[str]:
    """The people who have any of these values, at any visit."""
    people: set[str] = set()
    for column, values in where.items():
        if column not in participants:
            raise StudyError(
                f"params.yaml: hold_out.where names {column}, which is no column of the "
                f"participants. They have {', '.join(participants.columns)}."
            )
        chosen = having(participants[column], values, f"params.yaml: hold_out.where.{column}")
        people |= set(map(person_of, participants.index[chosen]))
    return people


def having(cells: pd.Series, wanted: Sequence[str], setting: str) -> pd.Series:
    """Which cells hold one of the values that the `setting` names. Someone must have each."""
    values = cells.map(_comparable, na_action="ignore")
    if unknown := [value for value in wanted if _comparable(value) not in set(values)]:
        raise StudyError(
            f"{setting} has {', '.join(unknown)}, which nobody has. "
            f"The values are {', '.join(sorted(set(values.dropna()))[:20])}."
        )
    return values.isin([_comparable(value) for value in wanted])


def _comparable(value: float | str) -> str:
    return f"{value:g}" if isinstance(value, float) else plain_code(value)
