"""Region importance as NIfTI maps in MNI space."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from nibabel import Nifti1Image

from adgraph.data.block import Column, Measure
from adgraph.report import anatomy
from adgraph.report.results import Results

# Every second voxel of the 1 mm atlases: a study has about a hundred maps.
_STEP = 2


def write_volumes(results: Results, folder: Path) -> None:
    """One map for each ranking and feature type. A voxel holds its region's `frequency`."""
    description = (
        "share of splits that chose the region" + ", simulated" * results.procedure.simulated
    )
    for key, rows in results.rows("regions").groupby(["experiment", "task", "method"]):
        experiment, task, method = map(str, key)
        frequencies = dict(
            zip(rows["region"].map(results.columns(experiment)), rows["frequency"], strict=True)
        )
        by_measure: dict[Measure, dict[Column, float]] = defaultdict(dict)
        for measure, values in anatomy.by_measure(frequencies):
            by_measure[measure] |= values
        for measure, values in by_measure.items():
            name = measure.block_name if len(by_measure) > 1 else measure.name
            atlas = anatomy.label_volume(next(iter(values)).atlas)
            labels = np.asarray(atlas.dataobj)[::_STEP, ::_STEP, ::_STEP]
            affine = atlas.affine @ np.diag([_STEP, _STEP, _STEP, 1])
            image = Nifti1Image(np.nan_to_num(anatomy.label_values(values))[labels], affine)
            image.set_sform(affine, "mni")
            image.header.set_xyzt_units("mm")
            image.header["descrip"] = description
            (folder / experiment / task).mkdir(parents=True, exist_ok=True)
            image.to_filename(folder / experiment / task / f"{method}_{name}.nii.gz")
