"""Which row of the participants table each scan belongs to."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

import pandas as pd

from adgraph.data.extraction import Extraction
from adgraph.data.identity import match_key, plain_key
from adgraph.rows import person_of

# Where a person's rows have names of their own: that of the row in use, and then the others.
SCANS, BETWEEN_SCANS = "scans", " | "


def matched(ids: Collection[str], known: Collection[str]) -> dict[str, str]:
    """Pairs of one person's spellings, the closest first. No ID is paired twice, or by guess."""
    pairs: dict[str, str] = {}
    for key in (plain_key, match_key):
        taken = set(pairs.values())
        ours = _by_key((name for name in ids if name not in pairs), key)
        theirs = _by_key((name for name in known if name not in taken), key)
        pairs |= {
            own[0]: theirs[k][0] for k, own in ours.items() if len(own) == len(theirs[k]) == 1
        }
    return pairs


def rows_for(found: Extraction, people: pd.DataFrame) -> dict[str, str | None]:
    """The participant for each ID in `found`, or None if it is a scan other than their row's."""
    direct: dict[str, str | None] = {**matched(found.ids, list(people.index))}
    if len(by_scan := rows_by_scan(found, people)) <= len(direct):
        return direct
    # Beside the scans there may be an average of them, under the person's own ID.
    return dict.fromkeys(direct) | by_scan


def any_known(found: Extraction, people: pd.DataFrame) -> bool:
    """Whether anyone in it is among the participants, at any visit."""
    ours, theirs = (set(map(person_of, rows)) for rows in (found.ids, people.index))
    return bool(matched(ours, theirs) or rows_for(found, people))


def rows_by_scan(found: Extraction, people: pd.DataFrame) -> dict[str, str | None]:
    """As `rows_for`, for the IDs that the participants table lists as names of scans."""
    listed = people.get(SCANS, pd.Series(dtype=str)).dropna().str.split(BETWEEN_SCANS, regex=False)
    owners = {name: str(p) if name == own[0] else None for p, own in listed.items() for name in own}
    return {name: owners[scan] for name, scan in matched(found.ids, owners).items()}


def respelled(found: Extraction, spelling: Mapping[str, str | None]) -> Extraction:
    """With these IDs replaced, and without those that `spelling` maps to None."""
    return rekeyed(found, {new: old for old in found.ids if (new := spelling.get(old, old))})


def rekeyed(found: Extraction, sources: Mapping[str, str]) -> Extraction:
    """With an entry for each key of `sources`: that of the ID which it maps to."""

    def of(cells: dict[str, str]) -> dict[str, str]:
        return {new: cells[old] for new, old in sources.items() if old in cells}

    rows = {new: old for new, old in sources.items() if old in found.features.index}
    old, new = list(rows.values()), pd.Index(list(rows), dtype=str, name=found.features.index.name)
    return replace(
        found,
        features=found.features.loc[old].set_axis(new),
        similarity=None
        if found.similarity is None
        else found.similarity.reindex(old).set_axis(new),
        excluded=of(found.excluded),
        visits=of(found.visits),
        dates=of(found.dates),
        software=of(found.software),
        longitudinal=of(found.longitudinal),
    )


def _by_key(names: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups
