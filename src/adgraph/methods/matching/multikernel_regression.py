"""Selection for a score on each feature type, then multi-kernel regression of it.

The score is z-scored on the training subjects, so epsilon is in its standard deviations.
Predictions are in the score's own unit.
"""

from collections.abc import Sequence

import numpy as np

from adgraph.methods.interface import Compute, Data, Fits, Floats, Setting, Split, State
from adgraph.methods.matching.kernels import read_grid, select_and_fuse, standardise
from adgraph.methods.matching.support_vectors import Machines, Path, regress
from adgraph.methods.splitwise import SplitFits, affine, fit_each


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    grid = read_grid(settings)

    def fit_split(split: Split) -> SplitFits:
        train, score = split.train, split.values
        weights = split.weights[train].astype(float)
        mean = np.average(score[train], weights=weights)
        spread = np.sqrt(np.average((score[train] - mean) ** 2, weights=weights))
        target = standardise(score[train, None], weights)

        def solve(path: Path) -> Machines:
            fitted = regress(path, target[:, 0], weights)
            return Machines(fitted.weights * spread, fitted.bias * spread + mean, fitted.converged)

        return select_and_fuse(data, train, weights, target, grid, solve, affine)

    return fit_each(fit_split, splits, compute)


def score_new(state: State, setting: Setting, features: Floats) -> Floats:
    return affine(state, features)
