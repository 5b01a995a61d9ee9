"""Cox's proportional hazards: the hazard of subject i at time t is h(t) exp(score_i).

Tied events follow Efron (1977), as visits on a schedule make many.
"""

import numpy as np

from adgraph.methods.interface import Floats, Mask, State
from adgraph.methods.newton import Point, minimise

_TINY = 1e-300
# Before the first event the hazard is 0. This keeps the subjects' order there.
_LEAST_HAZARD = 1e-12


class RiskSets:
    """Who was still followed at each event. Someone censored at that very time was."""

    def __init__(self, times: Floats, events: Mask, weights: Floats) -> None:
        self.weights, self.observed = weights, weights * events
        self._order = np.lexsort((~events, times))
        cases = self._order[events[self._order]]
        self._times = times[cases]
        # In that order, each event's risk set starts at `_first`, and its ties end at `_rest`.
        self._first = np.searchsorted(times[self._order], self._times)
        tie, sizes = np.unique(self._first, return_inverse=True, return_counts=True)[1:]
        self._rest = self._first + sizes[tie]
        self._gone = (np.arange(len(cases)) - np.searchsorted(tie, tie)) / sizes[tie]
        self._shares = np.bincount(tie, weights[cases])[tie] / sizes[tie]

    def loss(self, scores: Floats) -> float:
        """The negative log of the partial likelihood."""
        totals = self._totals(self._risks(scores))
        return float(self._shares @ np.log(totals) - self.observed @ (scores - scores.max()))

    def expected(self, scores: Floats) -> Floats:
        """Each subject's expected weight of events. Less `observed`, it is the loss's gradient."""
        risks, places = self._risks(scores), len(scores) + 1
        steps = self._shares / self._totals(risks)
        rises = np.bincount(self._first, steps * (1 - self._gone), places)
        rises = rises + np.bincount(self._rest, steps * self._gone, places)
        exposure = np.empty(len(scores))
        exposure[self._order] = rises.cumsum()[:-1]
        return risks * exposure

    def information(self, design: Floats, scores: Floats) -> Floats:
        """The loss's Hessian in the weights of the design's columns."""
        risks = self._risks(scores)
        means = self._sums(design.T * risks) * (np.sqrt(self._shares) / self._totals(risks))
        spread = design.T * np.sqrt(self.expected(scores))
        return spread @ spread.T - means @ means.T

    def log_hazards(self, scores: Floats, times: Floats) -> Floats:
        """The log of the cumulative hazard at these times, for a score of 0."""
        hazards = np.r_[0, np.cumsum(self._shares / self._totals(self._risks(scores)))]
        reached = hazards[np.searchsorted(self._times, times, "right")]
        return np.asarray(np.log(reached.clip(min=_LEAST_HAZARD)) - scores.max())

    def _risks(self, scores: Floats) -> Floats:
        return np.asarray(self.weights * np.exp(scores - scores.max()))

    def _totals(self, risks: Floats) -> Floats:
        return self._sums(risks).clip(min=_TINY)

    def _sums(self, values: Floats) -> Floats:
        """From (..., subjects) to (..., events): the sum over each one's risk set."""
        onwards = np.zeros((*values.shape[:-1], len(self._order) + 1))
        np.cumsum(values[..., self._order[::-1]], axis=-1, out=onwards[..., -2::-1])
        return np.asarray(
            (1 - self._gone) * onwards[..., self._first] + self._gone * onwards[..., self._rest]
        )


def fit_cox(
    design: Floats, sets: RiskSets, cost: float, start: Floats | None = None
) -> tuple[Floats, bool]:
    """The w that minimises |w|^2 / 2 + cost * loss(design @ w), and whether it was reached."""

    def evaluate(w: Floats) -> Point:
        scores = design @ w
        return Point(
            float(w @ w / 2 + cost * sets.loss(scores)),
            lambda: w + cost * (sets.expected(scores) - sets.observed) @ design,
            lambda: np.eye(len(w)) + cost * sets.information(design, scores),
        )

    return minimise(evaluate, np.zeros(design.shape[1]) if start is None else start)


def log_hazards(state: State, features: Floats) -> Floats:
    """(..., subjects, horizons), from `weights` (..., features) and `bias` (..., horizons)."""
    return np.asarray((state["weights"] @ features.T)[..., None] + state["bias"][..., None, :])


def risk(log_hazard: Floats) -> Floats:
    """The probability of the event by the time of this log cumulative hazard."""
    return np.asarray(-np.expm1(-np.exp(np.minimum(log_hazard, 50))))
