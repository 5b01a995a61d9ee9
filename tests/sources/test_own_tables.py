import numpy as np
import pandas as pd
import pytest

from adgraph.atlases.desikan import REGIONS
from adgraph.data.cohort import build_cohort
from adgraph.data.identity import USUAL
from adgraph.data.members import Rules
from adgraph.errors import StudyError
from adgraph.params import Selection
from adgraph.sources.own.source import Cells, Table

IDS = [f"p{number:02}" for number in range(40)]
NAN = np.nan


@pytest.fixture
def read(tmp_path):
    def read(*tables, sep=",", **options):
        paths = [str(tmp_path / f"{number}.csv") for number in range(len(tables))]
        for path, columns in zip(paths, tables, strict=True):
            count = len(next(iter(columns.values())))
            pd.DataFrame({"id": IDS[:count]} | columns).to_csv(path, sep=sep, index=False)
        return Table(called="own", **options).source(paths, USUAL, False).read()

    return read


def values(found):
    return {name: pytest.approx(list(own), nan_ok=True) for name, own in found.features.items()}


def test_numbers_limits_and_gaps(read):
    found = read({"abeta": ["812,5", ">1700", "n/a", "< 200"], "tau": ["", "3", "4", "5"]}, sep=";")
    assert values(found) == {"abeta": [812.5, 1700, NAN, 200], "tau": [NAN, 3, 4, 5]}
    assert "2 values such as >1700" in found.provenance["notes"][-1]
    assert not found.block.mri


@pytest.mark.parametrize("cells", ["3/4 2/3 4/4", "E3E4 E2E3 E4E4", "43 32 44", "ε4/ε3 e2/e3 4_4"])
def test_apoe_becomes_counts_of_alleles_however_it_is_written(read, cells):
    assert values(read({"APOE": cells.split()})) == {"APOE_e4": [1, 0, 2], "APOE_e2": [0, 1, 0]}


def test_a_category_has_a_feature_for_each_level_and_one_if_there_are_two(read):
    bands = ["<65", "65-75", ">75", "<65", "", ">75", "<65"] * 5
    found = read({"sex": ["F", "male", "M", "female", "f", "M", "F"] * 5, "band": bands})
    assert list(found.features) == ["sex=M", "band=65-75", "band=<65", "band=>75"]
    assert list(found.features["sex=M"]) == [0, 1, 1, 0, 0, 1, 0] * 5
    assert list(found.features["band=<65"]) == pytest.approx(
        [1, 0, 0, 1, NAN, 0, 1] * 5, nan_ok=True
    )


def test_ids_visits_dates_and_outcomes_are_no_predictors(read):
    others = ["RID", "Unnamed: 0", "DX_bl", "Group", "note"]
    columns = dict.fromkeys(others, ("7", "8", "9")) | {
        "VISCODE": ["bl"] * 3,
        "EXAMDATE": ["2020-01-01"] * 3,
        "x": [1, 2, 3],
    }
    assert list(read(columns, label="group", leave_out=["Note"]).features) == ["x"]


def test_the_baseline_is_taken_and_a_row_without_values_is_nobody(read):
    rows = {"id": ["a", "a", "b", "c"], "visit": ["m12", "bl", "bl", "bl"], "x": [1, 2, 3, ""]}
    found = read(rows)
    assert (found.features["x"].to_dict(), found.excluded) == ({"a": 2, "b": 3}, {})


def test_tables_of_one_block_are_joined_by_id(read):
    found = read({"x": [1, 2]}, {"id": ["p01", "p02"], "y": [5, 6]}, {"id": ["p02"], "x": [3]})
    assert values(found) == {"x": [1, 2, 3], "y": [NAN, 5, 6]}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*range(9), "failed"], "x on line 11 is 'failed', among numbers"),
        ([*range(20, 29), -999], "x on line 11 is '-999', and all others are 20 to 28"),
        ([f"note {number}" for number in range(10)], "10 different texts, too many"),
        ([*range(9), -4], "x on line 11 is '-4', and all others are 0 to 8"),
        ([*range(20, 29), 99], "x on line 11 is '99'"),
        ([""] * 10, "no column with values"),
    ],
)
def test_a_column_that_cannot_be_right_is_named(read, cells, message):
    with pytest.raises(StudyError, match=message):
        read({"x": cells})


def test_a_score_that_can_be_negative_is_no_code(read):
    assert list(read({"change": range(-4, 6)}).features["change"]) == list(range(-4, 6))


def test_a_text_that_few_people_have_is_never_a_features_name(read):
    found = read({"note": ["ok"] * 9 + ["late"] * 5 + ["wife of p01"]})
    assert list(found.features) == ["note=(rare)", "note=late", "note=ok"]
    assert "wife" not in repr(found.block)


def test_the_earliest_dated_row_is_taken_and_held_to_the_participants_date(read):
    days = ["21/03/2015", "20/03/2011", "21/03/2015", ""]
    found = read({"id": list("aabc"), "EXAMDATE": days, "x": [1, 2, 3, 4]})
    assert found.features["x"].to_dict() == {"a": 2, "b": 3, "c": 4}
    people = pd.DataFrame({"label": "AD", "date": "2011-04-01", "visit": "bl"}, list("abc"))
    cohort = build_cohort(
        people, {"own": found}, {"own": found.block}, Rules(Selection(), {"own": [["AD", "NC"]]})
    )
    assert list(cohort.subjects.index) == ["a", "c"]
    assert cohort.exclusions["reason"][0].startswith("measured 1450 days from the label")


def test_codes_and_missing_values_apply(read):
    cells = Cells(codes={"x": {"failed": "n/a"}}, missing_values=["-999"])
    assert values(read({"x": [1, "failed", -999], "y": [1] * 3}, cells=cells))["x"] == [1, NAN, NAN]


@pytest.mark.parametrize(
    ("header", "message"), [("z", "not among its columns"), ("id", "an ID"), ("dx", "the outcome")]
)
def test_a_block_cannot_name_just_any_column(read, header, message):
    with pytest.raises(StudyError, match=f"names '{header}', which is {message}"):
        read({"x": [1, 2], "dx": [0, 1]}, headers=["x", header], label="DX")


def test_new_subjects_are_coded_as_the_models_were(read):
    known = read({"hand": ["left", "right", "both"] * 5, "x": range(15), "y": range(15)}).block
    found = read({"X": [7], "extra": [1], "hand": ["Left"]}, known=known)
    assert values(found) == {"hand=both": [0], "hand=left": [1], "hand=right": [0], "x": [7]}
    with pytest.raises(StudyError, match="hand on line 2 is 'L', which is none of the model's"):
        read({"hand": ["L"]}, known=known)
    with pytest.raises(StudyError, match=r"none of the model's columns \(hand, x, y\)"):
        read({"other": [1]}, known=known)


def test_the_regions_of_a_known_atlas_get_their_places(read):
    columns = {f"CTX_{region.upper()}_SUVR": [1.0] for region in REGIONS}
    block = read(columns | {"CTX_LH_CUNEUS_VOLUME": [9], "SUMMARY": [1]}).block
    cuneus = block.by_name["CTX_LH_CUNEUS_SUVR"]
    assert (cuneus.atlas, cuneus.region) == ("desikan68", "lh_cuneus")
    assert (cuneus.label, cuneus.homologue) == ("Left cuneus (own)", "CTX_RH_CUNEUS_SUVR")
    assert sum(bool(column.atlas) for column in block.columns) == 68
