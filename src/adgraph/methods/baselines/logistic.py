"""Logistic regression: minimise |W|^2 / 2 + C sum_i weight_i cross-entropy_i, by Newton's method.

Two classes have one weight vector, and more have one each. The bias is not penalised.
scikit-learn gives the same fits, but takes over half as long again for a study's `train` stage.
"""

from collections.abc import Sequence

import numpy as np

from adgraph.methods.interface import Compute, Data, Fits, Floats, Setting, Split, State
from adgraph.methods.newton import Point, minimise, span_of
from adgraph.methods.splitwise import SplitFits, affine, fit_each

_UNSEEN_CLASS_LOGIT = -1e3


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    costs = np.array([setting["C"] for setting in settings], dtype=float)
    features = data.features.astype(float)

    def fit_split(split: Split) -> SplitFits:
        centre = features[split.train].mean(axis=0)
        centred = features[split.train] - centre
        span = span_of(centred)
        design = np.column_stack([centred @ span, np.ones(len(centred))])
        seen, labels = np.unique(split.labels[split.train], return_inverse=True)
        contrasts, one_hot = _contrasts(len(seen)), np.eye(len(seen))[labels]

        weights = np.zeros((len(costs), data.n_classes, len(centre)))
        bias = np.full((len(costs), data.n_classes), _UNSEEN_CLASS_LOGIT)
        converged = np.zeros(len(costs), dtype=bool)
        solution: Floats = np.zeros((len(contrasts), design.shape[1]))
        for k in np.argsort(costs):
            loss_weights = costs[k] * split.weights[split.train].astype(float)
            solution, converged[k] = _newton(design, one_hot, loss_weights, contrasts, solution)
            weights[k, seen] = contrasts.T @ solution[:, :-1] @ span.T
            bias[k, seen] = contrasts.T @ solution[:, -1] - weights[k, seen] @ centre
        # Two classes hold half of the one weight vector each.
        importance = np.abs(weights).sum(axis=1) / (1 if len(seen) == 2 else len(seen))
        state = {"weights": weights, "bias": bias}
        return SplitFits(affine(state, features), importance, converged, state)

    return fit_each(fit_split, splits, compute)


def score_new(state: State, setting: Setting, features: Floats) -> Floats:
    return affine(state, features)


def _contrasts(n_classes: int) -> Floats:
    """(classes - 1, classes): maps free outputs to logits that sum to zero, keeping the penalty."""
    if n_classes == 2:
        return np.array([[-0.5, 0.5]])
    return np.linalg.svd(np.ones((1, n_classes)))[2][1:]


def _newton(
    design: Floats, one_hot: Floats, weights: Floats, contrasts: Floats, solution: Floats
) -> tuple[Floats, bool]:
    """The minimiser, (outputs, the design's columns), and whether it was reached."""
    outputs, columns = solution.shape
    penalised = np.ones_like(solution)
    penalised[:, -1] = 0

    def evaluate(point: Floats) -> Point:
        logits = design @ point.T @ contrasts
        logits -= logits.max(axis=1, keepdims=True)  # Keeps a tiny loss accurate.
        logits -= np.logaddexp.reduce(logits, axis=1, keepdims=True)
        loss = np.sum(penalised * point**2) / 2 - np.sum(weights @ (one_hot * logits))
        shares = np.exp(logits)
        return Point(
            float(loss),
            lambda: contrasts @ ((shares - one_hot).T * weights) @ design + penalised * point,
            lambda: hessian(shares),
        )

    def hessian(probabilities: Floats) -> Floats:
        parts = np.empty((outputs, columns, outputs, columns))
        deviations = contrasts[:, None] - (contrasts @ probabilities.T)[:, :, None]
        for a, b in zip(*np.triu_indices(outputs), strict=True):
            covariance = np.sum(deviations[a] * deviations[b] * probabilities, axis=1)
            parts[a, :, b] = parts[b, :, a] = (design.T * (weights * covariance)) @ design
        return parts.reshape(solution.size, solution.size) + np.diag(penalised.ravel())

    return minimise(evaluate, solution)
