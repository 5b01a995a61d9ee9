from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.interpolate import CubicSpline

from adgraph.analyses.fitting.normative import Normative
from benchmarks.one_person import norms_row
from tests.data.people import random_task, with_block


def controls(n, seed=0):
    """Each feature shrinks with age, and differs by sex, head size and site."""
    task, random = random_task(n, 0, seed), np.random.default_rng([seed, 1])
    people = task.covariates.assign(head_size=1.5e6 * np.exp(random.normal(0, 0.1, n)))
    logs = (
        -(((people["age"] - 60) / 50) ** 2)
        + 0.1 * (people["sex"] == "M")
        + 0.2 * (people["site"] == "b")
    )
    features = task.features.mul(np.exp(logs) * people["head_size"] / 1.5e6, axis=0)
    return replace(task, features=features, covariates=people)


def by_least_squares(training, new, names, knots):
    def design(people):
        spline = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
        within = people["age"].clip(knots[0], knots[-1])
        parts = {
            "age": spline(within)
            + (people["age"] - within).to_numpy()[:, None] * spline(within, 1),
            "sex": people["sex"] == "M",
            "head_size": np.log(people["head_size"]),
            "site": people["site"] == "b",
        }
        return np.column_stack(
            [parts[name] for name in names] + [np.ones(len(people))] * ("age" not in names)
        ).astype(float)

    x, unseen, y = design(training.covariates), design(new.covariates), np.log(training.features)
    slopes, squares = np.linalg.lstsq(x, y)[:2]
    freedom, leverage = len(x) - x.shape[1], np.square(unseen @ np.linalg.pinv(x)).sum(axis=1)
    t = (np.log(new.features) - unseen @ slopes) / np.sqrt(
        np.outer(1 + leverage, squares / freedom)
    )
    return stats.norm.ppf(stats.t.cdf(t, freedom))


@pytest.mark.parametrize(
    "lacks", [{}, {"site": "new"}, {"age": np.nan}, {"sex": None, "head_size": 1.5}]
)
def test_z_scores_are_those_of_a_regression_on_the_covariates_that_someone_has(lacks):
    training, new = controls(220), controls(30, 1)
    norms, people = Normative.of(training), new.covariates.assign(**lacks)
    names = [name for name in ("age", "sex", "head_size", "site") if name not in lacks]
    expected = by_least_squares(training, new, names, norms.knots)
    np.testing.assert_allclose(norms.z_scores(new.features, people), expected, atol=1e-6)
    assert norms.adjusted_for(people) == [names] * 30


def test_an_average_person_of_92_deviates_in_nothing():
    people = pd.DataFrame({"age": [92], "sex": "F", "site": "a", "head_size": 1.5e6})
    usual = pd.DataFrame(10 * np.exp(-((32 / 50) ** 2)), [0], controls(1).features.columns)
    norms = Normative.of(controls(300))
    assert np.abs(norms.z_scores(usual, people)).max() < 1
    assert norms.z_scores(usual, people[[]]).max() < -1.3


@pytest.mark.parametrize("size", [12, 40])
def test_few_controls_raise_no_more_alarms(size):
    new = controls(200, 1000)
    z = np.array(
        [
            Normative.of(controls(size, seed)).z_scores(new.features, new.covariates)
            for seed in range(40)
        ]
    )
    assert 0.035 < np.mean(np.abs(z) > 1.96) < 0.065


def test_what_has_no_norm_is_a_gap_and_a_small_site_is_not_kept():
    task = controls(60)
    few = np.where(np.arange(60) < 9, np.arange(60), np.nan)
    task = with_block(
        task,
        "own",
        few=few,
        same=np.ones(60),
        years=task.covariates["age"],
        signed=np.arange(60) % 7 - 3,
    )
    task.covariates.iloc[:4, task.covariates.columns.get_loc("site")] = "tiny"
    norms = Normative.of(task)
    z = pd.DataFrame(norms.z_scores(task.features, task.covariates), columns=task.features.columns)
    assert list(z.columns[z.isna().any()]) == ["few", "same", "years"]
    assert norms.levels["site"] == ["a", "b"]


def test_unseen_controls_of_ixi_have_standard_z_scores(real_data):
    found = pd.DataFrame(norms_row(seed) for seed in range(5)).mean()
    assert 0.9 < found["SD"] < 1.1
    assert found["with age"] < 0.1
    assert 3 < found["% beyond 1.96"] < 7
