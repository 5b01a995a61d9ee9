"""Blocks from other parcellations, and from any maps under any label image."""

import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.maskers import NiftiLabelsMasker

from adgraph.data.identity import USUAL
from adgraph.errors import StudyError
from adgraph.sources.own.source import LabelledMaps, Parcellation
from tests.sources import desikan_samples as samples
from tests.sources.reading import read_aal90, read_desikan68

AFFINE = np.diag([2.0, 2, 2, 1])
LABELS = np.repeat([0, 3, 7, 1001], 75).reshape(12, 5, 5).astype(np.int16)


def read_parcels(folder, annotation):
    kind = Parcellation(called="own", annotation=annotation, head_size_litres=(0.8, 2.4))
    return kind.source([str(folder)], USUAL, False).read()


def read_images(folder, atlas, **options):
    kind = LabelledMaps(called="own", atlas=str(atlas), **options)
    return kind.source([str(folder)], USUAL, False).read(2)


def test_real_destrieux_statistics_are_read_as_written(real_data, tmp_path):
    folder = shutil.copytree(real_data / "freesurfer7", tmp_path / "subjects")
    (folder / "sub-002/stats/rh.aparc.a2009s.stats").unlink()
    found = read_parcels(folder, "aparc.a2009s")
    assert [(part.name, len(part.columns)) for part in found.block.parts] == [
        (f"own_{kind}", 148) for kind in ("volume", "thickness", "area")
    ]
    rows = pd.read_csv(
        folder / "sub-003/stats/rh.aparc.a2009s.stats", sep=r"\s+", comment="#", header=None
    )
    for kind, column in {"area": 2, "volume": 3, "thickness": 4}.items():
        assert list(found.features.loc["sub-003", "rh_" + rows[0] + f"_{kind}"]) == list(
            rows[column]
        )
    assert "rh.aparc.a2009s.stats is missing" in found.excluded["sub-002"]


def test_a_parcel_that_someone_lacks_is_a_gap_and_an_absent_parcellation_an_error(tmp_path):
    for name, parcels in {"a": ["7Networks_Vis_1", "Unknown", "x"], "b": ["x"]}.items():
        stats = samples.write_subject(tmp_path, name)
        rows = "".join(f"{parcel} 100 250 2.5\n" for parcel in parcels)
        for side in ("lh", "rh"):
            header = "# ColHeaders StructName SurfArea GrayVol ThickAvg\n"
            (stats / f"{side}.schaefer.stats").write_text(header + rows)
    features = read_parcels(tmp_path, "schaefer").features
    assert features.count(axis=1).to_dict() == {"a": 13, "b": 7}
    with pytest.raises(StudyError, match=r"no subject has stats/lh\.other\.stats"):
        read_parcels(tmp_path, "other")


def test_nobody_is_lost_for_an_area_or_a_nucleus_unless_those_are_asked_for(tmp_path):
    samples.write_aparc_tables(tmp_path, "abc")
    samples.write_aseg_table(tmp_path / "aseg.txt", "abc")
    enigma = [f"{name[0].upper()}{name[2:-5]}_surfavg" for name in samples.AREAS]
    rows = [["SubjID", *enigma], *samples.table_rows("abz", samples.AREAS)[1:]]
    rows[2][1] = "NA"
    samples.write_rows(tmp_path / "areas.csv", rows, ",")
    found = read_desikan68([tmp_path])
    assert found.features[samples.AREAS].count(axis=1).to_dict() == {"a": 68, "b": 67, "c": 0}
    assert samples.is_scan(found, "a")
    assert "2 of 3 people lack some" in found.provenance["notes"][-1]


@pytest.fixture
def pet(tmp_path):
    nib.save(nib.Nifti1Image(LABELS, AFFINE), tmp_path / "atlas.nii.gz")
    (tmp_path / "pet").mkdir()
    for number in range(3):
        values = np.random.default_rng(number).uniform(1, 2, LABELS.shape)
        nib.save(nib.Nifti1Image(values, AFFINE), tmp_path / f"pet/sub-{number}_trc-PIB_pet.nii")
    return tmp_path / "pet", tmp_path / "atlas.nii.gz"


@pytest.mark.parametrize(("statistic", "unit"), [("mean", 1), ("sum", 8)])
def test_means_and_sums_are_nilearns(pet, statistic, unit):
    found = read_images(*pet, statistic=statistic)
    masker = NiftiLabelsMasker(pet[1], strategy=statistic, standardize=None)
    expected = masker.fit_transform(sorted(pet[0].iterdir()))
    np.testing.assert_allclose(found.features, unit * expected, rtol=1e-6)
    assert list(found.features) == ["region_3", "region_7", "region_1001"]
    assert not found.block.mri


@pytest.mark.parametrize(
    "text",
    [
        "index\tname\n3\tfront\n7\tleft side\n1001\tback\n",
        '"id","name"\n3,"front"\n7,"left side"\n1001,back',
    ],
)
def test_a_list_beside_the_image_names_its_regions(pet, text):
    pet[1].with_name("atlas.tsv").write_text(text)
    assert list(read_images(*pet).features) == ["front", "left side", "back"]
    pet[1].with_name("atlas.tsv").write_text(text.replace("1001", "8"))
    with pytest.raises(StudyError, match="does not give each of the 3 values"):
        read_images(*pet)


def test_a_map_in_another_space_or_a_broken_one_loses_only_that_person(pet):
    elsewhere = nib.affines.from_matvec(AFFINE[:3, :3], [14, 0, 0])
    nib.save(nib.Nifti1Image(np.ones(LABELS.shape), elsewhere), pet[0] / "sub-3_pet.nii")
    (pet[0] / "sub-4_pet.nii").write_text("no image")
    found = read_images(*pet)
    assert (len(found.features), len(found.excluded)) == (3, 2)
    assert any("in the atlas's space" in reason for reason in found.excluded.values())


def test_zeros_outside_the_field_of_view_are_no_values(pet):
    cut_off = np.where(np.arange(5) < 3, np.ones(LABELS.shape), 0)
    nib.save(nib.Nifti1Image(cut_off, AFFINE), pet[0] / "p012.nii")
    assert list(read_images(*pet).excluded) == ["p012"]


def test_real_grey_matter_is_summed_in_a_built_in_atlas_and_drawn(real_data):
    found = read_images(real_data / "aomic_maps", "aal90")
    pd.testing.assert_frame_equal(found.features, read_aal90([real_data / "aomic_maps"]).features)
    assert found.block.mri
    assert all(column.atlas == "aal90" for column in found.block.columns)
