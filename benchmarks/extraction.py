"""AAL-90 volumes from 1.5 mm maps, against nilearn's NiftiLabelsMasker."""

import tempfile
from pathlib import Path

import numpy as np
from nibabel import Nifti1Image
from nilearn.datasets import load_mni152_gm_template
from nilearn.image import resample_img
from nilearn.maskers import NiftiLabelsMasker

from adgraph.atlases.aal_image import label_image
from adgraph.atlases.grids import Regions
from adgraph.sources.maps.summary import MapSummary
from adgraph.sources.maps.volumes import VolumeMeter
from benchmarks.harness import Comparison, timed
from tests.sources.reading import read_aal90

MAPS = 20
# SPM's grid.
SHAPE = (121, 145, 121)
AFFINE = np.array([[-1.5, 0, 0, 90], [0, 1.5, 0, -126], [0, 0, 1.5, -72], [0, 0, 0, 1]])


def write_maps(folder, suffix):
    """The MNI grey-matter template under noise, in single precision as SPM writes it."""
    template = resample_img(load_mni152_gm_template(), AFFINE, SHAPE, interpolation="nearest")
    random = np.random.default_rng(0)
    paths = [folder / f"mwc1sub-{number:02}{suffix}" for number in range(MAPS)]
    for path in paths:
        voxels = template.get_fdata() * random.lognormal(-0.3, 0.2, SHAPE)
        Nifti1Image(voxels.astype(np.float32), AFFINE).to_filename(path)
    return paths


def measure(meter, paths):
    """What `read_aal90` does for each map, the checks and the mean map included."""
    with MapSummary() as summary:
        volumes = []
        for path in paths:
            measured = meter.measure(path)
            summary.add(path.name, measured)
            volumes.append(measured.volumes)
        summary.similarity()
    return np.array(volumes)


def compare(folder, suffix):
    paths = write_maps(folder, suffix)
    masker = NiftiLabelsMasker(label_image(), strategy="sum", standardize=None, reports=False)
    fitting, _ = timed(lambda: masker.fit(paths[0]))
    baseline, sums = timed(lambda: np.vstack([masker.transform(path) for path in paths]))
    meter = VolumeMeter(Regions(label_image()), max_nan_share=0.05)
    meter.check(paths[0])
    seconds, volumes = timed(lambda: measure(meter, paths), repeats=3)
    whole, extraction = timed(lambda: read_aal90([folder]), repeats=3)
    np.testing.assert_array_equal(extraction.features, volumes)

    # Off the atlas's own grid, nilearn takes the nearest label and so rounds the regions' sizes.
    differences = np.abs(sums * 1.5**3 / volumes - 1)
    assert np.median(differences) < 0.03
    assert differences.max() < 0.15
    agreement = (
        f"median difference {np.median(differences):.1%}, largest {differences.max():.1%}, "
        "from nilearn's nearest-neighbour resampling of the atlas"
    )
    yield Comparison(
        f"AAL-90 from a 1.5 mm map ({suffix})",
        "nilearn's NiftiLabelsMasker, fitted once",
        seconds / MAPS,
        baseline / MAPS,
        15,
        agreement,
    )
    yield Comparison(
        f"AAL-90 from {MAPS} such maps ({suffix}), with the set-up",
        "nilearn's NiftiLabelsMasker, with its fit",
        whole,
        baseline + fitting,
        10,
        agreement,
    )


def comparisons():
    for suffix in (".nii.gz", ".nii"):
        with tempfile.TemporaryDirectory() as folder:
            yield from compare(Path(folder), suffix)
