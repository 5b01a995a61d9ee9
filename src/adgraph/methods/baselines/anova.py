"""Ranks features by the one-way F statistic of the training subjects. It classifies nobody."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import f_oneway

from adgraph.methods.interface import Compute, Data, Fits, Floats, Ints, Setting, Split, State
from adgraph.methods.splitwise import SplitFits, fit_each

_LARGEST = 1e15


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
    groups = [features[labels == label].astype(float) for label in np.unique(labels)]
    if len(groups) == len(labels):  # nothing varies within a class
        return np.asarray(_LARGEST * (np.ptp(features, axis=0) > 0))
    return np.asarray(np.nan_to_num(f_oneway(*groups).statistic, posinf=_LARGEST))
