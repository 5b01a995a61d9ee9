"""Newton's method, and the smaller space in which a ridge-penalised model can be solved."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from adgraph.methods.interface import Floats

MAX_STEPS = 100
_TOLERANCE, _SLOW = 1e-13, 0.1


class Point(NamedTuple):
    """A convex loss at one place. Its derivatives are worked out only if they are asked for."""

    loss: float
    gradient: Callable[[], Floats]
    hessian: Callable[[], Floats]


def minimise(evaluate: Callable[[Floats], Point], solution: Floats) -> tuple[Floats, bool]:
    """The minimiser of a positive loss, from the start `solution`, and whether it was reached."""

    def factorised(point: Point) -> Floats:
        return np.asarray(lapack.dpotrf(point.hessian().T, overwrite_a=True, clean=False)[0])

    point = evaluate(solution)
    factor, before = factorised(point), np.inf
    for _ in range(MAX_STEPS):
        gradient, loss = point.gradient(), point.loss
        step = lapack.dpotrs(factor, gradient.ravel())[0].reshape(solution.shape)
        # The Hessian costs as much as many steps, so it is kept while they gain quickly.
        if np.sum(step * gradient) > _SLOW * before:
            factor = factorised(point)
            step = lapack.dpotrs(factor, gradient.ravel())[0].reshape(solution.shape)
        before = decrease = np.sum(step * gradient)
        if decrease <= _TOLERANCE * abs(loss):
            return solution - step, True
        for length in 0.5 ** np.arange(40):
            point = evaluate(solution - length * step)
            if point.loss <= loss - 1e-4 * length * decrease:
                break
        solution = solution - length * step
    return solution, False


def span_of(centred: Floats) -> Floats:
    """(features, rank). The weights lie in the subjects' span, which is small if they are few."""
    few = len(centred) < centred.shape[1]
    return np.linalg.qr(centred.T)[0] if few else np.eye(centred.shape[1])
