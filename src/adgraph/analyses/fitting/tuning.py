"""A model with its grid, and how one setting is chosen from the grid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
import pandas as pd

from adgraph.atlases.columns import feature_type
from adgraph.data.dataset import Task
from adgraph.methods.interface import UNLABELLED, Data, Floats, Ints, Mask, Model, Setting, Split
from adgraph.scoring.metrics import balanced_accuracy

Inputs = Literal["all", "volume", "thickness", "several", "demographics"]
Output = Literal["probabilities", "decisions", "value", "ranking", "either"]


class NotApplicable(Exception):
    """The study lacks what this method needs. The report says so."""


@dataclass(frozen=True)
class Method:
    """`module` is in `adgraph.methods`. A transductive model also learns from unlabelled rows."""

    module: str
    grid: Mapping[str, Sequence[Any]]
    output: Output = "probabilities"
    inputs: Inputs = "all"
    transductive: bool = False
    graph: bool = False

    @cached_property
    def model(self) -> Model:
        [path] = (Path(__file__).parents[2] / "methods").glob(f"*/{self.module}.py")
        return cast(Model, import_module(f"adgraph.methods.{path.parent.name}.{self.module}"))

    @cached_property
    def settings(self) -> list[Setting]:
        points = product(*self.grid.values())
        return [dict(zip(self.grid, point, strict=True)) for point in points]

    @cached_property
    def has_probabilities(self) -> bool:
        if self.output == "either":
            return all(map(cast(Any, self.model).has_probabilities, self.settings))
        return self.output == "probabilities"

    def view(self, task: Task) -> Task:
        """The task with only the features that this method takes."""
        if self.inputs == "demographics":
            return replace(task, features=_demographics(task.covariates))
        types = np.array([feature_type(column) for column in task.features.columns])
        if self.inputs == "several" and len(set(types)) < 2:
            raise NotApplicable(f"it needs two feature types, and there is only {types[0]}")
        if self.inputs in ("all", "several"):
            return task
        if self.inputs not in types:
            raise NotApplicable(f"the inputs have no {self.inputs}")
        return replace(task, features=task.features.loc[:, types == self.inputs])

    def validation_losses(self, scores: Floats, split: Split, data: Data) -> Floats:
        """How badly each setting does on the validation subjects. One that diverged does worst."""
        scores = scores[:, split.validation].astype(float)
        truth = split.labels[split.validation]
        if self.output == "value":
            assert data.clinical is not None
            losses = np.mean((scores[..., 0] - data.clinical[split.validation, 0]) ** 2, axis=1)
        elif self.has_probabilities:
            of_truth = log_softmax(scores)[:, np.arange(len(truth)), truth]
            losses = -np.mean(of_truth * split.weights[split.validation], axis=1)
        else:
            losses = 1 - balanced_accuracy(truth, scores.argmax(axis=-1))
        return np.where(np.isnan(scores).any(axis=(1, 2)) | np.isnan(losses), np.inf, losses)


def make_split(
    labels: Ints, train: Mask, validation: Mask, seed: int, class_weights: bool
) -> Split:
    """Hide every label outside `train` and `validation`: no model is ever handed a test label."""
    weights = np.ones(len(labels))
    for rows in (train, validation) if class_weights else ():
        sizes = np.bincount(labels[rows])
        weights[rows] = rows.sum() / (np.count_nonzero(sizes) * sizes[labels[rows]])
    return Split(np.where(train | validation, labels, UNLABELLED), train, validation, weights, seed)


def log_softmax(scores: Floats) -> Floats:
    logs: Floats = scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True)
    return logs


def _demographics(covariates: pd.DataFrame) -> pd.DataFrame:
    """Age and sex. An unknown one gets an indicator, so that everyone stays in the same splits."""
    given = covariates.filter(["age", "sex"]).dropna(axis=1, how="all")
    if given.columns.empty:
        raise NotApplicable("the participants table has neither age nor sex")
    unknown = given.isna().loc[:, given.isna().any()].add_suffix("_unknown")
    # Beside its indicator the stand-in's value is free; a constant keeps it out of test subjects.
    known = pd.get_dummies(given.fillna({"age": 70.0}), drop_first=True)
    return pd.concat([known, unknown], axis=1).astype(float)
