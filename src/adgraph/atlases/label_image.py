"""Any image whose voxels number its regions, and the list beside it that names them."""

import re
import zlib
from pathlib import Path

import numpy as np
from nibabel import Nifti1Image, load
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError

from adgraph.atlases.aal_labels import atlas_files
from adgraph.errors import StudyError

# FSL's and AAL's XML, and a row of a table or of a colour table that starts with the number.
_ENTRIES = (
    re.compile(r"<index>(?P<number>\d+)</index>\s*<name>(?P<name>[^<]+)"),
    re.compile(r'^"?(?P<number>\d+)"? *[\t,;] *"?(?P<name>[^\t,;"\r\n]+)', re.MULTILINE),
    re.compile(r"^ *(?P<number>\d+) +(?P<name>\S+)", re.MULTILINE),
)


def read_label_image(path: Path, mend: str) -> Nifti1Image:
    """Its values as whole numbers. `mend` ends each message."""
    try:
        image = load(path)
        if not isinstance(image, Nifti1Image) or np.prod(image.shape) > 400**3:
            raise ValueError("not a single NIfTI volume of a brain's size")
        voxels = np.asarray(image.dataobj).reshape(image.shape[:3])
    except (OSError, EOFError, ValueError, zlib.error, ImageFileError, HeaderDataError) as error:
        raise StudyError(f"{path}: the atlas cannot be read ({error}). {mend}") from error
    if not (image.header["sform_code"] or image.header["qform_code"]):
        raise StudyError(f"{path}: the atlas has no orientation, so left may be right. {mend}")
    voxels = np.nan_to_num(voxels, posinf=-1)
    # Scaled storage leaves small errors; interpolation leaves large ones.
    if voxels.min() < 0 or voxels.max() > 65535 or np.abs(voxels - np.rint(voxels)).max() > 0.01:
        raise StudyError(f"{path}: the atlas's values are not whole-number labels. {mend}")
    return Nifti1Image(np.rint(voxels).astype(np.uint16), image.affine)


def region_names(image: Path, numbers: list[int]) -> list[str]:
    """A name for each number. Without a list they are `region_1` and so on."""
    path = next((path for path in atlas_files(image)[1:] if path.is_file()), None)
    if path is None:
        return [f"region_{number}" for number in numbers]
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    for entry in _ENTRIES:
        listed = {int(found["number"]): found["name"].strip() for found in entry.finditer(text)}
        if len({listed.get(number) for number in numbers} - {None}) == len(numbers):
            return [listed[number] for number in numbers]
    raise StudyError(
        f"{path}: does not give each of the {len(numbers)} values of {image.name} a name of its "
        "own. Write a line for each, with the value and then the name, or remove the list."
    )
