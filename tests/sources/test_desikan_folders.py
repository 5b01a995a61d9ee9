import json
import shutil

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adgraph.atlases.desikan import REGIONS, SUBCORTICAL
from adgraph.errors import StudyError
from adgraph.sources.freesurfer.files import input_files
from tests.sources import desikan_samples as samples
from tests.sources.desikan_samples import DKT_PARCELS, is_scan, measurements, write_subject
from tests.sources.reading import read_desikan68


def people(found):
    return list(found.features.index)


@pytest.mark.parametrize(("parcellation", "file"), [("desikan", ""), ("dkt", "DKTatlas.")])
def test_a_real_folder_is_read_as_written(real_data, parcellation, file):
    folder = real_data / "aomic" / "freesurfer"
    stats = folder / "sub-0001" / "stats"
    found = read_desikan68([folder], parcellation=parcellation, subcortical=True, thickness_sd=True)
    expected = {"eTIV": 1560838.764254}
    for side in ("lh", "rh"):
        rows = pd.read_csv(
            stats / f"{side}.aparc.{file}stats", sep=r"\s+", comment="#", header=None
        )
        for kind, column in {"area": 2, "volume": 3, "thickness": 4, "thicknessstd": 5}.items():
            expected |= dict(zip(f"{side}_" + rows[0] + f"_{kind}", rows[column], strict=True))
    for row in pd.read_csv(stats / "aseg.stats", sep=r"\s+", comment="#", header=None).to_numpy():
        if (name := row[4].replace("-Proper", "")) in SUBCORTICAL:
            expected[f"{name}_subcortical"] = row[3]
    assert found.features.loc["sub-0001"].to_dict() == expected
    assert found.provenance["software"] == {"FreeSurfer 6.0": 1}


def test_a_subjects_folder_one_subject_or_its_stats(tmp_path):
    stats = write_subject(tmp_path / "all", "anna")
    for path in (tmp_path / "all", stats.parent, stats):
        found = read_desikan68([path])
        assert list(found.features) == samples.DEFAULT_COLUMNS + samples.NUCLEI
        assert people(found) == ["anna"]
        assert is_scan(found, "anna")


def test_a_linked_subject_has_the_links_name(tmp_path):
    (tmp_path / "sub-01").symlink_to(write_subject(tmp_path / "runs", "0007").parent)
    assert is_scan(read_desikan68([tmp_path / "sub-01"]), "sub-01", "0007")


def test_runs_named_one_by_one_equal_their_folder(tmp_path):
    for name in ("x1", "x2", "anna_base", "x1.long.anna_base", "x2.long.anna_base", "fsaverage"):
        write_subject(tmp_path, name)
    found = read_desikan68(tmp_path.iterdir())
    assert (people(found), found.excluded) == (["anna"], {})
    assert is_scan(found, "anna", "x1")


def test_two_runs_of_one_name_are_not_taken_for_each_other(tmp_path):
    paths = [tmp_path / site / "sub-01" for site in ("north", "south")]
    for path in paths:
        write_subject(path.parent, path.parent.name).parent.rename(path)
    with pytest.raises(StudyError, match=r"sub-01: lh_bankssts_volume is .* but"):
        read_desikan68(paths)


def test_columns_are_found_by_name(tmp_path):
    write_subject(tmp_path, "a", headers=["ThickAvg", "StructName", "CurvInd", "GrayVol"])
    assert is_scan(read_desikan68([tmp_path]), "a")


def test_templates_and_other_things_are_not_people(tmp_path):
    for name in ("a", "fsaverage", "fsaverage5", "lh.EC_average", "bert", "b_template"):
        write_subject(tmp_path, name)
    (tmp_path / "b_template" / "base-tps").touch()
    (tmp_path / "logs").mkdir()
    (tmp_path / "fsaverage6").symlink_to(tmp_path / "gone")
    samples.write_rows(tmp_path / "old.tsv", samples.table_rows(["z"]))
    found = read_desikan68([tmp_path])
    assert (people(found), found.excluded) == (["a"], {})


