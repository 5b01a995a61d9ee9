"""LASSO or graph-matching selection on each feature type, then a multi-kernel SVM."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from adgraph.methods.interface import Compute, Data, Fits, Floats, Setting, Split, State
from adgraph.methods.matching.kernels import read_grid, select_and_fuse, standardise
from adgraph.methods.matching.support_vectors import class_scores, classify
from adgraph.methods.splitwise import SplitFits, fit_each


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    grid = read_grid(settings)

    def fit_split(split: Split) -> SplitFits:
        labels, weights = split.labels[split.train], split.weights[split.train].astype(float)
        targets = np.eye(data.n_classes)[labels]
        if data.n_classes == 2:
            targets = targets[:, 1:]
        if data.clinical is not None:
            targets = np.column_stack([targets, data.clinical[split.train]])
        scaled = standardise(targets, weights)
        solve = partial(classify, labels=labels, n_classes=data.n_classes, weights=weights)
        return select_and_fuse(data, split.train, weights, scaled, grid, solve, class_scores)

    return fit_each(fit_split, splits, compute)


def score_new(state: State, setting: Setting, features: Floats) -> Floats:
    return class_scores(state, features)
