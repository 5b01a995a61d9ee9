"""Cox regression with a ridge penalty: minimise |w|^2 / 2 - C log partial likelihood."""

from collections.abc import Sequence

import numpy as np

from adgraph.methods.hazards import RiskSets, fit_cox, log_hazards
from adgraph.methods.interface import Compute, Data, Fits, Floats, Setting, Split, State
from adgraph.methods.newton import span_of
from adgraph.methods.splitwise import SplitFits, fit_each


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    costs = np.array([setting["C"] for setting in settings], dtype=float)

    def fit_split(split: Split) -> SplitFits:
        train = split.train
        features = data.features[train].astype(float)
        sets = RiskSets(split.values[train], split.labels[train] == 0, split.weights[train])
        centred = features - features.mean(axis=0)
        span = span_of(centred)
        weights, converged = np.zeros((len(costs), len(span))), np.zeros(len(costs), bool)
        design, solution = centred @ span, None
        for k in np.argsort(costs):
            solution, converged[k] = fit_cox(design, sets, costs[k], solution)
            weights[k] = span @ solution
        bias = np.array([sets.log_hazards(features @ own, data.horizons) for own in weights])
        state = {"weights": weights, "bias": bias}
        return SplitFits(log_hazards(state, data.features), np.abs(weights), converged, state)

    return fit_each(fit_split, splits, compute)


def score_new(state: State, setting: Setting, features: Floats) -> Floats:
    return log_hazards(state, features)
