import gzip
import itertools

import nibabel
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nibabel.affines import apply_affine, from_matvec
from nibabel.eulerangles import euler2mat

from adgraph.atlases.aal import REGIONS
from adgraph.atlases.aal_image import label_image
from adgraph.atlases.grids import Regions
from adgraph.errors import SubjectError
from adgraph.sources.maps.volumes import VolumeMeter
from tests.sources.grey_matter import edit_header, save, template

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@pytest.fixture(scope="module")
def atlas():
    return label_image()


@pytest.fixture(scope="module")
def meter(atlas):
    return VolumeMeter(Regions(atlas), max_nan_share=0.05)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return save(tmp_path_factory.mktemp("clean") / "map.nii")


@pytest.fixture(scope="module")
def expected(meter, clean):
    return meter.measure(clean)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "map.nii"


def test_volumes_equal_nilearns_sums_on_the_atlas_grid(atlas, meter, path):
    from nilearn.maskers import NiftiLabelsMasker

    save(path, np.random.default_rng(0).uniform(0, 2, atlas.shape), atlas.affine)
    masker = NiftiLabelsMasker(atlas, strategy="sum", standardize=None, reports=False)
    np.testing.assert_allclose(meter.measure(path).volumes, masker.fit_transform(path).ravel())


def test_a_voxel_counts_by_the_fraction_of_it_in_the_region(atlas, meter, path):
    """Cut into half-millimetre cubes, both grids line up, and volumes can be counted."""
    affine = from_matvec(np.diag([-1.5, 2.5, 3.5]), [90.25, -126.25, -72.25])
    voxels = np.random.default_rng(0).uniform(0, 2, (121, 88, 53))
    labels = np.asarray(atlas.dataobj)
    centres = apply_affine(atlas.affine, np.argwhere(labels))
    counted = np.zeros(91)
    for corner in itertools.product((-0.25, 0.25), repeat=3):
        holders = np.rint(apply_affine(np.linalg.inv(affine), centres + corner)).astype(int)
        counted += np.bincount(labels[labels > 0], voxels[tuple(holders.T)]) / 8
    np.testing.assert_allclose(meter.measure(save(path, voxels, affine)).volumes, counted[1:])


@pytest.mark.parametrize("step", [1.5, 2, 2.7])
def test_the_grid_does_not_change_a_regions_size(atlas, meter, path, step):
    voxels = np.full([int(side / step) for side in (182, 218, 182)], 1.25, np.float32)
    save(path, voxels, from_matvec(step * np.eye(3), [-90, -126, -72]))
    sizes = np.bincount(np.asarray(atlas.dataobj).ravel())[1:]
    np.testing.assert_allclose(meter.measure(path).volumes, 1.25 * sizes)


@pytest.mark.parametrize(
    "orientation", [[[0, -1], [1, 1], [2, 1]], [[2, -1], [0, -1], [1, 1]]], ids=["LAS", "turned"]
)
def test_the_stored_orientation_changes_nothing(meter, path, orientation):
    voxels, affine = template()
    voxels[:24] *= 0.5
    before = meter.measure(save(path, voxels, affine))
    nibabel.Nifti1Image(voxels, affine).as_reoriented(np.array(orientation)).to_filename(path)
    after = meter.measure(path)
    assert before.volumes[0] < 0.6 * before.volumes[1], "the left is the thinner side"
    np.testing.assert_allclose(after.volumes, before.volumes)
    np.testing.assert_array_equal(after.picture, before.picture)


@pytest.mark.parametrize("dtype", ["u1", "<i2", ">i2", "u2", "i4", ">f4", "f8"])
@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_storage_and_scaling_are_read_as_nibabel_reads_them(meter, tmp_path, dtype, kind):
    voxels, affine = template()
    header = kind.header_class(endianness=">" if ">" in dtype else "<")
    header.set_data_dtype(dtype)
    header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"an extension"))
    stored = tmp_path / "stored.nii.gz"
    kind(1.7 * voxels[..., None], affine, header).to_filename(stored)
    plain = meter.measure(save(tmp_path / "plain.nii", nibabel.load(stored).get_fdata()[..., 0]))
    np.testing.assert_allclose(meter.measure(stored).volumes, plain.volumes)
    np.testing.assert_allclose(meter.measure(stored).picture, plain.picture, atol=1e-6)


@pytest.mark.parametrize("slope", [0, np.nan])
def test_a_blank_slope_means_no_scaling(meter, expected, path, slope):
    edit_header(save(path), scl_slope=slope, scl_inter=7)
    np.testing.assert_array_equal(meter.measure(path).volumes, expected.volumes)


