"""A final model for new subjects: tuned, refitted on everyone, and calibrated out of fold."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from adgraph.analyses.analysis import Conditions
from adgraph.analyses.fitting.inductive import Fitted, tune_and_fit
from adgraph.analyses.fitting.members import Members, Sketches, distances_of
from adgraph.analyses.fitting.preparation import Preparation
from adgraph.analyses.fitting.probabilities import beats_chance, probability_metrics
from adgraph.analyses.fitting.result import Cost
from adgraph.analyses.fitting.tuning import subject_weights
from adgraph.data.checks import finely_valued
from adgraph.data.dataset import Dataset
from adgraph.data.splits import cross_validation_splits, derive_seed
from adgraph.gaps import varies
from adgraph.methods.calibration import Calibration, fit_calibration
from adgraph.methods.interface import Compute, Floats, Mask, Model, Setting, State
from adgraph.methods.method import Method

_COVARIANCE_SHRINKAGE = 0.2
_TYPICAL_SHARE = 0.99
# With fewer measurements, a stranger could be taken for a training subject.
_TELLING_VALUES = 3


@dataclass(frozen=True)
class Norms:
    """The training cohort: how far out its members lie, and its last class's mean and SD."""

    precision: Floats
    distance_limit: Floats
    reference_mean: Floats
    reference_sd: Floats


@dataclass(frozen=True)
class Frozen:
    """Its methods take `features` that have been through `preparation`."""

    model: Model
    setting: Setting
    state: State
    preparation: Preparation
    calibration: Calibration
    norms: Norms
    members: Members

    def log_probabilities(self, features: Floats) -> Floats:
        scores = self.model.score_new(self.state, self.setting, features)
        return self.calibration.log_probabilities(scores)

    def contributions(self, subject: Floats, predicted: int) -> Floats:
        """The log-odds of the predicted class that is lost if a feature is the cohort's mean."""
        occluded = subject * (1 - np.eye(len(subject)))
        logs = self.log_probabilities(np.vstack([subject, occluded]))
        odds = logs[:, predicted] - np.logaddexp.reduce(np.delete(logs, predicted, axis=1), axis=1)
        lost: Floats = odds[0] - odds[1:]
        return lost

    def deviations(self, features: Floats) -> Floats:
        return (features - self.norms.reference_mean) / self.norms.reference_sd

    def unlike_training(self, features: Floats) -> Mask:
        return distances_of(features, self.norms.precision) > self.norms.distance_limit


def freeze(
    method: Method,
    dataset: Dataset,
    folds: int,
    seed: int,
    conditions: Conditions,
    compute: Compute,
) -> tuple[Frozen, dict[str, float], Cost]:
    """The model, its out-of-fold metrics and its cost. All methods get the same folds."""
    seed = derive_seed(seed, "frozen")
    labels = dataset.outcome.labels
    folds = min(folds, dataset.strata.smallest)
    partitions = cross_validation_splits(dataset.strata, folds, 1, seed)
    fit = partial(tune_and_fit, method, conditions=conditions, compute=compute)
    scores, distances = np.empty((len(labels), len(dataset.outcome.names))), np.empty(len(labels))
    cost = Cost()
    for partition in partitions:
        training = dataset.take(partition.train)
        fitted = fit(training, seed=partition.seed)
        seen, unseen = fitted.prepared(training), fitted.prepared(dataset.take(partition.test))
        centre, spread = _score_scale(method, fitted, seen)
        raw = method.model.score_new(fitted.state, fitted.setting, unseen)
        scores[partition.test] = (raw - centre) / spread
        distances[partition.test] = distances_of(unseen, _precision(seen))
        cost += fitted.cost

    groups = dataset.strata.groups
    if not beats_chance(scores, labels, 1 / np.bincount(groups)[groups]):
        scores[:] = 0  # so everyone gets the class shares
    weights = subject_weights(labels, conditions.class_weights)
    probabilities = np.empty_like(scores)
    for partition in partitions:
        rest = partition.train
        calibration = fit_calibration(
            scores[rest], labels[rest], subject_weights(labels[rest], conditions.class_weights)
        )
        probabilities[~rest] = np.exp(calibration.log_probabilities(scores[~rest]))

    final = fit(dataset, seed=seed)
    seen = final.prepared(dataset)
    centre, spread = _score_scale(method, final, seen)
    scaled = fit_calibration(scores, labels, weights)
    slope = scaled.slope / spread
    last = dataset.take(labels == len(dataset.outcome.names) - 1)
    reference = pd.DataFrame(final.preparation.z_scores(last.features, last.covariates))
    norms = Norms(
        _precision(seen),
        np.quantile(distances, [_TYPICAL_SHARE]),
        reference.mean().to_numpy(),
        np.where(varies(reference.to_numpy()), reference.std(), 1),
    )
    measured = dataset.features.loc[:, finely_valued(dataset.features)].count(axis=1).to_numpy()
    telling = measured >= _TELLING_VALUES
    strangers = np.unique(groups[telling], return_index=True)[1]
    members = Sketches.of(seen[telling], norms.precision, strangers)
    calibration = Calibration(slope, scaled.offsets - slope * centre)
    frozen = Frozen(
        method.model, final.setting, final.state, final.preparation, calibration, norms, members
    )
    return frozen, probability_metrics(labels, probabilities, weights), cost + final.cost


def _score_scale(method: Method, fitted: Fitted, seen: Floats) -> tuple[Floats | float, float]:
    """A margin's size depends on the setting, which differs between folds; a logit's does not."""
    if method.has_probabilities:
        return 0.0, 1.0
    scores = method.model.score_new(fitted.state, fitted.setting, seen)
    spread = float(np.std(scores - scores.mean(axis=0))) if np.ptp(scores, axis=0).any() else 1.0
    return scores.mean(axis=0), spread


def _precision(z_scores: Floats) -> Floats:
    covariance = z_scores.T @ z_scores / len(z_scores)
    identity = np.eye(len(covariance))
    return np.linalg.inv(covariance + _COVARIANCE_SHRINKAGE * (identity - covariance))
