"""The label-free steps between a task's features and a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.tuning import Method
from adgraph.atlases.columns import feature_type, homologues
from adgraph.data.confounds import Adjustment, Confounds, fit_adjustment
from adgraph.data.dataset import Task
from adgraph.methods.interface import Data, Floats, Graph, Mask


@dataclass(frozen=True)
class Conditions:
    """What all the methods of an experiment have in common."""

    class_weights: bool = False
    confounds: Confounds = field(default_factory=Confounds)
    neighbours: int | None = None
    inner_folds: int = 5
    clinical: Sequence[str] = ()


@dataclass(frozen=True)
class Preparation:
    """Confound correction, then z-scoring."""

    adjustment: Adjustment
    mean: Floats
    sd: Floats

    def apply(self, features: pd.DataFrame, covariates: pd.DataFrame) -> Floats:
        return (self.adjustment.apply(features.to_numpy(float), covariates) - self.mean) / self.sd


def fit_preparation(task: Task, confounds: Confounds, test: Mask | None = None) -> Preparation:
    """Z-scoring sees all of `task`, but the correction of confounds never sees `test`."""
    features = task.features.to_numpy(float)
    rows = slice(None) if test is None else ~test
    adjustment = fit_adjustment(features[rows], task.covariates.iloc[rows], confounds)
    adjusted = adjustment.apply(features, task.covariates)
    varies = np.ptp(features, axis=0) > 0
    return Preparation(adjustment, adjusted.mean(axis=0), np.where(varies, adjusted.std(axis=0), 1))


def model_data(
    method: Method,
    task: Task,
    preparation: Preparation,
    conditions: Conditions,
    graph: Graph | None = None,
) -> Data:
    features = preparation.apply(task.features, task.covariates)
    if method.inputs == "demographics":
        return Data(features, len(task.classes))
    if method.graph and graph is None:
        from adgraph.methods.graph.knn import (
            knn_graph,  # other methods' results do not depend on it
        )

        graph = knn_graph(features, conditions.neighbours)
    columns = list(task.features.columns)
    clinical = task.covariates[list(conditions.clinical)].to_numpy(float)
    return Data(
        features,
        len(task.classes),
        graph,
        np.array([feature_type(column) for column in columns]),
        np.array(homologues(columns)),
        clinical if conditions.clinical else None,
    )