def test_a_qform_alone_is_enough(meter, expected, path):
    edit_header(save(path), sform_code=0, qform_code=4, srow_x=0)
    np.testing.assert_array_equal(meter.measure(path).volumes, expected.volumes)


def test_gzip_in_several_members_is_whole(meter, expected, clean, tmp_path):
    content, path = clean.read_bytes(), tmp_path / "map.nii.gz"
    path.write_bytes(gzip.compress(content[:9000], 1) + gzip.compress(content[9000:], 1))
    meter.check(path)
    np.testing.assert_array_equal(meter.measure(path).volumes, expected.volumes)


def test_nan_outside_the_brain_is_normal(meter, expected, path):
    voxels = template()[0]
    voxels[:4] = voxels[:, :5] = np.nan
    measured = meter.measure(save(path, voxels))
    assert not measured.has_nan
    np.testing.assert_array_equal(measured.volumes, expected.volumes)
    assert np.isfinite(measured.picture).all()


def test_nan_is_judged_region_by_region(atlas, meter, expected, path):
    voxels = template()[0]
    amygdala = (19, 33, 14)
    lost, voxels[amygdala] = 64 * voxels[amygdala], np.nan
    measured = meter.measure(save(path, voxels))
    assert measured.has_nan
    assert expected.volumes.sum() - measured.volumes.sum() == pytest.approx(lost, rel=0.3)
    voxels[18:20, 33:35, 13:15] = np.nan
    with pytest.raises(SubjectError, match=r"% of Amygdala_L is NaN, and the limit is 5\.0%"):
        meter.measure(save(path, voxels))
    lenient = VolumeMeter(Regions(atlas), max_nan_share=0.5).measure(path)
    assert lenient.volumes[REGIONS.index("Amygdala_L")] > 0


CUTS = {
    "lowest slices": lambda x, y, z: z < -38,
    "oblique": lambda x, y, z: z - 0.4 * y < -40,
    "hole": lambda x, y, z: (x + 24) ** 2 + (y + 20) ** 2 + (z + 14) ** 2 < 144,
}


@pytest.mark.parametrize("cut", CUTS.values(), ids=CUTS)
def test_a_nan_background_does_not_hide_a_missing_part(meter, expected, path, cut):
    voxels, affine = template()
    voxels[voxels == 0] = np.nan
    whole = meter.measure(save(path, voxels))
    np.testing.assert_array_equal(whole.volumes, expected.volumes)
    assert not whole.has_nan
    voxels[cut(*apply_affine(affine, np.indices(voxels.shape).T).T)] = np.nan
    with pytest.raises(SubjectError, match=r"% of (Temporal_Pole_Mid|Hippocampus)_. is NaN"):
        meter.measure(save(path, voxels))


def test_real_maps_with_a_nan_background_keep_their_volumes(meter, real_data, path):
    maps = sorted(real_data.glob("aomic_maps/*/*_mod.nii.gz"))
    assert len(maps) == 3
    for real in maps:
        image = nibabel.load(real)
        save(path, np.where(image.get_fdata() == 0, np.nan, image.get_fdata()), image.affine)
        np.testing.assert_allclose(meter.measure(path).volumes, meter.measure(real).volumes)


def moved(scale=1.0, shift=(0, 0, 0), angle=0.0):
    """The template as a scanner might have it, in a field of view that covers the atlas."""
    voxels, affine = template()
    affine[:3, 3] -= 40
    return np.pad(voxels, 10), from_matvec(scale * euler2mat(angle), shift) @ affine


FAULTS = {
    "tilted": (lambda: moved(angle=0.05), "tilted against the MNI axes, so it is in native space"),
    "no origin": (lambda: (template()[0], np.diag([4, 4, 4, 1])), "covers only 0% of"),
    "cropped": (lambda: (template()[0][:, :, :36], None), r"\d\d% of Para\w+, so it is cropped"),
    "series": (lambda: (np.stack([template()[0]] * 2, -1), None), "x 2, not one 3D map"),
    "slice": (lambda: (template()[0][..., 0], None), "50 x 59, not one 3D map"),
    "complex": (lambda: (template()[0].astype("c8"), None), "not plain numbers"),
}
CONTENT_FAULTS = {
    "true size": (lambda: moved(scale=0.88), "edge of the brain .* native space"),
    "off centre": (lambda: moved(shift=(0, 12, 0)), "edge of the brain is 1[123] mm"),
    "far off": (lambda: moved(shift=(0, 0, -35)), "holds almost no grey matter"),
    "empty": (lambda: (0 * template()[0], None), "most regions hold no grey matter"),
    "unscaled": (lambda: (255 * template()[0], None), r"values reach 25\d"),
    "infinite": (lambda: (np.where(template()[0] > 0.9, np.inf, 0.5), None), "values reach inf"),
}