@pytest.mark.parametrize(
    "measures",
    [
        ["IntraCranialVol, ICV, Intracranial Volume, {}, mm^3"],
        ["SegmentedTotalIntraCranialVol, sTIV, Segmented Volume, 0.0, mm^3", samples.ETIV_LINE],
        ["Cortex, CortexVol Total cortical gray matter volume, 5.0, mm^3", samples.ETIV_LINE],
        ["BrainSegVol-to-eTIV, BrainSegVol-to-eTIV, Ratio, 0.8, unitless", samples.ETIV_LINE],
    ],
)
def test_head_size_in_every_version(tmp_path, measures):
    stats = write_subject(tmp_path, "a")
    (stats / "aseg.stats").write_text(samples.aseg_text(measurements("a"), measures=measures))
    assert read_desikan68([tmp_path]).features.at["a", "eTIV"] == measurements("a")["eTIV"]


def test_head_size_without_aseg(tmp_path):
    (write_subject(tmp_path, "a") / "aseg.stats").unlink()
    assert list(read_desikan68([tmp_path]).features) == samples.DEFAULT_COLUMNS[:-1]
    stats = write_subject(tmp_path, "b", measures=[samples.ETIV_LINE.format(1400000)])
    (stats / "aseg.stats").unlink()
    found = read_desikan68([tmp_path])
    assert found.features["eTIV"].to_dict() == {"b": 1400000}
    assert "aseg.stats is missing or gives no head size" in found.excluded["a"]


def test_a_mix_of_versions_is_reported_without_names(tmp_path):
    write_subject(tmp_path, "anna", version="$Id: mri_segstats.c,v 1.75.2.2 2011/04/27 x Exp $")
    write_subject(tmp_path, "ben", version="8.0.0-anna")
    provenance = read_desikan68([tmp_path]).provenance
    assert provenance["software"] == {"FreeSurfer 5.1": 1, "FreeSurfer 8.0.0": 1}
    assert "mixes software versions" in provenance["notes"][0]
    assert "anna" not in json.dumps(provenance)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: "", "is cut short or damaged: no StructName"),
        (lambda text: text[:-9], "a row has 5 of 6 values"),
        (lambda text: text[: text.index("cuneus")], "has no row for cuneus"),
        (lambda text: text.replace("hemi lh", "hemi rh"), "describes the other hemisphere"),
        (lambda text: text + "insula 1 2 3 4 5\n", "two different rows for insula"),
        (lambda text: text[: text.index("insula")] + "insula 1 2 -nan 4 5\n", "insula is '-nan'"),
    ],
)
def test_a_damaged_run_excludes_only_that_subject(tmp_path, damage, reason):
    write_subject(tmp_path, "a")
    path = write_subject(tmp_path, "b") / "lh.aparc.stats"
    path.write_text(damage(path.read_text()))
    found = read_desikan68([tmp_path])
    assert people(found) == ["a"]
    assert reason in found.excluded["b"]


def test_unfinished_runs_and_broken_links_are_excluded_and_listed(tmp_path):
    write_subject(tmp_path, "a")
    (tmp_path / "b" / "mri").mkdir(parents=True)
    (tmp_path / "c").symlink_to(tmp_path / "gone")
    found = read_desikan68([tmp_path])
    assert list(found.excluded) == ["b", "c"]
    assert "lh.aparc.stats is missing; check that recon-all finished" in found.excluded["b"]
    assert [path.parts[-3] for path in input_files([tmp_path])] == ["a", "a", "a", "b", "c"]


def test_a_hemisphere_that_nobody_has_stops_the_study(tmp_path):
    for name in "ab":
        (write_subject(tmp_path, name) / "rh.aparc.stats").unlink()
    with pytest.raises(StudyError, match="no subject has statistics for the hemisphere rh"):
        read_desikan68([tmp_path])


def test_the_wrong_folder_is_named(tmp_path):
    write_subject(tmp_path / "freesurfer", "a")
    with pytest.raises(StudyError, match="holds no FreeSurfer subjects"):
        read_desikan68([tmp_path])


