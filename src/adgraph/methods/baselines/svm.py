"""The linear support vector machine: minimise |w|^2 / 2 + C sum_i weight_i hinge_i.

With more than two classes, one machine for each pair votes.
"""

from collections.abc import Sequence

import numpy as np

from adgraph.methods.interface import Compute, Data, Fits, Floats, Setting, Split, State
from adgraph.methods.matching.support_vectors import Path, class_scores, classify
from adgraph.methods.splitwise import SplitFits, fit_each


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    costs, which = np.unique([float(setting["C"]) for setting in settings], return_inverse=True)
    features = data.features.astype(float)

    def fit_split(split: Split) -> SplitFits:
        centre = features[split.train].mean(axis=0)
        path = Path([features[split.train] - centre], costs[:, None], np.zeros(len(costs)))
        fitted = classify(
            path, split.labels[split.train], data.n_classes, split.weights[split.train]
        )
        weights = fitted.weights[which]
        state = {"weights": weights, "bias": fitted.bias[which] - weights @ centre}
        importance = np.abs(weights).mean(axis=1)
        return SplitFits(class_scores(state, features), importance, fitted.converged[which], state)

    return fit_each(fit_split, splits, compute)


def score_new(state: State, setting: Setting, features: Floats) -> Floats:
    return class_scores(state, features)
