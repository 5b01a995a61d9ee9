"""The figures of docs/methods/idgcn-plus.md: `python -m benchmarks.idgcn_plus ablate|judge`.

This measures accuracy, not speed. Try changes with `ablate`, and leave `judge` for the end.
"""

import sys
from contextlib import nullcontext
from unittest.mock import patch

import pandas as pd

from adgraph.analyses.analysis import Conditions
from adgraph.analyses.fitting.transductive import choose, fit_splits
from adgraph.data.splits import label_ratio_splits
from adgraph.methods.graph import discriminant
from adgraph.methods.interface import Compute
from adgraph.scoring.metrics import balanced_accuracy
from adgraph.scoring.top_regions import top_regions
from benchmarks.tasks import development_tasks, judging_tasks, method, planted, show
from tests.analyses.methods import TOP, standard_run, top_of

RATIOS = (0.1, 0.2, 0.3, 0.4)
# What each ablation changes: in the grid, and among the constants of `discriminant`.
ABLATIONS = {
    "no focus": ({"focus": [0.0]}, {}),
    "no left-right prior": ({"symmetry": [0.0]}, {}),
    "no self-training": ({"self_training": [0.0]}, {}),
    "no covariance prior": ({}, {"_COVARIANCE_SHRINKAGE": 1.0}),
    "no share matching": ({}, {"_MATCHING_STEPS": 0}),
    "no damping": ({}, {"_DAMPING_POWER": 0}),
    "no graph": ({"graph_learning_rate": [0.0]}, {}),
}


def outcomes(method, task, repeats):
    """Each split of the label-ratio experiment, and its outcome under the validated setting."""
    splits = label_ratio_splits(task.strata, RATIOS, repeats, seed=0, task="")
    for fitted in fit_splits(method, method.settings, task, splits, Conditions(), None, Compute()):
        yield fitted.partition, choose(method, fitted, TOP)


def accuracies(method, tasks, repeats):
    """Balanced accuracy in %, for each task and split."""
    scores = {
        (family, name, split.label_ratio, split.repeat): 100
        * balanced_accuracy(task.outcome.labels[split.test], outcome.scores.argmax(axis=1))
        for family, name, task in tasks
        for split, outcome in outcomes(method, task, repeats)
    }
    return pd.Series(scores).rename_axis(["family", "task", "ratio", "repeat"])


def regions_found(method, seed):
    """The planted regions in the aggregated top 15, and on average in one split's."""
    task, regions = planted(seed)
    run, names = standard_run(method, task), task.features.columns[regions]
    chosen = top_regions(run.by_region("importance"), TOP)
    return {
        "aggregated": names.isin(top_of(run)).sum(),
        "one split": chosen[:, regions].sum(1).mean(),
    }


def ablate():
    tasks, plus = list(development_tasks()), method("idgcn-plus")
    scores = {name: accuracies(method(name), tasks, 5) for name in ("idgcn-plus", "logistic")}
    for name, (grid, constants) in ABLATIONS.items():
        with patch.multiple(discriminant, **constants) if constants else nullcontext():
            scores[name] = accuracies(plus.but(grid=plus.grid | grid), tasks, 5)
    by_task = pd.DataFrame(scores).groupby(["family", "task"], sort=False).mean()
    changes = by_task.sub(by_task["idgcn-plus"], axis=0)
    summary = changes.groupby("family", sort=False).mean().T
    show("idgcn-plus", by_task["idgcn-plus"].groupby("family", sort=False).mean())
    show("Change from it", summary.assign(all=changes.mean(), standard_error=changes.sem()))


def judge():
    tasks = list(judging_tasks())
    scores = pd.DataFrame(
        {name: accuracies(method(name), tasks, 20) for name in ("idgcn-plus", "logistic")}
    )
    scores["quick"] = accuracies(method("idgcn-plus", "quick"), tasks, 20)
    scores["lead"] = scores["idgcn-plus"] - scores["logistic"]
    by_task = scores.groupby(["family", "task"], sort=False).mean()
    show("By task", by_task)
    show("By family", by_task.groupby("family", sort=False).mean())
    show("By label ratio", scores.groupby("ratio").mean())
    show("Over tasks", by_task.agg(["mean", "sem"]))
    for name in ("idgcn-plus", "anova"):
        found = [regions_found(method(name), seed) for seed in range(1000, 1005)]
        show(f"Planted regions in the top {TOP} of {name}", pd.DataFrame(found).T)


if __name__ == "__main__":
    {"ablate": ablate, "judge": judge}[sys.argv[1]]()
