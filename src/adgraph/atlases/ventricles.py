"""The lateral ventricles, which the Desikan image lacks. They serve pictures only."""

from collections.abc import Mapping

import numpy as np
from nibabel import Nifti1Image
from scipy import ndimage

from adgraph.atlases.atlas import Region

# Of the template's 255 levels, and in mm of MNI space.
_FLUID, _SEED, _HORN = 110, (9, 0, 21), 3


def with_ventricles(
    labels: Nifti1Image, template: Nifti1Image, regions: Mapping[str, Region]
) -> Nifti1Image:
    """A lateral ventricle is the template's fluid around a point within it.

    Its inferior horn is too thin to show there, and is a strip along the outside of the
    hippocampus. Both images have 1 mm voxels, along the axes of MNI space.
    """
    drawn, origin = np.array(labels.dataobj), labels.affine[:3, 3].round().astype(int)
    start = origin - template.affine[:3, 3].round().astype(int)
    t1 = np.asarray(template.dataobj)[tuple(map(slice, start, start + drawn.shape))]
    x = (origin[0] + np.arange(len(drawn)))[:, None, None]
    for side, outward in (("Left", -1), ("Right", 1)):
        fluid = ndimage.binary_opening((t1 > 0) & (t1 < _FLUID) & (drawn == 0) & (outward * x > 1))
        parts = ndimage.label(fluid)[0]
        own = parts == parts[tuple(np.multiply(_SEED, (outward, 1, 1)) - origin)]
        drawn[own] = regions[f"{side}-Lateral-Ventricle"].sketched
        hippocampus = drawn == regions[f"{side}-Hippocampus"].number
        strip = np.roll(hippocampus, outward * _HORN, axis=0) & (drawn == 0)
        drawn[strip] = regions[f"{side}-Inf-Lat-Vent"].sketched
    return Nifti1Image(drawn, labels.affine)
