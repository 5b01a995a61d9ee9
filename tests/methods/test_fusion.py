import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from adgraph import FusionClassifier
from adgraph.methods.fusion.process import fit_process

# Fewer features than subjects, and more: each is solved in its own way.
SHAPES = pytest.mark.parametrize("sizes", [(3, 12, 1), (3, 90, 20)])


def problem(sizes, n=60, targets=2, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(1, 1, (n, sum(sizes)))
    y = x[:, :3] @ random.normal(size=(3, targets)) + random.normal(5, 1, (n, targets))
    weights = random.uniform(0.5, 2, n)
    return x, np.repeat(range(len(sizes)), sizes), y, weights / weights.mean()


@SHAPES
def test_the_process_is_scikit_learns_at_the_same_weights(sizes):
    x, blocks, y, weights = problem(sizes)
    found, new = fit_process(x, blocks, y, weights, 1.5), problem(sizes, seed=1)[0]
    scale = np.sqrt(found.block_weights / sizes)[blocks]
    # A constant kernel this large is a free intercept.
    reference = GaussianProcessRegressor(DotProduct(1e4, "fixed"), alpha=1 / weights)
    expected = reference.fit(x * scale, y).predict(new * scale)
    assert_allclose(new @ found.coefficients + found.bias, expected, atol=1e-5)
    for row in (0, 17):
        rest = np.arange(len(x)) != row
        reference.set_params(alpha=1 / weights[rest]).fit(x[rest] * scale, y[rest])
        assert_allclose(found.left_out[row], reference.predict(x[[row]] * scale)[0], atol=1e-5)


@SHAPES
def test_the_weights_maximise_the_marginal_likelihood_under_the_prior(sizes):
    x, blocks, y, weights = problem(sizes)
    kernels = np.array([x[:, blocks == b] @ x[:, blocks == b].T / d for b, d in enumerate(sizes)])
    differences = np.diff(np.eye(len(x)), axis=0)  # in which the intercept cancels

    def loss(logs):
        kernel = np.tensordot(np.exp(logs[:3]), kernels, 1) + np.diag(1 / weights)
        covariance = np.exp(logs[3]) * differences @ kernel @ differences.T
        likelihood = multivariate_normal(cov=covariance).logpdf((differences @ y).T).sum()
        return np.square((logs[:3] + np.log(3)) / 1.5).sum() / 2 - likelihood

    expected = np.exp(minimize(loss, np.zeros(4)).x[:3])
    assert_allclose(fit_process(x, blocks, y, weights, 1.5).block_weights, expected, rtol=0.02)


def cohort(n, classes=2, seed=0):
    """Three strong markers beside 100 features of noise."""
    random = np.random.default_rng(seed)
    labels, x = random.integers(classes, size=n), random.normal(size=(n, 103))
    x[:, :3] += labels[:, None]
    return x, labels, ["markers"] * 3 + ["noise"] * 100


def test_a_small_strong_block_is_not_drowned_by_a_large_weak_one():
    (x, labels, blocks), (new, truth, _) = cohort(80), cohort(2000, seed=1)
    weighted, flat = (FusionClassifier(each).fit(x, labels) for each in (blocks, None))
    areas = [roc_auc_score(truth, model.decision_function(new)) for model in (weighted, flat)]
    assert areas[0] > 0.86 > 0.8 > areas[1]  # 0.89 is the best possible
    assert weighted.block_weights_["markers"] > 0.7
    assert set(weighted.feature_importances_.argsort()[-3:]) == {0, 1, 2}


TOO_SURE = pytest.mark.xfail(strict=True, reason="a filled gap counts as if it were measured")


@pytest.mark.parametrize(
    ("classes", "missing"), [(2, 0), (3, 0), (2, 2), (2, 3), pytest.param(3, 2, marks=TOO_SURE)]
)
def test_the_probabilities_are_calibrated_also_where_markers_are_missing(classes, missing):
    (x, labels, blocks), (new, truth, _) = cohort(300, classes), cohort(6000, classes, seed=1)
    new[:, :missing] = np.nan
    shares = FusionClassifier(blocks).fit(x, labels).predict_proba(new)
    right = np.mean(shares.argmax(axis=1) == truth)
    assert shares.max(axis=1).mean() == pytest.approx(right, abs=0.05)


def test_the_middle_stages_are_predicted_about_as_well_as_can_be():
    (x, labels, blocks), (new, truth, _) = cohort(200, 4), cohort(4000, 4, seed=1)
    best = np.mean(np.rint(new[:, :3].mean(axis=1)).clip(0, 3) == truth)
    assert FusionClassifier(blocks).fit(x, labels).score(new, truth) > best - 0.06


def test_features_that_nobody_has_or_that_do_not_vary_change_nothing():
    x, labels, blocks = cohort(60)
    x[::4, :3] = np.nan
    idle = np.c_[x, np.full(60, np.nan), np.full(60, 7)]
    model = FusionClassifier([*blocks, "markers", "idle"]).fit(idle, labels)
    expected = FusionClassifier(blocks).fit(x, labels).predict_proba(x)
    assert_allclose(model.predict_proba(np.c_[x, np.full((60, 2), 1e4)]), expected, atol=1e-6)
    assert model.block_weights_["idle"] == 0


def test_units_and_text_labels_make_no_difference():
    x, labels, blocks = cohort(60)
    names, table = np.array(["AD", "NC"])[labels], pd.DataFrame(1000 * x + 5)
    expected = FusionClassifier(blocks).fit(x, labels).predict_proba(x)
    assert_allclose(
        FusionClassifier(blocks).fit(table, names).predict_proba(table), expected, atol=1e-5
    )
    with pytest.raises(ValueError, match="blocks must name each of the 103 features"):
        FusionClassifier(["a", "b"]).fit(x, labels)


def test_scikit_learns_checks_pass():
    check_estimator(FusionClassifier(), on_skip=None)
