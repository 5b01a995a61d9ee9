import numpy as np
import pytest
from numpy.testing import assert_allclose

from adgraph.gaps import Filling, scaling


def correlated(n, d, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(n, 2)) @ random.normal(size=(2, d)) + random.normal(size=(n, d))
    return (x - x.mean(axis=0)) / x.std(axis=0)


@pytest.mark.parametrize(("n", "d"), [(80, 12), (12, 80)])
def test_a_gap_gets_its_conditional_mean_under_the_shrunk_covariance(n, d):
    training, new = correlated(n, d), correlated(9, d, seed=1)
    new[np.random.default_rng(2).random(new.shape) < 0.3] = np.nan
    covariance = (np.corrcoef(training.T) + np.eye(d)) / 2
    for row, filled in zip(new, Filling(training).apply(new), strict=True):
        known = ~np.isnan(row)
        expected = covariance[:, known] @ np.linalg.solve(covariance[known][:, known], row[known])
        assert_allclose(filled, expected, atol=1e-9)


def test_someone_without_any_value_gets_the_mean():
    assert not Filling(correlated(30, 4)).apply(np.full((1, 4), np.nan)).any()


def test_what_a_correction_leaves_of_its_own_covariate_is_not_blown_up():
    ages = np.array([[60.0], [71.3], [85.1]])
    mean, sd = scaling(72 + 1e-14 * ages, ages)
    assert (ages - mean) / sd == pytest.approx(0)
