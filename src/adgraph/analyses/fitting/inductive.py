"""The inductive experiment: everything is tuned and fitted on the training subjects alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from adgraph.analyses.fitting.preparation import (
    Conditions,
    Preparation,
    fit_preparation,
    model_data,
)
from adgraph.analyses.fitting.result import Cost, Outcome, best_setting, cost_of, diagnostics_of
from adgraph.analyses.fitting.tuning import Method, make_split
from adgraph.data.dataset import Task
from adgraph.data.splits import Partition, cross_validation_splits, derive_seed
from adgraph.methods.interface import Compute, Floats, Setting, State
from adgraph.scoring.metrics import balanced_accuracy


@dataclass(frozen=True)
class Fitted:
    """A method, tuned and then refitted on all its training subjects."""

    preparation: Preparation
    setting: Setting
    state: State
    importance: Floats | None
    diagnostics: dict[str, float]
    cost: Cost

    def prepared(self, task: Task) -> Floats:
        return self.preparation.apply(task.features, task.covariates)


def tune_and_fit(
    method: Method, training: Task, conditions: Conditions, seed: int, compute: Compute
) -> Fitted:
    """Choose a setting, and a number of epochs, by inner cross-validation.

    A transductive model uses one inner fold, as it does in its own experiment.
    """
    labels, weighted = training.labels, conditions.class_weights
    preparation = fit_preparation(training, conditions.confounds)
    data = model_data(method, training, preparation, conditions)
    folds = min(conditions.inner_folds, *training.class_sizes().values())
    inner = cross_validation_splits(labels, folds, 1, seed)[: 1 if method.transductive else None]
    splits = [make_split(labels, each.train, each.test, seed, weighted) for each in inner]
    tuning = method.model.fit_grid(data, splits, method.settings, compute)
    losses = [
        method.validation_losses(scores, split, data)
        for scores, split in zip(tuning.scores, splits, strict=True)
    ]
    best = best_setting(np.mean(losses, axis=0))

    setting = dict(method.settings[best])
    if tuning.best_epoch is not None:
        setting["max_epochs"] = int(np.median(tuning.best_epoch[:, best]))
    everyone = np.ones(len(labels), bool)
    whole = make_split(labels, everyone, ~everyone, seed, weighted)
    refit = method.model.fit_grid(data, [whole], [setting], replace(compute, keep_state=True))
    assert refit.states is not None
    importance = None if refit.importance is None else refit.importance[0, 0]
    diagnostics = diagnostics_of(refit, 0, 0)
    cost = cost_of(tuning) + cost_of(refit)
    return Fitted(preparation, setting, refit.states[0][0], importance, diagnostics, cost)


def evaluate(
    method: Method, task: Task, partition: Partition, conditions: Conditions, compute: Compute
) -> Outcome:
    fitted = tune_and_fit(method, task.take(partition.train), conditions, partition.seed, compute)
    test = fitted.prepared(task.take(partition.test))
    scores = method.model.score_new(fitted.state, fitted.setting, test)
    return Outcome(fitted.setting, scores, fitted.importance, fitted.diagnostics, fitted.cost)


def permuted_score(
    method: Method,
    task: Task,
    permutation: int,
    *,
    folds: int,
    balance: bool,
    seed: int,
    conditions: Conditions,
    compute: Compute,
) -> tuple[float, Cost]:
    """The balanced accuracy of one whole nested CV on shuffled labels; 0 is the true labels."""
    if permutation:
        rng = np.random.default_rng(derive_seed(seed, "permutation", permutation))
        task = _shuffled(task, rng.permutation(len(task.labels)), conditions.clinical)
    accuracies, cost = [], Cost()
    for partition in cross_validation_splits(task.labels, folds, 1, seed, balance=balance):
        outcome = evaluate(method, task, partition, conditions, compute)
        predictions = outcome.scores.argmax(axis=-1)
        accuracies.append(balanced_accuracy(task.labels[partition.test], predictions))
        cost += outcome.cost
    return float(np.mean(accuracies)), cost


def _shuffled(task: Task, order: np.ndarray, clinical: Sequence[str]) -> Task:
    """Clinical scores are targets too, so they move with the label."""
    moved = {name: task.covariates[name].to_numpy()[order] for name in clinical}
    return replace(task, labels=task.labels[order], covariates=task.covariates.assign(**moved))
