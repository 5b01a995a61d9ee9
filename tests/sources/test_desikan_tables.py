import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adgraph.atlases.desikan import PARCELS, REGIONS
from adgraph.errors import StudyError
from tests.sources import desikan_samples as samples
from tests.sources.desikan_samples import (
    DEFAULT_COLUMNS,
    is_scan,
    table_rows,
    write_aparc_tables,
    write_aseg_table,
    write_rows,
)
from tests.sources.reading import read_desikan68

NAMES = ["a", "b", "c", "d", "e"]


def all_right(found, names=NAMES):
    return list(found.features.index) == names and all(is_scan(found, name) for name in names)


def as_written(path, delimiter):
    cells = pd.read_csv(path, sep=delimiter, dtype=str)
    return cells.set_index(cells.columns[0]).map(float).sort_index()


@pytest.mark.parametrize(("name", "count"), [("ixi", 581), ("aomic", 226)])
def test_real_freesurfer_tables_are_read_as_written(real_data, name, count):
    features = read_desikan68([real_data / name], subcortical=True).features
    assert features.shape == (count, {"ixi": 223, "aomic": 155}[name])
    checked = set()
    for path in (real_data / name).glob("*_*.tsv"):
        for header, values in as_written(path, "\t").items():
            for column in {header, f"{header.replace('-Proper', '')}_subcortical"} & set(features):
                assert features[column].to_dict() == values.to_dict()
                checked.add(column)
    assert checked == set(features)


def test_a_real_enigma_table_has_thickness_and_head_size(real_data):
    path = real_data / "enigma" / "metr2_CortThick.csv"
    headers = [f"{region[0].upper()}{region[2:]}_thickavg" for region in REGIONS]
    for paths in ([path], [path.parent], [path, path.with_name("cov.csv")]):
        features = read_desikan68(paths).features
        assert list(features) == DEFAULT_COLUMNS[68:]
        assert (features.to_numpy() == as_written(path, ",")[[*headers, "ICV"]].to_numpy()).all()


@pytest.mark.parametrize("delimiter", ["\t", ",", ";", " "])
def test_freesurfer_tables_with_head_size_in_the_aseg_table_only(tmp_path, delimiter):
    write_aparc_tables(tmp_path, NAMES, delimiter=delimiter)
    assert "eTIV" not in read_desikan68([tmp_path]).features
    write_aseg_table(tmp_path / "aseg.txt", NAMES[::-1])
    assert list(read_desikan68([tmp_path]).features) == DEFAULT_COLUMNS + samples.NUCLEI
    assert all_right(read_desikan68([tmp_path], subcortical=True))


def test_unrelated_tables_in_the_folder_are_passed_over(tmp_path):
    write_aparc_tables(tmp_path, NAMES)
    write_aparc_tables(tmp_path, ["z"], samples.DKT_PARCELS, stem="aparc.DKTatlas")
    write_aseg_table(tmp_path / "intensities.txt", ["z"], corner="Measure:mean")
    write_rows(tmp_path / "people.csv", [["id", "ICV"], ["a", 1.5], ["ragged"]], ",")
    write_rows(tmp_path / "area.tsv", [["lh.aparc.area", "lh_cuneus_area", "eTIV"], ["a", 1, 2]])
    (tmp_path / "README.txt").write_text('Each subject was\n"run once, in 2020\n')
    (tmp_path / "~$open.xlsx").write_bytes(b"PK\x03\x04")
    found = read_desikan68([tmp_path])
    assert all_right(found)
    assert not found.excluded
    assert all_right(read_desikan68([tmp_path], parcellation="dkt"), ["z"])


def test_the_features_table_round_trips_exactly(tmp_path):
    options = {"subcortical": True, "thickness_sd": True}
    for name in ("007", "NA", "sub-x_ses-1", "o'neil, b"):
        samples.write_subject(tmp_path / "subjects", name)
    features = read_desikan68([tmp_path / "subjects"], **options).features / 3
    features.to_csv(tmp_path / "desikan68.tsv", sep="\t")
    again = read_desikan68([tmp_path / "desikan68.tsv"], **options).features
    pd.testing.assert_frame_equal(again, features, check_exact=True)


