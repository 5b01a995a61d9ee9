"""Inductive fitting: everything is tuned and fitted on the training subjects alone."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from adgraph.analyses.analysis import Conditions
from adgraph.analyses.fitting.preparation import Preparation, fit_preparation, model_data
from adgraph.analyses.fitting.result import Cost, Result, best_setting, cost_of, diagnostics_of
from adgraph.analyses.fitting.tuning import make_split, validation_losses
from adgraph.data.dataset import Dataset
from adgraph.data.splits import Partition, cross_validation_splits
from adgraph.methods.interface import Compute, Data, Floats, Setting, State
from adgraph.methods.method import Method


@dataclass(frozen=True)
class Fitted:
    """A method, tuned and then refitted on all its training subjects."""

    preparation: Preparation
    setting: Setting
    state: State
    importance: Floats | None
    diagnostics: dict[str, float]
    cost: Cost

    def prepared(self, dataset: Dataset) -> Floats:
        return self.preparation.apply(dataset.features, dataset.covariates)


def tune_and_fit(
    method: Method, training: Dataset, conditions: Conditions, seed: int, compute: Compute
) -> Fitted:
    preparation = fit_preparation(training, conditions.confounds)
    data = model_data(method, training, preparation, conditions)
    setting, cost = dict(method.settings[0]), Cost()
    if method.is_tuned:
        setting, cost = _tuned(method, data, training, conditions, seed, compute)
    everyone = np.ones(len(training), bool)
    whole = make_split(training, everyone, ~everyone, seed, conditions.class_weights)
    refit = method.model.fit_grid(data, [whole], [setting], replace(compute, keep_state=True))
    assert refit.states is not None
    importance = None if refit.importance is None else refit.importance[0, 0]
    diagnostics = diagnostics_of(refit, 0, 0)
    cost += cost_of(refit)
    return Fitted(preparation, setting, refit.states[0][0], importance, diagnostics, cost)


def _tuned(
    method: Method,
    data: Data,
    training: Dataset,
    conditions: Conditions,
    seed: int,
    compute: Compute,
) -> tuple[dict[str, Any], Cost]:
    """Choose a setting, and a number of epochs, by inner cross-validation.

    A transductive model uses one inner fold, as it does in its own experiment.
    """
    weighted, strata = conditions.class_weights, training.strata
    folds = max(2, min(conditions.inner_folds, strata.smallest))
    inner = cross_validation_splits(strata, folds, 1, seed)
    inner = inner[:1] if method.transductive else inner
    splits = [make_split(training, each.train, each.test, seed, weighted) for each in inner]
    settings = method.settings
    tuning = method.model.fit_grid(data, splits, settings, compute)
    losses = [
        validation_losses(method, scores, split, data)
        for scores, split in zip(tuning.scores, splits, strict=True)
    ]
    best = best_setting(np.mean(losses, axis=0))

    setting = dict(settings[best])
    if tuning.best_epoch is not None:
        setting["max_epochs"] = int(np.median(tuning.best_epoch[:, best]))
    return setting, cost_of(tuning)


def evaluate(
    method: Method, dataset: Dataset, partition: Partition, conditions: Conditions, compute: Compute
) -> Result:
    fitted = tune_and_fit(
        method, dataset.take(partition.train), conditions, partition.seed, compute
    )
    test = fitted.prepared(dataset.take(partition.test))
    scores = method.model.score_new(fitted.state, fitted.setting, test)
    return Result(fitted.setting, scores, fitted.importance, fitted.diagnostics, fitted.cost)
