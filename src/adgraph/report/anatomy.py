"""Where each feature lies: label volumes in MNI space, and views of the cortical surface.

Views are painted once as arrays of labels, so that any number of maps costs a table look-up each.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nibabel import Nifti1Image
from nibabel.affines import apply_affine
from numpy.typing import NDArray

from adgraph.atlases.atlas import Region
from adgraph.atlases.catalog import ATLASES
from adgraph.atlases.ventricles import with_ventricles
from adgraph.data.block import Column, Measure
from adgraph.methods.interface import Floats, Ints

# nilearn takes seconds to import, and only its files are needed.
_NILEARN = Path(str(distribution("nilearn").locate_file("nilearn/datasets/data")))

_LABELS = 2**15
_PIXELS_PER_MM = 2


@dataclass(frozen=True)
class View:
    """A picture with the top row first: each pixel's label, and its brightness from 0 to 1."""

    caption: str
    labels: Ints
    light: Floats


def by_measure(values: Mapping[Column, float]) -> list[tuple[Measure, dict[Column, float]]]:
    """Split values into pictures, leaving out features with no place in an atlas's image.

    A measure has two if it lies both on the cortex and below it.
    """
    groups: dict[tuple[Measure, bool], dict[Column, float]] = {}
    for column, value in values.items():
        if column.atlas and ATLASES[column.atlas].image and label_of(column):
            groups.setdefault((column.measure, _region(column).on_surface), {})[column] = value
    pictures = [(measure, own) for (measure, _), own in groups.items()]
    return sorted(pictures, key=lambda picture: picture[0].name, reverse=True)


def label_values(values: Mapping[Column, float]) -> Floats:
    """A table from label to value, for features of one measure. It is NaN for other labels."""
    table = np.full(_LABELS, np.nan, np.float32)
    table[list(map(label_of, values))] = list(values.values())
    return table


@cache
def label_volume(atlas: str) -> Nifti1Image:
    load = ATLASES[atlas].image
    assert load
    image = load()
    image = Nifti1Image(np.asarray(image.dataobj).astype(np.int16), image.affine)
    regions = ATLASES[atlas].regions
    sketched = any(region.sketched for region in regions.values())
    return with_ventricles(image, _template(), regions) if sketched else image


def label_of(column: Column) -> int:
    return _region(column).number or _region(column).sketched or 0


def views_of(column: Column) -> list[View]:
    """The views that show this feature and the others of its measure."""
    return (_surface_views if _region(column).on_surface else _slice_views)(column.atlas)


def small_views_of(column: Column) -> list[View]:
    return [View(v.caption, v.labels[::2, ::2], v.light[::2, ::2]) for v in views_of(column)]


def note_on(column: Column) -> str:
    atlas = ATLASES[str(column.atlas)]
    return atlas.surface_note if _region(column).on_surface else atlas.slice_note


def _region(column: Column) -> Region:
    return ATLASES[str(column.atlas)].regions[str(column.region)]


def axial_slice(image: Nifti1Image, level: float) -> NDArray[Any]:
    """The nearest voxels at a height in mm, on a 1 mm grid with the left on the left."""
    y, x = np.mgrid[78:-112:-1, -76:77]
    points = np.stack([x, y, np.full_like(x, level)], axis=-1)
    voxels = np.floor(apply_affine(np.linalg.inv(image.affine), points) + 0.5).astype(int)
    inside = ((voxels >= 0) & (voxels < image.shape)).all(axis=-1)
    values = np.asarray(image.dataobj)[tuple(np.moveaxis(voxels * inside[..., None], -1, 0))]
    return np.where(inside, values, 0)


@cache
def _template() -> Nifti1Image:
    stored = Nifti1Image.from_filename(
        _NILEARN / "mni_icbm152_t1_tal_nlin_sym_09a_converted.nii.gz"
    )
    return Nifti1Image(np.asarray(stored.dataobj), stored.affine)


@cache
def _slice_views(atlas: str) -> list[View]:
    views = []
    for level in ATLASES[atlas].levels:
        brain = axial_slice(_template(), level) / 255
        light = np.where(brain > 0, 0.35 + 0.62 * brain, 1)
        labels = axial_slice(label_volume(atlas), level)
        labels, light = (picture.repeat(2, axis=0).repeat(2, axis=1) for picture in (labels, light))
        views.append(View(f"{level} mm".replace("-", "−"), labels, light))
    return views


@cache
def _surface_views(atlas: str) -> list[View]:
    views = []
    for file, side, outward in zip(
        ATLASES[atlas].surfaces, ("left", "right"), (-1, 1), strict=True
    ):
        points, faces = _gifti(_NILEARN / f"fsaverage5/infl_{side}.gii.gz")
        depth = _gifti(_NILEARN / f"fsaverage5/sulc_{side}.gii.gz")
        labels = _gifti(file)
        # The medial view is from a little below, where the entorhinal cortex shows.
        for name, eye in (("lateral", [outward, 0, 0]), ("medial", [-outward, 0, -0.45])):
            caption = f"{side.capitalize()} {name}"
            views.append(View(caption, *_paint(points, faces, labels, depth, np.array(eye))))
    return [views[place] for place in (0, 1, 3, 2)]


def _gifti(path: Path) -> Any:
    image: Any = nib.load(path)
    return image.agg_data()


def _paint(
    points: Floats, faces: Ints, labels: Ints, depth: Floats, eye: Floats
) -> tuple[Ints, Floats]:
    """Project a mesh towards `eye`, covering far triangles with near ones."""
    towards = eye / np.linalg.norm(eye)
    right = np.cross([0, 0, 1], towards)
    right /= np.linalg.norm(right)
    screen = points @ np.array([np.cross(right, towards), right]).T * _PIXELS_PER_MM
    screen += 6 - screen.min(axis=0)

    sides = points[faces[:, 1:]] - points[faces[:, :1]]
    normals = np.cross(sides[:, 0], sides[:, 1])
    smooth = np.zeros_like(points)
    np.add.at(smooth, faces, normals[:, None])
    facing = np.maximum(smooth @ towards / np.linalg.norm(smooth, axis=1), 0)
    light = 0.62 + 0.3 * facing - 0.06 * np.tanh(2 * depth)
    visible = faces[normals @ towards > 0]
    visible = visible[np.argsort(points[visible].sum(axis=1) @ towards, kind="stable")]

    # Points less than a pixel apart fill each triangle, as weights of its corners.
    steps = int(1.5 * np.ptp(screen[visible], axis=1).max()) + 1
    grid = [(a, b, steps - a - b) for a in range(steps + 1) for b in range(steps + 1 - a)]
    weights = np.array(grid).T / steps
    pixels = tuple((screen[visible, axis] @ weights).astype(int).ravel() for axis in (0, 1))
    shape = tuple(screen.max(axis=0).astype(int) + 6)
    label_picture, light_picture = np.zeros(shape, int), np.ones(shape)
    label_picture[pixels] = labels[visible][:, weights.argmax(axis=0)].ravel()
    light_picture[pixels] = (light[visible] @ weights).ravel()
    return label_picture, light_picture
