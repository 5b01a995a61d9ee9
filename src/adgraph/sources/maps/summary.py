"""The cohort's mean map, and how like it each map is, in one pass and in constant memory."""

import tempfile
from typing import Any, Self

import numpy as np
import pandas as pd
from nibabel import Nifti1Image
from numpy.typing import NDArray

from adgraph.sources.maps.volumes import PICTURE_GRID, Measured

# 6 mm apart, which leaves 23,000 points for a correlation.
_POINTS = np.s_[::3, ::3, ::3]


class MapSummary:
    def __init__(self) -> None:
        self.people: list[str] = []
        self._total = np.zeros(PICTURE_GRID.shape)
        self._voxel_sizes: set[str] = set()
        self._with_nan = 0

    def __enter__(self) -> Self:
        # The mean is known only at the end. Until then the points wait in a file with no name.
        self._points = tempfile.TemporaryFile()
        return self

    def __exit__(self, *_: object) -> None:
        self._points.close()

    def add(self, person: str, measured: Measured) -> None:
        self.people.append(person)
        self._total += measured.picture
        self._points.write(measured.picture[_POINTS].tobytes())
        self._voxel_sizes.add(f"{measured.grid.voxel_volume ** (1 / 3):.3g} mm")
        self._with_nan += measured.has_nan

    def mean(self) -> Nifti1Image:
        return as_image((self._total / len(self.people)).astype(np.float32))

    def similarity(self) -> pd.Series:
        mean = _unit(self._total[_POINTS].ravel())
        self._points.seek(0)
        maps = (np.frombuffer(self._points.read(4 * mean.size), np.float32) for _ in self.people)
        correlations = [round(float((_unit(points) * mean).sum()), 6) for points in maps]
        index = pd.Index(self.people, name="participant_id")
        return pd.Series(correlations, index, name="similarity")

    def notes(self) -> list[str]:
        notes = []
        if len(self._voxel_sizes) > 1:
            notes.append(
                f"The maps differ in voxel size ({', '.join(sorted(self._voxel_sizes))}). Each "
                "voxel counts by the fraction of it that lies in a region."
            )
        if self._with_nan:
            notes.append(
                f"{self._with_nan} of the maps have some NaN inside regions, within the allowed "
                "share. It counts as no grey matter."
            )
        return notes


def as_image(picture: NDArray[Any]) -> Nifti1Image:
    image = Nifti1Image(picture.T, PICTURE_GRID.affine)
    image.set_sform(PICTURE_GRID.affine, "mni")
    return image


def _unit(values: NDArray[Any]) -> NDArray[np.float64]:
    centred = values - values.mean(dtype=np.float64)
    return np.asarray(centred / (np.sqrt(np.square(centred).sum()) or 1))
