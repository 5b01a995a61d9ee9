"""Classification metrics. Classes are numbered from 0, and class 0 is the positive one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from adgraph.methods.interface import Floats, Ints, Mask

METRICS = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "auc")
# Sums are rounded to these, so that equally good predictions tie exactly.
DIGITS = 12


def classification_metrics(
    truth: ArrayLike, scores: ArrayLike, predictions: Ints | None = None
) -> dict[str, float]:
    """Score (subjects, classes) `scores`, whose largest in a row is by default the prediction.

    With more than two classes, sensitivity, specificity and AUC are one-against-rest means over the
    classes present. A metric that needs a class which `truth` lacks is NaN.
    """
    totals = metric_parts(np.asarray(truth), np.asarray(scores, dtype=float), predictions).sum(
        axis=0
    )
    return dict(zip(METRICS, map(float, totals.round(DIGITS)), strict=True))


def metric_parts(truth: Ints, scores: Floats, predictions: Ints | None = None) -> Floats:
    """(subjects, metrics): each subject's part in each of the `METRICS`, which is their sum."""
    predictions = scores.argmax(axis=1) if predictions is None else predictions
    present = np.unique(truth)
    right, evidence = predictions == truth, class_evidence(scores)
    against_rest = [
        (
            _among(truth == target, right),
            _among(truth != target, predictions != target),
            _auc_parts(truth == target, evidence[:, target]),
        )
        for target in ([0] if scores.shape[1] == 2 else present)
    ]
    recalls = [_among(truth == each, right) for each in (present if len(present) > 1 else [-1])]
    return np.array([right / len(right), np.mean(recalls, 0), *np.mean(against_rest, 0)]).T


def balanced_accuracy(truth: ArrayLike, predictions: ArrayLike) -> Any:
    """The mean recall of the classes in `truth` (subjects,), for (..., subjects) predictions."""
    truth = np.asarray(truth)
    correct = np.asarray(predictions) == truth
    # Recalls come from whole counts, so that equally good predictions tie exactly.
    return np.mean([correct[..., truth == c].mean(axis=-1) for c in np.unique(truth)], axis=0)


def class_evidence(scores: Floats) -> Floats:
    """Values that order subjects by each class. Of two scores only the difference has a meaning."""
    return scores - scores[:, ::-1] if scores.shape[1] == 2 else scores


def roc_curve(positive: Mask, evidence: Floats, false_positive_rates: Floats) -> Floats:
    """The true-positive rate at each given rate: the top of a step, and a slope through ties."""
    _, level = np.unique(-evidence, return_inverse=True)
    hits = np.r_[0, np.bincount(level, positive).cumsum()] / positive.sum()
    alarms = np.r_[0, np.bincount(level, ~positive).cumsum()] / (~positive).sum()
    return np.asarray(np.interp(false_positive_rates, alarms, hits))


def _among(chosen: Mask, credit: Floats | Mask) -> Floats:
    """The parts of the mean `credit` of the chosen subjects."""
    return np.asarray(chosen * credit / (np.count_nonzero(chosen) or np.nan))


def _auc_parts(positive: Mask, evidence: Floats) -> Floats:
    """The AUC is the chance that a positive subject outranks a negative one, ties counting half.

    Each subject has the share of their pairs that are in order (DeLong et al. 1988). That counts
    every pair twice, so one AUC is taken off again.
    """
    parts = _among(positive, _share_below(evidence[~positive], evidence))
    parts += _among(~positive, 1 - _share_below(evidence[positive], evidence))
    return np.asarray(parts - parts.mean() / 2)


def _share_below(others: Floats, values: Floats) -> Floats:
    others = np.sort(others)
    places = np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")
    return np.asarray(places / (2 * len(others) or np.nan))
