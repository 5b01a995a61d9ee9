"""Which of the new subjects' inputs belong together, with or without a participants table."""

from collections.abc import Mapping, Sequence
from itertools import product

import pandas as pd

from adgraph.data.block import Block
from adgraph.data.extraction import Extraction
from adgraph.data.matching import SCANS, matched, respelled, rows_for
from adgraph.data.visit_join import at_visits
from adgraph.data.visits import VISIT_NUMBER
from adgraph.errors import StudyError
from adgraph.rows import visit_of_row


def joined_by_visit(
    found: Mapping[str, Extraction], people: pd.DataFrame, blocks: Sequence[Block], window: int
) -> tuple[dict[str, Extraction], dict[str, str | None]]:
    """As `spelled_alike`. A visit that the participants lack is a row all the same."""
    visits, own = (
        people.filter(["date", VISIT_NUMBER, SCANS]),
        [b for b in blocks if b.name in found],
    )
    # What names no visit waits for the visits of the other inputs, to which it may belong.
    for stated, block in product((True, False), own):
        each = at_visits(found[block.name], block, visits, window)
        new = [row for row in each.ids if row not in visits.index]
        new = [row for row in new if bool(visit_of_row(row) or row in each.dates) == stated]
        more = pd.DataFrame({"date": pd.Series(each.dates, new, dtype="str")})
        visits = pd.concat([visits, more.assign(**{VISIT_NUMBER: 1 + stated})])
    joined = {b.name: at_visits(found[b.name], b, visits, window) for b in own}
    return joined, {row: row for each in joined.values() for row in each.ids if row in people.index}


def spelled_alike(
    found: Mapping[str, Extraction], people: pd.DataFrame
) -> tuple[dict[str, Extraction], dict[str, str | None]]:
    """Each with its IDs as the first to have them spells them; and each ID's participant."""
    alike: dict[str, Extraction] = {}
    rows: dict[str, str | None] = {}
    for name, each in found.items():
        own, by_row = rows_for(each, people), {row: s for s, row in rows.items() if row}
        spelling = {s: by_row[row] for s, row in own.items() if row in by_row}
        rest = [subject for subject in each.ids if not own.get(subject)]
        spelling |= matched(rest, [subject for subject in rows if not rows[subject]])
        if rows and rest == each.ids and rest and not spelling:
            raise StudyError(
                f"No ID of the {name} inputs ({', '.join(rest[:3])}) is among the others' "
                f"({', '.join(list(rows)[:3])}). Spell them alike, or predict these people apart."
            )
        alike[name] = respelled(each, spelling)
        rows |= {spelling.get(subject, subject): own.get(subject) for subject in each.ids}
    return alike, rows
