"""Cohorts, splits and settings for the graph models' tests and benchmarks."""

from itertools import product

import numpy as np

from adgraph.methods.graph.agnn import AGNNNetwork
from adgraph.methods.graph.gcn import GCNNetwork
from adgraph.methods.graph.glcn import GLCNNetwork
from adgraph.methods.graph.idgcn import IDGCNNetwork
from adgraph.methods.graph.knn import knn_graph
from adgraph.methods.interface import UNLABELLED, Data, Split

NETWORKS = {"gcn": GCNNetwork, "agnn": AGNNNetwork, "glcn": GLCNNetwork, "idgcn": IDGCNNetwork}

_STOPPING = {"max_epochs": 5000, "patience": 50}
_FIXED = {"hidden": 16, "dropout": 0.5, "learning_rate": 0.01, "weight_decay": 5e-4, **_STOPPING}
_LEARNED = {"hidden": 30, "dropout": 0.6, "learning_rate": 0.005, "weight_decay": 1e-4, **_STOPPING}
SETTINGS = {
    "gcn": _FIXED,
    "agnn": _FIXED | {"steps": 2},
    "glcn": _LEARNED | {"projection": 70, "lambda0": 0.01, "gamma": 0.01},
    "idgcn": _LEARNED
    | {"lambda0": 100.0, "lambda1": 0.001, "lambda2": 0.25, "gamma": 1.0}
    | {"weight_decay": 0.1, "edge_sign": -1, "alpha_start": 0.1}
    | {"graph_learning_rate": 0.001, "gcn_input": "x", "penalty": "l21"},
}


def grid(setting, **values):
    return [setting | dict(zip(values, each, strict=True)) for each in product(*values.values())]


def as_data(features, labels):
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    return Data(features, labels.max() + 1, knn_graph(features))


def cohort(subjects=40, features=19, classes=2, effect=0.9, seed=0):
    """Correlated features, of which the first sixth differ between the classes."""
    rng = np.random.default_rng(seed)
    labels = np.arange(subjects) % classes
    shared = rng.normal(size=(subjects, 4)) @ rng.normal(scale=0.4, size=(4, features))
    values = rng.normal(size=(subjects, features)) + shared
    values[:, : features // 6] += effect * labels[:, None]
    return as_data(values, labels), labels


def split(labels, ratio=0.3, seed=0):
    """A stratified share to train on and half the rest to validate, with balanced weights."""
    rng = np.random.default_rng(seed)
    train, validation = np.zeros((2, len(labels)), dtype=bool)
    for label in np.unique(labels):
        members = rng.permutation(np.flatnonzero(labels == label))
        count = round(ratio * len(members))
        train[members[:count]] = True
        validation[members[count : (count + len(members)) // 2]] = True
    weights = np.ones(len(labels))
    for part in (train, validation):
        counts = np.bincount(labels[part])
        weights[part] = counts.mean() / counts[labels[part]]
    return Split(np.where(train | validation, labels, UNLABELLED), train, validation, weights, seed)
