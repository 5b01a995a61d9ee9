"""Ridge regression: minimise |w|^2 + C sum_i weight_i (y_i - x_i w - b)^2, for all C at once."""

from collections.abc import Sequence

import numpy as np

from adgraph.methods.interface import Compute, Data, Fits, Floats, Setting, Split, State
from adgraph.methods.splitwise import SplitFits, affine, fit_each


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    penalties = 1 / np.array([[setting["C"]] for setting in settings], dtype=float)

    def fit_split(split: Split) -> SplitFits:
        x, y, own = (each[split.train] for each in (data.features, split.values, split.weights))
        centre, mean = (np.average(each, axis=0, weights=own) for each in (x, y))
        x, y = (x - centre) * np.sqrt(own)[:, None], (y - mean) * np.sqrt(own)
        if len(x) < len(centre):
            variances, axes = np.linalg.eigh(x @ x.T)
            weights = (y @ axes / (variances + penalties)) @ axes.T @ x
        else:
            variances, axes = np.linalg.eigh(x.T @ x)
            weights = (y @ x @ axes / (variances + penalties)) @ axes.T
        state = {"weights": weights[:, None], "bias": (mean - weights @ centre)[:, None]}
        converged = np.ones(len(settings), bool)
        return SplitFits(affine(state, data.features), np.abs(weights), converged, state)

    return fit_each(fit_split, splits, compute)


def score_new(state: State, setting: Setting, features: Floats) -> Floats:
    return affine(state, features)
