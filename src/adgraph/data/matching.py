"""Which row of the participants table each scan belongs to."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

import pandas as pd

from adgraph.data.extraction import Extraction
from adgraph.data.identity import match_key, plain_key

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
    ids = found.ids
    direct: dict[str, str | None] = {**matched(ids, list(people.index))}
    listed = people.get(SCANS, pd.Series(dtype=str)).dropna().str.split(BETWEEN_SCANS, regex=False)
    owners = {name: str(p) if name == own[0] else None for p, own in listed.items() for name in own}
    by_scan = {name: owners[scan] for name, scan in matched(ids, owners).items()}
    if len(by_scan) <= len(direct):
        return direct
    # Beside the scans there may be an average of them, under the person's own ID.
    return dict.fromkeys(direct) | by_scan


def respelled(found: Extraction, spelling: Mapping[str, str | None]) -> Extraction:
    """With these IDs replaced, and without those that `spelling` maps to None."""

    def new(ids: Iterable[str]) -> dict[str, str]:
        return {old: name for old in ids if (name := spelling.get(old, old))}

    def of(cells: dict[str, str]) -> dict[str, str]:
        return {name: cells[old] for old, name in new(cells).items()}

    rows, similarity = new(found.features.index), found.similarity
    if similarity is not None:
        similarity = similarity.reindex(list(rows)).rename(rows)
    return replace(
        found,
        features=found.features.loc[list(rows)].rename(index=rows),
        similarity=similarity,
        excluded=of(found.excluded),
        visits=of(found.visits),
        dates=of(found.dates),
        software=of(found.software),
    )


def _by_key(names: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups
