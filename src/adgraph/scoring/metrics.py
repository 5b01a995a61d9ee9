"""Classification metrics. Classes are numbered from 0, and class 0 is the positive one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from adgraph.methods.interface import Floats, Mask

METRICS = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "auc")


def classification_metrics(truth: ArrayLike, scores: ArrayLike) -> dict[str, float]:
    """Score (subjects, classes) `scores`, whose largest value in a row is the prediction.

    With more than two classes, sensitivity, specificity and AUC are one-against-rest means over the
    classes present. A metric that needs a class which `truth` lacks is NaN.
    """
    truth, scores = np.asarray(truth), np.asarray(scores, dtype=float)
    predictions = scores.argmax(axis=1)
    present = np.unique(truth)
    targets = [0] if scores.shape[1] == 2 else present
    evidence = class_evidence(scores)
    sensitivity, specificity, area = np.mean(
        [
            (
                _share(predictions[truth == target] == target),
                _share(predictions[truth != target] != target),
                auc(truth == target, evidence[:, target]),
            )
            for target in targets
        ],
        axis=0,
    )
    balanced = balanced_accuracy(truth, predictions) if len(present) > 1 else np.nan
    values = (_share(predictions == truth), balanced, sensitivity, specificity, area)
    return dict(zip(METRICS, map(float, values), strict=True))


def balanced_accuracy(truth: ArrayLike, predictions: ArrayLike) -> Any:
    """The mean recall of the classes in `truth` (subjects,), for (..., subjects) predictions."""
    truth = np.asarray(truth)
    correct = np.asarray(predictions) == truth
    # Recalls come from whole counts, so that equally good predictions tie exactly.
    return np.mean([correct[..., truth == c].mean(axis=-1) for c in np.unique(truth)], axis=0)


def class_evidence(scores: Floats) -> Floats:
    """Values that order subjects by each class. Of two scores only the difference has a meaning."""
    return scores - scores[:, ::-1] if scores.shape[1] == 2 else scores


def auc(positive: Mask, evidence: Floats) -> float:
    """The chance that a positive subject outranks a negative one, with ties counting half.

    scikit-learn's checks on each of the thousands of calls would double the time of `rank`.
    """
    negatives = np.sort(evidence[~positive])
    if not positive.any() or not negatives.size:
        return np.nan
    below = np.searchsorted(negatives, evidence[positive], side="left")
    up_to = np.searchsorted(negatives, evidence[positive], side="right")
    return float((below + up_to).mean() / (2 * negatives.size))


def roc_curve(positive: Mask, evidence: Floats, false_positive_rates: Floats) -> Floats:
    """The true-positive rate at each given rate: the top of a step, and a slope through ties."""
    _, level = np.unique(-evidence, return_inverse=True)
    hits = np.r_[0, np.bincount(level, positive).cumsum()] / positive.sum()
    alarms = np.r_[0, np.bincount(level, ~positive).cumsum()] / (~positive).sum()
    return np.asarray(np.interp(false_positive_rates, alarms, hits))


def _share(flags: NDArray[np.bool_]) -> float:
    return float(flags.mean()) if flags.size else np.nan
