"""AAL-90 grey-matter volumes from modulated maps, or from tables that already hold them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from adgraph.atlases.aal import REGIONS
from adgraph.atlases.aal_image import describe, label_image
from adgraph.atlases.grids import Regions
from adgraph.data.extraction import Extraction
from adgraph.data.identity import Conventions, Scan, choose_scans
from adgraph.errors import SubjectError
from adgraph.progress import Progress
from adgraph.sources.maps.kinds import FSL, UNNAMED, kind_of
from adgraph.sources.maps.offers import Offer, gather
from adgraph.sources.maps.summary import MapSummary, as_image
from adgraph.sources.maps.volumes import PICTURE_GRID, Measured, VolumeMeter
from adgraph.sources.tables.features import Reading, combine
from adgraph.sources.tables.numbers import Cell
from adgraph.sources.tables.table import some_of

_STAND_IN = 1e4 + 0.5


def read_maps(
    paths: list[Path],
    atlas: Path | None,
    max_nan_share: float,
    conventions: Conventions,
    threads: int,
) -> Extraction:
    """Volumes in mm^3. The images are the `mean` map and the `atlas`, on one 2 mm grid."""
    offer = gather(paths, conventions)
    readings, maps = _choose(offer, conventions)
    if not offer.maps:
        found = combine(readings, REGIONS, conventions)
        # Only the participants table can name the tools behind a table.
        return replace(found, provenance=found.provenance | {"tools": []})
    image = label_image(atlas)
    regions = Regions(image)
    meter = VolumeMeter(regions, max_nan_share)
    progress = Progress("aal90", "maps", len(maps))
    with MapSummary() as summary:
        results = _in_order(meter.measure, [path for _, path in maps.values()], threads)
        for person, result in zip(maps, results, strict=True):
            scan, path = maps[person]
            try:
                measured = result.result()
            except SubjectError as error:
                readings.append(_failed(scan, f"{path}: {error}"))
            else:
                readings.append(_reading(scan, path, measured.volumes.tolist()))
                summary.add(person, measured)
            progress.advance(1)
        found = combine(readings, REGIONS, conventions)
        provenance = _provenance(found, summary) | {"atlas": describe(atlas, image)}
        found = replace(found, provenance=provenance)
        if not summary.people:
            return found
        labels = as_image(regions.grid.sample(regions.labels, PICTURE_GRID))
        images = {"mean": summary.mean(), "atlas": labels}
        return replace(found, similarity=summary.similarity(), images=images)


def read_headers(
    paths: list[Path], atlas: Path | None, max_nan_share: float, conventions: Conventions
) -> Extraction:
    """Who can be read, without opening any voxel. Distinct numbers stand in for the volumes."""
    offer = gather(paths, conventions)
    readings, maps = _choose(offer, conventions)
    if offer.maps:
        meter = VolumeMeter(Regions(label_image(atlas)), max_nan_share)
        for number, (scan, path) in enumerate(maps.values(), 1):
            try:
                meter.check(path)
            except SubjectError as error:
                readings.append(_failed(scan, f"{path}: {error}"))
            else:
                readings.append(_reading(scan, path, [_STAND_IN + number] * len(REGIONS)))
    note = "only headers were read, so a run may still exclude a map for its voxels."
    found = combine(readings, REGIONS, conventions)
    return replace(
        found,
        provenance={"notes": [note] * bool(maps), "tools": sorted(set(found.software.values()))},
    )


def choose_maps(
    offered: Mapping[Scan, list[Path]], others: Iterable[Scan], conventions: Conventions
) -> tuple[dict[str, tuple[Scan, Path]], dict[str, tuple[Scan, str]]]:
    """By person: the one map to open, or why there is none. `others` are scans without a map."""
    maps, failed = {}, {}
    for person, scans in sorted(choose_scans([*others, *offered], conventions)[0].items()):
        own = [(scan, path) for scan in scans for path in offered.get(scan, ())]
        if len(own) > 1:
            names = some_of((path for _, path in own), 3)
            mend = "Keep one, or name them sub-ID_ses-VISIT."
            failed[person] = scans[0], f"has {len(own)} maps for one visit: {names}. {mend}"
        elif own:
            maps[person] = own[0]
    return maps, failed


def _choose(
    offer: Offer, conventions: Conventions
) -> tuple[list[Reading], dict[str, tuple[Scan, Path]]]:
    """What is known without opening a map, and the one map to open for each person."""
    maps, failed = choose_maps(offer.maps, (row.scan for row in offer.rows), conventions)
    readings = [*offer.rows, *(Reading(scan, "", {}) for scan in offer.maps)]
    return readings + [_failed(*each) for each in failed.values()], maps


def _reading(scan: Scan, path: Path, values: Iterable[Cell]) -> Reading:
    return Reading(scan, str(path), dict(zip(REGIONS, values, strict=True)), kind_of(path).name)


def _failed(scan: Scan, reason: str) -> Reading:
    return Reading(scan, "", dict.fromkeys(REGIONS, reason))


def _in_order(
    measure: Callable[[Path], Measured], paths: list[Path], threads: int
) -> Iterator[Future[Measured]]:
    """Keeps only a few maps ahead of the caller, so that memory does not grow with the cohort."""
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Measured]] = deque()
        for path in paths:
            pending.append(pool.submit(measure, path))
            if len(pending) >= 2 * threads - 1:
                yield pending.popleft()
        yield from pending


def _provenance(found: Extraction, summary: MapSummary) -> dict[str, Any]:
    software = found.provenance["software"]
    notes = [*found.provenance["notes"], *summary.notes()]
    if len(software) > 1:
        notes.append(f"The cohort mixes sources ({'; '.join(software)}).")
    if FSL.name in software:
        notes.append(
            "FSL-VBM modulates for the non-linear warp only, so its volumes are already corrected "
            "for head size."
        )
    if UNNAMED.name in software:
        notes.append(
            "The file names do not say which tool made the maps. They were taken to be modulated, "
            "unsmoothed grey matter."
        )
    corrected = FSL.name in software
    return {
        "software": software,
        "notes": notes,
        "head_size_corrected": corrected,
        "tools": sorted(set(found.software.values())),
    }
