"""Small cohorts, splits and grids for the tests and benchmarks of the linear models."""

from itertools import product

import numpy as np

from adgraph.analyses.fitting.tuning import make_split
from adgraph.methods.interface import UNLABELLED, Data, Split
from tests.data.people import labelled

BETAS = [step / 10 for step in range(11)]


def cohort(n=90, d=16, n_classes=2, effect=0.8, seed=0):
    """Correlated z-scored features, half of each type, of which every fifth tells the class."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(n) % n_classes
    shared = rng.normal(size=(n, 5)) @ rng.normal(size=(5, d))
    x = rng.normal(size=(n, d)) + 0.7 * rng.normal(size=(n, 1)) + 0.25 * shared
    x[:, ::5] += effect * labels[:, None]
    types = np.where(np.arange(d) < d // 2, "volume", "thickness")
    return Data(zscore(x), n_classes, types=types), labels


def zscore(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def split_of(labels, train, weighted=False):
    """A split that validates on everyone else, with uneven weights if asked."""
    weights = np.ones(len(labels))
    if weighted:
        weights = np.random.default_rng(1).uniform(0.5, 2, len(labels))
        weights /= weights[train].mean()
    return Split(labels, train, ~train, weights, seed=0)


def first(n_train, labels, weighted=False):
    return split_of(labels, np.arange(len(labels)) < n_train, weighted)


def balanced(n_train, labels):
    train = np.arange(len(labels)) < n_train
    return make_split(labelled(labels), train, np.zeros_like(train), 0, class_weights=True)


def hidden(split):
    """The same split with no label but the training subjects'."""
    labels = np.where(split.train, split.labels, UNLABELLED)
    return Split(
        labels, split.train, np.zeros_like(split.train), split.weights, split.seed, split.values
    )


def folds(labels, n_folds=5, seed=0):
    order = np.random.default_rng(seed).permutation(len(labels))
    fold = np.argsort(order[np.argsort(labels[order], kind="stable")]) % n_folds
    return [split_of(labels, fold != k) for k in range(n_folds)]


def grid(**values):
    lists = [value if isinstance(value, list) else [value] for value in values.values()]
    return [dict(zip(values, point, strict=True)) for point in product(*lists)]


def kernel_grid(**values):
    usual = {"lambda1": 0.2, "lambda2": 0, "lambda3": 0, "beta": 0.3, "beta_subcortical": 0, "C": 1}
    return grid(**usual | values)
