"""Headers, file names and units as other tools write them. Each gives the plain table's values."""

import numpy as np
import pandas as pd
import pytest

from adgraph.atlases.desikan import PARCELS, REGIONS
from adgraph.errors import StudyError
from tests.sources.desikan_samples import (
    DKT_PARCELS,
    is_scan,
    measurements,
    table_rows,
    write_rows,
    write_subject,
)
from tests.sources.grey_matter import save, template
from tests.sources.reading import read_aal90, read_desikan68

THICKNESS = [f"{region}_thickness" for region in REGIONS]
VOLUME = [f"{region}_volume" for region in REGIONS]


@pytest.mark.parametrize(
    ("columns", "header"),
    [
        (
            THICKNESS,
            ["SubjID", *(f"{r[0].upper()}{r[2:].replace('na', '')}_thickavg" for r in REGIONS)],
        ),
        (THICKNESS, ["names", *(region[0] + region[3:] for region in REGIONS)]),
        (
            ["eTIV", *VOLUME],
            ["subject", "total intracranial", *(f"ctx-{r.replace('_', '-')}" for r in REGIONS)],
        ),
    ],
    ids=["enigma", "cat12", "synthseg"],
)
def test_other_tools_headers(tmp_path, columns, header):
    found = read_desikan68(
        [write_rows(tmp_path / "thickness.csv", [header, *table_rows("ab", columns)[1:]], ",")]
    )
    assert set(found.features) == set(columns)
    assert is_scan(found, "b")


def cat12_rows(value):
    return [["names", *(region[0] + region[3:] for region in REGIONS)], ["a", *[value] * 68]]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("ROI_aparc_DK40_gyrification", 2.5, "has no Desikan volumes or thicknesses"),
        ("ROI_aparc_DK40_gi", 2.5, "has no Desikan volumes or thicknesses"),
        ("ROI_aparc_DK40_fd", 2.5, "nothing shows that this one is thickness"),
        ("thickness/complexity", 2.5, "nothing shows that this one is thickness"),
        ("features", 27.5, "nothing shows that this one is thickness"),
    ],
)
def test_cat12s_other_measures_are_not_taken_for_thickness(tmp_path, name, value, message):
    with pytest.raises(StudyError, match=message):
        read_desikan68([write_rows(tmp_path / f"{name}.csv", cat12_rows(value), ",")])


@pytest.mark.parametrize("name", ["ROI_aparc_DK40_thickness", "features"])
def test_cat12s_thickness_is_taken_from_among_its_other_measures(tmp_path, name):
    write_rows(tmp_path / f"{name}.csv", cat12_rows(2.5), ",")
    write_rows(tmp_path / "ROI_aparc_DK40_gi.csv", cat12_rows(2.8), ",")
    assert read_desikan68([tmp_path]).features.loc["a"].to_dict() == dict.fromkeys(THICKNESS, 2.5)


def test_a_sheets_name_or_renamed_headers_show_that_cat12s_measure_is_thickness(tmp_path):
    with pd.ExcelWriter(tmp_path / "cat.xlsx") as book:
        for sheet, value in {"gi": 2.8, "Thickness": 2.5}.items():
            pd.DataFrame(cat12_rows(value)).to_excel(
                book, sheet_name=sheet, header=False, index=False
            )
    assert set(read_desikan68([tmp_path / "cat.xlsx"]).features.loc["a"]) == {2.5}
    rows = cat12_rows(2.5)
    headers = dict(zip(rows[0][1:], THICKNESS, strict=True))
    found = read_desikan68([write_rows(tmp_path / "ct.csv", rows, ",")], headers=headers)
    assert set(found.features.loc["a"]) == {2.5}


def test_the_corner_gives_the_side_and_measure_of_bare_names(tmp_path):
    for side, columns in (("lh", THICKNESS[:34]), ("rh", THICKNESS[34:])):
        write_rows(
            tmp_path / f"{side}.tsv",
            [[f"{side}.aparc.thickness", *PARCELS], *table_rows("ab", columns)[1:]],
        )
    found = read_desikan68([tmp_path])
    assert (found.features.shape, is_scan(found, "a")) == ((2, 68), True)


