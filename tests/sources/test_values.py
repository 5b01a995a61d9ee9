"""Covariates that cannot be right are refused, and a cohort's own codes can be declared."""

import numpy as np
import pytest

from adgraph.data.labels import label_names
from adgraph.errors import StudyError
from adgraph.sources.tables.participants import read_participants
from tests.sources.desikan_samples import write_rows

YEARS = [8, 12, 12, 16, 18, 12, 10, 20, 14, 16]


@pytest.fixture
def read(tmp_path):
    def column(name, cells, **options):
        rows = [["id", name], *([f"s{n:03}", cell] for n, cell in enumerate(cells))]
        numeric = [name] * (name == "education")
        path = write_rows(tmp_path / "people.tsv", rows)
        return read_participants(path, None, {}, numeric, **options)[name]

    return column


@pytest.mark.parametrize(
    ("name", "cells", "fault"),
    [
        ("age", [70, 999], "age on line 3 is 999"),
        ("age", [0, 70], "age on line 2 is 0"),
        ("mmse", [28, -1, 31], "mmse on line 3 is -1, on line 4 is 31"),
        ("education", [*YEARS, 99], "education on line 12 is 99, and all others are 8 to 20"),
        ("education", [*range(6, 23), 99], "education on line 19 is 99"),
        ("age", [*range(18, 27), 99], "age on line 11 is 99, and all others are 18 to 26"),
        ("education", [-999] * 5 + YEARS, "education on line 2 is -999"),
        ("education", [0, 1] * 5 + [9], "education on line 12 is 9"),
    ],
)
def test_an_impossible_value_is_refused_with_its_cell(read, name, cells, fault):
    with pytest.raises(StudyError, match=f"{fault}.*data.missing_values"):
        read(name, cells)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("education", [0] * 30 + [0.5] * 20 + [4, 4.5, 5, 6, 7, 8, 9, 10, 11, 12]),
        ("education", [0] * 40 + [1, 20, 25, 30, 40, 45, 60]),
        ("education", [*np.linspace(1, 2, 35).round(2), *np.linspace(50, 51, 25).round(2)]),
        ("mmse", [28, 29, 30] * 4 + [12]),
    ],
)
def test_a_long_tail_or_a_second_cluster_is_no_mistake(read, name, cells):
    assert list(read(name, cells)) == cells


def test_a_value_that_stands_for_itself_is_real(read):
    assert read("education", [*YEARS, 99], codes={"education": {"99": "99"}}).max() == 99


def test_a_sex_that_was_not_reported_is_no_third_coding(read):
    assert list(read("sex", ["F", "M", "Not reported"])) == ["F", "M", "Not reported"]


@pytest.mark.parametrize("seed", range(5))
def test_a_skewed_covariate_is_no_mistake(read, seed):
    values = np.random.default_rng(seed).lognormal(0, 1, 300)
    assert list(read("education", values)) == list(values)


def test_a_cohorts_missing_codes_are_gaps(read):
    assert list(read("age", [99, "999.0", -9], missing_values=["999", "-9"]).fillna(0)) == [
        99,
        0,
        0,
    ]
    own = {"Education": {"99": "n/a"}}
    assert read("education", [*YEARS, 99], codes=own).isna().sum() == 1


@pytest.mark.parametrize("name", ["age", "site"])
@pytest.mark.parametrize(
    "error", ["#DIV/0!", "#VALUE!", "#NAME?", "#NV", "#¡REF!", "Err:502", ".a"]
)
def test_an_error_value_is_a_gap(read, name, error):
    assert list(read(name, [70, error]).isna()) == [False, True]


@pytest.mark.parametrize("cells", [["F", "M", 1, 2], ["M", 2], [0, 1, 2], ["F", "M", "W"]], ids=str)
def test_mixed_codings_of_sex_are_refused(read, cells):
    with pytest.raises(StudyError, match=r"sex mixes codings.*data\.codes"):
        read("sex", cells)


def test_codes_of_sex_can_be_named(read):
    names = {"sex": {"1": "M", "2": "female"}}
    assert list(read("sex", [1, "2.0", "F", "other"], codes=names)) == ["M", "F", "F", "other"]


def test_a_label_saved_as_a_decimal_is_the_same_code():
    own = {"standard": False, "rename": {}}
    assert label_names(["1.0", "0.0"], classes=["1", "0"], **own) == {"1.0": "1", "0.0": "0"}
    assert label_names(["1.0", "0"], classes=["1.0", "0.0"], **own) == {"1.0": "1.0", "0": "0.0"}
