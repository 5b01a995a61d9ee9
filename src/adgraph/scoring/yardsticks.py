"""How each kind of outcome is scored.

A metric is a sum of one part for each prediction. What is left of a part beyond the usual is the
prediction's influence on the score, from which intervals follow.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from adgraph.data.outcome import Classes, Events, Outcome
from adgraph.methods.hazards import risk
from adgraph.methods.interface import Floats, Ints
from adgraph.params import CLASS, EVENT, NUMBER
from adgraph.scoring import censoring
from adgraph.scoring.metrics import DIGITS, METRICS, metric_parts

# The values that a metric can take, where they are not 0 to 1.
RANGES = {"mae": (0, np.inf), "rmse": (0, np.inf), "r2": (-np.inf, 1)}
DIFFERENCES = dict.fromkeys(RANGES, (-np.inf, np.inf))
IN_OWN_UNIT = ("mae", "rmse")


class Parts(NamedTuple):
    """(predictions,) each. They are NaN in a split on which the metric is undefined."""

    parts: Floats
    influence: Floats


@dataclass(frozen=True)
class Tested:
    """Predictions over many splits: the `scores`, or one column with the value or the risk.

    `splits` have each split's rows, and `ratios` each row's label ratio. The predicted
    classes are the `best`, or else those with the largest scores.
    """

    outcome: Outcome
    scores: Floats
    weights: Floats
    splits: list[Ints]
    ratios: Floats | float = 0.0
    best: Ints | None = None

    def per_split(self, values: Floats) -> Floats:
        """For each row, the sum over its split."""
        sums = np.empty(len(values))
        for rows in self.splits:
            sums[rows] = values[rows].sum()
        return sums

    def mean_of(self, losses: Floats) -> Parts:
        shares = self.weights / self.per_split(self.weights)
        return Parts(shares * losses, shares * (losses - shares @ losses / len(self.splits)))


@dataclass(frozen=True)
class Yardstick:
    """`primary` decides between methods, and blocks are compared by `added`. Both rise with skill.

    `nothing` is the score in `added` of a model that knows nothing.
    """

    metrics: tuple[str, ...]
    primary: str
    added: str
    nothing: float
    parts: Callable[[Tested], Mapping[str, Parts]]


def chance(outcome: Outcome) -> float:
    """In the primary metric."""
    own = YARDSTICKS[outcome.kind]
    return 1 / len(outcome.names) if isinstance(outcome, Classes) else own.nothing


def as_shown(outcome: Outcome, scores: Floats) -> Floats:
    """A model's scores as they are written and judged. A log hazard becomes a risk."""
    return risk(scores[:, :1]) if isinstance(outcome, Events) else scores


def judged(outcome: Outcome, scores: Floats, weights: Floats) -> dict[str, float]:
    """Each metric on one test set."""
    tested = Tested(outcome, scores, weights, [np.arange(len(weights))])
    parts = YARDSTICKS[outcome.kind].parts(tested)
    return {name: round(float(own.parts.sum()), DIGITS) for name, own in parts.items()}


def _of_classes(tested: Tested) -> dict[str, Parts]:
    """The usual part is that of the subject's class, at their label ratio."""
    labels, faultless = tested.outcome.labels, np.eye(tested.scores.shape[1])
    best = tested.scores.argmax(axis=1) if tested.best is None else tested.best
    parts, most = np.empty((2, len(labels), len(METRICS)))
    for rows in tested.splits:
        truth, weights = labels[rows], tested.weights[rows]
        parts[rows] = metric_parts(truth, tested.scores[rows], best[rows], weights)
        present, place = np.unique(truth, return_inverse=True)
        totals = np.bincount(place, weights).astype(float)
        full = metric_parts(present, faultless[present], weights=totals) / totals[:, None]
        most[rows] = full[place] * weights[:, None]
    alike = [np.broadcast_to(tested.ratios, labels.shape), labels]
    earned, possible = (pd.DataFrame(x).groupby(alike).transform("sum") for x in (parts, most))
    influence = parts - most * (earned / possible).fillna(0).to_numpy()
    return {name: Parts(parts[:, k], influence[:, k]) for k, name in enumerate(METRICS)}


def _of_numbers(tested: Tested) -> dict[str, Parts]:
    """R² is against the variance of everyone tested, which a small test fold would misjudge."""
    truth, count = tested.outcome.values, len(tested.splits)
    errors = tested.scores[:, 0] - truth
    squared = tested.mean_of(errors**2)
    spread = tested.mean_of(np.square(truth - np.average(truth, weights=tested.weights)))
    mse, variance = squared.parts.sum() / count, spread.parts.sum() / count or np.nan
    rmse = np.sqrt(tested.per_split(squared.parts)).clip(min=1e-300)
    return {
        "mae": tested.mean_of(np.abs(errors)),
        "rmse": Parts(squared.parts / rmse, squared.influence / (2 * np.sqrt(mse) or 1)),
        "r2": Parts(
            (spread.parts - squared.parts) / variance,
            (mse / variance * spread.influence - squared.influence) / variance,
        ),
    }


def _of_events(tested: Tested) -> dict[str, Parts]:
    outcome, risks, weights = tested.outcome, tested.scores[:, 0], tested.weights
    assert isinstance(outcome, Events)
    known, cases = censoring.censoring_weights(outcome, weights), outcome.cases

    def share_in_order(pairs_of: Callable[[Ints], censoring.Pairs]) -> Parts:
        in_order, compared = np.empty((2, len(risks)))
        for rows in tested.splits:
            pairs = pairs_of(rows)
            in_order[rows], compared[rows] = np.array(pairs) / (pairs.compared.sum() or np.nan)
        usual = np.nansum(in_order) / (np.nansum(compared) or np.nan)
        return Parts(in_order, 2 * (in_order - usual * compared))  # each pair has two members

    return {
        "c_index": share_in_order(
            lambda rows: censoring.concordant_pairs(outcome.take(rows), risks[rows], weights[rows])
        ),
        "auc": share_in_order(
            lambda rows: censoring.horizon_pairs(cases[rows], risks[rows], (known * weights)[rows])
        ),
        # With nobody followed to the horizon, the weights cannot stand in for those who left.
        "brier": tested.mean_of(
            known * np.square(cases - risks) * (outcome.controls.any() or np.nan)
        ),
    }


YARDSTICKS = {
    CLASS: Yardstick(METRICS, "balanced_accuracy", "auc", 0.5, _of_classes),
    NUMBER: Yardstick(("mae", "rmse", "r2"), "r2", "r2", 0.0, _of_numbers),
    EVENT: Yardstick(("c_index", "auc", "brier"), "c_index", "c_index", 0.5, _of_events),
}
