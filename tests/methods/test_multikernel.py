from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVC, SVR

from adgraph import GraphMatchingSelector
from adgraph.methods.interface import Compute
from adgraph.methods.matching import multikernel, multikernel_regression
from adgraph.methods.matching.kernels import kernel_shares
from tests.methods.linear_cases import BETAS, cohort, first, kernel_grid, zscore
from tests.methods.multikernel_reference import lasso_kernels


def fit(data, split, model=multikernel, **values):
    return model.fit_grid(data, [split], kernel_grid(**values), Compute())


@pytest.mark.parametrize("cost", [0.1, 1, 10])
def test_the_beta_path_equals_lasso_and_libsvm(cost):
    data, labels = cohort()
    split = first(70, labels)
    fits = fit(data, split, beta=BETAS, C=cost)
    (volume, thickness), support = lasso_kernels(data, split.train, labels[:70], 0.2)
    assert 2 < support.sum() < len(support)
    for k, beta in enumerate(BETAS):
        kernel = beta * volume + (1 - beta) * thickness
        machine = SVC(C=cost, kernel="precomputed", tol=1e-7).fit(kernel[:70], labels[:70])
        assert_allclose(fits.scores[0, k, :, 1], machine.decision_function(kernel), atol=0.01)
        assert_array_equal(fits.importance[0, k] > 0, support)


def test_subcortical_volumes_are_a_third_kernel():
    data, labels = cohort(d=18)
    data = replace(data, types=np.repeat(["volume", "thickness", "subcortical"], 6))
    split = first(70, labels)
    kernels, _ = lasso_kernels(data, split.train, labels[:70], 0.2)
    kernel = np.tensordot([0.15, 0.45, 0.4], kernels, axes=1)
    machine = SVC(kernel="precomputed", tol=1e-7).fit(kernel[:70], labels[:70])
    scores = fit(data, split, beta=0.25, beta_subcortical=0.4).scores[0, 0, :, 1]
    assert_allclose(scores, machine.decision_function(kernel), atol=0.01)


@pytest.mark.parametrize("epsilon", [0, 0.1, 0.5])
def test_regression_equals_libsvm_in_the_scores_own_unit(epsilon):
    data, labels = cohort()
    score = 26 - 3 * labels + data.features[:, 3]
    split = replace(first(70, labels), values=score)
    fits = fit(data, split, multikernel_regression, beta=BETAS, epsilon=epsilon)
    (volume, thickness), _ = lasso_kernels(data, split.train, score[:70], 0.2)
    for k, beta in enumerate(BETAS):
        kernel = beta * volume + (1 - beta) * thickness
        machine = SVR(kernel="precomputed", epsilon=epsilon, tol=1e-7)
        expected = machine.fit(kernel[:70], zscore(score[:70])).predict(kernel)
        expected = expected * score[:70].std() + score[:70].mean()
        assert_allclose(fits.scores[0, k, :, 0], expected, atol=0.02)


def test_selection_is_the_selectors_on_z_scored_label_and_clinical_scores():
    data, labels = cohort()
    score = 25 + 4 * data.features[:, 2] - labels
    fits = fit(replace(data, clinical=score[:, None]), first(70, labels), lambda2=0.5, lambda3=0.04)
    targets, errors, support = zscore(np.column_stack([labels, score])[:70]), [], []
    for block in np.hsplit(data.features[:70], 2):
        largest = GraphMatchingSelector(lambda2=0.5).fit(block, targets).lambda1_max_
        selector = GraphMatchingSelector(0.2 * largest, 0.5, 0.04).fit(block, targets)
        errors.append(np.sum((block @ selector.coef_.T + selector.intercept_ - targets) ** 2) / 70)
        support.extend(selector.get_support())
    assert_array_equal(fits.importance[0, 0] > 0, support)
    assert fits.diagnostics["n_selected"] == sum(support) < 16
    assert fits.diagnostics["reconstruction_error"] == pytest.approx(np.mean(errors), abs=1e-5)


def test_a_missing_clinical_score_counts_as_the_training_mean():
    data, labels = cohort()
    score, split = data.features[:, 2] + 20, first(70, labels)
    score[:5] = np.nan
    fits = fit(replace(data, clinical=score[:, None]), split)
    assert np.isfinite(fits.scores).all()
    assert fits.importance[0, 0].argmax() == 2


def test_weights_equal_repeated_subjects():
    data, labels = cohort()
    copies = labels + 1
    rows = np.arange(90).repeat(copies)
    weighted = fit(data, replace(first(90, labels), weights=copies), lambda3=0.2)
    repeated = fit(
        replace(data, features=data.features[rows]), first(135, labels[rows]), lambda3=0.2
    )
    assert_allclose(weighted.importance, repeated.importance, atol=1e-5)
    assert_allclose(weighted.scores[:, :, rows], repeated.scores, atol=0.01)


def test_a_type_that_selects_nothing_drops_out_whatever_its_share():
    data, labels = cohort()
    data.features[:, :8] = 0.1
    thickness = replace(data, features=data.features[:, 8:], types=data.types[8:])
    fits = fit(data, first(70, labels), beta=[0.0, 0.5, 1.0])
    alone = fit(thickness, first(70, labels))
    assert np.ptp(alone.scores) > 1
    assert_allclose(fits.scores[0], alone.scores[0, [0, 0, 0]], atol=1e-9)


@pytest.mark.parametrize("majority", [0, 1, 2])
def test_with_nothing_selected_everyone_gets_the_commonest_class(majority):
    data, labels = cohort(n_classes=3)
    labels[:20] = majority
    fits = fit(data, first(70, labels), lambda1=1.0, lambda3=1.0)
    assert not fits.importance.any()
    assert (fits.scores.argmax(axis=-1) == majority).all()


@pytest.mark.parametrize(
    ("present", "shares"),
    [
        ([1, 1, 1], [0.15, 0.45, 0.4]),
        ([1, 1, 0], [0.25, 0.75, 0]),
        ([0, 1, 1], [0, 0.6, 0.4]),
        ([1, 0, 0], [1, 0, 0]),
        ([0, 0, 1], [0, 0, 1]),
    ],
)
def test_an_absent_type_leaves_its_share_to_the_others(present, shares):
    found = kernel_shares(np.array([0.25]), np.array([0.4]), np.array(present, dtype=bool))
    assert_allclose(found, [shares])


@pytest.mark.parametrize("kernels", [3, 4, 6])
def test_a_third_and_a_half_give_any_number_of_kernels_equal_shares(kernels):
    shares = kernel_shares(np.array([0.5]), np.array([1 / 3]), np.ones(kernels, bool))
    assert_allclose(shares, 1 / kernels)


def test_any_blocks_are_kernels_as_volume_and_thickness_are():
    data, labels = cohort()
    split, own = first(70, labels), np.where(data.types == "volume", "csf", "pet")
    assert_allclose(fit(replace(data, types=own), split).scores, fit(data, split).scores)
    five = fit(
        replace(data, types=np.resize(list("abcde"), 16)),
        split,
        beta=0.5,
        beta_subcortical=1 / 3,
        lambda1=0.05,
    )
    kept, names = five.importance[0, 0] > 0, np.resize(list("abcde"), 16)
    sizes = np.array([np.sum(kept & (names == name)) for name in names])
    x = data.features[:, kept] / np.sqrt(5 * sizes[kept])
    expected = SVC(kernel="linear").fit(x[:70], labels[:70]).decision_function(x)
    assert_allclose(five.scores[0, 0, :, 1], expected, atol=0.02)
