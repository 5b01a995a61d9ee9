"""RFS-LDA's regression steps, which reweight squared errors to minimise their lengths instead.

`design` is (subjects, columns), `targets` (subjects, classes) and `beta` (columns, classes).
"""

from collections.abc import Callable

import numpy as np

from adgraph.methods.interface import Floats
from adgraph.methods.jit import jit


def fit_beta(
    design: Floats, targets: Floats, eta: Floats, beta: Floats, anchor: Floats, stiffness: float
) -> tuple[Floats, Floats]:
    """Minimise sum_i pull_i |t_i - x_i beta|^2 + stiffness |beta - anchor|^2 until beta settles.

    Each round sets pull_i to eta_i over subject i's error. Returns beta and the last pulls.
    """
    solve = ridge(design, targets - design @ anchor)
    for _ in range(100):
        misfit = targets - design @ beta
        pull = eta / np.sqrt(np.vecdot(misfit, misfit) + 1e-4)
        previous, beta = beta, anchor + solve(stiffness / pull)
        change = beta - previous
        if np.vdot(change, change) < 1e-6 * np.vdot(previous, previous):
            break
    return beta, pull


def fit_design(anchor: Floats, targets: Floats, beta: Floats, variances: Floats) -> Floats:
    """Row by row, minimise |x_i - anchor_i|^2 + |t_i - x_i beta|^2 / variance_i."""
    steps = targets - anchor @ beta
    _solve_each(beta.T @ beta, variances, steps)
    return anchor + steps @ beta.T


def ridge(design: Floats, targets: Floats) -> Callable[[Floats], Floats]:
    """Given variances v, minimises |b|^2 + sum_i |t_i - x_i b|^2 / v_i, in the smaller space."""

    def for_columns(variances: Floats) -> Floats:
        weighted = design.T / variances
        solution = weighted @ targets
        _solve(weighted @ design, np.ones(len(solution)), solution)
        return solution

    def for_subjects(variances: Floats) -> Floats:
        duals = targets.copy()
        _solve(gram.copy(), variances, duals)
        return design.T @ duals

    if len(design) > design.shape[1]:
        return for_columns
    gram = design @ design.T
    return for_subjects


@jit(fastmath=True, error_model="numpy", inline="always")
def _solve(system: Floats, diagonal: Floats, sides: Floats) -> None:
    """Solve the positive definite system + diag(diagonal) into `sides`, overwriting both.

    The systems are so small that calling LAPACK would cost more than solving them.
    """
    for j in range(len(system) - 1, -1, -1):
        system[j, j] += diagonal[j]
        for i in range(j):
            factor = system[j, i] / system[j, j]
            for k in range(i + 1):
                system[i, k] -= factor * system[j, k]
            for c in range(sides.shape[1]):
                sides[i, c] -= factor * sides[j, c]
    for c in range(sides.shape[1]):
        for j in range(len(system)):
            rest = sides[j, c]
            for k in range(j):
                rest -= system[j, k] * sides[k, c]
            sides[j, c] = rest / system[j, j]


@jit(error_model="numpy")
def _solve_each(shared: Floats, variances: Floats, rows: Floats) -> None:
    """Solve shared + variances[i] I into rows[i]."""
    n = len(shared)
    system, side, diagonal = np.empty((n, n)), np.empty((n, 1)), np.empty(n)
    for i in range(len(rows)):
        for j in range(n):
            side[j, 0], diagonal[j] = rows[i, j], variances[i]
            for k in range(n):
                system[j, k] = shared[j, k]
        _solve(system, diagonal, side)
        for j in range(n):
            rows[i, j] = side[j, 0]
