"""Gives each feature set the row names of the participants table."""

from collections.abc import Mapping, Sequence

import pandas as pd

from adgraph.data.block import Block
from adgraph.data.extraction import Extraction
from adgraph.data.matching import matched, respelled, rows_for
from adgraph.data.visit_join import at_visits
from adgraph.errors import StudyError
from adgraph.rows import person_of


def joinable(
    participants: pd.DataFrame,
    extractions: Mapping[str, Extraction],
    blocks: Mapping[str, Block],
    visit_window: int | None = None,
) -> dict[str, Extraction]:
    """Each with its IDs spelled as in the participants table, or else as in an earlier set.

    With a `visit_window`, in days, rows are visits.
    """
    found = {}
    others: list[str] = []
    for name, each in extractions.items():
        if visit_window is not None:
            each = at_visits(each, blocks[name], participants, visit_window)
            rows: dict[str, str | None] = {s: s for s in each.ids if s in participants.index}
        else:
            rows = rows_for(each, participants)
        rest = [s for s in each.ids if s not in rows]
        if rest and not rows:
            raise _no_match(name, rest, participants.index)
        spelling = matched(rest, others) if visit_window is None else {}
        others += [subject for subject in rest if subject not in spelling]
        found[name] = respelled(each, rows | spelling)
    return found


def _no_match(name: str, theirs: Sequence[str], ours: pd.Index) -> StudyError:
    both = f"of the {name} inputs ({', '.join(theirs[:3])}) is in the participants table "
    both += f"({', '.join(ours[:3])})."
    if set(map(person_of, theirs)) & set(map(person_of, ours)):
        return StudyError(
            f"No visit {both} Name the visits alike in both, or give both a column of dates."
        )
    return StudyError(
        f"No ID {both} `adgraph check` looks for a column that would match. If the IDs hold more "
        "than the person, set data.id_pattern in params.yaml."
    )
