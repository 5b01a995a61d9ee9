"""Logistic regression: minimise |W|^2 / 2 + C sum_i weight_i cross-entropy_i, by Newton's method.

Two classes have one weight vector, and more have one each. The bias is not penalised.
scikit-learn gives the same fits, but takes over half as long again for a study's `train` stage.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from adgraph.methods.interface import Compute, Data, Fits, Floats, Setting, Split, State
from adgraph.methods.splitwise import SplitFits, affine, fit_each

MAX_STEPS = 100
_TOLERANCE, _SLOW = 1e-13, 0.1
_UNSEEN_CLASS_LOGIT = -1e3


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    costs = np.array([setting["C"] for setting in settings], dtype=float)
    features = data.features.astype(float)

    def fit_split(split: Split) -> SplitFits:
        centre = features[split.train].mean(axis=0)
        centred = features[split.train] - centre
        # The weights lie in the subjects' span, which is the smaller space when they are few.
        few = len(centred) < len(centre)
        span = np.linalg.qr(centred.T)[0] if few else np.eye(len(centre))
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

    def evaluate(point: Floats) -> tuple[float, Floats]:
        logits = design @ point.T @ contrasts
        logits -= logits.max(axis=1, keepdims=True)  # Keeps a tiny loss accurate.
        logits -= np.logaddexp.reduce(logits, axis=1, keepdims=True)
        loss = np.sum(penalised * point**2) / 2 - np.sum(weights @ (one_hot * logits))
        return float(loss), np.exp(logits)

    def factorised(probabilities: Floats) -> Floats:
        """The Hessian's Cholesky factor."""
        hessian = np.empty((outputs, columns, outputs, columns))
        deviations = contrasts[:, None] - (contrasts @ probabilities.T)[:, :, None]
        for a, b in zip(*np.triu_indices(outputs), strict=True):
            covariance = np.sum(deviations[a] * deviations[b] * probabilities, axis=1)
            hessian[a, :, b] = hessian[b, :, a] = (design.T * (weights * covariance)) @ design
        system = hessian.reshape(solution.size, solution.size) + np.diag(penalised.ravel())
        return np.asarray(lapack.dpotrf(system.T, overwrite_a=True, clean=False)[0])

    loss, probabilities = evaluate(solution)
    factor, before = factorised(probabilities), np.inf
    for _ in range(MAX_STEPS):
        gradient = contrasts @ ((probabilities - one_hot).T * weights) @ design
        gradient += penalised * solution
        step = lapack.dpotrs(factor, gradient.ravel())[0].reshape(solution.shape)
        # The Hessian costs as much as many steps, so it is kept while they gain quickly.
        if np.sum(step * gradient) > _SLOW * before:
            factor = factorised(probabilities)
            step = lapack.dpotrs(factor, gradient.ravel())[0].reshape(solution.shape)
        before = decrease = np.sum(step * gradient)
        if decrease <= _TOLERANCE * loss:
            return solution - step, True
        for length in 0.5 ** np.arange(40):
            new_loss, probabilities = evaluate(solution - length * step)
            if new_loss <= loss - 1e-4 * length * decrease:
                break
        solution, loss = solution - length * step, new_loss
    return solution, False
