"""From a model's scores out of fold: its calibration, and the figures by which it is chosen."""

from collections.abc import Sequence

import numpy as np

from adgraph.analyses.fitting.probabilities import LEAST_Z, beats_chance, probability_metrics
from adgraph.analyses.fitting.tuning import subject_weights
from adgraph.data.dataset import Dataset
from adgraph.data.outcome import Events
from adgraph.data.splits import Partition
from adgraph.data.visits import person_weights
from adgraph.methods.calibration import Calibration, fit_calibration
from adgraph.methods.hazards import RiskSets
from adgraph.methods.interface import Floats
from adgraph.scoring.pooled import intervals
from adgraph.scoring.separation import signal
from adgraph.scoring.yardsticks import as_shown, judged

Validated = tuple[Calibration, dict[str, float]]


def of_classes(
    dataset: Dataset, scores: Floats, partitions: Sequence[Partition], class_weights: bool
) -> Validated:
    labels, people = dataset.outcome.labels, dataset.weights
    if not beats_chance(scores, labels, person_weights(dataset.groups)):
        scores = 0 * scores  # so everyone gets the class shares

    def calibration(rows: np.ndarray) -> Calibration:
        weights = subject_weights(dataset, class_weights, rows) * people[rows].mean()
        return fit_calibration(scores[rows], labels[rows], weights)

    probabilities = np.empty_like(scores)
    for each in partitions:
        probabilities[each.test] = np.exp(
            calibration(each.train).log_probabilities(scores[each.test])
        )
    weights = subject_weights(dataset, class_weights)
    metrics = probability_metrics(labels, probabilities, weights, people)
    metrics |= intervals(dataset, probabilities, weights, trained=True)
    return calibration(np.ones(len(labels), bool)), metrics


def of_values(dataset: Dataset, scores: Floats) -> Validated:
    """A model that is shown to know something stays as it is. Another gives the cohort's mean."""
    outcome, weights = dataset.outcome, dataset.weights
    predicted = scores[:, 0] - np.average(scores[:, 0], weights=weights)
    agreement = weights * predicted * signal(outcome, weights)
    by_group = np.bincount(dataset.groups, agreement)
    if by_group.sum() > LEAST_Z * np.linalg.norm(by_group - by_group.mean()):
        calibration = Calibration(np.ones(1), np.zeros(1))
    elif isinstance(outcome, Events):
        sets = RiskSets(outcome.values, outcome.happened, weights)
        calibration = Calibration(np.zeros(1), sets.log_hazards(0 * weights, outcome.horizons))
    else:
        calibration = Calibration(
            np.zeros(1), np.array([np.average(outcome.values, weights=weights)])
        )
    shown = as_shown(outcome, calibration.apply(scores))[:, :1]
    return calibration, judged(outcome, shown, weights) | intervals(
        dataset, shown, weights, trained=True
    )
