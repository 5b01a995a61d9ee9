"""How well each feature, taken alone, tells the classes apart."""

import numpy as np

from adgraph.gaps import mean_of_known, varies
from adgraph.methods.interface import Floats, Ints


def separation(features: Floats, labels: Ints) -> Floats:
    """Eta squared: the share of each feature's variance that lies between the classes."""
    centred, known = features - mean_of_known(features), ~np.isnan(features)
    members = (np.unique(labels)[:, None] == labels).astype(float)
    centred[~known] = 0
    between = (np.square(members @ centred) / (members @ known).clip(min=1)).sum(axis=0)
    return np.asarray(between / np.where(varies(features), np.square(centred).sum(axis=0), np.inf))
