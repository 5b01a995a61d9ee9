from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler

from adgraph.analyses.analysis import Conditions, Task
from adgraph.analyses.fitting.preparation import fit_preparation, view
from adgraph.analyses.fitting.transductive import _ranking_setting
from adgraph.analyses.fitting.tuning import make_split
from adgraph.analyses.nested_cv import FoldSplits
from adgraph.analyses.permutation import Permutation
from adgraph.analyses.regression import Regression
from adgraph.analyses.training import Training
from adgraph.data import splits
from adgraph.errors import NotApplicable
from adgraph.methods.interface import Compute
from adgraph.params import NUMBER, Confounds
from tests.analyses.methods import (
    built_in,
    finished_run,
    inductive_outcomes,
    names_in,
    run_experiment,
    transductive_outcomes,
)
from tests.data.people import labelled, random_task, relabel, unequal, volumes

CORRECTED = Confounds(regress=["age", "sex"], harmonise=True, min_site_size=5)


def assert_same(one, other):
    assert one.setting == other.setting
    np.testing.assert_array_equal(one.scores, other.scores)
    np.testing.assert_array_equal(one.importance, other.importance)


def flipped(task, rows):
    mmse = task.covariates["mmse"].mask(rows, 0)
    labels = np.where(rows, 1 - task.outcome.labels, task.outcome.labels)
    return replace(relabel(task, labels), covariates=task.covariates.assign(mmse=mmse))


@pytest.mark.parametrize("name", names_in("label-ratio"))
def test_changing_test_labels_changes_nothing_in_label_ratio(name):
    task, method = random_task(), built_in(name, max_epochs=15)
    [partition] = splits.label_ratio_splits(task.strata, [0.3], 1, 0, "t")
    conditions = Conditions(
        class_weights=True, confounds=CORRECTED if name != "demographics" else Confounds()
    )
    [true], [test_flipped], [train_flipped] = (
        transductive_outcomes(method, each, [partition], conditions)
        for each in (
            task,
            flipped(task, partition.test),
            flipped(task, partition.train & (np.arange(60) < 30)),
        )
    )
    assert_same(true, test_flipped)
    with pytest.raises(AssertionError):
        assert_same(true, train_flipped)


@pytest.mark.parametrize("name", names_in("nested-cv"))
def test_nothing_about_other_test_subjects_reaches_a_prediction_in_nested_cv(name):
    task, method = random_task(), built_in(name)
    partition = splits.cross_validation_splits(task.strata, 3, 1, 0)[0]
    confounds = CORRECTED if name != "demographics" else Confounds()
    conditions = Conditions(class_weights=True, confounds=confounds, clinical=["mmse"])
    others = partition.test & (np.arange(60) > partition.test.argmax())
    changed = flipped(task, partition.test)
    changed = replace(changed, features=changed.features.add(100 * others, axis=0))
    [true], [other] = (
        inductive_outcomes(method, t, [partition], conditions) for t in (task, changed)
    )
    assert_same(*(replace(outcome, scores=outcome.scores[:1]) for outcome in (true, other)))


def test_a_clinical_score_is_learned_only_from_those_who_have_it():
    task, method = random_task(), built_in("gm-com").predicting(NUMBER)
    lacking = np.arange(60) % 5 == 0
    task = replace(task, covariates=task.covariates.assign(mmse=task.covariates.mmse.mask(lacking)))
    changed = replace(task, features=task.features.add(100 * lacking, axis=0))
    partitions = dict(enumerate(splits.cross_validation_splits(task.strata, 3, 1, 0)))

    def predictions(dataset):
        job = Training(None, dataset, method, Conditions(), Compute(), None, partitions, None, None)
        rows = Regression(["mmse"]).run(job)
        return pd.concat(table for name, table in rows if name == "predictions")

    made = predictions(task)
    assert sorted(made["participant_id"]) == list(task.features.index[~lacking])
    assert made["truth"].corr(made["prediction"]) > 0.5
    pd.testing.assert_frame_equal(predictions(changed), made)


