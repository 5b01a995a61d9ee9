"""Support vector machines on weighted sums of linear kernels, returned as weights on features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import isqrt
from typing import NamedTuple

import numpy as np

from adgraph.methods.interface import Floats, Ints, Mask, State
from adgraph.methods.matching.smo import solve_path
from adgraph.methods.padding import padded, padded_zeros
from adgraph.methods.splitwise import affine

TOLERANCE = 1e-3  # LIBSVM's
MAX_STEPS = 10_000_000


@dataclass(frozen=True)
class Path:
    """Problems to solve in order. Neighbours should be alike: each starts from the last.

    Attributes:
        blocks: Centred features X_t, (subjects, its own columns), one for each kernel.
        factors: (problems, kernels). C times the kernel is sum_t factors[:, t] X_t X_t'.
        epsilons: (problems,) the half-width of a regression's tube.
    """

    blocks: Sequence[Floats]
    factors: Floats
    epsilons: Floats
    tolerance: float = TOLERANCE


class Machines(NamedTuple):
    """`weights` (problems, outputs, the blocks' columns in turn), `bias`, and `converged`."""

    weights: Floats
    bias: Floats
    converged: Mask


def classify(path: Path, labels: Ints, n_classes: int, weights: Floats) -> Machines:
    """One machine for each pair of classes, whose output is positive for the later class."""
    path, machines = replace(path, epsilons=np.zeros(len(path.factors))), []
    for first, second in combinations(range(n_classes), 2):
        rows = ((labels == first) | (labels == second)) & (weights > 0)
        signs = np.where(labels[rows] == second, 1.0, -1.0)
        bounds = signs * weights[rows]
        machines.append(_solve(path, rows, signs, np.minimum(bounds, 0), np.maximum(bounds, 0)))
    return Machines(
        np.concatenate([machine.weights for machine in machines], axis=1),
        np.concatenate([machine.bias for machine in machines], axis=1),
        np.all([machine.converged for machine in machines], axis=0),
    )


def regress(path: Path, target: Floats, weights: Floats) -> Machines:
    """Epsilon-insensitive regression: one output."""
    rows = weights > 0
    bounds = weights[rows].astype(float)
    return _solve(path, rows, target[rows].astype(float), -bounds, bounds)


def class_scores(state: State, features: Floats) -> Floats:
    """Signed margins for two classes; for more, votes with ties broken by the summed margins."""
    margins = affine(state, features)
    if margins.shape[-1] == 1:
        return np.concatenate([-margins, margins], axis=-1)
    classes = np.eye(isqrt(2 * margins.shape[-1]) + 1)
    first, second = (classes[side] for side in np.triu_indices(len(classes), 1))
    votes = (margins <= 0) @ first + (margins > 0) @ second
    total = margins @ (second - first)
    return np.asarray(votes + total / (3 * (np.abs(total) + 1)))


def _solve(path: Path, rows: Mask, target: Floats, lower: Floats, upper: Floats) -> Machines:
    sizes = [block.shape[1] for block in path.blocks]
    scales = np.repeat(path.factors, sizes, axis=1)
    weights, bias = np.zeros(scales.shape), np.zeros(len(scales))
    converged = np.ones(len(scales), dtype=bool)
    if lower.any() and upper.any():
        features = padded(np.hstack(path.blocks)[rows].T)  # Both bounds of the padding are zero.
        n = features.shape[1]
        kernels = padded_zeros(len(sizes), n, n)
        for kernel, block in zip(kernels, np.split(features, np.cumsum(sizes)[:-1]), strict=True):
            np.matmul(block.T.copy(), block, out=kernel)  # The copy avoids a slower symmetric path.
        solve_path(
            features,
            scales,
            kernels,
            np.ascontiguousarray(path.factors),
            np.ascontiguousarray(path.epsilons),
            padded(np.array([target, lower, upper])),
            path.tolerance,
            MAX_STEPS,
            padded_zeros(5 + n, n),
            weights,
            bias,
            converged,
        )
    elif len(target):  # Only one of the two classes is there to learn from.
        bias[:] = target[0]
    return Machines(weights[:, None], bias[:, None], converged)
