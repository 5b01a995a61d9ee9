"""The built-in methods as the pipeline runs them, and both experiments without files."""

import numpy as np
import pandas as pd

from adgraph.analyses.added_value import AddedValue
from adgraph.analyses.analysis import Conditions
from adgraph.analyses.catalog import ANALYSES
from adgraph.analyses.fitting import inductive, transductive
from adgraph.analyses.fitting.preparation import view
from adgraph.analyses.label_ratio import LabelRatio
from adgraph.analyses.training import Training
from adgraph.data import splits
from adgraph.methods.catalog import METHODS
from adgraph.methods.interface import Compute
from adgraph.pipeline.settings import resolve
from adgraph.scoring.finished_runs import FinishedRun, TaskCohort
from adgraph.scoring.metrics import balanced_accuracy
from adgraph.scoring.ranking import in_top, region_rows

PLAIN = Conditions()
TOP = 15


def names_in(experiment):
    return [name for name, method in METHODS.items() if experiment in method.experiments]


def built_in(name, protocol="quick", **settings):
    study = {"protocol": protocol, "data": {"simulated": True}, "tasks": {"t": ["AD", "NC"]}}
    settings = {key: value for key, value in settings.items() if key in METHODS[name].parameters}
    return resolve(study | {"methods": {name: settings}}).methods[name]


def transductive_outcomes(method, task, partitions, conditions=PLAIN):
    arguments = (method.settings, view(method, task), partitions, conditions, None, Compute())
    return [
        transductive.choose(method, each, TOP)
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


def finished_run(experiment, method, task, partitions, conditions=PLAIN):
    """A whole run as `rank` reads it."""
    analysis = (
        LabelRatio(TOP, ranker=False) if experiment == LabelRatio.name else ANALYSES[experiment]()
    )
    numbered, seen = dict(enumerate(partitions)), view(method, task)
    job = Training(None, seen, method, conditions, Compute(), None, numbered, None, None)
    rows = list(analysis.run(job))
    tables = {name: pd.concat(frame for of, frame in rows if of == name) for name in dict(rows)}
    return FinishedRun(experiment, TaskCohort(experiment, "t", task), method, tables)


def cross_validated(name, task, repeats=1, seed=0, conditions=PLAIN, protocol="standard"):
    """In `multimodal`, for any kind of outcome."""
    method = built_in(name, protocol).predicting(task.outcome.kind)
    partitions = splits.cross_validation_splits(task.strata, 5, repeats, seed)
    return finished_run("multimodal", method, task, partitions, conditions)


def added_value(task, partitions):
    """The rows of blocks.tsv, by block."""
    fusion = built_in("fusion").predicting(task.outcome.kind)
    run = finished_run(AddedValue.name, fusion, task, partitions)
    return pd.DataFrame(AddedValue.summarise(run, TOP)["blocks"]).set_index("block")


def standard_run(method, task, seed=0, conditions=PLAIN):
    """On the splits of `standard`, in the first experiment that has the method."""
    if (experiment := method.experiments[0]) == LabelRatio.name:
        partitions = splits.label_ratio_splits(task.strata, [0.1, 0.2, 0.3, 0.4], 20, seed, "t")
    else:
        partitions = splits.cross_validation_splits(task.strata, 10, 10, seed)
    return finished_run(experiment, method, task, partitions, conditions)


def top_of(run):
    """The names of the top regions, as the report lists them."""
    regions = pd.DataFrame(region_rows(run, TOP))
    return list(regions.loc[in_top(regions, TOP), "region"])
