"""Scores of numbers and of censored times, against independent libraries."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index
from numpy.testing import assert_allclose
from scipy.stats import pearsonr
from sklearn import metrics
from sksurv.metrics import brier_score, concordance_index_censored, cumulative_dynamic_auc
from sksurv.util import Surv

from adgraph.data.outcome import Classes, Events, Numbers
from adgraph.params import Confounds
from adgraph.scoring.agreement import kaplan_meier
from adgraph.scoring.effects import effects
from adgraph.scoring.separation import separation
from adgraph.scoring.yardsticks import judged
from tests.data.people import followed, random_task, repeated, with_values


def sample(n=300, visits_a_year=None, seed=0):
    """Also who would have had the event by 3 years, had nobody left. Risks are tied."""
    random = np.random.default_rng(seed)
    rate = 0.2 * np.exp(random.normal(size=n).round(1))
    onset, last = random.exponential(1 / rate), random.exponential(5, n).clip(max=7)
    if visits_a_year:
        onset, last = np.ceil(visits_a_year * np.array([onset, last])) / visits_a_year
    outcome = Events.of(np.minimum(onset, last), onset <= last, 3)
    return outcome, -np.expm1(-3 * rate), onset <= 3


def scores_of(outcome, predicted):
    return judged(outcome, predicted[:, None], np.ones(len(predicted)))


@pytest.mark.parametrize("visits_a_year", [None, 1, 4])
def test_scores_are_those_of_scikit_survival_and_lifelines(visits_a_year):
    outcome, risks, _ = sample(visits_a_year=visits_a_year)
    found, years, events = scores_of(outcome, risks), outcome.values, outcome.happened
    assert found["c_index"] == pytest.approx(concordance_index_censored(events, years, risks)[0])
    assert found["c_index"] == pytest.approx(concordance_index(years, -risks, events))
    # Whoever is last seen at a visit was seen to be free of the event then, and leaves after it.
    y = Surv.from_arrays(events, years + 1e-6 * ~events)
    assert found["auc"] == pytest.approx(cumulative_dynamic_auc(y, y, risks, 3)[1])
    assert found["brier"] == pytest.approx(brier_score(y, y, 1 - risks, 3)[1].item())


def test_with_yearly_visits_the_scores_are_what_they_would_be_had_nobody_left():
    outcome, risks, cases = sample(6000, visits_a_year=1)
    found = scores_of(outcome, risks)
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(cases, risks), abs=0.01)
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(cases, risks), abs=0.005)


def test_the_curve_and_its_band_are_those_of_lifelines():
    outcome, years = sample(visits_a_year=4)[0], np.array([0.5, 1.1, 3, 6])
    found = kaplan_meier(outcome, np.ones(300), years)
    reference = KaplanMeierFitter().fit(outcome.values, outcome.happened, timeline=years)
    assert_allclose(found["risk"], reference.cumulative_density_.iloc[:, 0])
    band = np.sort(reference.confidence_interval_cumulative_density_.to_numpy(), axis=1)
    assert_allclose(np.c_[found["ci_low"], found["ci_high"]], band)


def test_errors_are_scikit_learns():
    truth, noise = np.random.default_rng(0).normal(50, 10, (2, 80))
    predicted = truth + noise - 48
    expected = {
        "mae": metrics.mean_absolute_error(truth, predicted),
        "rmse": metrics.root_mean_squared_error(truth, predicted),
        "r2": metrics.r2_score(truth, predicted),
    }
    assert scores_of(Numbers.of(truth), predicted) == pytest.approx(expected)


def test_a_weight_of_two_is_two_rows():
    events, risks, cases = sample(visits_a_year=2)
    weights = 1 + np.arange(300) % 3
    rows, shares = np.repeat(np.arange(300), weights), np.c_[risks, 1 - risks]
    for outcome, scores in (
        (events, shares[:, :1]),
        (Numbers.of(events.values), shares[:, :1]),
        (Classes("ab", 1 - cases), shares),
    ):
        expected = judged(outcome.take(rows), scores[rows], np.ones(len(rows)))
        assert judged(outcome, scores, weights.astype(float)) == pytest.approx(expected)


def test_hazard_ratios_are_those_of_lifelines():
    task = followed()[0]
    task.features.iloc[::3, 0] = np.nan
    found, x = effects(task, Confounds()), task.features.iloc[:, 0]
    table = {"x": x / x.std(ddof=0), "t": task.outcome.values, "e": task.outcome.happened}
    expected = CoxPHFitter().fit(pd.DataFrame(table).dropna(), "t", "e").summary.loc["x"]
    assert_allclose(
        found.iloc[0][["effect_size", "ci_low", "ci_high", "p"]].astype(float),
        expected[["coef", "coef lower 95%", "coef upper 95%", "p"]],
        rtol=1e-3,
    )


def test_correlations_are_scipys():
    task = random_task()
    task = with_values(task, values=task.covariates["mmse"])
    found = effects(task, Confounds()).iloc[0]
    expected = pearsonr(task.features.iloc[:, 0], task.outcome.values)
    figures = [expected.statistic, *expected.confidence_interval(), expected.pvalue]
    assert_allclose(found[["effect_size", "ci_low", "ci_high", "p"]].astype(float), figures)
    explained = separation(task.features.to_numpy(), task.outcome, task.weights)[0]
    assert explained == pytest.approx(expected.statistic**2)


@pytest.mark.parametrize("numbers", [False, True])
def test_repeated_visits_make_no_effect_surer(numbers):
    task = random_task()
    task = with_values(task, values=task.covariates["mmse"]) if numbers else task
    once, often = (
        effects(each, Confounds()) for each in (task, repeated(task, 1 + np.arange(60) % 7))
    )
    pd.testing.assert_frame_equal(once, often)
