"""Judges a model's probabilities."""

import numpy as np

from adgraph.methods.calibration import fit_calibration
from adgraph.methods.interface import Floats, Ints
from adgraph.scoring.metrics import classification_metrics, most_probable, probability_losses

_BINS = 10
# Far beyond 1.64, since folds share their training subjects and the best of many models is used.
LEAST_Z = 3


def beats_chance(scores: Floats, labels: Ints, weights: Floats) -> bool:
    """A likelihood-ratio test of out-of-fold scores against the class shares alone."""

    def likelihood(evidence: Floats) -> float:
        logs = fit_calibration(evidence, labels, weights).log_probabilities(evidence)
        return float(weights @ logs[np.arange(len(labels)), labels])

    return 2 * (likelihood(scores) - likelihood(0 * scores)) > LEAST_Z**2


def probability_metrics(
    truth: Ints, probabilities: Floats, weights: Floats | None = None, people: Floats | None = None
) -> dict[str, float]:
    """The classification metrics, and how well calibrated the probabilities are.

    `calibration_error` is the mean gap between confidence and accuracy, in ten bins of confidence.
    `weights` give the classes the shares that the probabilities assume, in that and in the losses.
    In all, `people` are the weights that make each person count the same.
    """
    weights = people if weights is None else weights
    shares = np.full(len(truth), 1 / len(truth)) if weights is None else weights / weights.sum()
    confidence = probabilities.max(axis=1)
    predicted = most_probable(probabilities)
    gap = (predicted == truth) - confidence
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    losses = probability_losses(truth, probabilities)
    return (
        classification_metrics(truth, probabilities, predicted, people)
        | {name: float(shares @ own) for name, own in losses.items()}
        | {"calibration_error": float(np.abs(np.bincount(bins, shares * gap)).sum())}
    )
