"""How well each feature, taken alone, tells the classes apart."""

import numpy as np

from adgraph.methods.interface import Floats, Ints


def separation(features: Floats, labels: Ints) -> Floats:
    """Eta squared: the share of each feature's variance that lies between the classes."""
    centred, members = features - features.mean(axis=0), np.unique(labels)[:, None] == labels
    between = (np.square(members @ centred) / members.sum(axis=1)[:, None]).sum(axis=0)
    total = np.where(np.ptp(features, axis=0) > 0, np.square(centred).sum(axis=0), np.inf)
    return np.asarray(between / total)
