"""Scores over splits, and their errors. benchmarks/calibration.py measures these at full size."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from adgraph.data import splits
from adgraph.scoring.predictions import Predictions, SitePredictions
from adgraph.scoring.statistics import Estimate, optimism
from tests.data.people import random_task


def predictions_of(task, evidence, tests, kind=Predictions):
    """`evidence` for the first class and the `tests` are (splits, subjects)."""
    split, subject = np.nonzero(tests)
    table = {"split": split, "participant_id": task.keys.index[subject]}
    table = pd.DataFrame(table | {"score_AD": evidence[split, subject], "score_NC": 0})
    table["prediction"] = np.where(table["score_AD"] >= 0, "AD", "NC")
    if kind is SitePredictions:
        return SitePredictions.pooled(task, table)
    return Predictions(task, table, pd.Series(0.0, range(len(tests))))


def steady(task, seed=0):
    """Two splits that give everyone the same answer."""
    evidence = np.random.default_rng(seed).normal(size=len(task)) + 0.5 - task.outcome.labels
    return evidence, predictions_of(task, np.tile(evidence, (2, 1)), np.ones((2, len(task))))


def jackknife_variance(metric, labels, evidence):
    variance = 0
    for members in (np.flatnonzero(labels == 0), np.flatnonzero(labels == 1)):
        left = [metric(np.delete(labels, i) == 0, np.delete(evidence, i)) for i in members]
        variance += np.var(left) * (len(members) - 1) ** 2 / len(members)
    return variance


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        ("auc", metrics.roc_auc_score),
        ("balanced_accuracy", lambda truth, e: metrics.balanced_accuracy_score(truth, e > 0)),
        ("sensitivity", lambda truth, e: metrics.recall_score(truth, e > 0)),
    ],
)
def test_the_variance_is_twice_the_jackknifes(name, metric):
    task = random_task(90).take(np.flatnonzero(np.arange(90) % 6 != 0))
    evidence, predictions = steady(task)
    estimate = predictions.estimate(predictions.score(name))
    assert estimate.mean == pytest.approx(metric(task.outcome.labels == 0, evidence))
    answers = task.sizes()["AD"] if name == "sensitivity" else len(task)
    expected = 2 * jackknife_variance(metric, task.outcome.labels, evidence) + answers**-2
    assert estimate.error**2 == pytest.approx(expected)


def test_a_second_scan_of_everyone_makes_no_interval_narrower():
    task = random_task(40)
    evidence, once = steady(task)
    twice = random_task(80)
    twice = replace(twice, keys=twice.keys.assign(group=np.tile(range(40), 2)))
    twice = predictions_of(twice, np.tile(evidence, (2, 2)), np.ones((2, 80)))
    assert twice.summarise("auc") == pytest.approx(once.summarise("auc"))


def test_faultless_folds_of_unequal_sizes_have_wilsons_interval():
    task = random_task(30)
    tests = np.array([p.test for p in splits.cross_validation_splits(task.strata, 10, 3, 0)])
    row = predictions_of(task, np.tile(0.5 - task.outcome.labels, (30, 1)), tests).summarise("auc")
    assert (row["mean"], row["ci_high"]) == pytest.approx((1, 1))
    assert row["ci_low"] == pytest.approx(30 / (30 + stats.t.ppf(0.975, 29) ** 2))


def test_the_interval_of_independent_answers_is_wilsons():
    estimate = Estimate(0.9, np.nan, 2, np.sqrt(0.09 / 50), 1e9)
    expected = stats.binomtest(45, 50).proportion_ci(method="wilson")
    assert estimate.share_interval(10**9) == pytest.approx(tuple(expected))


def test_a_few_splits_that_disagree_widen_the_interval():
    task = random_task(400)
    evidence = np.outer([1, 1, -1], 0.5 - task.outcome.labels)
    predictions = predictions_of(task, evidence, np.ones((3, 400)))
    assert predictions.estimate(predictions.score("accuracy")).error == pytest.approx(1 / 3)


def on_noise(seed, methods=4, n=60):
    """Nearest-mean classifiers on unrelated features, with 40% of the labels."""
    task, random = random_task(n), np.random.default_rng(seed)
    partitions = splits.label_ratio_splits(task.strata, [0.4], 20, seed, "")
    train, tests = (np.array([getattr(p, role) for p in partitions]) for role in ("train", "test"))
    return [
        predictions_of(task, train * (0.5 - task.outcome.labels) @ x @ x.T, tests)
        for x in random.normal(size=(methods, n, 10))
    ]


@pytest.mark.slow
def test_on_noise_the_tests_keep_their_level_and_the_best_score_is_corrected_to_chance():
    rows = []
    for seed in range(600):
        rivals = on_noise(seed)
        own, scores = rivals[0], [each.score("balanced_accuracy") for each in rivals]
        means = np.array([score.by_split.mean() for score in scores])
        row = own.summarise("balanced_accuracy")
        rows.append(
            {
                "covered": row["ci_low"] < 0.5 < row["ci_high"],
                "chance": own.estimate(scores[0]).p_above(0.5) < 0.05,
                "plain": own.plain_estimate(scores[0]).p_above(0.5) < 0.05,
                "differ": own.estimate(scores[0] - scores[1]).p_not_zero() < 0.05,
                "best": means.max(),
                "optimism": optimism(means, np.array([score.influence for score in scores])),
            }
        )
    rates = pd.DataFrame(rows).mean()
    assert 0.93 <= rates["covered"] <= 0.98
    assert 0.02 <= rates["chance"] <= 0.07
    assert rates["differ"] <= 0.07
    assert rates["plain"] > 0.15
    assert rates["best"] > 0.53
    assert rates["best"] - rates["optimism"] == pytest.approx(0.5, abs=0.01)


def test_a_method_alone_or_far_ahead_needs_no_correction():
    influence = np.random.default_rng(0).normal(0, 0.002, (2, 100))
    influence -= influence.mean(axis=1, keepdims=True)
    assert optimism(np.array([0.6]), influence[:1]) == 0
    assert optimism(np.array([0.6, 0.9]), influence) == 0
    # The better of two equal normal scores exceeds their truth by 1 / sqrt(pi) of their SD.
    sd = np.sqrt(2 * np.square(influence).sum(axis=1).mean())
    assert optimism(np.array([0.6, 0.6]), influence) == pytest.approx(sd / np.pi**0.5, rel=0.25)


def test_sites_are_pooled_and_their_differences_widen_the_interval():
    task = random_task(200)
    sign = 0.5 - task.outcome.labels
    evidence = np.where(np.arange(200) < 160, sign, -sign) * np.linspace(1, 2, 200)
    rows = {}
    for name, sites in {"alike": np.arange(200) // 2 % 5, "unlike": np.arange(200) // 40}.items():
        own = replace(task, covariates=task.covariates.assign(site=sites))
        tests = sites == np.arange(5)[:, None]
        pooled = predictions_of(own, np.tile(evidence, (5, 1)), tests, SitePredictions)
        rows[name] = pooled.summarise("balanced_accuracy")
        auc = metrics.roc_auc_score(sign > 0, evidence)
        assert pooled.summarise("auc")["mean"] == pytest.approx(auc)
    assert (rows["alike"]["mean"], rows["alike"]["n"]) == (0.8, 5)
    assert rows["unlike"]["ci_low"] < 0.5 < 0.7 < rows["alike"]["ci_low"]