def test_a_transposed_table_with_paths_for_ids(tmp_path):
    rows = table_rows(NAMES, corner="lh.aparc.volume")
    for row in rows[1:]:
        row[0] = f"runs/{row[0]}/ses-1/"
    assert all_right(read_desikan68([write_rows(tmp_path / "t.txt", zip(*rows, strict=True))]))


def test_a_workbook_with_a_sheet_a_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "all.xlsx") as book:
        for path in write_aparc_tables(tmp_path, NAMES):
            as_written(path, "\t").to_excel(book, sheet_name=path.stem)
    assert all_right(read_desikan68([tmp_path / "all.xlsx"]))


def test_decimal_commas_and_thousands_points(tmp_path):
    header, *rows = table_rows(NAMES)
    swap = str.maketrans(".,", ",.")
    rows = [
        [row[0], *(f"{v:,}".removesuffix(".0").translate(swap) for v in row[1:])] for row in rows
    ]
    assert all_right(read_desikan68([write_rows(tmp_path / "t.csv", [header, *rows], ";")]))


def test_clinicas_merged_table_and_enigmas_subcortical_table(tmp_path):
    header, *rows = table_rows(["a_later", "a"], DEFAULT_COLUMNS[68:-1])
    header = [f"t1-freesurfer_atlas-desikan_ROI-{name.replace('_', '-', 1)}" for name in header[1:]]
    rows = [
        ["a", visit, *row[1:]] for visit, row in zip(("ses-M006", "ses-M000"), rows, strict=True)
    ]
    write_rows(tmp_path / "merged.tsv", [["participant_id", "session_id", *header], *rows])
    assert all_right(read_desikan68([tmp_path]), ["a"])

    names = {"LatVent": "Lateral-Ventricle", "thal": "Thalamus", "caud": "Caudate"}
    names |= {"put": "Putamen", "pal": "Pallidum", "hippo": "Hippocampus", "amyg": "Amygdala"}
    names |= {"accumb": "Accumbens-area"}
    columns = {
        side[0] + short: f"{side}-{name}_subcortical"
        for short, name in names.items()
        for side in ("Left", "Right")
    }
    write_rows(tmp_path / "merged.tsv", table_rows(["a"]))
    write_rows(
        tmp_path / "v.csv", [["SubjID", *columns], table_rows("a", columns.values())[1]], ","
    )
    assert all_right(read_desikan68([tmp_path], subcortical=True), ["a"])


def test_sources_merge_by_person_and_rounding_is_no_conflict(tmp_path):
    samples.write_subject(tmp_path / "runs", "a")
    rows = table_rows(NAMES)
    rows[1][0], rows[1][-1] = "sub-a", f"{rows[1][-1]:.6g}"
    paths = [tmp_path / "runs", write_rows(tmp_path / "t.tsv", rows)]
    assert all_right(read_desikan68(paths))
    assert all_right(read_desikan68(paths[::-1]))


def test_values_that_conflict_stop_the_study(tmp_path):
    rows = table_rows(NAMES)
    rows[2][0] = "a"
    with pytest.raises(StudyError, match=r"a: lh_bankssts_volume is .* line \d but .* line \d"):
        read_desikan68([write_rows(tmp_path / "t.tsv", rows)])


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ([""], "line 3: lh_cuneus_volume is blank"),
        (["n/a"], "is blank"),
        (["failed"], "is 'failed', which is not a number"),
        (["1e999"], "is '1e999', which is not a number"),
        ([], "line 3 has 137 cells where the header has 138"),
        ([1, 2], "line 3 has 139 cells where the header has 138"),
    ],
)
def test_a_bad_cell_excludes_only_that_subject(tmp_path, cells, reason):
    rows = table_rows(NAMES)
    rows[2][4:5] = cells
    found = read_desikan68([write_rows(tmp_path / "t.tsv", rows)])
    assert all_right(found, ["a", "c", "d", "e"])
    assert reason in found.excluded["b"]


