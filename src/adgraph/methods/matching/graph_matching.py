"""Sparse regression with high-order graph matching (Liu et al. 2013).

For centred X (subjects, features) and Y (subjects, targets), with P = XW and N subjects:

    minimise  |P - Y|_F^2 + lambda1 |W|_1 + lambda2 B / N + lambda3 T / N^2

B, a sum over pairs of subjects, and T, a sum over triples, collapse to sums over subjects:

    B = 2N |Y - P|_F^2
    T = 3N (|Y'Y|_F^2 - 2 |Y'P|_F^2 + |P'P|_F^2) + N^2 sum_j (|y_j|^2 - |p_j|^2)^2

So lambda2 only divides the other two by 1 + 2 lambda2, and the solver here does without it.
A subject of weight k counts as k subjects, in every sum and in N.
"""

from dataclasses import dataclass

import numpy as np

from adgraph.methods.interface import Floats, Ints, Mask
from adgraph.methods.jit import jit
from adgraph.methods.padding import padded, padded_zeros

TOLERANCE = 1e-6
MAX_STEPS = 100_000


@dataclass(frozen=True)
class Selections:
    """Solutions. `errors` are |P - Y|_F^2 / N, and `coefficients` (problems, targets, features)."""

    coefficients: Floats
    errors: Floats
    steps: Ints
    converged: Mask


def centre(values: Floats, weights: Floats) -> Floats:
    """Subtract each column's weighted mean, leaving a constant column exactly zero."""
    shifted = values - values[np.argmax(weights)]
    return np.asarray(shifted - weights @ shifted / weights.sum())


def largest_lambda1(features: Floats, targets: Floats, weights: Floats) -> float:
    """The least lambda1 that selects nothing. T is flat at W = 0, so lambda3 has no part in it."""
    return float(2 * np.abs((targets.T * weights) @ features).max())


def matching_terms(predicted: Floats, targets: Floats) -> tuple[float, float]:
    """B and T, for centred (subjects, targets) arrays."""
    n, p, y = len(targets), predicted, targets
    moments = np.sum((y.T @ y) ** 2) - 2 * np.sum((y.T @ p) ** 2) + np.sum((p.T @ p) ** 2)
    lengths = np.sum(np.sum(y**2 - p**2, axis=1) ** 2)
    return float(2 * n * np.sum((y - p) ** 2)), float(3 * n * moments + n**2 * lengths)


def select(
    features: Floats,
    targets: Floats,
    weights: Floats,
    lambda1: Floats,
    lambda3: Floats,
    tolerance: float = TOLERANCE,
    max_steps: int = MAX_STEPS,
) -> Selections:
    """Solve one problem for each pair (lambda1[k], lambda3[k]), on centred data.

    T is not convex, so the start can decide the solution. Every problem starts at zero, and so
    gives the same solution in any grid.
    """
    norms = np.sqrt(weights @ features**2)
    norms[norms == 0] = 1
    scaled = features / norms  # Equal curvature along every feature, whatever its unit.
    largest = largest_lambda1(features, targets, weights)
    threshold = tolerance * largest_lambda1(scaled, targets, weights)
    x, y, weights = map(padded, (scaled.T, targets.T, weights))

    solutions = np.zeros((len(lambda1), len(y), len(x)))
    steps = np.zeros(len(lambda1), dtype=int)
    for k in np.flatnonzero(lambda1 < largest):
        penalties, work = lambda1[k] / norms, padded_zeros(5, *y.shape)
        steps[k] = _descend(
            x, y, weights, penalties, float(lambda3[k]), threshold, max_steps, work, solutions[k]
        )
    errors = np.sum((solutions @ x - y) ** 2, axis=1) @ weights / weights.sum()
    return Selections(solutions / norms, errors, np.minimum(steps, max_steps), steps <= max_steps)


