"""Sequential minimal optimisation for support vector classification and regression.

Both are one problem in signed dual variables u:

    minimise  u'Ku / 2 - target'u + epsilon |u|_1    with sum(u) = 0 and lower <= u <= upper

The cost C is a factor of K, not of the bounds, so any solution is a feasible start for the next
problem of a path. The choice of pairs, the stopping rule and the bias are LIBSVM's.
"""

import numpy as np

from adgraph.methods.interface import Floats, Mask
from adgraph.methods.jit import jit

_BLOCKED = 1e30
_INDEX_BITS = (1 << 20) - 1
_MAGNITUDE_BITS = (1 << 63) - 1


@jit(inline="always")
def _keyed(value: float, index: int) -> int:
    """An integer that sorts as `value` and ends in `index`: its maximum is a vectorised argmax."""
    bits = np.float64(value).view(np.int64)
    return ((bits ^ ((bits >> 63) & _MAGNITUDE_BITS)) & ~_INDEX_BITS) | index  # type: ignore[return-value]


@jit()
def _slopes(u: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    """The slope of the penalty and the bounds, just above u and just below it."""
    above = _BLOCKED if u >= upper else epsilon if u >= 0 else -epsilon
    below = -_BLOCKED if u <= lower else epsilon if u > 0 else -epsilon
    return above, below


@jit(fastmath=True, inline="always")
def _mix_row(kernels: Floats, factors: Floats, i: int, mixed: Mask, kernel: Floats) -> None:
    """Most rows are never read, so each is made when it is first needed."""
    if not mixed[i]:
        mixed[i] = True
        for k in range(len(kernel)):
            kernel[i, k] = 0.0
        for t in range(len(kernels)):
            factor = factors[t]
            for k in range(len(kernel)):
                kernel[i, k] += factor * kernels[t, i, k]


@jit(fastmath=True, error_model="numpy")
def solve_path(
    features: Floats,
    scales: Floats,
    kernels: Floats,
    factors: Floats,
    epsilons: Floats,
    limits: Floats,
    tolerance: float,
    max_steps: int,
    work: Floats,
    weights: Floats,
    biases: Floats,
    converged: Mask,
) -> None:
    """Solve for K = sum_t factors[p, t] kernels[t], each p starting from the one before.

    K is also X' diag(scales[p]) X, for the (features, subjects) X. The rows of `limits` are the
    target and the two bounds. `work` has 5 more rows than a kernel, and starts at zero.
    Fills `weights` (problems, features), `biases` and `converged`.
    """
    target, lower, upper = limits[0], limits[1], limits[2]
    u, residual, diagonal, above, below = work[0], work[1], work[2], work[3], work[4]
    n, kernel, projections = len(target), work[5:], np.zeros(len(features))

    for problem in range(len(factors)):
        epsilon, mixed = epsilons[problem], np.zeros(n, np.bool_)
        for k in range(n):
            residual[k], diagonal[k] = target[k], 0.0
            above[k], below[k] = _slopes(u[k], lower[k], upper[k], epsilon)
        for f in range(len(features)):
            scale, projection = scales[problem, f], projections[f]
            for k in range(n):
                residual[k] -= scale * projection * features[f, k]
                diagonal[k] += scale * features[f, k] * features[f, k]

        i = j = 0
        step = top = bottom = 0.0
        for _ in range(max_steps):
            rising = falling = -_MAGNITUDE_BITS
            for k in range(n):
                value = residual[k] - step * (kernel[i, k] - kernel[j, k])
                residual[k] = value
                rising = max(rising, _keyed(value - above[k], k))
                falling = max(falling, _keyed(below[k] - value, k))
            i, j = rising & _INDEX_BITS, falling & _INDEX_BITS
            top, bottom = residual[i] - above[i], residual[j] - below[j]
            if top - bottom < tolerance:
                break

            _mix_row(kernels, factors[problem], i, mixed, kernel)
            best, own = 0, diagonal[i]
            for k in range(n):
                gap = max(top - (residual[k] - below[k]), 0.0)
                curvature = max(own + diagonal[k] - 2 * kernel[i, k], 1e-12)
                best = max(best, _keyed(gap * gap / curvature, k))
            j = best & _INDEX_BITS
            _mix_row(kernels, factors[problem], j, mixed, kernel)

            # A step ends at a bound, or at the penalty's kink.
            ceiling = 0.0 if u[i] < 0 else upper[i]
            floor = 0.0 if u[j] > 0 else lower[j]
            curvature = max(own + diagonal[j] - 2 * kernel[i, j], 1e-12)
            step = (top - (residual[j] - below[j])) / curvature
            step = min(step, min(ceiling - u[i], u[j] - floor))
            # Rounding must not leave a variable a hair off its bound: it would set the bias.
            u[i] = ceiling if ceiling - u[i] <= step + 1e-12 * step else u[i] + step
            u[j] = floor if u[j] - floor <= step + 1e-12 * step else u[j] - step
            above[i], below[i] = _slopes(u[i], lower[i], upper[i], epsilon)
            above[j], below[j] = _slopes(u[j], lower[j], upper[j], epsilon)

        for f in range(len(features)):
            projection = 0.0
            for k in range(n):
                projection += features[f, k] * u[k]
            projections[f], weights[problem, f] = projection, scales[problem, f] * projection
        total, free = 0.0, 0
        for k in range(n):
            if u[k] != 0 and lower[k] < u[k] < upper[k]:
                total += residual[k] - above[k]
                free += 1
        biases[problem] = total / free if free else (top + bottom) / 2
        converged[problem] = top - bottom < tolerance