@pytest.mark.parametrize("aparc", ["aparc.DKTatlas.mapped", "aparc"])
def test_dkt_is_named_and_never_taken_for_desikan(tmp_path, aparc):
    write_subject(tmp_path, "a", aparc, parcels=DKT_PARCELS)
    with pytest.raises(StudyError, match=r"holds the DKT atlas .* --fsaparc"):
        read_desikan68([tmp_path])
    found = read_desikan68([tmp_path], parcellation="dkt")
    assert found.features.shape == (1, 2 * 62 + 1 + 18)
    assert is_scan(found, "a")
    write_subject(tmp_path, "b")
    assert "DKT atlas" in read_desikan68([tmp_path]).excluded["a"]
    assert "Desikan atlas" in read_desikan68([tmp_path], parcellation="dkt").excluded["b"]


def test_a_longitudinal_study_gives_the_cross_sectional_baseline(tmp_path):
    names = ["sub-1", "sub-1_ses-2", "sub-1_ses-10"]
    for name in (*names, *(f"{name}.long.sub-1" for name in names[1:])):
        write_subject(tmp_path, name)
    found = read_desikan68([tmp_path])
    assert (people(found), found.excluded) == (["sub-1"], {})
    assert is_scan(found, "sub-1", "sub-1_ses-2")
    assert is_scan(read_desikan68([tmp_path], visit="10"), "sub-1", "sub-1_ses-10")
    shutil.rmtree(tmp_path / "sub-1_ses-2")
    found = read_desikan68([tmp_path])
    assert is_scan(found, "sub-1", "sub-1_ses-2.long.sub-1")
    assert "draws on their later scans" in found.provenance["notes"][-1]


def test_a_failed_baseline_is_not_replaced_by_a_later_scan(tmp_path):
    (write_subject(tmp_path, "a_ses-1") / "rh.aparc.stats").unlink()
    write_subject(tmp_path, "a_ses-2")
    assert "a_ses-1" in read_desikan68([tmp_path]).excluded["a"]


def test_clinica_stats_and_regional_measures(tmp_path):
    def folder(person, session):
        return tmp_path / "subjects" / person / session / "t1" / "freesurfer_cross_sectional"

    for session in ("ses-M000", "ses-M012"):
        write_subject(folder("sub-A", session), f"sub-A_{session}")
    values = measurements("sub-B")
    tables = {
        f"parcellation-desikan_{kind}": [[name, values[f"{name}_{kind}"]] for name in REGIONS]
        for kind in ("volume", "thickness")
    }
    tables["segmentationVolumes"] = [[name, values[f"{name}_subcortical"]] for name in SUBCORTICAL]
    tables["segmentationVolumes"].append(["EstimatedTotalIntraCranialVol", values["eTIV"]])
    for name, rows in tables.items():
        path = folder("sub-B", "ses-M000") / "regional_measures" / f"sub-B_ses-M000_{name}.tsv"
        samples.write_rows(path, [["label_name", "label_value"], *rows])
    found = read_desikan68([tmp_path], subcortical=True)
    assert is_scan(found, "sub-A", "sub-A_ses-M000")
    assert is_scan(found, "sub-B")
    assert input_files([tmp_path]) == input_files([tmp_path / "subjects"])
    assert set(input_files([tmp_path])) == {p for p in tmp_path.rglob("*") if p.is_file()}

    path.write_text(path.read_text()[:-9])
    found = read_desikan68([tmp_path], subcortical=True)
    assert people(found) == ["sub-A"]
    assert "is not a whole table" in found.excluded["sub-B"]


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.sampled_from(["lh.aparc.stats", "aseg.stats"]),
    st.floats(0, 1),
    st.sampled_from([None, b"\0" * 9, b"\n", b" x ", b"\xff"]),
    st.booleans(),
)
def test_a_damaged_file_gives_a_reason_or_right_values(tmp_path_factory, name, share, noise, last):
    root = tmp_path_factory.mktemp("subjects")
    write_subject(root, "a")
    headers = ["StructName", "GrayVol", "ThickAvg"] if last else None
    path = write_subject(root, "b", headers=headers) / name
    data = path.read_bytes()
    at = int(share * len(data))
    path.write_bytes(data[:at] + (noise + data[at:] if noise else b""))
    found = read_desikan68([root], subcortical=True)
    assert "stats" in found.excluded["b"] if found.excluded else is_scan(found, "b")
