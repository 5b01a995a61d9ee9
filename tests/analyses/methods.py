"""The built-in methods as the pipeline runs them, and both experiments without files."""

import numpy as np

from adgraph.analyses.analysis import Conditions
from adgraph.analyses.fitting import inductive, transductive
from adgraph.analyses.fitting.preparation import view
from adgraph.data import splits
from adgraph.methods.catalog import METHODS
from adgraph.methods.interface import Compute
from adgraph.pipeline.settings import resolve
from adgraph.scoring.metrics import balanced_accuracy

PLAIN = Conditions()


def names_in(experiment):
    return [name for name, method in METHODS.items() if experiment in method.experiments]


def built_in(name, protocol="quick", **settings):
    study = {"protocol": protocol, "data": {"simulated": True}, "tasks": {"t": ["AD", "NC"]}}
    settings = {key: value for key, value in settings.items() if key in METHODS[name].parameters}
    return resolve(study | {"methods": {name: settings}}).methods[name]


def transductive_outcomes(method, task, partitions, conditions=PLAIN):
    arguments = (method.settings, view(method, task), partitions, conditions, None, Compute())
    return [
        transductive.choose(method, each, 15)
        for each in transductive.fit_splits(method, *arguments)
    ]


def inductive_outcomes(method, task, partitions, conditions=PLAIN):
    return [
        inductive.evaluate(method, view(method, task), each, conditions, Compute())
        for each in partitions
    ]


def run_experiment(experiment, method, task, seed=0, conditions=PLAIN, repeats=3):
    """The mean balanced accuracy over the splits of `quick`, and their outcomes."""
    if experiment == "label-ratio":
        partitions = splits.label_ratio_splits(task.strata, [0.1, 0.4], repeats, seed, "t")
        outcomes = transductive_outcomes(method, task, partitions, conditions)
    else:
        partitions = splits.cross_validation_splits(task.strata, 5, 1, seed)
        outcomes = inductive_outcomes(method, task, partitions, conditions)
    accuracies = [
        balanced_accuracy(task.outcome.labels[partition.test], outcome.scores.argmax(axis=1))
        for partition, outcome in zip(partitions, outcomes, strict=True)
    ]
    return np.mean(accuracies), outcomes
