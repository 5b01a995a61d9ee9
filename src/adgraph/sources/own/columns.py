"""Names for the features of a user's block, and their places in an atlas if they have any."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from adgraph.atlases.catalog import ATLASES
from adgraph.data.block import Column, Measure, Origin
from adgraph.sources.tables.table import header_key

_FEWEST_REGIONS = 8


def columns_of(origins: Sequence[Origin], measure: Measure) -> list[Column]:
    columns = []
    for origin in origins:
        mark = "" if origin.level is None else "=" if origin.levels else "_e"
        name = f"{origin.header}{mark}{origin.level or ''}"
        columns.append(
            Column(name, f"{name} ({measure.words})", measure, optional=True, origin=origin)
        )
    return located(columns)


def located(columns: Sequence[Column]) -> list[Column]:
    """Names such as `ctx-lh-cuneus` or `Precuneus_L_SUVR` are placed in their atlas.

    A region is drawn once, so only the names with the commonest ending are placed.
    """
    by_ending: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for atlas in ATLASES.values():
        regions = {header_key(region): region for region in atlas.regions}
        for column in columns:
            key = header_key(column.name).removeprefix("ctx").replace("thalamusproper", "thalamus")
            if start := next((key[:n] for n in range(len(key), 0, -1) if key[:n] in regions), ""):
                by_ending[atlas.name, key.removeprefix(start)].setdefault(
                    regions[start], column.name
                )
    (name, _), names = max(by_ending.items(), key=lambda pair: len(pair[1]), default=(("", ""), {}))
    if len(names) < _FEWEST_REGIONS:
        return list(columns)
    places = {own: (region, ATLASES[name].regions[region]) for region, own in names.items()}

    def placed(column: Column) -> Column:
        region, facts = places[column.name]
        label, homologue = (
            f"{facts.label} ({column.measure.words})",
            names.get(facts.homologue or ""),
        )
        return replace(column, label=label, atlas=name, region=region, homologue=homologue)

    return [placed(column) if column.name in places else column for column in columns]
