"""One three-dimensional NIfTI image, read quickly and refused at any sign of damage."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import numpy as np
from isal import igzip
from isal.igzip_lib import IsalError
from nibabel import Nifti1Header, Nifti2Header
from nibabel.spatialimages import HeaderDataError
from numpy.typing import NDArray

from adgraph.atlases.grids import Grid
from adgraph.errors import SubjectError
from adgraph.sources.limits import IMAGE_SIDE, IMAGE_VOXELS

_AGAIN = "Copy or make the file again."


@dataclass(frozen=True)
class Layout:
    """Where the voxels lie, in space and in the file. A value is `slope * stored + intercept`."""

    grid: Grid
    dtype: np.dtype[Any]
    offset: int
    slope: float
    intercept: float

    @property
    def file_size(self) -> int:
        return self.offset + math.prod(self.grid.shape) * self.dtype.itemsize

    def values(self, stored: NDArray[Any], dtype: type = np.float32) -> NDArray[Any]:
        values: NDArray[Any] = stored.astype(dtype)
        if self.slope != 1:
            values *= self.slope
        if self.intercept:
            values += self.intercept
        return values


def read_layout(path: Path) -> Layout:
    """The header, after a quick check that the file is as long as it says."""
    with _opened(path) as stream:
        layout = _parse(stream.read(Nifti2Header.sizeof_hdr))
        with path.open("rb") as raw:
            size = raw.seek(-4, 2) + 4
            if _is_compressed(path):
                size = int.from_bytes(raw.read(), "little")
    # The size at the end of a gzip file is that of its last member only, so a mismatch is no proof.
    return layout if size == layout.file_size else read_image(path)[0]


def read_image(path: Path) -> tuple[Layout, NDArray[Any]]:
    """The header and the stored values, in the shape of the grid."""
    with _opened(path) as stream:
        layout = _parse(stream.read(Nifti2Header.sizeof_hdr))
        stream.seek(layout.offset)
        stored = np.empty(layout.grid.shape, layout.dtype)
        if stream.readinto(stored.reshape(-1).view(np.uint8).data) < stored.nbytes:
            raise EOFError
        # Reading past the end also verifies gzip's checksum.
        if stream.read(1):
            raise SubjectError(f"the file is damaged: it is longer than its header says. {_AGAIN}")
    return layout, stored


def _is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def _opened(path: Path) -> Iterator[BufferedIOBase]:
    try:
        with igzip.IGzipFile(path, "rb") if _is_compressed(path) else path.open("rb") as stream:
            yield stream
    except EOFError as error:
        raise SubjectError(f"the file is truncated. {_AGAIN}") from error
    except (igzip.BadGzipFile, IsalError) as error:  # type: ignore[misc]  # isal mistypes it
        raise SubjectError(f"the file is damaged: it cannot be unpacked. {_AGAIN}") from error
    except OSError as error:
        raise SubjectError(f"the file cannot be opened ({error.strerror}). {_AGAIN}") from error


def _parse(block: bytes) -> Layout:
    if block[344:348] == b"n+1\0":
        header = Nifti1Header(block[: Nifti1Header.sizeof_hdr], check=False)
    elif block[4:8] == b"n+2\0" and len(block) == Nifti2Header.sizeof_hdr:
        header = Nifti2Header(block, check=False)
    else:
        raise SubjectError(f"the file is not a NIfTI image, or its header is truncated. {_AGAIN}")
    try:
        with np.errstate(all="ignore"):
            dtype, offset = header.get_data_dtype(), header.get_data_offset()
            slope, intercept = header.get_slope_inter()
            if dtype.kind not in "uif" or dtype.itemsize > 8:
                raise ValueError("its voxels are not plain numbers")
            if header["bitpix"] != 8 * dtype.itemsize:
                raise ValueError("it gives two sizes of voxel")
            if not header.single_vox_offset <= offset < 2**26:
                raise ValueError("its voxels start at an impossible place")
            return Layout(_grid(header), dtype, offset, slope or 1.0, intercept or 0.0)
    except (HeaderDataError, KeyError, ValueError, OverflowError) as error:
        raise SubjectError(f"the header is damaged ({error}). {_AGAIN}") from error


def _grid(header: Nifti1Header) -> Grid:
    rank, *sides = header["dim"].tolist()
    shape = tuple(sides[:rank])
    described = " x ".join(map(str, shape))
    if not 1 <= rank <= 7 or min(shape) < 1:
        raise ValueError("it gives an impossible shape")
    if rank < 3 or math.prod(shape[3:]) > 1:
        raise SubjectError(f"the image is {described}, not one 3D map. Give one file a scan.")
    if max(shape) > IMAGE_SIDE or math.prod(shape) > IMAGE_VOXELS:
        raise SubjectError(
            f"the image is {described} voxels, and the limit is {IMAGE_SIDE:,} a side and "
            f"{IMAGE_VOXELS:,} in all. Write the map at 1 mm or 1.5 mm."
        )
    affine = _affine(header)
    try:
        return Grid.of(shape, affine)
    except ValueError as error:
        raise SubjectError(
            "the image is tilted against the MNI axes, so it is in native space. "
            "Give the map that was normalised to MNI space."
        ) from error


def _affine(header: Nifti1Header) -> NDArray[np.float64]:
    if not (0 <= header["sform_code"] <= 5 and 0 <= header["qform_code"] <= 5):
        raise ValueError("it names an unknown space")
    # The standard reads a handedness of 0 as 1; nibabel does so only when it mends a header.
    header["pixdim"][0] = -1 if header["pixdim"][0] < 0 else 1
    forms = [form for form, code in (header.get_sform(True), header.get_qform(True)) if code]
    if not forms:
        raise SubjectError(
            "the header has no orientation (sform_code and qform_code are 0), so left may be "
            "right. Give the map as the preprocessing wrote it."
        )
    if not np.isfinite(forms).all():
        raise ValueError("its orientation is not a number")
    if np.linalg.det(forms[0]) * np.linalg.det(forms[-1]) < 0:
        raise SubjectError(
            "the header's sform and qform disagree on which side is left. "
            "Give the map as the preprocessing wrote it."
        )
    return np.asarray(forms[0], np.float64)
