from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from adgraph.scoring import confound_check
from adgraph.scoring.finished_runs import TaskCohort
from adgraph.scoring.statistics import estimate_over_splits, holm, stability_index
from tests.data.people import dataset_of

SCORES = np.array([0.02, 0.05, -0.01, 0.04, 0.10])


def test_the_correction_is_nadeau_and_bengios():
    # s^2 = 0.00165, and the variance of the mean is s^2 (1/5 + 10/40).
    error = np.sqrt(0.00165 * 0.45)
    estimate = estimate_over_splits(SCORES, 10, 40)
    assert estimate.interval() == pytest.approx(stats.t.interval(0.95, 4, 0.04, error))
    assert estimate.p_not_zero() == pytest.approx(2 * stats.t.sf(0.04 / error, 4))
    assert estimate.p_above(0.01) == pytest.approx(stats.t.sf(0.03 / error, 4))


def test_without_the_correction_it_is_the_plain_t_test():
    p = estimate_over_splits(SCORES, 10, np.inf).p_not_zero()
    assert p == pytest.approx(stats.ttest_1samp(SCORES, 0).pvalue)


def test_differences_between_label_ratios_are_not_noise():
    estimate = estimate_over_splits(np.r_[SCORES, SCORES + 0.3], 10, 40, [0.1] * 5 + [0.4] * 5)
    assert (estimate.error, estimate.freedom) == pytest.approx((np.sqrt(0.00165 * 0.35), 8))


@pytest.mark.parametrize("values", [[0.8], [0.8, np.nan]])
def test_one_split_has_a_mean_and_nothing_else(values):
    estimate = estimate_over_splits(values, 10, 40)
    assert (estimate.mean, estimate.n) == (0.8, 1)
    assert np.isnan([estimate.sd, *estimate.interval(), estimate.p_not_zero()]).all()


def test_splits_that_agree_exactly_are_no_proof_of_a_small_lead():
    assert estimate_over_splits([0, 0, 0], 20, 80).p_not_zero() == 1
    assert estimate_over_splits([0.05] * 3, 20, 80).p_not_zero() > 0.05
    assert estimate_over_splits([1, 1, 1], 20, 80).p_above(0.5) < 0.01


def test_holm_by_hand():
    adjusted = holm([0.04, np.nan, 0.01, 0.03, 0.6])
    np.testing.assert_allclose(adjusted, [0.09, np.nan, 0.04, 0.09, 0.6])


def test_stability_of_equal_sized_sets_is_kunchevas_index():
    random = np.random.default_rng(0)
    chosen = (random.random((8, 30)) + np.linspace(0, 1, 30)).argsort().argsort() >= 25
    expected = [((a & b).sum() * 30 - 25) / (5 * 25) for a, b in combinations(chosen, 2)]
    assert 0.1 < stability_index(chosen) == pytest.approx(np.mean(expected))


def test_stability_is_undefined_when_nothing_is_chosen():
    assert np.isnan(stability_index(np.zeros((4, 9), bool)))


def test_the_confound_classifier_is_ridge_regression_over_class_shares():
    random = np.random.default_rng(0)
    truth = random.choice(3, 90, p=[0.5, 0.3, 0.2])
    design, folds = random.normal(size=(90, 2)) + truth[:, None], np.arange(90) % 5
    member = np.eye(3)[truth]
    fitted = cross_val_predict(Ridge(1e-3), design, member, cv=PredefinedSplit(folds))
    shares = np.array([member[folds != fold].mean(axis=0) for fold in folds])
    expected = balanced_accuracy_score(truth, (fitted / shares).argmax(axis=1))
    score = confound_check.cross_validated_scores(design, truth[None], folds)
    assert score == pytest.approx([expected])


def confounds(**covariates):
    people = pd.DataFrame(covariates, range(100))
    task = TaskCohort(
        "nested-cv", "a-b", dataset_of("ab", np.repeat([0, 1], 50), people[[]], people)
    )
    return {row["predictor"]: row for row in confound_check.confound_rows(task, 0)}


def test_software_and_field_strength_are_checked_as_site_is():
    found = confounds(software=np.repeat(["6.0", "7.4"], 50), field_strength=["1.5T", "3T"] * 50)
    assert (found["software"]["balanced_accuracy"], found["software"]["p"]) == (1, 0.001)
    assert found["field strength"]["p"] > 0.05


def test_a_site_that_agrees_with_the_label_80_to_20_is_found():
    found = confounds(site=np.repeat(["x", "y", "x", "y"], [40, 10, 10, 40]), sex=["F", "M"] * 50)
    assert (found["site"]["balanced_accuracy"], found["site"]["p"]) == pytest.approx((0.8, 0.001))
    assert found["demographics"]["p"] > 0.05


def test_missing_ages_do_not_hide_a_difference_in_age():
    age = np.r_[np.linspace(70, 80, 50), np.linspace(60, 72, 50)]
    age[::7] = np.nan
    assert confounds(age=age)["demographics"]["p"] == 0.001


def test_one_site_is_not_tested():
    assert confounds(site="only") == {}


def test_unrelated_covariates_seldom_raise_an_alarm(monkeypatch):
    monkeypatch.setattr(confound_check, "PERMUTATIONS", 39)
    random = np.random.default_rng(0)
    p = [confounds(age=random.normal(70, 5, 100))["demographics"]["p"] for _ in range(150)]
    assert np.mean(np.array(p) <= 0.05) < 0.09
