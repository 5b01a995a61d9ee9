"""Modulated grey-matter maps that hold given AAL volumes, named and stored as CAT12 does."""

from pathlib import Path

import numpy as np
import pandas as pd
from isal import igzip
from nibabel import Nifti1Header

from adgraph.atlases.aal_image import label_image
from adgraph.atlases.grids import Regions, brain_box

# Twice the usual voxel size makes the files eight times quicker to write and read.
_GRID = brain_box(3)
_SLOPE = 1e-4


def write_maps(volumes: pd.DataFrame, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    weights = Regions(label_image()).weights(_GRID)
    fractions = weights.T / _GRID.voxel_volume
    # Border voxels mix neighbouring regions, so solve for the densities that read back right.
    unmix = np.linalg.inv((weights @ fractions).toarray())
    header = _header()
    for name, row in zip(volumes.index, volumes.to_numpy(), strict=True):
        density = fractions @ (unmix @ row)
        voxels = np.rint(density / _SLOPE).clip(0, 65535).astype("<u2")
        content = igzip.compress(header + voxels.tobytes(), mtime=0)
        (folder / f"mwp1{name}_T1w.nii.gz").write_bytes(content)


def _header() -> bytes:
    header = Nifti1Header(endianness="<")
    header.set_data_shape(_GRID.shape[::-1])
    header.set_data_dtype(np.uint16)
    header.set_slope_inter(_SLOPE, 0)
    header.set_qform(_GRID.affine, "mni")
    header.set_sform(_GRID.affine, "mni")
    header.set_xyzt_units("mm")
    header.set_data_offset(352)
    header["descrip"] = "simulated by adgraph: not a real person"
    return bytes(header.binaryblock).ljust(352, b"\0")
