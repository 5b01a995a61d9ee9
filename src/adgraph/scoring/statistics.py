"""Intervals, tests and indices for scores that come from overlapping splits of one cohort."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from adgraph.methods.interface import Floats, Mask

ALPHA = 0.05
# No figure is given for fewer people than this.
SMALLEST_CELL = 5


@dataclass(frozen=True)
class Estimate:
    """A mean over `n` splits. What too few splits leave undefined is NaN."""

    mean: float
    sd: float
    n: int
    error: float
    freedom: float

    def interval(self, low: float = -np.inf, high: float = np.inf) -> tuple[float, float]:
        """The 95% confidence interval, cut to the values that the score can take."""
        half = stdtrit(self.freedom, 1 - ALPHA / 2) * self.error
        lower, upper = np.clip([self.mean - half, self.mean + half], low, high)
        return float(lower), float(upper)

    def p_above(self, null: float) -> float:
        return float(stdtr(self.freedom, (null - self.mean) / self.error))

    def p_not_zero(self) -> float:
        return float(2 * stdtr(self.freedom, -abs(self.mean) / self.error))


def corrected_estimate(
    values: ArrayLike, n_test: ArrayLike, n_rest: ArrayLike, strata: ArrayLike = 0
) -> Estimate:
    """Nadeau and Bengio's estimate from J splits: its variance is s^2 (1/J + n_test / n_rest).

    Args:
        values: A score, or a difference of scores, on each split. NaNs are left out.
        n_test: Each split's number of test subjects.
        n_rest: The number of the others. Infinity gives the plain, uncorrected t statistics.
        strata: Each split's label ratio. s^2 is the variance within these.
    """
    scores = np.asarray(values, dtype=float)
    known = ~np.isnan(scores)
    tested, rest, stratum = (
        np.broadcast_to(column, scores.shape)[known] for column in (n_test, n_rest, strata)
    )
    scores, count = scores[known], int(known.sum())
    if count < 2:
        return Estimate(float(scores[0]) if count else np.nan, np.nan, count, np.nan, np.nan)
    _, group = np.unique(stratum, return_inverse=True)
    centres = np.bincount(group, scores) / np.bincount(group)
    freedom = count - len(centres) or np.nan
    variance = np.square(scores - centres[group]).sum() / freedom
    if variance < 1e-24:
        # Scores move in steps, so a few splits can agree by luck. That is no certainty: assume
        # the least spread that could have been seen, one subject in one split.
        variance = tested.mean() ** -2 / count
    error = np.sqrt(variance * (1 / count + tested.mean() / rest.mean()))
    return Estimate(float(scores.mean()), float(scores.std(ddof=1)), count, float(error), freedom)


def holm(p_values: ArrayLike) -> Floats:
    """Holm's adjusted p-values. A NaN stays NaN, and is not counted as a test."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def permutation_p(observed: float, null: Floats) -> float:
    """The share of labellings, the true one included, that score at least as well as it."""
    return float((1 + np.sum(null >= observed - 1e-12)) / (1 + len(null)))


def stability_index(selected: Mask) -> float:
    """Nogueira's index of (splits, features) selections: 1 if all agree, 0 on average by chance.

    It is undefined for one split, and where nothing or everything is selected.
    """
    share = selected.mean()
    if len(selected) < 2 or share in (0, 1):
        return np.nan
    return float(1 - selected.var(axis=0, ddof=1).mean() / (share * (1 - share)))


def hedges_g(first: Floats, second: Floats) -> Floats:
    """For each column, the first group's mean less the second's, in pooled SDs and unbiased."""
    freedom = len(first) + len(second) - 2
    sd = np.sqrt((len(first) * first.var(axis=0) + len(second) * second.var(axis=0)) / freedom)
    gap = first.mean(axis=0) - second.mean(axis=0)
    return np.asarray(gap / np.where(sd > 0, sd, np.nan) * (1 - 3 / (4 * freedom - 1)))
