"""Arithmetic on (subjects, features) arrays in which NaN is a missing value."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
_LEAST_SHRINKAGE, _MOST_FACTORS = 0.5, 100


def mean_of_known(values: Floats, weights: Floats | None = None) -> Floats:
    """NaN for a feature that nobody has."""
    weights = np.ones(len(values)) if weights is None else weights
    if (gaps := np.isnan(values)).any():
        values, counts = np.where(gaps, 0, values), weights @ ~gaps
    else:
        counts = weights.sum()
    return np.asarray(weights @ values / np.where(counts, counts, np.nan))


def varies(values: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0))


def scaling(
    values: Floats, uncorrected: Floats, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """The mean and SD. Rounding is all that a correction leaves of a feature that it explains.

    A feature that nobody has gets an infinite SD, so that its z-score is 0 in whoever does have it.
    """
    mean = mean_of_known(values, weights)
    sd = np.sqrt(mean_of_known(np.square(values - mean), weights))
    varied = varies(uncorrected)
    real = varied & (sd > 1e-11 * mean_of_known(np.abs(uncorrected)))
    erased = np.isnan(mean) | (varied & ~real)
    return np.nan_to_num(mean), np.select([real, erased], [sd, np.inf], 1)


def alike_rows(mask: NDArray[np.bool_]) -> Iterable[list[int]]:
    """The rows' numbers, in groups that have one pattern."""
    groups: dict[bytes, list[int]] = {}
    for number, row in enumerate(np.packbits(mask, axis=1)):
        groups.setdefault(row.tobytes(), []).append(number)
    return groups.values()


class Filling:
    """Fills a gap with its mean given the subject's other z-scores, as if all were Gaussian.

    The covariance is the training subjects' own, shrunk towards the identity, and cut to its
    leading factors so that the cost stays linear in the features. It is proportional to
    `factors @ factors.T + I`.
    """

    def __init__(self, training: Floats, weights: Floats | None = None) -> None:
        self._training = training
        self._weights = np.ones(len(training)) if weights is None else weights

    @classmethod
    def of_factors(cls, factors: Floats) -> Self:
        filling = cls(factors[:0].T)
        filling.factors = factors
        return filling

    @cached_property
    def factors(self) -> Floats:
        """(features, rank). Most fits meet no gap, and never need them."""
        from scipy.linalg import eigh  # slow to import

        x = np.where(np.isnan(self._training), 0, self._training) * np.sqrt(self._weights)[:, None]
        used = varies(self._training)
        x *= used / np.linalg.norm(x, axis=0).clip(min=1e-12)
        wide = x.shape[1] > len(x)
        gram = x @ x.T if wide else x.T @ x
        rank = min(len(gram), _MOST_FACTORS)
        variances, vectors = eigh(gram, subset_by_index=(len(gram) - rank, len(gram) - 1))
        loadings = x.T @ vectors if wide else vectors * np.sqrt(variances.clip(min=0))
        count = max(used.sum(), 1)
        # The share of the squared correlations that chance explains (Schäfer and Strimmer 2005).
        chance = (
            count * (count - 1) / self._weights.sum() / max(np.square(gram).sum() - count, 1e-12)
        )
        shrinkage = np.clip(chance, _LEAST_SHRINKAGE, 0.99)
        rest = max(1 - variances.sum() / count, 0)
        return np.asarray(loadings / np.sqrt(rest + shrinkage / (1 - shrinkage)))

    def apply(self, z_scores: Floats) -> Floats:
        gaps = np.isnan(z_scores)
        if not gaps.any():
            return z_scores
        filled, factors = np.nan_to_num(z_scores), self.factors
        precision, evidence = factors.T @ factors + np.eye(factors.shape[1]), filled @ factors
        for rows in alike_rows(gaps):
            if (missing := gaps[rows[0]]).any():
                unseen = factors[missing]
                causes = np.linalg.solve(precision - unseen.T @ unseen, evidence[rows].T)
                filled[np.ix_(np.array(rows), np.flatnonzero(missing))] = (unseen @ causes).T
        return filled
