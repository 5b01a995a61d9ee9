"""Grey-matter maps for tests, made from the real MNI template that nilearn ships."""

from functools import cache
from importlib.metadata import distribution

import nibabel
import numpy as np


@cache
def _template():
    name = "nilearn/datasets/data/mni_icbm152_gm_tal_nlin_sym_09a_converted.nii.gz"
    image = nibabel.load(distribution("nilearn").locate_file(name))
    voxels = np.asarray(image.dataobj, np.float32)
    return voxels / voxels.max(), image.affine


def template(step=4):
    """Voxels and affine, at every `step`th millimetre."""
    voxels, affine = _template()
    return voxels[::step, ::step, ::step].copy(), affine @ np.diag([step, step, step, 1])


def save(path, voxels=None, affine=None, scale=1):
    """Write a map with nibabel. What is not given is the template's."""
    voxels = template()[0] * np.float32(scale) if voxels is None else voxels
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.Nifti1Image(voxels, template()[1] if affine is None else affine).to_filename(path)
    return path


def edit_header(path, **fields):
    """Change an uncompressed file's header, with none of nibabel's mending."""
    content = path.read_bytes()
    header = nibabel.Nifti1Header(content[:348], check=False)
    for name, value in fields.items():
        header[name] = value
    path.write_bytes(header.binaryblock + content[348:])
    return path


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder
