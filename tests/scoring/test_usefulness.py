import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from adgraph.scoring.finished_runs import FinishedRun, TaskCohort
from adgraph.scoring.forecasts import forecasts
from adgraph.scoring.pooled import intervals
from adgraph.scoring.prediction_table import prediction_table
from adgraph.scoring.summary import of_predictions
from tests.analyses.methods import built_in
from tests.data.people import followed, random_task, relabel, with_values


def held_out(task, shown, shares=None):
    splits = pd.DataFrame({"split": [0], "label_ratio": np.nan, "held_out_site": None})
    tables = {"splits": splits, "predictions": prediction_table(task, shown).assign(split=0)}
    cohort = TaskCohort("multimodal", "t", task, assumed_shares=shares)
    return FinishedRun("hold-out", cohort, built_in("fusion"), tables, cohort="new")


def summary(run, table):
    return pd.DataFrame(of_predictions(run)[table])


def two_classes(sizes, seed=0, gap=1.5):
    """The probabilities are the true ones at equal shares."""
    labels = np.repeat([0, 1], sizes)
    p = expit(gap * np.random.default_rng(seed).normal(gap * (0.5 - labels)))
    return relabel(random_task(len(labels)), labels), np.column_stack([p, 1 - p])


def test_calibration_is_a_logistic_regression_at_the_cohorts_own_shares():
    task, shown = two_classes([500, 2000])
    run, cases = held_out(task, shown, np.array([0.5, 0.5])), task.outcome.labels == 0
    moved = logit(shown[:, 0]) - np.log(4)
    np.testing.assert_allclose(next(forecasts(run)).predicted, expit(moved))
    found = summary(run, "usefulness").set_index("metric")
    reference = LogisticRegression(C=np.inf, tol=1e-10).fit(moved[:, None], cases)
    assert found["value"]["calibration_slope"] == pytest.approx(reference.coef_.item(), abs=1e-4)
    assert expit(moved + found["value"]["calibration_intercept"]).mean() == pytest.approx(0.2)
    assert found["ci_low"]["calibration_slope"] < 1 < found["ci_high"]["calibration_slope"]
    groups = summary(run, "calibration")
    assert (groups["predicted"] - groups["observed"]).abs().max() < 0.05


def test_errors_by_class_and_net_benefit_are_the_plain_counts():
    task, shown = two_classes([40, 90])
    run, cases, called = held_out(task, shown), task.outcome.labels == 0, shown[:, 0] > 0.5
    assert list(summary(run, "confusion")["people"]) == list(
        metrics.confusion_matrix(~cases, ~called).ravel()
    )
    found = summary(run, "usefulness").set_index("metric")
    assert found["value"]["npv"] == pytest.approx(metrics.precision_score(~cases, ~called))
    expected = stats.binomtest((cases & called).sum(), called.sum()).proportion_ci(method="wilson")
    assert list(found.loc["ppv", ["ci_low", "ci_high"]]) == pytest.approx(list(expected))
    curve, acted = summary(run, "decision_curve").set_index("threshold"), shown[:, 0] >= 0.2
    assert curve["net_benefit"][0.2] == pytest.approx(
        np.mean(acted & cases) - np.mean(acted & ~cases) / 4
    )
    assert curve["act_on_all"][0.2] == pytest.approx((40 - 90 / 4) / 130)


def test_margins_have_no_calibration_and_classes_apart_no_slope():
    task, shown = two_classes([20, 20], gap=12)
    assert summary(held_out(task, logit(shown.clip(1e-9, 1 - 1e-9))), "calibration").empty
    found = summary(held_out(task, shown), "usefulness").set_index("metric")
    assert np.isnan(found["value"]["calibration_slope"])


def test_true_risks_are_calibrated_and_their_net_benefit_allows_for_censoring():
    task, risks = followed(4000)
    run, outcome = held_out(task, risks[:, None]), task.outcome
    found = summary(run, "usefulness").set_index("metric")
    frame = pd.DataFrame(
        {
            "x": np.log(-np.log1p(-risks.clip(max=1 - 1e-6))),
            "t": outcome.values,
            "e": outcome.happened,
        }
    )
    reference = CoxPHFitter().fit(frame, "t", "e").summary.loc["x"]
    assert list(found.loc["calibration_slope", ["value", "ci_low"]]) == pytest.approx(
        list(reference[["coef", "coef lower 95%"]]), abs=1e-4
    )
    assert found["ci_low"]["calibration_intercept"] < 0 < found["ci_high"]["calibration_intercept"]
    truth = np.mean((risks >= 0.4) * (risks - (1 - risks) * 0.4 / 0.6))
    assert summary(run, "decision_curve").set_index("threshold")["net_benefit"][
        0.4
    ] == pytest.approx(truth, abs=0.02)


def test_a_numbers_calibration_is_its_regression_on_the_prediction():
    predicted, noise = np.random.default_rng(0).normal(size=(2, 500))
    task = with_values(random_task(500), values=2 + 0.7 * predicted + noise)
    found = summary(held_out(task, predicted[:, None]), "usefulness").set_index("metric")
    reference = stats.linregress(predicted, task.outcome.values)
    expected = [reference.slope, reference.slope + 1.959964 * reference.stderr]
    assert list(found.loc["calibration_slope", ["value", "ci_high"]]) == pytest.approx(expected)
    assert found["value"]["calibration_intercept"] == pytest.approx(
        np.mean(task.outcome.values - predicted)
    )


@pytest.mark.parametrize("sizes", [(50, 50), (14, 40)])
def test_a_new_cohorts_intervals_cover_the_truth(sizes):
    truth = dict.fromkeys(("balanced_accuracy", "sensitivity"), stats.norm.cdf(1)) | {
        "auc": stats.norm.cdf(2**0.5)
    }
    cohorts = (two_classes(sizes, seed, gap=2) for seed in range(300))
    found = pd.DataFrame(
        intervals(task, shown, task.weights, trained=False) for task, shown in cohorts
    )
    for metric, value in truth.items():
        covered = np.mean(
            (found[f"{metric}_ci_low"] < value) & (value < found[f"{metric}_ci_high"])
        )
        assert 0.92 < covered < 0.995, metric


def test_a_small_class_without_an_error_is_no_certainty():
    task, shown = two_classes([14, 400], gap=12)
    exact = stats.binomtest(14, 14).proportion_ci(method="wilson").low
    found = intervals(task, shown, task.weights, trained=False)
    assert found["sensitivity_ci_low"] == pytest.approx(exact, abs=0.01)
