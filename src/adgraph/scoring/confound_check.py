"""Whether demographics, the scans' origin or the pattern of gaps alone predict a task's label."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adgraph.data.dataset import Dataset
from adgraph.methods.interface import Floats, Ints
from adgraph.scoring.finished_runs import Row, Rows, TaskCohort
from adgraph.scoring.statistics import balanced_interval, holm, permutation_p

PREDICTORS = {
    "demographics": ["age", "sex"],
    "site": ["site"],
    "software": ["tool", "software"],
    "field strength": ["field_strength"],
}
GAPS = "gaps"
FOLDS = 10
PERMUTATIONS = 999
_RIDGE = 1e-3
_BATCH = 100


def confound_rows(task: TaskCohort, seed: int) -> Rows:
    """A cross-validated balanced accuracy from each predictor, and its permutation p-value."""
    dataset = task.dataset.take(task.dataset.one_of_each_group())
    labels = dataset.outcome.halves
    dataset, labels = dataset.take(labels >= 0), labels[labels >= 0]
    if (classes := len(np.unique(labels))) <= max(labels.max(initial=0), 1):
        return
    folds, labellings = _relabellings(labels, np.random.default_rng(seed))
    rows: list[Row] = []
    for predictor, variables, design in _predictors(dataset):
        scores = np.concatenate(
            [
                cross_validated_scores(design, labellings[start : start + _BATCH], folds)
                for start in range(0, len(labellings), _BATCH)
            ]
        )
        rows.append(
            {"experiment": task.experiment, "task": task.name, "predictor": predictor}
            | {"variables": variables, "balanced_accuracy": scores[0]}
            | {"chance": 1 / classes, "p": permutation_p(scores[0], scores[1:])}
            | balanced_interval(np.full(classes, scores[0]), np.bincount(labels))
        )
    for row, adjusted in zip(rows, holm([row["p"] for row in rows]), strict=True):
        yield row | {"p_holm": adjusted}


def _predictors(dataset: Dataset) -> Iterator[tuple[str, str, Floats]]:
    """Each one's name, what it holds in words, and its features."""
    subjects = dataset.covariates
    for predictor, names in PREDICTORS.items():
        if varying := [name for name in names if name in subjects and subjects[name].nunique() > 1]:
            yield predictor, " and ".join(varying).replace("_", " "), _design(subjects[varying])
    lacking = np.array([dataset.features[p.features].isna().mean(axis=1) for p in dataset.parts]).T
    if (lacking != lacking[:1]).any():
        yield GAPS, "which measures are missing", np.hstack([lacking, lacking == 1])


def cross_validated_scores(design: Floats, labellings: Ints, folds: Ints) -> Floats:
    """The balanced accuracy of a least-squares classifier for each of (labellings, subjects).

    It predicts the class whose fitted share most exceeds, as a ratio, its share in training.
    """
    classes = np.arange(labellings.max() + 1)
    member = (labellings.T[:, :, None] == classes).astype(float)
    hits = np.zeros(member.shape[1:])
    for fold in np.unique(folds):
        train, test = folds != fold, folds == fold
        centred = design - design[train].mean(axis=0)
        gram = centred[train].T @ centred[train] + _RIDGE * np.eye(design.shape[1])
        weights = np.tensordot(np.linalg.solve(gram, centred.T * train), member, 1)
        sizes = np.maximum(np.tensordot(train, member, 1), 1)
        # A site with the cohort's own class shares is an exact tie, which rounding must not break.
        predictions = (np.tensordot(centred[test], weights, 1) / sizes).round(12).argmax(axis=-1)
        hits += (member[test] * (predictions[:, :, None] == classes)).sum(axis=0)
    return np.asarray((hits / member.sum(axis=0)).mean(axis=1))


def _relabellings(truth: Ints, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Stratified folds; and the true labels, followed by shuffles of them within each fold.

    Every labelling is then stratified alike, which makes the test exact.
    """
    count = np.clip(np.bincount(truth).min(), 2, FOLDS)
    folds = np.lexsort((random.random(len(truth)), truth)).argsort() % count
    labellings = np.tile(truth, (1 + PERMUTATIONS, 1))
    for fold in range(count):
        labellings[1:, folds == fold] = random.permuted(labellings[1:, folds == fold], axis=1)
    return folds, labellings


def _design(covariates: pd.DataFrame) -> Floats:
    """Age as a number, with the mean for a gap; one column for each value of the others."""
    columns = pd.get_dummies(covariates).astype(float)
    return columns.fillna(columns.mean()).to_numpy()
