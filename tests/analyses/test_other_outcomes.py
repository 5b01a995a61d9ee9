"""Times to an event, numbers and repeated visits, in cohorts whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from adgraph.analyses.analysis import Conditions
from adgraph.analyses.fitting.frozen import freeze
from adgraph.analyses.fitting.inductive import evaluate
from adgraph.data.splits import cross_validation_splits
from adgraph.methods.hazards import risk
from adgraph.methods.interface import Compute
from adgraph.params import EVENT, NUMBER, Confounds
from adgraph.scoring.agreement import calibration_rows, risk_group_rows
from adgraph.scoring.forecasts import forecasts
from benchmarks import outcomes
from tests.analyses.methods import added_value, built_in, cross_validated
from tests.data.people import followed, random_task, relabel, repeated, with_block, with_values

CORRECTED = Conditions(confounds=Confounds(regress=["age"], harmonise=True))


def task_of(kind, **how):
    task = followed(**how)[0]
    return task if kind == EVENT else with_values(task, values=-np.log(task.outcome.values))


@pytest.mark.parametrize("visits", [1, 8])
def test_with_40_percent_leaving_the_mean_risk_is_the_true_one(visits):
    found = pd.DataFrame(outcomes.risk_row(seed, visits) for seed in range(12)).mean()
    assert found["left early"] == pytest.approx(0.4, abs=0.02)
    assert found["fusion"] == pytest.approx(found["true risk"], abs=0.02)
    assert found["logistic"] == pytest.approx(found["true risk"], abs=0.02)
    assert found["two classes"] > found["true risk"] + 0.05


def test_the_weight_of_a_visit_does_not_depend_on_the_later_ones():
    task = followed(visits=8)[0]
    number = task.keys["visit"].astype(int).to_numpy()
    assert_allclose(task.weights / task.weights[0], 0.5**number)


def test_with_all_visits_random_labels_score_at_chance_and_no_more_surely():
    found = pd.DataFrame(map(outcomes.random_labels_row, range(25))).mean()
    assert found["all: score"] == pytest.approx(0.5, abs=0.03)
    assert found["all: width"] > 0.95 * found["first visits: width"]
    assert found["all: width"] > 1.96 / np.sqrt(80)


@pytest.mark.parametrize("numbers", [False, True])
def test_further_visits_that_say_the_same_change_no_score_and_no_interval(numbers):
    task = random_task(80, 0.6)
    task = with_values(task, values=task.covariates["mmse"]) if numbers else task
    once, often = (
        cross_validated("fusion", each, conditions=CORRECTED).predictions
        for each in (task, repeated(task, 1 + np.arange(80) ** 2 % 9))
    )
    for metric in once.yardstick.metrics:
        assert often.summarise(metric) == pytest.approx(once.summarise(metric), abs=1e-3)


def test_a_class_that_only_later_visits_have_is_in_every_fold_and_people_stay_whole():
    task = repeated(random_task(40), 3)
    converted = (task.people < 10) & (task.keys["visit"] == "2").to_numpy()
    task = relabel(task, 1 - converted)
    for each in cross_validation_splits(task.strata, 5, 2, 0):
        assert converted[each.test].sum() == 2
        assert not set(task.people[each.test]) & set(task.people[each.train])


@pytest.mark.parametrize("kind", [EVENT, NUMBER])
@pytest.mark.parametrize("name", ["fusion", "logistic"])
def test_a_test_subject_changes_no_one_elses_prediction(kind, name):
    task, method = task_of(kind, visits=3), built_in(name).predicting(kind)
    task = with_block(task, "csf", tau=np.where(task.people % 3, task.features.iloc[:, 0], np.nan))
    partition = cross_validation_splits(task.strata, 5, 1, 0)[0]
    other = partition.test & (task.people % 2 == 0)
    outcome = replace(
        task.outcome,
        values=task.outcome.values + 5 * partition.test,
        labels=task.outcome.labels * ~partition.test,
    )
    changed = replace(task, outcome=outcome, features=task.features + 9 * other[:, None])
    before, after = (evaluate(method, t, partition, CORRECTED, Compute()) for t in (task, changed))
    same = ~other[partition.test]
    assert_allclose(before.scores[same], after.scores[same], rtol=1e-12)
    assert_array_equal(before.importance, after.importance)


@pytest.mark.parametrize(("kind", "metric"), [(EVENT, "c_index"), (NUMBER, "r2")])
def test_a_block_that_knows_adds_and_noise_does_not(kind, metric):
    task = task_of(kind, n=300, effect=0.9, leaving=0.01)
    task = with_block(task, "noise", x=np.random.default_rng(5).normal(size=300))
    rows = added_value(task, cross_validation_splits(task.strata, 5, 1, 0))
    assert set(rows["metric"]) == {metric}
    assert rows.loc["mri", "ci_low"] > 0.1
    assert rows.loc["noise", "ci_low"] < 0


def test_an_error_and_its_interval_scale_with_the_unit():
    task = task_of(NUMBER)
    tiny = with_values(task, values=task.outcome.values * 1e-9)
    usual, scaled = (cross_validated("fusion", each).predictions for each in (task, tiny))
    for metric, factor in {"mae": 1e9, "rmse": 1e9, "r2": 1}.items():
        assert factor * scaled.summarise(metric)["ci_high"] == pytest.approx(
            usual.summarise(metric)["ci_high"], rel=1e-4
        )


def test_risk_groups_are_thirds_in_order_and_calibration_is_near_the_diagonal():
    [forecast] = forecasts(cross_validated("fusion", followed(900)[0]))
    curves = pd.DataFrame(risk_group_rows(forecast)).set_index(["years", "group"])
    assert list(curves.loc[0, "at_risk"]) == [300] * 3
    assert curves.loc[3, "risk"][["low", "middle", "high"]].is_monotonic_increasing
    assert curves["at_risk"].min() >= 5
    groups = pd.DataFrame(calibration_rows(forecast))
    assert (groups["predicted"] - groups["observed"]).abs().mean() < 0.06


@pytest.mark.parametrize("kind", [EVENT, NUMBER])
def test_a_final_model_that_knows_nothing_gives_everyone_the_cohorts_mean(kind):
    method = built_in("logistic").predicting(kind)
    for effect in (0, 0.8):
        task = task_of(kind, effect=effect, leaving=0.001)
        frozen = freeze(method, task, 3, 0, Conditions(), Compute())[0]
        scores = frozen.scores(frozen.preparation.apply(task.features, task.covariates))[:, 0]
        assert bool(np.ptp(scores)) == bool(effect)
        if not effect:
            outcome = task.outcome
            found, truth = (
                (risk(scores), outcome.cases) if kind == EVENT else (scores, outcome.values)
            )
            assert found[0] == pytest.approx(truth.mean(), abs=0.01)
