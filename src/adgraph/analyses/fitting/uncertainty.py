"""How sure a final model's answer is: the covariance of its calibration's slope and offsets.

A score is slope * evidence + offset. Both were measured on a limited number of people, and so the
share of cases among people with one evidence is known only so well. For a number, it is the spread
of the errors out of fold.
"""

import numpy as np
from scipy.special import softmax

from adgraph.data.dataset import Dataset
from adgraph.data.outcome import Events
from adgraph.methods.hazards import RiskSets
from adgraph.methods.interface import Floats


def of_classes(dataset: Dataset, evidence: Floats, offsets: Floats, weights: Floats) -> Floats:
    """A sandwich, as classes are weighted and a person may have several rows."""
    count, classes = evidence.shape
    shares = softmax(evidence + offsets, axis=1)
    design = np.dstack([evidence, np.broadcast_to(np.eye(classes), (count, classes, classes))])
    centred = design - np.einsum("nk,nkp->np", shares, design)[:, None]
    information = np.einsum("n,nk,nkp,nkq->pq", weights, shares, centred, centred)
    # The spread that the model expects: a faultless cohort would show none.
    totals = np.bincount(dataset.groups, weights)[dataset.groups]
    spread = np.einsum("n,nk,nkp,nkq->pq", weights * totals, shares, centred, centred)
    # The classes' shares are stated and not estimated, so their sizes add nothing to it.
    by_class = np.einsum("n,nk,nkp->kp", weights, shares, centred)
    spread -= by_class.T / list(dataset.sizes().values()) @ by_class
    inverse = np.linalg.pinv(information, hermitian=True, rtol=1e-10)
    return np.asarray(inverse @ spread @ inverse)


def of_events(dataset: Dataset, out_of_fold: Floats, evidence: Floats) -> Floats:
    """The hazard is best known at the evidence of those who had the event, from their number.

    `out_of_fold` is (rows, 1), and `evidence` the final model's (rows, horizons).
    """
    outcome, weights = dataset.outcome, dataset.weights
    assert isinstance(outcome, Events)
    sets = RiskSets(outcome.values, outcome.happened, weights)
    information = sets.information(out_of_fold - out_of_fold.mean(), out_of_fold[:, 0]).item()
    pivot = np.r_[1, -np.average(evidence, axis=0, weights=sets.observed)]
    events = sets.observed @ (outcome.values[:, None] <= outcome.horizons)
    slope = 1 / information if information > 1e-9 else 0
    return np.asarray(slope * np.outer(pivot, pivot) + np.diag(np.r_[0, 1 / events.clip(min=0.5)]))


def of_numbers(rmse: float) -> Floats:
    return np.diag([0, rmse**2])


def error_of(direction: Floats, evidence: Floats, covariance: Floats) -> Floats:
    """The standard error of `direction` times the scores. Both are (subjects, scores)."""
    gradient = np.column_stack([np.sum(direction * evidence, axis=1), direction])
    return np.asarray(np.sum(gradient @ covariance * gradient, axis=1).clip(min=0) ** 0.5)
