"""Select features within each type, then fuse the types' kernels in a support vector machine.

Classification and regression differ only in their targets and their machine.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from adgraph.methods.interface import Data, Floats, Ints, Mask, Setting, State
from adgraph.methods.matching.graph_matching import centre, largest_lambda1, select
from adgraph.methods.matching.support_vectors import TOLERANCE, Machines, Path
from adgraph.methods.splitwise import SplitFits

CORTEX = ("volume", "thickness")


@dataclass(frozen=True)
class Grid:
    """Settings as arrays, with each selection problem listed once.

    Attributes:
        selections: (distinct, 2) lambda1's fraction, and lambda3 / (1 + 2 lambda2).
        selection: (settings,) each one's row of `selections`.
        machines: (settings, 4) epsilon, C, beta_subcortical and beta.
    """

    selections: Floats
    selection: Ints
    machines: Floats


def read_grid(settings: Sequence[Setting]) -> Grid:
    penalties = [(s["lambda1"], s["lambda3"] / (1 + 2 * s["lambda2"])) for s in settings]
    machines = [(s.get("epsilon", 0), s["C"], s["beta_subcortical"], s["beta"]) for s in settings]
    selections, selection = np.unique(np.array(penalties, float), axis=0, return_inverse=True)
    return Grid(selections, selection.ravel(), np.array(machines, float))


def standardise(targets: Floats, weights: Floats) -> Floats:
    """Z-score each column. A missing value gets the mean, and a constant column becomes zero."""
    scores = np.zeros(targets.shape)
    for column, values in enumerate(targets.T.astype(float)):
        known = ~np.isnan(values)
        if known.any():
            centred = centre(values[known], weights[known])
            spread = np.sqrt(np.average(centred**2, weights=weights[known]))
            scores[known, column] = centred / (spread or 1)
    return scores


def kernel_shares(beta: Floats, beta_subcortical: Floats, present: Mask) -> Floats:
    """(settings, kernels). An absent type leaves its share to the others.

    `beta` divides the first two. Each further one stands to those as `beta_subcortical` does to 1
    less itself.
    """
    first, second, *further = present
    if not (first and second):
        beta = np.full_like(beta, first)
    if not (any(further) and (first or second)):
        beta_subcortical = np.full_like(beta, any(further))
    pair = 1 - beta_subcortical
    shares = np.column_stack([pair * beta, pair * (1 - beta), *[beta_subcortical] * len(further)])
    totals = 1 + beta_subcortical * max(sum(further) - 1, 0)
    return np.asarray(shares * present / totals[:, None])


def select_and_fuse(
    data: Data,
    train: Mask,
    weights: Floats,
    targets: Floats,
    grid: Grid,
    solve: Callable[[Path], Machines],
    score: Callable[[State, Floats], Floats],
) -> SplitFits:
    """Fit the grid on the `train` rows, to which `weights` and the z-scored `targets` belong."""
    features = data.features[train].astype(float)
    mean = np.average(features, axis=0, weights=weights)
    features = centre(features, weights)
    types = _type_masks(data)
    importance, errors, selected = _select_by_type(features, targets, weights, types, grid)

    by_support: dict[bytes, list[int]] = {}
    for index, support in enumerate(importance > 0):
        by_support.setdefault(support.tobytes(), []).append(index)
    members, fitted = [], []
    for indices in by_support.values():
        members.append(np.flatnonzero(np.isin(grid.selection, indices)))
        kept = types & (importance[indices[0]] > 0)
        epsilon, cost, beta_subcortical, beta = grid.machines[members[-1]].T
        shares = kernel_shares(beta, beta_subcortical, kept.any(axis=1))
        fitted.append(fuse(features, kept, np.column_stack([epsilon, cost, shares]), solve))
    order = np.concatenate(members).argsort()
    coefficients, bias, converged = (
        np.concatenate(each)[order] for each in zip(*fitted, strict=True)
    )
    converged &= selected[grid.selection]
    state = {"weights": coefficients, "bias": bias - coefficients @ mean}
    diagnostics = {
        "n_selected": np.sum(importance > 0, axis=1, dtype=float)[grid.selection],
        "reconstruction_error": errors[grid.selection],
    }
    scores = score(state, data.features)
    return SplitFits(scores, importance[grid.selection], converged, state, diagnostics)


def fuse(
    features: Floats,
    kept: Mask,
    problems: Floats,
    solve: Callable[[Path], Machines],
    tolerance: float = TOLERANCE,
) -> Machines:
    """A machine on the centred `features` for each row of epsilon, C and the kernels' shares.

    `kept` is (kernels, features). A kernel is divided by its number of features.
    """
    counts = kept.sum(axis=1)
    # With nothing selected, one empty block gives a machine that predicts the prior.
    used = np.flatnonzero(counts) if counts.any() else np.array([0])
    # Each distinct problem is solved once, in an order that makes neighbours alike.
    rows = list(map(tuple, problems[:, [0, 1, *(used + 2)]].tolist()))
    order = {row: position for position, row in enumerate(sorted(set(rows)))}
    distinct, which = np.array(list(order)), [order[row] for row in rows]
    factors = distinct[:, [1]] * distinct[:, 2:] / np.maximum(counts[used], 1)
    found = solve(
        Path([features[:, own] for own in kept[used]], factors, distinct[:, 0], tolerance)
    )
    weights = np.zeros((len(rows), found.bias.shape[1], features.shape[1]))
    weights[..., np.nonzero(kept)[1]] = found.weights[which]
    return Machines(weights, found.bias[which], found.converged[which])


def _type_masks(data: Data) -> Mask:
    """(kernels, features), with at least two kernels, which may be empty.

    The first two are the `CORTEX`'s if there is any of it. Features of no stated type are one.
    """
    types = np.full(data.features.shape[1], CORTEX[0]) if data.types is None else data.types
    names = list(dict.fromkeys(types.tolist()))
    first = CORTEX if set(CORTEX) & set(names) or len(names) < 2 else ()
    return np.array([types == name for name in dict.fromkeys([*first, *names])])


def _select_by_type(
    features: Floats, targets: Floats, weights: Floats, types: Mask, grid: Grid
) -> tuple[Floats, Floats, Mask]:
    """For each distinct problem: shares of explained variance, the mean error, and convergence."""
    fractions, lambda3 = grid.selections.T
    importance = np.zeros((len(fractions), features.shape[1]))
    errors, converged = [], []
    for columns in types[types.any(axis=1)]:
        block = features[:, columns]
        lambda1 = fractions * largest_lambda1(block, targets, weights)
        found = select(block, targets, weights, lambda1, lambda3)
        # A weight alone would flatter a feature that only cancels the noise of others.
        covariances = (targets.T * weights) @ block / weights.sum()
        shares = np.abs(found.coefficients * covariances).sum(axis=1)
        importance[:, columns] = np.maximum(shares, 1e-12) * found.coefficients.any(axis=1)
        errors.append(found.errors)
        converged.append(found.converged)
    return importance, np.mean(errors, axis=0), np.all(converged, axis=0)
