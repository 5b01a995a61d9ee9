import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso

from adgraph import GraphMatchingSelector
from adgraph.methods.matching.graph_matching import centre, loss_gradient, matching_terms, select
from tests.methods.linear_cases import cohort, zscore


def brute_force(p, y):
    """B and T as sums over every pair and triple."""
    edges_p, edges_y = p[:, None] - p, y[:, None] - y
    angles_p, angles_y = (np.einsum("ijm,jkm->ijk", edges, edges) for edges in (edges_p, edges_y))
    return np.sum((edges_y - edges_p) ** 2), np.sum((angles_y - angles_p) ** 2)


def smooth_loss(x, y, w, lambda2, lambda3):
    n, p = len(x), x @ w
    pairs, triples = brute_force(p, y)
    return np.sum((p - y) ** 2) + lambda2 * pairs / n + lambda3 * triples / n**2


def gradient_of(function, point):
    """By the complex step, which is exact to rounding."""
    steps = 1e-30j * np.eye(point.size).reshape(-1, *point.shape)
    return np.reshape([function(point + step).imag * 1e30 for step in steps], point.shape)


def problem(targets, n=24, d=10):
    data, labels = cohort(n, d)
    noise = np.random.default_rng(2).normal(size=(n, 2))
    y = np.column_stack([labels, data.features[:, 1:3] + noise])
    return data.features, zscore(y[:, :targets])


@pytest.mark.parametrize("targets", [1, 3])
def test_closed_forms_equal_the_sums_over_pairs_and_triples(targets):
    x, y = problem(targets)
    assert_allclose(matching_terms(x[:, :targets], y), brute_force(x[:, :targets], y))


@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize(("lambda2", "lambda3"), [(0.7, 0.0), (0.0, 0.9), (0.7, 0.9)])
def test_the_gradient_equals_that_of_the_sums(targets, lambda2, lambda3):
    x, y = problem(targets)
    w = np.random.default_rng(0).normal(size=(x.shape[1], targets))
    scale, slope = 1 + 2 * lambda2, np.empty((targets, len(x)))
    loss_gradient(w.T @ x.T, y.T.copy(), np.ones(len(x)), lambda3 / scale, slope)
    expected = gradient_of(lambda point: smooth_loss(x, y, point, lambda2, lambda3), w)
    assert_allclose(scale * x.T @ slope.T, expected)


@pytest.mark.parametrize(("n", "d", "targets"), [(60, 10, 1), (60, 10, 3), (20, 40, 1)])
@pytest.mark.parametrize("lambda2", [0, 0.5])
def test_without_triples_it_is_the_lasso_even_on_raw_features(n, d, targets, lambda2):
    x, y = problem(targets, n, d)
    x, y = x * np.geomspace(0.1, 100, d) + 7, y + 3
    selector = GraphMatchingSelector(20, lambda2, 0).fit(x, y)
    lasso = Lasso(20 / (2 * n * (1 + 2 * lambda2)), tol=1e-13, max_iter=10**6).fit(x, y)
    assert 0 < np.count_nonzero(lasso.coef_) < lasso.coef_.size
    assert_allclose(selector.coef_, np.atleast_2d(lasso.coef_), atol=1e-6)
    assert_allclose(selector.intercept_, lasso.intercept_, atol=1e-5)


@pytest.mark.parametrize(("targets", "lambda3"), [(1, 0.05), (1, 1.0), (3, 0.3)])
def test_with_triples_the_solution_meets_the_optimality_conditions(targets, lambda3):
    x, y = problem(targets)
    selector = GraphMatchingSelector(15, 0.2, lambda3).fit(x, y)
    w = selector.coef_.T
    gradient = gradient_of(lambda point: smooth_loss(x, y, point, 0.2, lambda3), w)
    assert 0 < np.count_nonzero(w) < w.size
    assert_allclose(gradient[w != 0], -15 * np.sign(w[w != 0]), atol=1e-5)
    assert np.abs(gradient[w == 0]).max() <= 15

    def objective(point):
        return smooth_loss(x, y, point, 0.2, lambda3) + 15 * np.abs(point).sum()

    assert selector.objective_ == pytest.approx(objective(w))
    assert objective(w) < objective(GraphMatchingSelector(15, 0.2, 0).fit(x, y).coef_.T)


@pytest.mark.parametrize("lambda3", [0, 1])
def test_lambda1_max_is_where_selection_begins(lambda3):
    x, y = problem(2)
    largest = GraphMatchingSelector(1, 0.3, lambda3).fit(x, y).lambda1_max_
    assert not GraphMatchingSelector(largest * 1.001, 0.3, lambda3).fit(x, y).coef_.any()
    assert GraphMatchingSelector(largest * 0.999, 0.3, lambda3).fit(x, y).coef_.any()


def test_a_subject_of_weight_k_counts_as_k_subjects():
    x, y = problem(2)
    copies = np.arange(len(x)) % 3 + 1
    x, y = centre(x, copies), centre(y, copies)
    penalties = np.array([20.0]), np.array([0.5])
    weighted = select(x, y, copies, *penalties, tolerance=1e-10)
    x, y = x.repeat(copies, axis=0), y.repeat(copies, axis=0)
    repeated = select(x, y, np.ones(len(x)), *penalties, tolerance=1e-10)
    assert repeated.coefficients.any()
    assert_allclose(weighted.coefficients, repeated.coefficients, atol=1e-7)
    assert_allclose(weighted.errors, repeated.errors, atol=1e-7)
