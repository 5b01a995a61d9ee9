"""How much of the outcome each feature, taken alone, explains."""

import numpy as np

from adgraph.data.outcome import Classes, Events, Outcome
from adgraph.gaps import mean_of_known, varies
from adgraph.methods.hazards import RiskSets
from adgraph.methods.interface import Floats


def separation(features: Floats, outcome: Outcome, weights: Floats) -> Floats:
    """Eta squared: the share of each feature's variance that lies between the classes.

    For other outcomes it is the squared correlation with their `signal`.
    """
    centred, known = features - mean_of_known(features, weights), ~np.isnan(features)
    centred[~known] = 0
    if isinstance(outcome, Classes):
        targets = (np.unique(outcome.labels)[:, None] == outcome.labels).astype(float)
    else:
        targets = signal(outcome, weights)[None]
    sizes = (weights * np.square(targets)) @ known
    between = (np.square(weights * targets @ centred) / np.where(sizes, sizes, 1)).sum(axis=0)
    return np.asarray(between / np.where(varies(features), weights @ np.square(centred), np.inf))


def signal(outcome: Outcome, weights: Floats) -> Floats:
    """A number less its mean, or the events less those expected in so long a follow-up."""
    if isinstance(outcome, Events):
        sets = RiskSets(outcome.values, outcome.happened, weights)
        return (sets.observed - sets.expected(0 * weights)) / weights
    return np.asarray(outcome.values - np.average(outcome.values, weights=weights))
