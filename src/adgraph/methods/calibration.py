"""Turns a model's scores into probabilities that mean what they say."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from adgraph.methods.interface import Floats, Ints


@dataclass(frozen=True)
class Calibration:
    """p = softmax(slope * scores + offsets): Platt scaling, for any number of classes."""

    slope: Floats
    offsets: Floats

    def apply(self, scores: Floats) -> Floats:
        return self.slope * scores + self.offsets

    def log_probabilities(self, scores: Floats) -> Floats:
        return log_softmax(self.apply(scores), axis=-1)


def fit_calibration(
    scores: Floats, labels: Ints, weights: Floats, *, offsets: bool = True
) -> Calibration:
    """Platt's softened targets keep the slope finite when the classes do not overlap.

    Without `offsets`, the largest score stays the most probable class.
    """
    from scipy.optimize import minimize  # slow to import

    n_classes = scores.shape[1]
    doubt = 1 / (np.bincount(labels, weights, n_classes)[labels, None] + 2)
    targets = np.where(np.eye(n_classes, dtype=bool)[labels], 1 - doubt, doubt / (n_classes - 1))
    unit = np.std(scores - scores.mean(axis=1, keepdims=True)) or 1.0

    def loss_and_gradient(x: Floats) -> tuple[float, Floats]:
        logs = log_softmax(x[0] * scores / unit + x[1:], axis=1)
        error = weights[:, None] * (np.exp(logs) - targets)
        gradient = np.r_[np.sum(error * scores / unit), error.sum(axis=0)]
        return float(-np.sum(weights[:, None] * targets * logs)), gradient

    # A model that is worse than chance gets a slope of 0, and is never turned around.
    bounds = [(0.0, np.inf)] + [(-np.inf, np.inf) if offsets else (0.0, 0.0)] * n_classes
    x = minimize(loss_and_gradient, np.zeros(1 + n_classes), jac=True, bounds=bounds).x
    return Calibration(x[:1] / unit, x[1:])
