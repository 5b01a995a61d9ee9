"""Ranks features by the one-way F statistic of the training subjects. It classifies nobody."""

from collections.abc import Sequence

import numpy as np

from adgraph.methods.interface import Compute, Data, Fits, Floats, Ints, Setting, Split, State
from adgraph.methods.splitwise import SplitFits, fit_each


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    def fit_split(split: Split) -> SplitFits:
        statistic = f_statistic(data.features[split.train], split.labels[split.train])
        return SplitFits(
            scores=np.zeros((len(settings), len(data.features), data.n_classes)),
            importance=np.tile(statistic, (len(settings), 1)),
            converged=np.ones(len(settings), dtype=bool),
            state={"bias": np.zeros((len(settings), data.n_classes))},
        )

    return fit_each(fit_split, splits, compute)


def score_new(state: State, setting: Setting, features: Floats) -> Floats:
    return np.tile(state["bias"], (len(features), 1))


def f_statistic(features: Floats, labels: Ints) -> Floats:
    """Each column's F: zero if it is constant, and large but finite if it is so within classes."""
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    shifted = features.astype(float) - features[0]  # A constant column becomes exactly zero.
    means = np.eye(len(sizes))[groups].T @ shifted / sizes[:, None]
    between = sizes @ (means - shifted.mean(axis=0)) ** 2 / max(len(sizes) - 1, 1)
    within = np.sum((shifted - means[groups]) ** 2, axis=0) / max(len(labels) - len(sizes), 1)
    return np.asarray(between / np.maximum(within, 1e-15 * between + np.finfo(float).tiny))