# Inlined: as a call, its sums would be ordered differently once they come from numba's cache.
@jit(fastmath=True, error_model="numpy", inline="always")
def loss_gradient(p: Floats, y: Floats, weights: Floats, lambda3: float, out: Floats) -> None:
    """The gradient of |P - Y|_F^2 + lambda3 T / N^2 in P. All are (targets, subjects)."""
    targets, n = y.shape
    for a in range(targets):
        for j in range(n):
            out[a, j] = 2 * weights[j] * (p[a, j] - y[a, j])
        for b in range(targets if lambda3 else 0):
            total = with_target = with_predicted = 0.0
            for j in range(n):
                total += weights[j]
                with_target += weights[j] * y[b, j] * p[a, j]
                with_predicted += weights[j] * p[b, j] * p[a, j]
            for j in range(n):
                moments = (with_predicted * p[b, j] - with_target * y[b, j]) * (12 / total)
                lengths = 4 * (p[b, j] * p[b, j] - y[b, j] * y[b, j]) * p[a, j]
                out[a, j] += lambda3 * weights[j] * (moments + lengths)


@jit(fastmath=True, error_model="numpy")
def _descend(
    x: Floats,
    y: Floats,
    weights: Floats,
    penalties: Floats,
    lambda3: float,
    threshold: float,
    max_steps: int,
    by_subject: Floats,
    w: Floats,
) -> int:
    """Accelerated proximal gradient with backtracking and restarts, from and into `w` (zero).

    `by_subject` is five zero arrays of the shape of `y`, to work in.
    Returns the number of steps, or one more than `max_steps` if they did not suffice.
    """
    targets, n = y.shape
    d = len(x)
    by_feature = np.zeros((3, targets, d))
    w_ahead, w_new, gradient = by_feature[0], by_feature[1], by_feature[2]
    p, p_ahead, p_new = by_subject[0], by_subject[1], by_subject[2]
    slope_ahead, slope_new = by_subject[3], by_subject[4]
    curvature, run = 2.0, 0

    for step in range(1, max_steps + 1):
        loss_gradient(p_ahead, y, weights, lambda3, slope_ahead)
        for a in range(targets):
            for f in range(d):
                total = 0.0
                for j in range(n):
                    total += x[f, j] * slope_ahead[a, j]
                gradient[a, f] = total

        curvature *= 0.9
        moved = turned = 0.0
        for _ in range(200):
            moved = turned = bent = 0.0
            for a in range(targets):
                for j in range(n):
                    p_new[a, j] = 0.0
                for f in range(d):
                    value = w_ahead[a, f] - gradient[a, f] / curvature
                    limit = penalties[f] / curvature
                    value = value - limit if value > limit else min(value + limit, 0.0)
                    w_new[a, f] = value
                    moved += (value - w_ahead[a, f]) * (value - w_ahead[a, f])
                    turned += (w_ahead[a, f] - value) * (value - w[a, f])
                    if value != 0:
                        for j in range(n):
                            p_new[a, j] += value * x[f, j]
            # Curvature is read from gradients: near the solution, losses differ only by rounding.
            loss_gradient(p_new, y, weights, lambda3, slope_new)
            for a in range(targets):
                for j in range(n):
                    bent += (slope_new[a, j] - slope_ahead[a, j]) * (p_new[a, j] - p_ahead[a, j])
            if moved == 0 or bent <= curvature * moved:
                break
            curvature *= 2

        run = 0 if turned > 0 else run + 1
        momentum = run / (run + 3)
        for a in range(targets):
            for f in range(d):
                w_ahead[a, f] = w_new[a, f] + momentum * (w_new[a, f] - w[a, f])
                w[a, f] = w_new[a, f]
            for j in range(n):
                p_ahead[a, j] = p_new[a, j] + momentum * (p_new[a, j] - p[a, j])
                p[a, j] = p_new[a, j]
        if curvature * curvature * moved <= threshold * threshold:
            return step
    return max_steps + 1