def test_failed_runs_are_passed_on_as_written(tmp_path):
    rows = table_rows(["a"])
    rows[1][1], rows[1][-1] = 0, 10000
    row = read_desikan68([write_rows(tmp_path / "t.tsv", rows)]).features.loc["a"]
    assert (row.iloc[0], row["eTIV"]) == (0, 10000)


def test_someone_missing_from_one_table_is_excluded(tmp_path):
    paths = write_aparc_tables(tmp_path, NAMES)
    paths[2].write_text("".join(paths[2].read_text().splitlines(keepends=True)[:-1]))
    found = read_desikan68(paths)
    assert all_right(found, NAMES[:-1])
    assert found.excluded["e"].startswith("no input gives rh_bankssts_volume")


@pytest.mark.parametrize(
    ("parcels", "kept", "options", "message"),
    [
        (PARCELS, 2, {}, "the right hemisphere's volume is missing"),
        (PARCELS[:-1], 4, {}, "has no column for lh_insula_volume"),
        (samples.DKT_PARCELS, 4, {}, "holds the DKT atlas .* --fsaparc"),
        (PARCELS, 4, {"parcellation": "dkt"}, "holds the Desikan atlas"),
        (PARCELS, 4, {"subcortical": True}, "asks for subcortical values, .* asegstats2table"),
        (PARCELS, 4, {"thickness_sd": True}, "asks for thicknessstd values"),
    ],
)
def test_problems_with_the_study_are_named(tmp_path, parcels, kept, options, message):
    paths = write_aparc_tables(tmp_path, NAMES, parcels)[:kept]
    with pytest.raises(StudyError, match=message):
        read_desikan68(paths, **options)


def test_tables_without_desikan_regions_are_refused(tmp_path):
    rows = [["lh.aparc.a2009s.volume", "lh_G_cuneus_volume", "eTIV"], ["a", 1, 2]]
    with pytest.raises(StudyError, match=r"has no Desikan volumes .*Destrieux"):
        read_desikan68([write_rows(tmp_path / "t.tsv", rows)])
    with pytest.raises(StudyError, match="has no cortical volumes or thicknesses"):
        read_desikan68([write_aseg_table(tmp_path / "aseg.tsv", NAMES)])
    with pytest.raises(StudyError, match=r"gone\.tsv: cannot be read"):
        read_desikan68([tmp_path / "gone.tsv"])


def test_tables_pasted_side_by_side_must_list_the_same_people(tmp_path):
    left = table_rows(NAMES, DEFAULT_COLUMNS[:34], "lh.aparc.volume")
    right = table_rows(NAMES[::-1], DEFAULT_COLUMNS[34:68], "rh.aparc.volume")
    path = write_rows(tmp_path / "t.tsv", map(list.__add__, left, right))
    with pytest.raises(StudyError, match="could each name the person, but differ on line 2"):
        read_desikan68([path])


@settings(derandomize=True, database=None, deadline=None, max_examples=120)
@given(st.integers(1, 16) | st.integers(1, 4500), st.sampled_from(["", "\t", "\n", "x", '"', "\0"]))
def test_a_damaged_table_gives_a_message_or_right_values(tmp_path_factory, from_end, noise):
    path = write_rows(tmp_path_factory.mktemp("tables") / "t.tsv", table_rows(NAMES))
    text = path.read_text()
    path.write_text(text[:-from_end] + (noise + text[-from_end:] if noise else ""))
    try:
        found = read_desikan68([path])
    except StudyError as error:
        message = str(error)
    else:
        # Without its line end, a number that lost one last decimal looks like any other.
        for name, *values in table_rows(found.features.index.intersection(NAMES))[1:]:
            assert found.features.loc[name].tolist() == pytest.approx(values, rel=1e-10)
        return
    assert "t.tsv" in message
