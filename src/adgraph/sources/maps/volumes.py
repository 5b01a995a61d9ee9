"""Regional volumes of one modulated grey-matter map, and the checks that it is one."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt
from scipy.sparse import csr_array

from adgraph.atlases.aal import REGIONS
from adgraph.atlases.grids import Grid, Regions, brain_box
from adgraph.errors import SubjectError
from adgraph.sources.maps.nifti import read_image, read_layout

PICTURE_GRID = brain_box(2)

_MIN_COVERAGE = 0.99
# Modulation takes values above 1, but nowhere near scanner intensities or percentages.
_MAX_VALUE = 50
# An edge is the plane with 2% of the grey matter beyond it. These are the ICBM 152 2009a
# template's, in mm. The bottom is not judged, because tools keep more or less of the cerebellum.
_EDGES = {"top": 68, "back": -92, "front": 59, "left": -63, "right": 61}
_MAX_EDGE_SHIFT_MM = 8
# Of the median region's density. Segmentation finds little grey matter in the deep nuclei.
_MIN_DENSITY = 0.1
_IS_CORTEX = np.array(
    [not name.startswith(("Pallidum", "Putamen", "Thalamus")) for name in REGIONS]
)
# Whole maps are cut to a brain mask, so filling in their NaN adds something to a region too.
_FILLED_IN_SLICES, _FILLED_ANYWHERE = 0.03, 0.15

_NOT_MNI = "Check that it is normalised to MNI space, and that the normalisation worked."


@dataclass(frozen=True)
class Measured:
    """Volumes in mm^3, and the map on `PICTURE_GRID`. NaN that stands for 0 is not `has_nan`."""

    volumes: NDArray[np.float64]
    picture: NDArray[np.float32]
    grid: Grid
    has_nan: bool


class VolumeMeter:
    """Measures maps on any grid. Its methods raise SubjectError and may run in threads."""

    def __init__(self, regions: Regions, max_nan_share: float) -> None:
        self._regions = regions
        self._max_nan_share = max_nan_share
        self._overlay = lru_cache(maxsize=8)(self._make_overlay)

    def check(self, path: Path) -> None:
        """What can be told from the header."""
        self._overlay(read_layout(path).grid)

    def measure(self, path: Path) -> Measured:
        layout, stored = read_image(path)
        voxels, weights = self._overlay(layout.grid)
        with np.errstate(all="ignore"):
            values = layout.values(stored.reshape(-1).take(voxels), np.float64)
            picture = layout.grid.sample(stored, PICTURE_GRID, layout.values)
        missing = np.isnan(values)
        has_nan = bool(missing.any())
        nan_is_zero = has_nan and _nan_is_zero(stored)
        if has_nan and not nan_is_zero:
            self._check_nan(weights @ missing / self._regions.sizes)
        values[missing] = 0
        if (peak := max(values.max(), -values.min())) > _MAX_VALUE:
            raise SubjectError(
                f"values reach {peak:.3g}, so this is not a modulated grey-matter map, whose "
                "values lie around 0 to 2. Check the file and its header's scaling."
            )
        picture[~(np.abs(picture) <= _MAX_VALUE)] = 0
        if nan_is_zero:
            self._check_nan(self._cut_off(picture))
        volumes = weights @ values
        self._check_position(volumes, picture)
        return Measured(volumes, picture, layout.grid, has_nan and not nan_is_zero)

    def _make_overlay(self, grid: Grid) -> tuple[NDArray[np.intp], csr_array]:
        """The voxels that touch a region, and the weights of those alone."""
        weights = self._regions.weights(grid)
        coverage = weights.sum(axis=1) / self._regions.sizes
        if coverage.min() < _MIN_COVERAGE:
            raise SubjectError(
                f"the image covers only {np.floor(100 * coverage.min()):.0f}% of "
                f"{REGIONS[coverage.argmin()]}, so it is cropped or in native space. "
                "Give the whole map in MNI space."
            )
        touched = np.zeros(weights.shape[1], bool)
        touched[weights.indices] = True
        voxels = np.flatnonzero(touched)
        position = np.empty(weights.shape[1], np.int32)
        position[voxels] = np.arange(len(voxels))
        return voxels, csr_array((weights.data, position[weights.indices], weights.indptr))

    def _cut_off(self, picture: NDArray[np.float32]) -> NDArray[np.float64]:
        """The least share of each region that is missing, where NaN also stands for 0.

        Grey matter fades out, whereas a cut or a hole borders on full values, which show when it is
        filled in from its border. A brain mask has such a border too, but empties no whole slice.
        """
        voxels, weights = self._overlay(PICTURE_GRID)
        empty = picture <= 0
        slices = np.zeros_like(empty)
        for plane in ((0, 1), (0, 2), (1, 2)):
            slices |= empty.all(axis=plane, keepdims=True)
        nearest = distance_transform_edt(empty, return_distances=False, return_indices=True)
        filled = picture[tuple(nearest.reshape(3, -1)[:, voxels])]
        whole = (weights @ filled).clip(min=1e-9)
        added, in_slices = (weights @ (filled * m.take(voxels)) / whole for m in (empty, slices))
        added *= _IS_CORTEX
        return np.asarray(np.maximum(in_slices - _FILLED_IN_SLICES, added - _FILLED_ANYWHERE))

    def _check_nan(self, shares: NDArray[np.float64]) -> None:
        if shares.max() > self._max_nan_share:
            raise SubjectError(
                f"at least {shares.max():.1%} of {REGIONS[shares.argmax()]} is NaN, and the limit "
                f"is {self._max_nan_share:.1%} (aal90.max_nan_share). Check the scan's field of "
                "view."
            )

    def _check_position(self, volumes: NDArray[np.float64], picture: NDArray[np.float32]) -> None:
        """No header tells native space from MNI space reliably, but the content does."""
        density = volumes / self._regions.sizes
        if np.median(density) <= 0:
            raise SubjectError(f"most regions hold no grey matter. {_NOT_MNI}")
        empty = _IS_CORTEX & (density < _MIN_DENSITY * np.median(density))
        if empty.any():
            raise SubjectError(f"{REGIONS[empty.argmax()]} holds almost no grey matter. {_NOT_MNI}")
        coarse = picture[::2, ::2, ::2]
        # Without an empty background there is no outline of a brain to judge.
        if np.mean(coarse < 0.01 * np.median(density)) > 0.25:
            shifts = np.abs(_edges(picture) - list(_EDGES.values()))
            if shifts.max() > _MAX_EDGE_SHIFT_MM:
                raise SubjectError(
                    f"the {list(_EDGES)[shifts.argmax()]} edge of the brain is "
                    f"{shifts.max():.0f} mm from its place in MNI space, so the map seems to be in "
                    f"native space. {_NOT_MNI}"
                )


def _nan_is_zero(stored: NDArray[Any]) -> bool:
    """Some tools write NaN wherever there is no grey matter, so that no voxel is 0."""
    return bool(stored.all() and np.isnan(stored).mean() > 0.25)


def _edges(picture: NDArray[np.float32]) -> NDArray[np.float64]:
    from_above = picture.sum(axis=0)
    profiles = (picture.sum(axis=(1, 2)), from_above.sum(axis=1), from_above.sum(axis=0))
    edges: list[float] = []
    for axis, profile in zip(PICTURE_GRID.axes, profiles, strict=True):
        below = np.cumsum(profile.clip(min=0))
        edges.extend(np.interp(below[-1] * np.array([0.02, 0.98]), below, axis.centres))
    return np.array(edges[1:])