@pytest.mark.parametrize("delimiter", " \t")
def test_rs_row_names(tmp_path, delimiter):
    header, *rows = table_rows("ab")
    path = write_rows(
        tmp_path / "t.txt", [header, *([n, *row] for n, row in enumerate(rows, 1))], delimiter
    )
    assert is_scan(read_desikan68([path]), "b")


def test_any_header_can_be_renamed(tmp_path):
    header, *rows = table_rows("ab")
    path = write_rows(tmp_path / "t.tsv", [["code", "STS left", *header[2:-1], "TIV"], *rows])
    found = read_desikan68([path], headers={"code": "id", "sts left": header[1], "TIV": "eTIV"})
    assert (found.features.shape, is_scan(found, "a")) == ((2, 137), True)


@pytest.mark.parametrize("unit", [1e3, 1e6])
def test_head_size_in_millilitres_or_litres(tmp_path, unit):
    header, *rows = table_rows("ab")
    path = write_rows(tmp_path / "t.tsv", [header, *([*row[:-1], row[-1] / unit] for row in rows)])
    assert read_desikan68([path]).features["eTIV"]["a"] == pytest.approx(measurements("a")["eTIV"])


def test_clinica_lists_the_left_side_and_then_the_right(tmp_path):
    folder = tmp_path / "subjects/sub-1/ses-M000/t1/freesurfer_cross_sectional/regional_measures"
    values = measurements("sub-1")
    rows = [
        ["label_name", "label_value"],
        ["Cortex", 2.5],
        *([r[3:], values[f"{r}_thickness"]] for r in REGIONS),
    ]
    write_rows(folder / "sub-1_ses-M000_parcellation-desikan_thickness.tsv", rows)
    found = read_desikan68([tmp_path])
    assert (found.features.shape, is_scan(found, "sub-1")) == ((1, 68), True)


def test_clinicas_merged_table_of_one_hemisphere_is_refused(tmp_path):
    header = [f"t1-freesurfer_atlas-desikan_ROI-{parcel}_thickness" for parcel in PARCELS]
    path = write_rows(tmp_path / "t.tsv", [["participant_id", *header], ["a", *[2.5] * 34]])
    with pytest.raises(StudyError, match=r"keeps one hemisphere only.*Give the CAPS folder"):
        read_desikan68([path])


def test_freesurfer_53s_name_for_dkt(tmp_path):
    write_subject(tmp_path, "a", "aparc.DKTatlas40", parcels=DKT_PARCELS)
    assert is_scan(read_desikan68([tmp_path], parcellation="dkt"), "a")


def test_nan_in_place_of_every_zero_changes_no_volume(tmp_path):
    voxels = template()[0]
    voxels[voxels < 0.01] = 0
    save(tmp_path / "mwp1a.nii", voxels)
    save(tmp_path / "mwp1b.nii", np.where(voxels == 0, np.nan, voxels))
    volumes = read_aal90([tmp_path]).features
    np.testing.assert_array_equal(volumes.loc["a"], volumes.loc["b"])


def test_real_freesurfer_7_folders(real_data):
    for parcellation, regions in (("desikan", 68), ("dkt", 62)):
        found = read_desikan68(
            [real_data / "freesurfer7"], parcellation=parcellation, subcortical=True
        )
        assert (found.features.shape, found.excluded) == ((12, 3 * regions + 19), {})
        assert found.provenance["software"] == {"FreeSurfer 7.4.1": 12}
    stats = (real_data / "freesurfer7/sub-003/stats/rh.aparc.DKTatlas.stats").read_text()
    [row] = [line.split() for line in stats.splitlines() if line.startswith("insula")]
    assert list(found.features.loc["sub-003", ["rh_insula_volume", "rh_insula_thickness"]]) == list(
        map(float, row[3:5])
    )


def test_of_real_maps_side_by_side_the_modulated_ones_are_read(real_data):
    found = read_aal90([real_data / "aomic_maps"])
    assert list(found.features.index) == ["sub-0001", "sub-0002", "sub-0003"]
    assert found.features.equals(read_aal90(real_data.glob("aomic_maps/*/*_mod.nii.gz")).features)
    assert found.features["Hippocampus_L"].between(2000, 6000).all()