@pytest.mark.parametrize(("make", "message"), FAULTS.values(), ids=FAULTS)
def test_a_wrong_header_is_refused_by_both_checking_and_measuring(meter, path, make, message):
    save(path, *make())
    for step in (meter.check, meter.measure):
        with pytest.raises(SubjectError, match=message):
            step(path)


@pytest.mark.parametrize(("make", "message"), CONTENT_FAULTS.values(), ids=CONTENT_FAULTS)
def test_wrong_content_is_refused(meter, path, make, message):
    with pytest.raises(SubjectError, match=message):
        meter.measure(save(path, *make()))


@pytest.mark.parametrize("change", [{"scale": 0.96}, {"scale": 1.04}, {"shift": (3, -3, 3)}])
def test_the_differences_between_mni_templates_are_allowed(meter, expected, path, change):
    volumes = meter.measure(save(path, *moved(**change))).volumes
    assert volumes.sum() == pytest.approx(expected.volumes.sum(), rel=0.12)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"sform_code": 0, "qform_code": 0}, "has no orientation"),
        ({"qform_code": 1, "pixdim": [-1, 4, 4, 4, 1, 1, 1, 1]}, "disagree on which side is left"),
        ({"dim": [3, 30000, 30000, 30000, 1, 1, 1, 1]}, "the limit is 1,024 a side"),
        ({"dim": [3, 50, 59, 47, 1, 1, 1, 1]}, "longer than its header says"),
        ({"vox_offset": 0}, "header is damaged"),
        ({"magic": b"ni1"}, "not a NIfTI image"),
    ],
)
def test_a_damaged_header_is_named(meter, path, fields, message):
    with pytest.raises(SubjectError, match=message):
        meter.check(edit_header(save(path), **fields))


def test_a_link_to_nothing_is_named(meter, path):
    path.symlink_to("absent.nii")
    with pytest.raises(SubjectError, match=r"cannot be opened \(No such file"):
        meter.measure(path)


@pytest.fixture(scope="module")
def contents(clean):
    return {".nii": clean.read_bytes(), ".nii.gz": gzip.compress(clean.read_bytes(), 1, mtime=0)}


@seeded
@given(st.sampled_from([".nii", ".nii.gz"]), st.integers(1, 600), st.integers(0, 99), st.booleans())
def test_a_file_cut_anywhere_is_refused(meter, clean, contents, suffix, count, percent, near_end):
    content, path = contents[suffix], clean.with_name(f"cut{suffix}")
    path.write_bytes(content[: -count if near_end else count - 1 + len(content) * percent // 100])
    for step in (meter.check, meter.measure):
        with pytest.raises(SubjectError, match=r"truncated|damaged"):
            step(path)


@seeded
@given(st.data())
def test_damage_to_a_compressed_file_never_changes_a_volume(meter, clean, contents, expected, data):
    content, path = bytearray(contents[".nii.gz"]), clean.with_name("damaged.nii.gz")
    content[data.draw(st.integers(-400, 400) | st.integers(0, len(content) - 1))] ^= data.draw(
        st.integers(1, 255)
    )
    path.write_bytes(content)
    try:
        volumes = meter.measure(path).volumes
    except SubjectError:
        return
    np.testing.assert_array_equal(volumes, expected.volumes)


# Scaling and the sform: a small change there makes another valid map, which nothing can detect.
MEANINGFUL = {*range(112, 120), *range(280, 328)}
CRITICAL = [*range(40, 50), *range(70, 92), *range(108, 120), *range(252, 328)]


@settings(seeded, max_examples=400)
@given(st.integers(0, 351) | st.sampled_from(CRITICAL), st.integers(1, 255))
@pytest.mark.filterwarnings("error")
def test_damage_to_a_header_gives_a_reason_or_the_right_volumes(meter, clean, expected, at, bits):
    content, path = bytearray(clean.read_bytes()), clean.with_name("damaged.nii")
    content[at] ^= bits
    path.write_bytes(content)
    try:
        volumes = meter.measure(path).volumes
    except SubjectError:
        return
    assert np.isfinite(volumes).all()
    if at not in MEANINGFUL:
        np.testing.assert_array_equal(volumes, expected.volumes)