def test_harmonisation_never_sees_the_test_subjects_in_label_ratio():
    task = random_task()
    test = np.arange(60) >= 40
    changed = replace(task, features=task.features.add(100 * test, axis=0))
    one, other = (fit_preparation(each, CORRECTED, test).adjustment for each in (task, changed))
    np.testing.assert_array_equal(one.shift, other.shift)
    np.testing.assert_array_equal(one.slopes, other.slopes)


def test_nested_cv_is_scikit_learns_grid_search():
    task = random_task(effect=0.6)
    partition = splits.cross_validation_splits(task.strata, 3, 1, 0)[0]
    [outcome] = inductive_outcomes(built_in("logistic", "standard"), task, [partition])

    x, labels = task.features.to_numpy(), task.outcome.labels[partition.train]
    x = StandardScaler().fit(x[partition.train]).transform(x)
    inner = [
        (f.train, f.test)
        for f in splits.cross_validation_splits(
            task.take(partition.train).strata, 5, 1, partition.seed
        )
    ]
    grid = {"C": [0.001, 0.01, 0.1, 1]}
    search = GridSearchCV(LogisticRegression(tol=1e-10), grid, scoring="neg_log_loss", cv=inner)
    search.fit(x[partition.train], labels)
    assert outcome.setting == search.best_params_
    assert outcome.cost.fits == 21
    logits = outcome.scores[:, 1] - outcome.scores[:, 0]
    np.testing.assert_allclose(logits, search.decision_function(x[partition.test]), atol=1e-4)


def test_class_weights_give_each_class_the_same_total():
    train = np.array([1, 1, 1, 1, 0, 0, 0], bool)
    split = make_split(labelled([0, 1, 1, 1, 0, 1, 0]), train, np.arange(7) // 2 == 2, 0, True)
    np.testing.assert_allclose(split.weights[:6], [2, 2 / 3, 2 / 3, 2 / 3, 1, 1])
    assert split.labels[-1] == -1


@pytest.mark.parametrize(
    ("experiment", "name"),
    [(e, name) for e in ("label-ratio", "nested-cv") for name in names_in(e) if name != "anova"],
)
def test_by_default_a_rare_class_is_not_given_up(experiment, name):
    """It is a fifth of the subjects."""
    task, method = unequal(random_task(400, 0.5), 4), built_in(name)
    _, outcomes = run_experiment(experiment, method, task)
    called = np.mean([np.mean(each.scores.argmax(axis=1) == 0) for each in outcomes])
    assert 0.25 < called < 0.6


def test_separation_sees_no_test_label():
    task = random_task()
    [partition] = splits.label_ratio_splits(task.strata, [0.3], 1, 0, "t")
    true, other = (
        finished_run("label-ratio", built_in("svm"), each, [partition]).by_region("separation")
        for each in (task, flipped(task, partition.test))
    )
    assert true.max() > 0.2
    np.testing.assert_array_equal(true, other)


def test_the_ranking_comes_from_a_setting_that_keeps_enough_regions():
    importance = np.array([[1, 0, 0], [1, 1, 0], [1, 1, 1.0]])
    assert _ranking_setting(importance, np.array([0.1, 0.2, 0.3]), top=2) == 1
    assert _ranking_setting(importance, np.array([0.1, 0.2, np.inf]), top=3) == 1


def test_a_method_says_what_the_study_lacks():
    task = random_task()
    with pytest.raises(NotApplicable, match="needs two feature types, and there is only volume"):
        view(built_in("gm-com"), volumes(task))
    with pytest.raises(NotApplicable, match="the inputs have no thickness"):
        view(built_in("gm-ct"), volumes(task))


def test_shuffled_labels_score_below_the_true_ones():
    task, method = Task("nested-cv", "t", ["AD", "NC"], None), built_in("logistic")
    job = Training(task, random_task(), method, Conditions(), Compute(), range(21), {}, None, None)
    tables = Permutation(FoldSplits(3, 5, 1, False, 0)).run(job)
    true, *shuffled = (rows["balanced_accuracy"][0] for name, rows in tables if name != "splits")
    assert true > 0.85 > max(shuffled)
    assert np.mean(shuffled) == pytest.approx(0.5, abs=0.05)
