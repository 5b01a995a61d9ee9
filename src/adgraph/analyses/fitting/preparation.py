"""The label-free steps between a task's features and a model."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from adgraph.analyses.analysis import Conditions
from adgraph.data.block import Block, Column, Measure
from adgraph.data.confounds import Adjustment, fit_adjustment
from adgraph.data.dataset import Dataset
from adgraph.data.visits import person_weights
from adgraph.errors import NotApplicable
from adgraph.gaps import Filling, scaling
from adgraph.methods.graph.knn import knn_graph
from adgraph.methods.interface import Data, Floats, Graph, Mask
from adgraph.methods.method import Method
from adgraph.params import Confounds


@dataclass(frozen=True)
class Preparation:
    """Confound correction, z-scoring, and the filling of gaps if features are optional."""

    adjustment: Adjustment
    mean: Floats
    sd: Floats
    filling: Filling | None = None

    def z_scores(self, features: pd.DataFrame, covariates: pd.DataFrame) -> Floats:
        return (self.adjustment.apply(features.to_numpy(float), covariates) - self.mean) / self.sd

    def apply(self, features: pd.DataFrame, covariates: pd.DataFrame) -> Floats:
        z_scores = self.z_scores(features, covariates)
        return self.filling.apply(z_scores) if self.filling else z_scores


def view(method: Method, dataset: Dataset) -> Dataset:
    """The dataset with only the features that this method takes."""
    measures = list(dict.fromkeys(column.measure.name for column in dataset.columns))
    if method.inputs == "demographics":
        dataset = _demographics(dataset)
    elif method.inputs in measures:
        dataset = dataset.select(
            [c.name for c in dataset.columns if c.measure.name == method.inputs]
        )
    elif method.inputs == "several" and len(dataset.parts) < 2:
        raise NotApplicable(f"it needs two feature types, and there is only {measures[0]}")
    elif method.inputs not in ("all", "several"):
        raise NotApplicable(f"the inputs have no {method.inputs}")
    return dataset


def fit_preparation(
    dataset: Dataset, confounds: Confounds, test: Mask | None = None
) -> Preparation:
    """Z-scoring and filling see all of `dataset`, but no correction of confounds sees `test`."""
    features, covariates = dataset.features.to_numpy(float), dataset.covariates
    rows = slice(None) if test is None else ~test
    adjustment = fit_adjustment(features[rows], covariates.iloc[rows], confounds, dataset.blocks)
    adjusted = adjustment.apply(features, covariates)
    weights = person_weights(dataset.people)
    mean, sd = scaling(adjusted, features, weights)
    optional = any(column.optional for column in dataset.columns)
    filling = Filling((adjusted - mean) / sd, weights) if optional else None
    return Preparation(adjustment, mean, sd, filling)


def plain_data(dataset: Dataset, features: Floats) -> Data:
    outcome = dataset.outcome
    return Data(features, len(outcome.names), people=dataset.people, horizons=outcome.horizons)


def model_data(
    method: Method,
    dataset: Dataset,
    preparation: Preparation,
    conditions: Conditions,
    graph: Graph | None = None,
) -> Data:
    features = preparation.apply(dataset.features, dataset.covariates)
    if method.graph and graph is None:
        graph = knn_graph(features, conditions.neighbours)
    columns = dataset.columns
    position = {column.name: index for index, column in enumerate(columns)}
    clinical = dataset.covariates[list(conditions.clinical)].to_numpy(float)
    return replace(
        plain_data(dataset, features),
        graph=graph,
        types=np.array([column.measure.block_name for column in columns]),
        homologues=np.array(
            [position.get(c.homologue or c.name, own) for own, c in enumerate(columns)]
        ),
        clinical=clinical if conditions.clinical else None,
    )


def _demographics(dataset: Dataset) -> Dataset:
    """Age and sex. An unknown one gets an indicator, so that everyone stays in the same splits."""
    given = dataset.covariates.filter(["age", "sex"]).dropna(axis=1, how="all")
    if given.columns.empty:
        raise NotApplicable("the participants table has neither age nor sex")
    unknown = given.isna().loc[:, given.isna().any()].add_suffix("_unknown")
    # Beside its indicator the stand-in's value is free; a constant keeps it out of test subjects.
    known = pd.get_dummies(given.fillna({"age": 70.0}), drop_first=True)
    features = pd.concat([known, unknown], axis=1).astype(float)
    columns = tuple(
        Column(name, name, Measure("covariate", "covariate")) for name in features.columns
    )
    return replace(
        dataset, features=features, blocks=(Block("demographics", "Age and sex", columns),)
    )
