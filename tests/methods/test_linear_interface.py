"""What the experiments rely on, for each model that fits one split at a time."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from adgraph.methods import newton
from adgraph.methods.baselines import anova, estimator, logistic, svm
from adgraph.methods.interface import Compute
from adgraph.methods.matching import multikernel, multikernel_regression, support_vectors
from adgraph.methods.rfslda import rfslda
from tests.methods.linear_cases import cohort, first, folds, grid, hidden, kernel_grid, split_of


class Scored:
    """The multi-kernel regression of the first clinical score."""

    score_new = multikernel_regression.score_new

    @staticmethod
    def fit_grid(data, splits, settings, compute):
        splits = [replace(split, values=data.clinical[:, 0]) for split in splits]
        return multikernel_regression.fit_grid(data, splits, settings, compute)


GRIDS = {
    anova: [{}],
    estimator: grid(estimator="sklearn.linear_model.LogisticRegression", C=[0.1, 1]),
    logistic: grid(C=[1, 0.1]),
    svm: grid(C=[1, 0.1]),
    multikernel: kernel_grid(lambda1=[0.4, 0.1], lambda3=[1, 0], beta=[0.8, 0.2]),
    Scored: kernel_grid(lambda3=0.1, beta=[0.8, 0.2], epsilon=[0.3, 0.1]),
    rfslda: grid(lambda1=1, lambda2=[1, 10], lambda3=0.1, gamma=1),
}


def all_but(*left_out):
    models = [model for model in GRIDS if model not in left_out]
    return pytest.mark.parametrize("model", models, ids=lambda model: model.__name__)


def scored_cohort(n_classes=2):
    data, labels = cohort(n_classes=n_classes)
    return replace(data, clinical=data.features[:, 1:3] + labels[:, None]), labels


@all_but()
def test_a_fit_in_a_grid_equals_the_fit_alone(model):
    data, labels = scored_cohort()
    splits, finished = folds(labels, 2), []
    fits = model.fit_grid(data, splits, GRIDS[model], Compute(progress=finished.append))
    assert sum(finished) == 2 * len(GRIDS[model])
    for k, setting in enumerate(GRIDS[model]):
        alone = model.fit_grid(data, [hidden(splits[1])], [setting], Compute())
        assert_allclose(alone.scores[0, 0], fits.scores[1, k], atol=0.02)
        if fits.importance is not None:
            assert_array_equal(alone.importance[0, 0] > 0, fits.importance[1, k] > 0)


@all_but(rfslda)
def test_subjects_outside_the_training_set_influence_nothing(model):
    data, labels = scored_cohort()
    split = first(60, labels, weighted=True)
    outside = ~split.train
    shift = 5 * outside[:, None]
    changed = replace(data, features=data.features + shift, clinical=data.clinical + shift)
    relabelled = replace(split, labels=labels ^ outside, weights=split.weights + outside)
    before = model.fit_grid(data, [split], GRIDS[model], Compute())
    after = model.fit_grid(changed, [relabelled], GRIDS[model], Compute())
    assert_array_equal(before.scores[:, :, :60], after.scores[:, :, :60])
    assert_array_equal(before.importance, after.importance)


@all_but(rfslda)
def test_a_state_scores_each_subject_as_the_fit_did(model):
    data, labels = scored_cohort(n_classes=3)
    fits = model.fit_grid(data, [first(60, labels)], GRIDS[model], Compute(keep_state=True))
    state = fits.states[0][-1]
    alone = model.score_new(state, GRIDS[model][-1], data.features[-1:])
    assert_allclose(alone, fits.scores[0, -1, -1:], atol=1e-12)
    assert model is estimator or all(isinstance(array, np.ndarray) for array in state.values())


@all_but()
@pytest.mark.filterwarnings("error")
def test_one_training_subject_in_each_class_and_a_constant_feature_are_fitted(model):
    data, labels = scored_cohort(n_classes=3)
    data.features[:, 0] = 0
    train = np.isin(np.arange(90), np.unique(labels, return_index=True)[1])
    fits = model.fit_grid(data, [split_of(labels, train)], GRIDS[model], Compute())
    assert np.isfinite(fits.scores).all()
    if fits.importance is not None:
        assert np.isfinite(fits.importance).all()
        assert_allclose(fits.importance[..., 0], 0, atol=1e-12)


@all_but(anova, Scored)
def test_a_class_without_training_subjects_is_never_predicted(model):
    data, labels = scored_cohort(n_classes=3)
    fits = model.fit_grid(data, [split_of(labels, labels != 1)], GRIDS[model], Compute())
    assert set(fits.scores.argmax(axis=-1).ravel()) == {0, 2}


@pytest.mark.parametrize(
    ("model", "solver", "limit"),
    [
        (logistic, newton, "MAX_STEPS"),
        (svm, support_vectors, "MAX_STEPS"),
        (multikernel, support_vectors, "MAX_STEPS"),
        (rfslda, rfslda, "MAX_ROUNDS"),
    ],
)
def test_running_out_of_iterations_is_reported(model, solver, limit, monkeypatch):
    data, labels = cohort()
    monkeypatch.setattr(solver, limit, 1)
    with pytest.warns(RuntimeWarning, match="1 of 1 fits did not converge"):
        fits = model.fit_grid(data, [first(60, labels)], GRIDS[model][:1], Compute())
    assert not fits.diagnostics["converged"].any()


def test_the_models_load_neither_scikit_learn_nor_torch():
    models = {*GRIDS, multikernel_regression} - {estimator, Scored}
    names = ", ".join(model.__name__ for model in models)
    code = f"import sys, {names}; sys.exit('sklearn' in sys.modules or 'torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
