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

from adgraph.atlases import aal, desikan
from adgraph.atlases.aal_image import label_image
from adgraph.atlases.columns import feature_type, region
from adgraph.methods.interface import Floats, Ints

_DATA = Path(__file__).parent / "data"
# nilearn takes seconds to import, and only its files are needed.
_NILEARN = Path(str(distribution("nilearn").locate_file("nilearn/datasets/data")))

_NUCLEI = (
    "Thalamus",
    "Caudate",
    "Putamen",
    "Pallidum",
    "Accumbens-area",
    "Hippocampus",
    "Amygdala",
)
# In the order of their labels, from 1.
_DESIKAN_NAMES = [
    name
    for hemisphere, side in (("lh", "Left"), ("rh", "Right"))
    for name in [f"{hemisphere}_{parcel}" for parcel in desikan.PARCELS]
    + [f"{side}-{nucleus}" for nucleus in _NUCLEI]
]
_LABELS = {
    name: label for names in (aal.REGIONS, _DESIKAN_NAMES) for label, name in enumerate(names, 1)
}
# Heights in mm of axial slices that, between them, cut every region.
_LEVELS = {"aal": (-30, -14, -2, 10, 28, 44, 52, 66), "desikan": tuple(range(-24, 20, 6))}
_PIXELS_PER_MM = 2


@dataclass(frozen=True)
class View:
    """A picture with the top row first: each pixel's label, and its brightness from 0 to 1."""

    caption: str
    labels: Ints
    light: Floats


def atlas_of(column: str) -> str:
    return "aal" if column in aal.REGIONS else "desikan"


def picture_kind(column: str) -> str:
    """`surface`, or the atlas whose slices show the feature."""
    return "surface" if region(column) in desikan.REGIONS else atlas_of(column)


def by_measure(values: Mapping[str, float]) -> dict[str, dict[str, float]]:
    """Split values by feature type, leaving out features with no place in an atlas."""
    groups: dict[str, dict[str, float]] = {}
    for column, value in values.items():
        if region(column) in _LABELS:
            groups.setdefault(feature_type(column), {})[column] = value
    return dict(sorted(groups.items(), reverse=True))


def label_values(values: Mapping[str, float]) -> Floats:
    """A table from label to value, for features of one type. It is NaN for other labels."""
    table = np.full(256, np.nan, np.float32)
    table[[_LABELS[region(column)] for column in values]] = list(values.values())
    return table


@cache
def label_volume(atlas: str) -> Nifti1Image:
    image = label_image() if atlas == "aal" else Nifti1Image.from_filename(_DATA / "desikan.nii.gz")
    return Nifti1Image(np.asarray(image.dataobj).astype(np.uint8), image.affine)


def views_of(column: str) -> list[View]:
    """The views that show this feature and the others of its type."""
    kind = picture_kind(column)
    return _surface_views() if kind == "surface" else _slice_views(kind)


def axial_slice(image: Nifti1Image, level: float) -> NDArray[Any]:
    """The nearest voxels at a height in mm, on a 1 mm grid with the left on the left."""
    y, x = np.mgrid[78:-112:-1, -76:77]
    points = np.stack([x, y, np.full_like(x, level)], axis=-1)
    voxels = np.floor(apply_affine(np.linalg.inv(image.affine), points) + 0.5).astype(int)
    inside = ((voxels >= 0) & (voxels < image.shape)).all(axis=-1)
    values = np.asarray(image.dataobj)[tuple(np.moveaxis(voxels * inside[..., None], -1, 0))]
    return np.where(inside, values, 0)


@cache
def _slice_views(atlas: str) -> list[View]:
    stored = Nifti1Image.from_filename(
        _NILEARN / "mni_icbm152_t1_tal_nlin_sym_09a_converted.nii.gz"
    )
    template = Nifti1Image(np.asarray(stored.dataobj), stored.affine)
    views = []
    for level in _LEVELS[atlas]:
        brain = axial_slice(template, level) / 255
        light = np.where(brain > 0, 0.35 + 0.62 * brain, 1)
        labels = axial_slice(label_volume(atlas), level)
        labels, light = (picture.repeat(2, axis=0).repeat(2, axis=1) for picture in (labels, light))
        views.append(View(f"z = {level}".replace("-", "−"), labels, light))
    return views


@cache
def _surface_views() -> list[View]:
    views = []
    for hemisphere, side, outward in (("lh", "left", -1), ("rh", "right", 1)):
        points, faces = _gifti(_NILEARN / f"fsaverage5/infl_{side}.gii.gz")
        depth = _gifti(_NILEARN / f"fsaverage5/sulc_{side}.gii.gz")
        labels = _gifti(_DATA / f"desikan_{hemisphere}.label.gii.gz")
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
