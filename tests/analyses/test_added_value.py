from dataclasses import replace

import numpy as np
import pytest

from adgraph.analyses.analysis import Conditions
from adgraph.analyses.fitting.inductive import evaluate
from adgraph.analyses.fitting.preparation import view
from adgraph.data.splits import cross_validation_splits
from adgraph.methods.interface import Compute
from adgraph.params import Confounds
from tests.analyses.methods import added_value, built_in, finished_run, names_in
from tests.data.people import random_task, relabel, with_block


@pytest.fixture(scope="module")
def task():
    """MRI with a weak signal; a strong marker in two thirds of the people, its copy, and noise."""
    task, random = random_task(150, effect=0.4), np.random.default_rng(1)
    marker = 2 * task.outcome.labels + random.normal(size=150)
    task = with_block(task, "csf", tau=np.where(np.arange(150) % 3, marker, np.nan))
    return with_block(task, "noise", **{f"x{n}": random.normal(size=150) for n in range(5)})


def folds(task):
    return cross_validation_splits(task.strata, 5, 2, 0)


def test_each_row_is_what_separate_studies_of_those_blocks_give(task):
    rows = added_value(task, folds(task))
    assert rows["people"].to_dict() == dict.fromkeys(
        ["volume", "thickness", "noise", "mri"], 150
    ) | {"csf": 100}

    def auc(dataset, people=task.features.index):
        run = finished_run("multimodal", built_in("fusion"), dataset, folds(task))
        table = run.tables["predictions"]
        return run.predictions_in(table[table["participant_id"].isin(people)]).summarise("auc")[
            "mean"
        ]

    mri, measured = task.select(task.blocks[0].features), task.features["tau"].dropna().index
    assert rows["alone"]["mri"] == pytest.approx(auc(mri))
    others = task.select(task.features.columns.drop("tau"))
    assert rows["without"]["csf"] == pytest.approx(auc(others, measured))
    assert rows["added"]["csf"] == pytest.approx(auc(task, measured) - auc(others, measured))
    assert rows["ci_low"]["csf"] > 0 > rows["ci_low"]["noise"]
    assert rows["weight"].drop("mri").sum() == pytest.approx(1)


def test_a_lone_block_is_compared_with_chance_and_with_demographics():
    task = random_task(80, effect=1)
    task = task.select(task.features.columns[:10])
    aged = replace(task, covariates=task.covariates.assign(age=60 + 20 * task.outcome.labels))
    plain, confounded = (added_value(each, folds(each)).loc["volume"] for each in (task, aged))
    assert (plain["without"], plain["added"]) == pytest.approx((0.5, plain["alone"] - 0.5))
    assert plain["beyond_ci_low"] > 0
    assert (confounded["demographics"], confounded["beyond_demographics"]) == (1, 0)


@pytest.mark.parametrize("name", names_in("multimodal"))
def test_a_test_subjects_label_and_features_change_nothing_for_anyone_else(task, name):
    partition, method = folds(task)[0], built_in(name)
    confounds = (
        Confounds(regress=["age"], harmonise=True) if name != "demographics" else Confounds()
    )
    changed, labels = np.flatnonzero(partition.test)[:5], task.outcome.labels.copy()
    features, labels[changed] = task.features.copy(), 1 - labels[changed]
    features.iloc[changed] = np.resize([100, np.nan, -3], (5, features.shape[1]))
    before, after = (
        evaluate(method, view(method, each), partition, Conditions(confounds=confounds), Compute())
        for each in (task, relabel(replace(task, features=features), labels))
    )
    assert before.setting == after.setting
    np.testing.assert_array_equal(before.importance, after.importance)
    np.testing.assert_allclose(before.scores[5:], after.scores[5:], rtol=1e-10)
    assert np.isfinite(after.scores).all()
