"""A final model for new subjects: tuned, refitted on everyone, and calibrated out of fold."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import log_softmax

from adgraph.analyses.analysis import Conditions
from adgraph.analyses.fitting import out_of_fold, uncertainty
from adgraph.analyses.fitting.directions import directions
from adgraph.analyses.fitting.inductive import Fitted, tune_and_fit
from adgraph.analyses.fitting.members import Members, Sketches, distances_of
from adgraph.analyses.fitting.normative import Normative, Reference
from adgraph.analyses.fitting.preparation import Preparation
from adgraph.analyses.fitting.result import Cost
from adgraph.analyses.fitting.tuning import subject_weights
from adgraph.data.checks import finely_valued
from adgraph.data.controls import own_controls
from adgraph.data.dataset import Dataset
from adgraph.data.outcome import Classes, Events
from adgraph.data.splits import cross_validation_splits, derive_seed
from adgraph.methods.calibration import Calibration
from adgraph.methods.interface import Compute, Floats, Mask, Model, Setting, State
from adgraph.methods.method import Method

_COVARIANCE_SHRINKAGE = 0.2
_TYPICAL_SHARE = 0.99
# With fewer measurements, a stranger could be taken for a training subject.
_TELLING_VALUES = 3


@dataclass(frozen=True)
class Norms:
    """The training cohort: how far out its members lie."""

    precision: Floats
    distance_limit: Floats


@dataclass(frozen=True)
class Frozen:
    """Its methods take `features` that have been through `preparation`.

    Attributes:
        reference: What is usual among the controls.
        directions: (features,) 1 or -1 where a deviation from that clearly goes with the first
            class, a higher number or an earlier event; and else 0.
        covariance: As `uncertainty` gives it. Format 1 has none.
    """

    model: Model
    setting: Setting
    state: State
    preparation: Preparation
    calibration: Calibration
    norms: Norms
    members: Members
    reference: Reference
    directions: Floats
    covariance: Floats | None

    def scores(self, features: Floats) -> Floats:
        """Logits, the predicted number, or the logs of the cumulative hazards."""
        return self.calibration.apply(self.model.score_new(self.state, self.setting, features))

    def log_probabilities(self, features: Floats) -> Floats:
        return log_softmax(self.scores(features), axis=-1)

    def unlike_training(self, features: Floats) -> Mask:
        return distances_of(features, self.norms.precision) > self.norms.distance_limit


def freeze(
    method: Method,
    dataset: Dataset,
    folds: int,
    seed: int,
    conditions: Conditions,
    compute: Compute,
    controls: Dataset | None = None,
) -> tuple[Frozen, dict[str, float], Cost]:
    """The model, its out-of-fold metrics and its cost. All methods get the same folds."""
    seed = derive_seed(seed, "frozen")
    outcome = dataset.outcome
    folds = max(2, min(folds, dataset.strata.smallest))
    partitions = cross_validation_splits(dataset.strata, folds, 1, seed)
    fit = partial(tune_and_fit, method, conditions=conditions, compute=compute)
    width = len(outcome.names) if isinstance(outcome, Classes) else 1
    scores, distances = np.empty((len(dataset), width)), np.empty(len(dataset))
    cost = Cost()
    for partition in partitions:
        training = dataset.take(partition.train)
        fitted = fit(training, seed=partition.seed)
        seen, unseen = fitted.prepared(training), fitted.prepared(dataset.take(partition.test))
        centre, spread = _score_scale(method, fitted, seen)
        raw = method.model.score_new(fitted.state, fitted.setting, unseen)
        scores[partition.test] = (raw[:, :width] - centre) / spread
        distances[partition.test] = distances_of(unseen, _precision(seen))
        cost += fitted.cost

    if isinstance(outcome, Classes):
        scaled, metrics = out_of_fold.of_classes(
            dataset, scores, partitions, conditions.class_weights
        )
    else:
        scaled, metrics = out_of_fold.of_values(dataset, scores)

    final = fit(dataset, seed=seed)
    seen = final.prepared(dataset)
    centre, spread = _score_scale(method, final, seen)
    slope = scaled.slope / spread
    norms = Norms(_precision(seen), np.quantile(distances, [_TYPICAL_SHARE]))
    measured = dataset.features.loc[:, finely_valued(dataset.features)].count(axis=1).to_numpy()
    telling = measured >= _TELLING_VALUES
    strangers = np.unique(dataset.groups[telling], return_index=True)[1]
    members = Sketches.of(seen[telling], norms.precision, strangers)
    calibration = Calibration(slope, scaled.offsets - slope * centre)
    if isinstance(outcome, Classes):
        weights = subject_weights(dataset, conditions.class_weights) * dataset.weights.mean()
        evidence = scaled.slope * scores + slope * centre
        covariance = uncertainty.of_classes(dataset, evidence, calibration.offsets, weights)
    elif isinstance(outcome, Events):
        evidence = slope * method.model.score_new(final.state, final.setting, seen)
        covariance = uncertainty.of_events(dataset, slope * scores, evidence)
    else:
        covariance = uncertainty.of_numbers(metrics["rmse"])
    controls = own_controls(dataset) if controls is None else controls
    reference = Normative.of(controls)
    frozen = Frozen(
        method.model,
        final.setting,
        final.state,
        final.preparation,
        calibration,
        norms,
        members,
        reference,
        directions(dataset, controls, reference, conditions.confounds),
        covariance,
    )
    return frozen, metrics, cost + final.cost


def _score_scale(method: Method, fitted: Fitted, seen: Floats) -> tuple[Floats | float, float]:
    """A margin's size depends on the setting, which differs between folds; a logit's does not."""
    if method.output == "value" or method.has_probabilities:
        return 0.0, 1.0
    scores = method.model.score_new(fitted.state, fitted.setting, seen)
    spread = float(np.std(scores - scores.mean(axis=0))) if np.ptp(scores, axis=0).any() else 1.0
    return scores.mean(axis=0), spread


def _precision(z_scores: Floats) -> Floats:
    covariance = z_scores.T @ z_scores / len(z_scores)
    identity = np.eye(len(covariance))
    return np.linalg.inv(covariance + _COVARIANCE_SHRINKAGE * (identity - covariance))
