"""Which labels a fit sees, and how one setting is chosen from a grid."""

import numpy as np
from scipy.special import log_softmax

from adgraph.methods.interface import UNLABELLED, Data, Floats, Ints, Mask, Split
from adgraph.methods.method import Method
from adgraph.scoring.metrics import balanced_accuracy


def make_split(
    labels: Ints, train: Mask, validation: Mask, seed: int, class_weights: bool
) -> Split:
    """Hide every label outside `train` and `validation`: no model is ever handed a test label."""
    weights = np.ones(len(labels))
    for rows in (train, validation):
        weights[rows] = subject_weights(labels[rows], class_weights)
    return Split(np.where(train | validation, labels, UNLABELLED), train, validation, weights, seed)


def subject_weights(labels: Ints, class_weights: bool) -> Floats:
    """They average 1. With `class_weights`, each class has the same total."""
    sizes = np.bincount(labels)
    balanced = len(labels) / (np.count_nonzero(sizes) * sizes[labels])
    return np.asarray(balanced if class_weights else np.ones(len(labels)))


def validation_losses(method: Method, scores: Floats, split: Split, data: Data) -> Floats:
    """How badly each setting does on the validation subjects. One that diverged does worst."""
    scores = scores[:, split.validation].astype(float)
    truth = split.labels[split.validation]
    if method.output == "value":
        assert data.clinical is not None
        losses = np.mean((scores[..., 0] - data.clinical[split.validation, 0]) ** 2, axis=1)
    elif method.has_probabilities:
        of_truth = log_softmax(scores, axis=-1)[:, np.arange(len(truth)), truth]
        losses = -np.mean(of_truth * split.weights[split.validation], axis=1)
    else:
        losses = 1 - balanced_accuracy(truth, scores.argmax(axis=-1))
    return np.where(np.isnan(scores).any(axis=(1, 2)) | np.isnan(losses), np.inf, losses)
