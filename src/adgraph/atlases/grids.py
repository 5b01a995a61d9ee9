"""Voxel grids that run along the MNI axes, and how much of each voxel lies in each region."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from nibabel import Nifti1Image
from numpy.typing import NDArray
from scipy.sparse import csr_array

# Headers hold single precision, so a straight axis may lean by a rounding error.
_MAX_LEAN = 1e-4


@dataclass(frozen=True)
class Axis:
    """One axis of an array. It runs along x, y or z: `direction` is 0, 1 or 2."""

    direction: int
    start: float
    step: float
    size: int

    @property
    def centres(self) -> NDArray[np.float64]:
        return self.start + self.step * np.arange(self.size, dtype=np.float64)

    def overlap(self, other: Self) -> NDArray[np.float64]:
        """The millimetres that each voxel here (rows) shares with each voxel of `other`."""
        mine, theirs = self.centres[:, None], other.centres
        high = np.minimum(mine + abs(self.step) / 2, theirs + abs(other.step) / 2)
        low = np.maximum(mine - abs(self.step) / 2, theirs - abs(other.step) / 2)
        return np.asarray(high - low).clip(min=0)


@dataclass(frozen=True)
class Grid:
    """The axes of a NIfTI image in the order of its bytes: k, j, i, which is `array.T`."""

    axes: tuple[Axis, ...]

    @classmethod
    def of(cls, shape: tuple[int, ...], affine: NDArray[Any]) -> Self:
        """Raises ValueError if the grid is tilted against the MNI axes."""
        lengths = np.abs(affine[:3, :3])
        directions = lengths.argmax(axis=0).tolist()
        leaning = lengths > _MAX_LEAN * lengths.max(axis=0)
        if sorted(directions) != [0, 1, 2] or leaning.sum() != 3:
            raise ValueError("the grid is tilted")
        axes = [
            Axis(direction, float(affine[direction, 3]), float(affine[direction, i]), shape[i])
            for i, direction in enumerate(directions)
        ]
        return cls(tuple(reversed(axes)))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes)

    @property
    def voxel_volume(self) -> float:
        return float(abs(np.prod([axis.step for axis in self.axes])))

    @property
    def affine(self) -> NDArray[np.float64]:
        affine = np.diag([0.0, 0.0, 0.0, 1.0])
        for i, axis in enumerate(reversed(self.axes)):
            affine[axis.direction, [i, 3]] = axis.step, axis.start
        return affine

    def sample(
        self, array: NDArray[Any], other: Self, convert: Callable[..., NDArray[Any]] = np.asarray
    ) -> NDArray[Any]:
        """The nearest value at each voxel of `other`, converted; 0 outside. For pictures only."""
        directions = [axis.direction for axis in self.axes]
        order = [directions.index(axis.direction) for axis in other.axes]
        array, outside = array.transpose(order), []
        for i, target in enumerate(other.axes):
            axis = self.axes[order[i]]
            # The nudge settles ties the same way whichever way the axis runs.
            nearest = np.rint((target.centres + 1e-3 - axis.start) / axis.step).astype(np.intp)
            array = array.take(nearest, axis=i, mode="clip")
            outside.append((nearest < 0) | (nearest >= axis.size))
        array = convert(array)
        array[outside[0]] = array[:, outside[1]] = array[:, :, outside[2]] = 0
        return array


def brain_box(step: float) -> Grid:
    """A grid of cubic voxels around the MNI brain."""
    spans = ((2, -70, 86), (1, -112, 78), (0, -78, 78))
    return Grid(tuple(Axis(d, low, step, int((high - low) / step) + 1) for d, low, high in spans))


class Regions:
    """The regions of a label image, ready to be laid over any grid."""

    def __init__(self, image: Nifti1Image) -> None:
        self.grid = Grid.of(image.shape, image.affine)
        self.labels = np.ascontiguousarray(np.asarray(image.dataobj).T)
        self._masks = _cropped_masks(self.labels)
        self.sizes = np.array([mask.sum() for mask, _ in self._masks]) * self.grid.voxel_volume

    def weights(self, grid: Grid) -> csr_array:
        """Regions x voxels of `grid`: the mm^3 that each voxel shares with each region.

        Both grids are made of upright boxes, so a shared volume is exactly a product of three
        shared lengths.
        """
        axes = {axis.direction: axis for axis in grid.axes}
        strides = dict(zip(axes, (grid.shape[1] * grid.shape[2], grid.shape[2], 1), strict=True))
        overlaps = [axis.overlap(axes[axis.direction]) for axis in self.grid.axes]
        shared, voxels = [], []
        for mask, box in self._masks:
            block, index = mask.astype(np.float64), np.zeros((), np.intp)
            for axis, overlap, span in zip(self.grid.axes, overlaps, box, strict=True):
                touched = np.flatnonzero(overlap[span].any(axis=0))
                block = np.tensordot(block, overlap[span, touched], axes=(0, 0))
                index = np.add.outer(index, touched * strides[axis.direction])
            shared.append(block[block > 0])
            voxels.append(index[block > 0])
        starts = np.cumsum([0, *map(len, shared)], dtype=np.int32)
        return csr_array(
            (np.concatenate(shared), np.concatenate(voxels, dtype=np.int32), starts),
            shape=(len(shared), int(np.prod(grid.shape))),
        )


def _cropped_masks(labels: NDArray[Any]) -> list[tuple[NDArray[np.bool_], list[slice]]]:
    """For each label from 1 up, its mask within its bounding box, and that box."""
    count = int(labels.max()) + 1
    in_slice = np.array([np.bincount(plane.ravel(), minlength=count) > 0 for plane in labels])
    masks = []
    for label in range(1, count):
        box = [_span(in_slice[:, label])]
        mask = labels[box[0]] == label
        plane = mask.any(axis=0)
        box += [_span(plane.any(axis=1)), _span(plane.any(axis=0))]
        masks.append((mask[:, box[1], box[2]].copy(), box))
    return masks


def _span(occupied: NDArray[Any]) -> slice:
    where = np.flatnonzero(occupied)
    return slice(where[0], where[-1] + 1)
