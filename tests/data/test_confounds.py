from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from adgraph.data import confounds as corrections
from adgraph.data.block import VOLUME, Block, Column, Origin
from adgraph.data.confounds import check_confounds, check_tools
from adgraph.data.extraction import Extraction
from adgraph.errors import StudyError
from adgraph.params import Confounds
from tests.data.people import random_task

TABLE = Extraction(pd.DataFrame(), provenance={"tools": []})
NUMBER, CATEGORY = Column("x", "x", VOLUME), Column("x", "x", VOLUME, origin=Origin("x", "4"))


def fit_adjustment(x, covariates, confounds, *blocks):
    blocks = [Block("", "", columns) for columns in blocks or [(NUMBER,) * x.shape[1]]]
    return corrections.fit_adjustment(x, covariates, confounds, blocks)


def test_a_block_with_gaps_is_corrected_as_if_only_its_own_people_were_there():
    task, confounds = random_task(120), Confounds(regress=["age"], harmonise=True)
    x, people, has = task.features.to_numpy().copy(), task.covariates, np.arange(120) % 3 > 0
    x[~has, 10:] = np.nan
    blocks = (NUMBER,) * 10, (NUMBER,) * 9 + (CATEGORY,)
    adjustment = fit_adjustment(x, people, confounds, *blocks)
    found, own = adjustment.apply(x, people), x[has, 10:19]
    alone = fit_adjustment(own, people[has], confounds).apply(own, people[has])
    np.testing.assert_allclose(
        np.diff(found[has, 10:19], axis=0), np.diff(alone, axis=0), atol=0.01
    )
    assert np.array_equal(np.isnan(found), np.isnan(x))
    assert (adjustment.scale[:, 19] == 1).all()


def test_regression_leaves_scikit_learns_residuals_in_unseen_subjects():
    task = random_task()
    x, covariates = task.features.to_numpy(), task.covariates
    adjustment = fit_adjustment(x[:40], covariates[:40], Confounds(regress=["age", "sex"]))
    design = np.c_[covariates["age"], covariates["sex"] == "M"]
    residuals = x[40:] - LinearRegression().fit(design[:40], x[:40]).predict(design[40:])
    np.testing.assert_allclose(
        adjustment.apply(x[40:], covariates[40:]), residuals + x[:40].mean(axis=0)
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("unit", [1, 1e-5])
def test_harmonisation_is_neurocombats_in_any_unit(unit):
    from neuroCombat import neuroCombat

    task, random = random_task(45, parcels=17), np.random.default_rng(0)
    site = np.repeat([0, 1, 2], [10, 15, 20])
    x = (
        task.features.to_numpy() * random.uniform(0.7, 1.4, (3, 68))[site]
        + random.normal(size=(3, 68))[site]
    )
    expected = neuroCombat(x.T, pd.DataFrame({"site": site}), "site")["data"].T
    covariates = pd.DataFrame({"tesla": site > 0, "software": np.where(site > 1, "new", "old")})
    adjustment = fit_adjustment(
        x * unit, covariates, Confounds(harmonise=True, batch=["tesla", "software"])
    )
    # neuroCombat stops iterating at a change of 1e-4.
    np.testing.assert_allclose(adjustment.apply(x * unit, covariates) / unit, expected, atol=1e-4)


def test_harmonisation_leaves_a_constant_feature_alone():
    task = random_task()
    x = np.c_[task.features, np.full(60, 0.1)]
    adjusted = fit_adjustment(x, task.covariates, Confounds(harmonise=True)).apply(
        x, task.covariates
    )
    assert np.isfinite(adjusted).all()
    assert (adjusted[:, -1] == 0.1).all()


def test_tiny_and_unseen_sites_are_left_as_they_are():
    task = random_task()
    x, covariates = task.features.to_numpy(), task.covariates.copy()
    covariates.iloc[0, covariates.columns.get_loc("site")] = "tiny"
    adjustment = fit_adjustment(x, covariates, Confounds(harmonise=True))
    adjusted = adjustment.apply(x[:3], pd.DataFrame({"site": ["tiny", "unseen", "a"]}))
    np.testing.assert_array_equal(adjusted[:2], x[:2])
    assert (adjusted[2] != x[2]).all()


def test_harmonisation_is_refused_where_site_determines_the_label():
    labels = np.arange(100) % 2
    sites = np.array(["a", "b"])[labels]
    with pytest.raises(StudyError, match="site determines the label"):
        check_confounds("t", labels, pd.DataFrame({"site": sites}), Confounds(harmonise=True), 0.9)
    sites[0], sites[1] = "b", "a"
    with pytest.raises(StudyError, match="site determines the label"):
        check_confounds("t", labels, pd.DataFrame({"site": sites}), Confounds(harmonise=True), 0.9)
    sites[:20] = sites[:20][::-1]
    check_confounds("t", labels, pd.DataFrame({"site": sites}), Confounds(harmonise=True), 0.9)


def test_harmonisation_is_refused_where_most_sites_are_too_small():
    sites = pd.DataFrame({"site": np.repeat(np.arange(47), [20, 20] + [8] * 45).astype(str)})
    with pytest.raises(StudyError, match="2 sites, with 10% of the subjects"):
        check_confounds("t", np.arange(400) % 2, sites, Confounds(harmonise=True), 0.9)


@pytest.mark.parametrize("column", ["tool", "software"])
def test_tools_that_the_participants_table_names_must_be_harmonised(column):
    people = pd.DataFrame({column: ["CAT12", "SPM"] * 20, "site": ["a"] * 20 + ["b"] * 20})
    for confounds in (Confounds(), Confounds(harmonise=True)):
        with pytest.raises(StudyError, match=rf"\(CAT\d*: 20, SPM: 20\).*batch: \[{column}\]"):
            check_tools("t", TABLE, people, confounds, 0.8)
    check_tools("t", TABLE, people, Confounds(harmonise=True, batch=[column]), 0.8)
    check_tools("t", Extraction(people), people, Confounds(), 0.8)


def test_a_table_from_another_tool_than_the_maps_is_refused():
    people = pd.DataFrame({"software": ["CAT12 (mwp1)", None] * 20, "tool": [None, "SPM"] * 20})
    with pytest.raises(StudyError, match="different tools"):
        check_tools(
            "t",
            replace(TABLE, software=dict(people["software"].dropna())),
            people,
            Confounds(),
            0.8,
        )


def test_one_tool_is_not_made_two_by_spelling_gaps_or_freesurfers_versions():
    people = pd.DataFrame(
        {"tool": ["CAT12", "cat12", None], "software": ["FreeSurfer 6", "FreeSurfer 7", "7.4"]}
    )
    check_tools("t", TABLE, people, Confounds(), 0.8)
