"""Turns a model's scores into probabilities that mean what they say."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from adgraph.methods.interface import Floats, Ints
from adgraph.scoring.metrics import classification_metrics

_BINS = 10
# Far beyond 1.64, since folds share their training subjects and the best of many models is used.
_LEAST_Z = 3


@dataclass(frozen=True)
class Calibration:
    """p = softmax(slope * scores + offsets): Platt scaling, for any number of classes."""

    slope: Floats
    offsets: Floats

    def log_probabilities(self, scores: Floats) -> Floats:
        return log_softmax(self.slope * scores + self.offsets, axis=-1)


def fit_calibration(scores: Floats, labels: Ints, weights: Floats) -> Calibration:
    """Platt's softened targets keep the slope finite when the classes do not overlap."""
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
    bounds = [(0.0, np.inf)] + [(-np.inf, np.inf)] * n_classes
    x = minimize(loss_and_gradient, np.zeros(1 + n_classes), jac=True, bounds=bounds).x
    return Calibration(x[:1] / unit, x[1:])


def beats_chance(scores: Floats, labels: Ints, weights: Floats) -> bool:
    """A likelihood-ratio test of out-of-fold scores against the class shares alone."""

    def likelihood(evidence: Floats) -> float:
        logs = fit_calibration(evidence, labels, weights).log_probabilities(evidence)
        return float(weights @ logs[np.arange(len(labels)), labels])

    return 2 * (likelihood(scores) - likelihood(0 * scores)) > _LEAST_Z**2


def most_probable(probabilities: Floats) -> Ints:
    """A tie, as from a model that knows nothing, goes to the later class, such as the controls."""
    return np.asarray(probabilities.shape[1] - 1 - probabilities[:, ::-1].round(6).argmax(axis=1))


def probability_metrics(
    truth: Ints, probabilities: Floats, weights: Floats | None = None
) -> dict[str, float]:
    """The classification metrics, and how well calibrated the probabilities are.

    `brier` is half the squared distance to the true class, the usual score for two classes.
    `calibration_error` is the mean gap between confidence and accuracy, in ten bins of confidence.
    `weights` give the classes the shares that the probabilities assume, in these and in `log_loss`.
    """
    shares = np.full(len(truth), 1 / len(truth)) if weights is None else weights / weights.sum()
    observed = np.eye(probabilities.shape[1])[truth]
    confidence = probabilities.max(axis=1)
    predicted = most_probable(probabilities)
    gap = (predicted == truth) - confidence
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    of_truth = probabilities[observed == 1].clip(np.finfo(float).eps)
    return classification_metrics(truth, probabilities, predicted) | {
        "brier": float(shares @ np.sum((probabilities - observed) ** 2, axis=1) / 2),
        "log_loss": float(-shares @ np.log(of_truth)),
        "calibration_error": float(np.abs(np.bincount(bins, shares * gap)).sum()),
    }
