from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from adgraph.methods.baselines import svm
from adgraph.methods.interface import Compute, Data
from adgraph.methods.rfslda import rfslda
from adgraph.methods.rfslda.low_rank import Shrinker
from tests.methods.linear_cases import cohort, first, grid, hidden, zscore
from tests.methods.rfslda_reference import plain_rfslda

USUAL = grid(lambda1=1, lambda2=10, lambda3=0.1, gamma=1)


@pytest.mark.parametrize(
    ("n", "d", "n_train", "n_classes"), [(60, 33, 15, 2), (70, 15, 40, 3), (25, 40, 12, 2)]
)
def test_it_equals_the_plain_loop(n, d, n_train, n_classes):
    data, labels = cohort(n, d, n_classes)
    split = first(n_train, labels)
    split = replace(split, train=split.train[::-1])
    settings = [*USUAL, *grid(lambda1=0.7, lambda2=30, lambda3=1, gamma=0.5)]
    fits = rfslda.fit_grid(data, [hidden(split)], settings, Compute())
    for k, setting in enumerate(settings):
        scores, importance = plain_rfslda(data.features, labels, split.train, **setting)
        assert importance.any()
        assert_allclose(fits.scores[0, k], scores, atol=1e-6)
        assert_allclose(fits.importance[0, k], importance, atol=1e-7)
        assert_array_equal(fits.importance[0, k] > 0, importance > 0)


def test_labels_outside_the_training_set_influence_nothing():
    data, labels = cohort()
    split = first(30, labels)
    fits = rfslda.fit_grid(data, [split, hidden(split)], USUAL, Compute())
    assert_array_equal(fits.scores[0], fits.scores[1])


def test_weighting_a_class_draws_predictions_to_it():
    data, labels = cohort(effect=0.3)
    splits = [replace(first(60, labels), weights=0.2 + 1.6 * (labels == k)) for k in (0, 1)]
    predicted = rfslda.fit_grid(data, splits, USUAL, Compute()).scores.argmax(axis=-1)
    assert predicted[0].mean() < 0.3 < 0.7 < predicted[1].mean()


def corrupted_cohort(seed, n=150, d=60):
    """Five factors, of which one tells the class, and gross errors in 5% of the cells."""
    rng = np.random.default_rng(seed)
    labels, factors = np.arange(n) % 2, rng.normal(size=(n, 5))
    factors[:, 0] += 2.5 * labels
    x = zscore(factors @ rng.normal(size=(5, d)) + 0.3 * rng.normal(size=(n, d)))
    x += (rng.random((n, d)) < 0.05) * rng.normal(scale=10, size=(n, d))
    return Data(zscore(x), 2), labels


def test_its_best_setting_beats_a_linear_svms_on_low_rank_data_with_corrupted_cells():
    settings, accuracies = grid(lambda1=1, lambda2=[10, 100], lambda3=[0.01, 0.1], gamma=1), []
    for seed in range(8):
        data, labels = corrupted_cohort(seed)
        robust = rfslda.fit_grid(data, [first(30, labels)], settings, Compute())
        plain = svm.fit_grid(data, [first(30, labels)], grid(C=[0.001, 0.01, 0.1, 1]), Compute())
        scores = np.concatenate([robust.scores[0], plain.scores[0]])
        accuracies.append((scores.argmax(axis=-1) == labels)[:, 30:].mean(axis=1))
    robust, plain = np.mean(accuracies, axis=0).reshape(2, 4).max(axis=1)
    assert robust > plain


def test_a_new_subject_is_scored_alone_and_much_as_in_the_cohort():
    data, labels = corrupted_cohort(0)
    fits = rfslda.fit_grid(data, [first(30, labels)], USUAL, Compute(keep_state=True))
    state, inside = fits.states[0][0], fits.scores[0, 0, 30:]
    scores = rfslda.score_new(state, USUAL[0], data.features[30:])
    assert_allclose(rfslda.score_new(state, USUAL[0], data.features[-1:]), scores[-1:], atol=1e-10)
    undenoised = data.features[30:] @ state["weights"].T + state["bias"]
    assert np.abs(scores - inside).mean() < np.abs(undenoised - inside).mean() / 2


def matrices():
    rng = np.random.default_rng(0)
    tall = rng.normal(size=(70, 33))
    left, _, right = np.linalg.svd(tall, full_matrices=False)
    yield from (tall, tall.T, tall[:, :32], tall[:, :1], tall[:, :2], np.zeros((4, 3)))
    yield tall * (np.arange(33) % 4 > 0)  # columns of zeros
    yield tall[:, np.arange(33) // 2]  # repeated columns
    yield np.diag([4.0, 2, 1, 0.5, 8])  # exact zeros among the pivots
    yield 3 * left  # equal singular values
    yield left * (3 + 1e-7 * np.arange(33)) @ right
    yield left * np.geomspace(1e3, 1e-6, 33) @ right


@pytest.mark.parametrize("matrix", list(matrices()))
def test_shrinking_equals_the_singular_value_decomposition(matrix):
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    shrink = Shrinker(matrix.shape)
    for threshold in (2.0, 1e4, 1e-3, 7.0):
        expected = left * np.maximum(values - threshold, 0) @ right
        assert_allclose(shrink(matrix, threshold), expected, atol=1e-9 * values[0], rtol=0)
