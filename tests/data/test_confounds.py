import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from adgraph.data.confounds import check_confounds, fit_adjustment
from adgraph.errors import StudyError
from adgraph.params import Confounds
from tests.data.people import random_task


def test_regression_leaves_scikit_learns_residuals_in_unseen_subjects():
    task = random_task()
    x, covariates = task.features.to_numpy(), task.covariates
    adjustment = fit_adjustment(x[:40], covariates[:40], Confounds(regress=["age", "sex"]))
    design = np.c_[covariates["age"], covariates["sex"] == "M"]
    residuals = x[40:] - LinearRegression().fit(design[:40], x[:40]).predict(design[40:])
    np.testing.assert_allclose(
        adjustment.apply(x[40:], covariates[40:]), residuals + x[:40].mean(axis=0)
    )


@pytest.mark.parametrize("unit", [1, 1e-5])
def test_harmonisation_is_the_librarys_combat_in_any_unit(unit):
    from combatlearn import ComBat

    task = random_task()
    site = task.covariates["site"]
    x = task.features.add(3 * (site == "a"), axis=0)
    expected = ComBat(batch=site, method="johnson").fit(x[:40]).transform(x[40:])
    adjustment = fit_adjustment(
        x[:40].to_numpy() * unit, task.covariates[:40], Confounds(harmonise=True)
    )
    adjusted = adjustment.apply(x[40:].to_numpy() * unit, task.covariates[40:])
    np.testing.assert_allclose(adjusted / unit, expected, rtol=1e-6)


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
