"""Intervals, tests and indices for scores that come from overlapping splits of one cohort."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

from adgraph.methods.interface import Floats, Ints, Mask

ALPHA = 0.05
# No figure is given for fewer people than this.
SMALLEST_CELL = 5
# A person sways a score twice: when they are tested, and through the models that learn from them.
# Their answers show the first part only. Without a signal the two are equal, and else the second
# is the smaller.
_BOTH_ROLES = 2
_RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A mean over `n` splits. What too few splits leave undefined is NaN."""

    mean: float
    sd: float
    n: int
    error: float
    freedom: float

    @property
    def margin(self) -> float:
        """Half the width of the 95% confidence interval."""
        return float(stdtrit(self.freedom, 1 - ALPHA / 2) * self.error)

    def interval(self, low: float = -np.inf, high: float = np.inf) -> tuple[float, float]:
        """The 95% confidence interval, cut to the values that the score can take."""
        lower, upper = np.clip([self.mean - self.margin, self.mean + self.margin], low, high)
        return float(lower), float(upper)

    def share_interval(self, people: int) -> tuple[float, float]:
        """Wilson's interval, for a score from 0 to 1. Near an end it reaches further inwards."""
        # For the number of independent answers that would give this margin.
        return _wilson(self.mean, self.margin**2 / (self.mean * (1 - self.mean) + 1 / people))

    def columns(self, interval: tuple[float, float]) -> dict[str, float]:
        """As in the summary tables."""
        row = {"mean": self.mean, "sd": self.sd, "n": self.n}
        return row | {"ci_low": interval[0], "ci_high": interval[1]}

    def p_above(self, null: float) -> float:
        return float(stdtr(self.freedom, (null - self.mean) / self.error))

    def p_not_zero(self) -> float:
        return float(2 * stdtr(self.freedom, -abs(self.mean) / self.error))


def estimate_over_splits(
    values: ArrayLike,
    n_test: ArrayLike,
    n_rest: ArrayLike,
    strata: ArrayLike = 0,
    unit: float = 1.0,
) -> Estimate:
    """Nadeau and Bengio's estimate from J splits: its variance is s^2 (1/J + n_test / n_rest).

    Args:
        values: A score, or a difference of scores, on each split. NaNs are left out.
        n_test: Each split's number of test subjects.
        n_rest: The number of the others. Infinity gives the plain, uncorrected t statistics.
        strata: Each split's label ratio. s^2 is the variance within these.
        unit: The size of one subject's error.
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
    if variance < 1e-24 * unit**2:
        # Scores move in steps, so a few splits can agree by luck. That is no certainty: assume
        # the least spread that could have been seen, one subject in one split.
        variance = (unit / tested.mean()) ** 2 / count
    error = np.sqrt(variance * (1 / count + tested.mean() / rest.mean()))
    return Estimate(float(scores.mean()), float(scores.std(ddof=1)), count, float(error), freedom)


def estimate_over_people(
    plain: Estimate, influence: Floats, people: int, unit: float = 1.0, trained: bool = True
) -> Estimate:
    """The `plain` mean, with its error from the `influence` of each independent person on it.

    People who were only tested, and never `trained` a model, have one role.
    """
    # One more answer that went the other way: a faultless test is no certainty.
    variance = (_BOTH_ROLES if trained else 1) * influence @ influence + (unit / people) ** 2
    return replace(plain, error=float(np.sqrt(variance)), freedom=people - 1)


def estimate_over_sites(over_people: Estimate, influence: Floats, sizes: Floats) -> Estimate:
    """The jackknife's error over sites, unless that over people gives a wider interval.

    `influence` and `sizes` are (sites, classes). The class at the fewest sites sets the freedom.
    """
    sites = np.count_nonzero(sizes, axis=0)
    over_people = replace(over_people, n=len(sizes))
    if sites.min() < 2:
        return over_people
    if_left_out = influence / (1 - sizes / sizes.sum(axis=0)) @ np.sqrt(1 - 1 / sites)
    error = float(np.linalg.norm(if_left_out))
    over_sites = replace(over_people, error=error, freedom=sites.min() - 1)
    return max(over_people, over_sites, key=lambda each: each.margin)


def optimism(means: Floats, influence: Floats) -> float:
    """What the best of several methods' `means` gained by being chosen (Tsamardinos et al. 2018).

    Each bootstrap sample of people chooses a method, and those whom it left out score that choice.
    `influence` is (methods, people). Samples are made to differ as much as cohorts do.
    """
    random, people = np.random.default_rng(0), influence.shape[1]
    spread, best, losses = np.sqrt(_BOTH_ROLES) * influence, means.argmax(), []
    for _ in range(_RESAMPLES):
        drawn = np.bincount(random.integers(people, size=people), minlength=people)
        chosen = (means + spread @ drawn).argmax()
        left_out = means + spread @ (drawn == 0) * people / max(np.sum(drawn == 0), 1)
        losses.append(left_out[best] - left_out[chosen])
    return max(float(np.mean(losses)), 0.0)


def wilson(share: float, people: float) -> dict[str, float]:
    """The 95% interval of a share among independent people."""
    low, high = _wilson(share, ndtri(1 - ALPHA / 2) ** 2 / people)
    return {"ci_low": low, "ci_high": high}


def balanced_interval(recalls: Floats, sizes: Ints) -> dict[str, float]:
    """Agresti and Caffo's, for balanced accuracy: one more right and wrong person in each class."""
    people = sizes + 2
    padded = (recalls * sizes + 1) / people
    error = np.sqrt(np.sum(padded * (1 - padded) / people)) / len(people)
    low, high = np.clip(padded.mean() + np.array([-1, 1]) * ndtri(1 - ALPHA / 2) * error, 0, 1)
    return {"ci_low": low, "ci_high": high}


def _wilson(share: float, pull: float) -> tuple[float, float]:
    """`pull` is z^2 / n."""
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    lower, upper = ((share + pull / 2 + np.array([-half, half])) / (1 + pull)).clip(0, 1)
    return float(lower), float(upper)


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
