from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.feature_selection import f_classif

from adgraph.params import Confounds
from adgraph.scoring.effects import effects
from adgraph.scoring.separation import separation
from tests.data.people import random_task, relabel


def test_effects_follow_from_welchs_t():
    task = random_task(60, 0.8).take(np.flatnonzero(np.arange(60) % 4 != 0))
    found = effects(task, Confounds())
    classes = [task.features[task.outcome.labels == label] for label in (0, 1)]
    test = stats.ttest_ind(*classes, equal_var=False)
    d = stats.ttest_ind(*classes).statistic * np.sqrt(1 / 15 + 1 / 30)
    np.testing.assert_allclose(found["effect_size"], d * (1 - 3 / (4 * 45 - 9)))
    np.testing.assert_allclose(found["p"], test.pvalue)
    step_up = np.sort(test.pvalue) * 20 / np.arange(1, 21)
    np.testing.assert_allclose(np.sort(found["p_fdr"]), np.minimum.accumulate(step_up[::-1])[::-1])


def test_intervals_cover_the_effect_and_only_they_give_a_direction():
    found = [effects(random_task(40, 1, seed), Confounds()) for seed in range(100)]
    truth = -np.isin(range(20), [0, 1, 10, 11]).astype(float)
    covered = np.array([(each["ci_low"] < truth) & (truth < each["ci_high"]) for each in found])
    assert 0.93 < covered[:, truth == 0].mean() < 0.98
    assert 0.93 < covered[:, truth != 0].mean() < 0.98
    for each in found:
        assert list(each["direction"] == "lower") == list(each["ci_high"] < 0)
        assert list(each["direction"] == "higher") == list(each["ci_low"] > 0)


def test_an_effect_that_is_only_age_goes_with_the_correction():
    task = random_task(200, 0)
    age = task.covariates["age"] - 10 * task.outcome.labels
    features = task.features.sub(0.2 * age, axis=0)
    task = replace(task, features=features, covariates=task.covariates.assign(age=age))
    assert (effects(task, Confounds())["p_fdr"] < 0.05).all()
    assert (effects(task, Confounds(regress=["age"]))["p_fdr"] > 0.05).all()


def test_repeated_scans_are_no_further_evidence():
    task = random_task(40)
    once, twice = (effects(t, Confounds()) for t in (task, task.take(np.tile(range(40), 2))))
    np.testing.assert_allclose(twice[["ci_low", "ci_high"]], once[["ci_low", "ci_high"]], atol=0.04)


@pytest.mark.filterwarnings("error")
def test_a_constant_feature_has_no_effect_and_is_no_test():
    task = random_task()
    first = task.features.columns[0]
    constant = replace(task, features=task.features.assign(**{first: 0.1}))
    found, rest = (
        effects(constant, Confounds()),
        effects(task.select(task.features.columns[1:]), Confounds()),
    )
    assert found.loc[first].drop("direction").isna().all()
    np.testing.assert_allclose(found["p_fdr"][1:], rest["p_fdr"])
    assert separation(constant.features.to_numpy(), task.outcome, task.weights)[0] == 0


def test_separation_follows_from_the_anovas_f():
    task = random_task(classes=("AD", "MCI", "NC")).take(np.arange(50))
    f, _ = f_classif(task.features, task.outcome.labels)
    found = separation(task.features.to_numpy(), task.outcome, task.weights)
    np.testing.assert_allclose(found, 2 * f / (2 * f + 47))


def test_a_small_varied_class_raises_no_false_alarms():
    labels, task = np.repeat([0, 1], [40, 160]), random_task(200, parcels=34)
    spread, random = np.where(labels, 1, 1.5)[:, None], np.random.default_rng(0)
    tables = [0 * task.features + spread * random.normal(size=(200, 136)) for _ in range(20)]
    found = pd.concat(
        effects(relabel(replace(task, features=x), labels), Confounds()) for x in tables
    )
    assert (found["direction"] != "").mean() == pytest.approx(0.05, abs=0.015)
