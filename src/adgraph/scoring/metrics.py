"""Classification metrics. Classes are numbered from 0, and class 0 is the positive one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from adgraph.methods.interface import Floats, Ints, Mask

METRICS = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "auc")
# Sums are rounded to these, so that equally good predictions tie exactly.
DIGITS = 12


def classification_metrics(
    truth: ArrayLike,
    scores: ArrayLike,
    predictions: Ints | None = None,
    weights: Floats | None = None,
) -> dict[str, float]:
    """Score (subjects, classes) `scores`, whose largest in a row is by default the prediction.

    With more than two classes, sensitivity, specificity and AUC are one-against-rest means over the
    classes present. A metric that needs a class which `truth` lacks is NaN.
    """
    parts = metric_parts(np.asarray(truth), np.asarray(scores, dtype=float), predictions, weights)
    return dict(zip(METRICS, map(float, parts.sum(axis=0).round(DIGITS)), strict=True))


def metric_parts(
    truth: Ints, scores: Floats, predictions: Ints | None = None, weights: Floats | None = None
) -> Floats:
    """(subjects, metrics): each subject's part in each of the `METRICS`, which is their sum."""
    predictions = scores.argmax(axis=1) if predictions is None else predictions
    own = np.ones(len(truth)) if weights is None else weights
    present = np.unique(truth)
    right, evidence = predictions == truth, class_evidence(scores)
    against_rest = [
        (
            right * _shares(own * (truth == target)),
            (predictions != target) * _shares(own * (truth != target)),
            _auc_parts(truth == target, evidence[:, target], own),
        )
        for target in ([0] if scores.shape[1] == 2 else present)
    ]
    shares = [_shares(own * (truth == each)) for each in (present if len(present) > 1 else [-1])]
    return np.array([right * _shares(own), right * np.mean(shares, 0), *np.mean(against_rest, 0)]).T


def balanced_accuracy(
    truth: ArrayLike, predictions: ArrayLike, weights: Floats | None = None
) -> Any:
    """The mean recall of the classes in `truth` (subjects,), for (..., subjects) predictions."""
    truth = np.asarray(truth)
    own = np.ones(len(truth)) if weights is None else weights
    shares = np.mean([_shares(own * (truth == each)) for each in np.unique(truth)], axis=0)
    return np.round((np.asarray(predictions) == truth) @ shares, DIGITS)


def probability_losses(truth: Ints, probabilities: Floats) -> dict[str, Floats]:
    """Each subject's. `brier` is half the squared distance to the true class, as for two."""
    observed = np.eye(probabilities.shape[1])[truth]
    return {
        "brier": np.sum((probabilities - observed) ** 2, axis=1) / 2,
        "log_loss": -np.log(probabilities[observed == 1].clip(np.finfo(float).eps)),
    }


def most_probable(probabilities: Floats) -> Ints:
    """A tie, as from a model that knows nothing, goes to the later class, such as the controls."""
    return np.asarray(probabilities.shape[1] - 1 - probabilities[:, ::-1].round(6).argmax(axis=1))


def class_evidence(scores: Floats) -> Floats:
    """Values that order subjects by each class. Of two scores only the difference has a meaning."""
    return scores - scores[:, ::-1] if scores.shape[1] == 2 else scores


def roc_curve(
    positive: Mask, evidence: Floats, false_positive_rates: Floats, weights: Floats | float = 1.0
) -> Floats:
    """The true-positive rate at each given rate: the top of a step, and a slope through ties."""
    _, level = np.unique(-evidence, return_inverse=True)
    hits, alarms = (
        np.r_[0, np.bincount(level, weights * x).cumsum()] for x in (positive, ~positive)
    )
    return np.asarray(np.interp(false_positive_rates, alarms / alarms[-1], hits / hits[-1]))


def weight_below(others: Floats, weights: Floats, values: Floats) -> Floats:
    """The weight of the `others` that are below each value, ties counting half."""
    order = np.argsort(others)
    totals, others = np.r_[0, weights[order].cumsum()], others[order]
    below, up_to = others.searchsorted(values), others.searchsorted(values, "right")
    return np.asarray((totals[below] + totals[up_to]) / 2)


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / (weights.sum() or np.nan))


def _auc_parts(positive: Mask, evidence: Floats, weights: Floats) -> Floats:
    """The AUC is the chance that a positive subject outranks a negative one, ties counting half.

    Each subject has the share of their pairs that are in order (DeLong et al. 1988). That counts
    every pair twice, so one AUC is taken off again.
    """
    ours, theirs = _shares(weights * positive), _shares(weights * ~positive)
    parts = ours * weight_below(evidence, theirs, evidence)
    parts += theirs * (1 - weight_below(evidence, ours, evidence))
    return np.asarray(parts - _shares(weights) * parts.sum() / 2)
