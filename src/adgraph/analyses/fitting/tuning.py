"""Which labels a fit sees, and how one setting is chosen from a grid."""

import numpy as np
from scipy.special import log_softmax

from adgraph.data.dataset import Dataset
from adgraph.data.outcome import Classes
from adgraph.methods.hazards import RiskSets
from adgraph.methods.interface import UNLABELLED, Data, Floats, Mask, Split
from adgraph.methods.method import Method
from adgraph.scoring.metrics import balanced_accuracy


def make_split(
    dataset: Dataset, train: Mask, validation: Mask, seed: int, class_weights: bool
) -> Split:
    """Hide every outcome outside `train` and `validation`: no model is ever handed a test's."""
    outcome, weights, seen = dataset.outcome, np.ones(len(dataset)), train | validation
    for rows in filter(np.any, (train, validation)):
        weights[rows] = subject_weights(dataset, class_weights, rows)
    values = np.where(seen, outcome.values, np.nan) if outcome.values.size else outcome.values
    labels = np.where(seen, outcome.labels, UNLABELLED)
    return Split(labels, train, validation, weights, seed, values)


def subject_weights(
    dataset: Dataset, class_weights: bool, rows: Mask | slice = slice(None)
) -> Floats:
    """Of these rows. They average 1, and each person has the same total.

    With `class_weights`, each class then has the same total.
    """
    outcome = dataset.outcome.take(rows)
    weights, labels = outcome.weights(dataset.people[rows]), outcome.labels
    if class_weights and isinstance(outcome, Classes):
        sizes = np.bincount(labels, weights)
        return np.asarray(weights * len(labels) / (np.count_nonzero(sizes) * sizes[labels]))
    return np.asarray(weights / weights.mean())


def validation_losses(method: Method, scores: Floats, split: Split, data: Data) -> Floats:
    """How badly each setting does on the validation subjects. One that diverged does worst."""
    rows = split.validation
    scores, truth, weights = scores[:, rows].astype(float), split.labels[rows], split.weights[rows]
    if data.horizons.size:
        sets = RiskSets(split.values[rows], truth == 0, weights)
        losses = np.array([sets.loss(own[:, 0]) for own in scores])
    elif split.values.size:
        losses = np.mean(np.square(scores[..., 0] - split.values[rows]) * weights, axis=1)
    elif method.has_probabilities:
        of_truth = log_softmax(scores, axis=-1)[:, np.arange(len(truth)), truth]
        losses = -np.mean(of_truth * weights, axis=1)
    else:
        losses = 1 - balanced_accuracy(truth, scores.argmax(axis=-1), weights)
    return np.where(np.isnan(scores).any(axis=(1, 2)) | np.isnan(losses), np.inf, losses)
