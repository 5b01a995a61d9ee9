"""The sum or the mean of any maps within each region of a label image."""

import hashlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from nibabel import Nifti1Image

from adgraph.atlases.catalog import ATLASES
from adgraph.atlases.grids import Regions
from adgraph.atlases.label_image import read_label_image, region_names
from adgraph.data.block import VOLUME, Block, Column, Measure
from adgraph.data.extraction import Extraction
from adgraph.data.identity import Conventions, Scan
from adgraph.errors import StudyError, SubjectError
from adgraph.progress import Progress
from adgraph.sources.maps.ids import map_scans
from adgraph.sources.maps.kinds import USABLE, kind_of
from adgraph.sources.maps.nifti import read_image
from adgraph.sources.maps.reader import choose_maps
from adgraph.sources.own.columns import located
from adgraph.sources.own.maps import maps_in
from adgraph.sources.own.source import LabelledMaps
from adgraph.sources.tables.features import Reading, combine
from adgraph.sources.tables.table import some_of

_MEND = "Give a label image in the maps' own space, with --atlas (data.atlases in params.yaml)."
# Of a region, for it to have a value; and of the regions, for a map to be in the atlas's space.
_LEAST_SEEN = 0.9


def read_images(
    paths: list[Path], options: LabelledMaps, conventions: Conventions, threads: int
) -> Extraction:
    """A sum is in mm^3 times the maps' unit. A region that a map does not cover is a gap."""
    offered: dict[Scan, list[Path]] = defaultdict(list)
    for root, images in maps_in(paths).items():
        for path, scan in map_scans(images, root, conventions.id_pattern).items():
            offered[scan].append(path)
    if not offered:
        raise StudyError(f"{some_of(paths)}: holds no .nii or .nii.gz files.")
    kinds = {kind_of(images[0]) for images in offered.values()}
    grey_matter = kinds <= set(USABLE)
    if len(kinds) > 1 and not kinds.isdisjoint(USABLE):
        raise StudyError(
            f"{some_of(paths)}: holds maps of several kinds "
            f"({some_of(sorted(kind.name for kind in kinds))}), "
            "whose values differ systematically. Give the maps of one kind."
        )
    summed = options.statistic == "sum" if options.statistic else grey_matter
    regions, names = _regions(options.atlas)
    overlay = lru_cache(maxsize=8)(regions.weights)

    def measured(chosen: tuple[Scan, Path]) -> Reading | str:
        scan, path = chosen
        try:
            layout, stored = read_image(path)
        except SubjectError as error:
            return f"{path}: {error}"
        weights, voxels = overlay(layout.grid), layout.values(stored.reshape(-1), np.float64)
        known = np.isfinite(voxels)
        # Tools write NaN where there is no grey matter, which is nothing to add to a sum.
        # In a mean, 0 is what resampling leaves outside the field of view.
        seen = weights @ ((known & (voxels != 0)) | summed)
        totals = weights @ np.where(known, voxels, 0)
        whole = (seen >= _LEAST_SEEN * regions.sizes) & (totals != 0)
        if whole.mean() < _LEAST_SEEN:
            return (
                f"{path}: has values in only {whole.sum()} of the {len(names)} regions. "
                "Check that it is in the atlas's space"
            )
        values = totals if summed else totals / seen.clip(min=1e-9)
        return Reading(scan, str(path), {names[n]: float(values[n]) for n in np.flatnonzero(whole)})

    maps, failed = choose_maps(offered, [], conventions)
    readings, progress = (
        [Reading(scan, "", {}) for scan in offered],
        Progress(options.name, "maps", len(maps)),
    )
    with ThreadPoolExecutor(threads) as pool:
        for person, result in zip(maps, pool.map(measured, maps.values()), strict=True):
            if isinstance(result, str):
                failed[person] = maps[person][0], result
            else:
                readings.append(result)
            progress.advance(1)
    found = combine(readings, names, conventions, set(names))
    found.provenance["notes"].append(f"Each value is a region's {'sum' if summed else 'mean'}.")
    plain = Measure(options.name, options.name)
    measure = replace(VOLUME, words=options.name, block=options.name) if summed else plain
    columns = located([Column(n, f"{n} ({options.name})", measure, optional=True) for n in names])
    fingerprint = hashlib.sha256(
        regions.labels.tobytes() + regions.grid.affine.tobytes()
    ).hexdigest()
    return replace(
        found,
        excluded=found.excluded | {person: why for person, (_, why) in failed.items()},
        block=Block(
            options.name, options.name, tuple(columns), options.mri or grey_matter, fingerprint
        ),
    )


def _regions(atlas: str) -> tuple[Regions, list[str]]:
    built_in = ATLASES.get(atlas)
    image = (
        built_in.image() if built_in and built_in.image else read_label_image(Path(atlas), _MEND)
    )
    voxels = np.asarray(image.dataobj).astype(np.uint16)
    numbers = np.flatnonzero(np.bincount(voxels.ravel())[1:]) + 1
    if built_in:
        by_number = {region.number: name for name, region in built_in.regions.items()}
        numbers = numbers[np.isin(numbers, list(filter(None, by_number)))]
        names = [by_number[number] for number in numbers.tolist()]
    else:
        names = region_names(Path(atlas), numbers.tolist())
    if not names:
        raise StudyError(f"{atlas}: the atlas has no region. {_MEND}")
    places = np.zeros(2**16, np.uint16)
    places[numbers] = np.arange(len(numbers)) + 1
    try:
        return Regions(Nifti1Image(places[voxels], image.affine)), names
    except ValueError as error:
        raise StudyError(f"{atlas}: {error} against the axes of its space. {_MEND}") from None
