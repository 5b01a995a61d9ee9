"""Fusion for a number: the Gaussian process's mean, bent by a rising curve.

Scores have floors and ceilings, and brains do not age at one pace. The curve has straight pieces,
and is fitted to each person's prediction from the others, with slopes that are drawn towards 1.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from adgraph.methods.fusion.learning import Learned, Rows, fit_all
from adgraph.methods.interface import Compute, Data, Fits, Floats, Setting, Split, State
from adgraph.methods.splitwise import affine

_KNOTS = (0.2, 0.4, 0.6, 0.8)
# A slope of 0 would tie people, and so throw away their order.
_SLOPE_SD, _LEAST_SLOPE = 0.5, 0.01


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    return fit_all(learn, predicted, data, splits, settings, compute)


def learn(rows: Rows) -> Learned:
    targets, shares = rows.values[:, None], rows.weights / rows.weights.sum()
    found = rows.process(targets)
    knots = np.quantile(found.left_out[:, 0], _KNOTS, weights=shares, method="inverted_cdf")
    pieces = _pieces(found.left_out, knots)
    noise = np.sqrt(shares @ np.square(targets - found.left_out))
    x, y = (np.sqrt(rows.weights)[:, None] * (each - shares @ each) for each in (pieces, targets))
    prior = noise / _SLOPE_SD * np.eye(x.shape[1])
    slopes = nnls(np.vstack([x, prior]), np.r_[y[:, 0], prior.diagonal()])[0].clip(min=_LEAST_SLOPE)
    model = {"weights": found.coefficients.T, "bias": found.bias, "knots": knots, "slopes": slopes}
    model["offset"] = shares @ (targets - pieces @ slopes[:, None])
    importance = rows.importance(found.coefficients, targets) / (targets.var() or 1)
    return Learned(model, found.block_weights, importance, found.converged)


def predicted(state: State, features: Floats) -> Floats:
    pieces = _pieces(affine(state, features), state["knots"])
    return np.asarray(pieces @ state["slopes"][..., None] + state["offset"][..., None])


def score_new(state: State, setting: Setting, features: Floats) -> Floats:
    return predicted(state, features)


def _pieces(scores: Floats, knots: Floats) -> Floats:
    """From (..., subjects, 1) to (..., subjects, pieces): each score, held within each piece."""
    end = np.full_like(knots[..., :1], np.inf)
    edges = np.concatenate([-end, knots, end], axis=-1)[..., None, :]
    return np.asarray(np.clip(scores, edges[..., :-1], edges[..., 1:]))
