"""Who is left out on purpose."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import pandas as pd

from adgraph.data.identity import match_key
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
        values = participants[column].map(_comparable, na_action="ignore")
        if unknown := [value for value in allowed if _comparable(value) not in set(values)]:
            raise StudyError(
                f"params.yaml: cohort.where.{column} has {', '.join(unknown)}, which nobody has. "
                f"The values are {', '.join(sorted(set(values.dropna()))[:20])}."
            )
        others = values.index[~values.isin([_comparable(value) for value in allowed])]
        reasons |= dict.fromkeys(others, f"{column} is not among those in cohort.where")
    for pattern in leave_out:
        for subject in everyone:
            person = person_of(subject)
            bare = (text.casefold().removeprefix("sub-") for text in (person, pattern))
            if fnmatchcase(*bare) or match_key(person) == match_key(pattern):
                reasons[subject] = "matches cohort.leave_out"
    return reasons


def _comparable(value: float | str) -> str:
    return f"{value:g}" if isinstance(value, float) else value.casefold()
