"""A run's predictions of unseen people, as one probability, risk or number for each row."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from adgraph.data.dataset import Dataset
from adgraph.data.outcome import Events
from adgraph.methods.interface import Floats
from adgraph.scoring.finished_runs import FinishedRun, Row


@dataclass(frozen=True)
class Forecast:
    """`predicted` is the mean over the repeats. Of classes, it is the probability of `positive`."""

    key: Row
    dataset: Dataset
    predicted: Floats
    positive: int | None = None

    @property
    def cases(self) -> Floats:
        """1 for the class, or for the event by the horizon."""
        outcome = self.dataset.outcome
        return 1.0 * (
            outcome.cases if isinstance(outcome, Events) else outcome.labels == self.positive
        )


def forecasts(run: FinishedRun) -> Iterator[Forecast]:
    """One for the first of two classes, for each of more, or for another outcome.

    Bayes' rule moves probabilities from the shares that they assume to those among the people
    tested. Someone has their event once, and so only their first row.
    """
    own, task = run.predictions, run.task
    tested, place = np.unique(own.subjects, return_inverse=True)
    dataset = own.dataset.take(tested)
    means = (
        np.array([np.bincount(place, each) for each in own.scores.T]).T
        / np.bincount(place)[:, None]
    )
    if isinstance(dataset.outcome, Events):
        rows = dataset.one_of_each_person()
        yield Forecast(run.key, dataset.take(rows), means[rows, 0])
    elif not task.has_classes:
        yield Forecast(run.key, dataset, means[:, 0])
    elif means.min() >= 0 and np.allclose(means.sum(axis=1), 1):  # and not an SVM's margins
        shares = np.bincount(dataset.outcome.labels, dataset.weights, len(task.classes))
        means *= 1 if task.assumed_shares is None else shares / task.assumed_shares
        for number in positives(run):
            key = run.key | {"positive": task.classes[number]}
            yield Forecast(key, dataset, means[:, number] / means.sum(axis=1), number)


def positives(run: FinishedRun) -> range:
    count = len(run.task.classes)
    return range(count if count > 2 else 1)
