"""The figures of docs/methods/idgcn-plus.md: `python -m benchmarks.idgcn_plus ablate|judge`.

This measures accuracy, not speed. It reads IXI and AOMIC from the folder in ADGRAPH_REAL_DATA.
The judging tasks had no part in designing the model or its grids: try changes with `ablate`.
"""

import os
import sys
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from adgraph.analyses.analysis import Conditions
from adgraph.analyses.fitting.transductive import choose, fit_splits
from adgraph.data.labels import PAPER_TASKS, class_of_label
from adgraph.data.outcome import Classes
from adgraph.data.splits import label_ratio_splits
from adgraph.methods.catalog import METHODS
from adgraph.methods.graph import discriminant
from adgraph.methods.interface import Compute
from adgraph.scoring.metrics import balanced_accuracy
from adgraph.scoring.top_regions import top_regions
from adgraph.sources.simulator.source import Simulator
from tests.data.people import dataset_of
from tests.sources.reading import read_desikan68

DATA = Path(os.environ.get("ADGRAPH_REAL_DATA", Path(__file__).parents[2] / "shared" / "data"))
RATIOS = (0.1, 0.2, 0.3, 0.4)
TOP = 15
PLANTED_EFFECTS = np.linspace(0.6, 1.2, 12)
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


@cache
def cohort(name, measure):
    """A real cohort's participants, and their thickness or their volume over head size."""
    people = pd.read_csv(DATA / name / "participants.tsv", sep="\t", index_col=0)
    tables = [path for path in (DATA / name).glob("*aparc*.tsv") if measure in path.name]
    measures = read_desikan68(sorted(tables)).features.loc[people.index]
    features = measures.filter(regex=f"_{measure}$")
    return people, features.div(measures["eTIV"], axis=0) if measure == "volume" else features


def task_of(labels, features, classes):
    labels = labels[labels.isin(classes)]
    nothing = pd.DataFrame(index=labels.index)
    return dataset_of(
        classes, Classes.of(labels, classes).labels, features.loc[labels.index], nothing
    )


def real(name, measure, *classes):
    people, features = cohort(name, measure)
    return task_of(people["sex" if "F" in classes else "age_group"], features, classes)


def planted(seed):
    """Half of 104 IXI subjects lose 0.6 to 1.2 SD in 12 regions. Also gives those regions."""
    random = np.random.default_rng(seed)
    features = cohort("ixi", "volume")[1].sample(104, random_state=random)
    regions = random.choice(features.shape[1], len(PLANTED_EFFECTS), replace=False)
    labels = pd.Series(np.resize(["atrophy", "none"], 104), features.index)
    loss = np.outer(labels == "atrophy", PLANTED_EFFECTS * features.std().iloc[regions])
    features.iloc[:, regions] -= loss
    return task_of(labels, features, ("atrophy", "none")), regions


def development_tasks():
    whole = {
        "old-young, volume": real("ixi", "volume", "old", "young"),
        "old-middle, thickness": real("ixi", "thickness", "old", "middle"),
        "middle-young, volume": real("ixi", "volume", "middle", "young"),
        "sex, volume": real("ixi", "volume", "F", "M"),
        "three ages, volume": real("ixi", "volume", "old", "middle", "young"),
    }
    for name, task in whole.items():
        yield "IXI", name, task
    for name, task in whole.items():
        for seed in range(3):
            rows = np.random.default_rng(seed).permutation(len(task))[:120]
            yield "120 of IXI", f"{name}, {seed}", task.take(rows)
    for seed in range(5):
        yield "planted", f"seed {seed}", planted(seed)[0]


def judging_tasks():
    yield "real", "IXI old-young, thickness", real("ixi", "thickness", "old", "young")
    yield "real", "IXI old-middle, volume", real("ixi", "volume", "old", "middle")
    yield "real", "IXI middle-young, thickness", real("ixi", "thickness", "middle", "young")
    yield "real", "AOMIC sex, volume", real("aomic", "volume", "F", "M")
    yield "real", "AOMIC sex, thickness", real("aomic", "thickness", "F", "M")
    for seed in range(1000, 1005):
        yield "planted", f"seed {seed}", planted(seed)[0]
    demo = Simulator(seed=0).simulate()
    diagnoses = demo.participants["diagnosis"][demo.aal90.index]
    for name, classes in PAPER_TASKS.items():
        labels = diagnoses.map(class_of_label(classes, standard=True))
        yield "simulated", name, task_of(labels, demo.aal90, classes)


def method(name, protocol="standard"):
    return METHODS[name].tuning(protocol)


def outcomes(method, task, repeats, weighted):
    """Each split of the label-ratio experiment, and its outcome under the validated setting."""
    splits = label_ratio_splits(task.strata, RATIOS, repeats, seed=0, task="")
    conditions = Conditions(class_weights=weighted)
    for fitted in fit_splits(method, method.settings, task, splits, conditions, None, Compute()):
        yield fitted.partition, choose(method, fitted, TOP)


def accuracies(method, tasks, repeats, weighted):
    """Balanced accuracy in %, for each task and split."""
    scores = {
        (family, name, split.label_ratio, split.repeat): 100
        * balanced_accuracy(task.outcome.labels[split.test], outcome.scores.argmax(axis=1))
        for family, name, task in tasks
        for split, outcome in outcomes(method, task, repeats, weighted)
    }
    return pd.Series(scores).rename_axis(["family", "task", "ratio", "repeat"])


def regions_found(method, seed):
    """The planted regions in the aggregated top 15, and on average in one split's."""
    task, regions = planted(seed)
    importance = np.array([each.importance for _, each in outcomes(method, task, 20, False)])
    chosen = top_regions(importance, TOP)
    top = np.lexsort((-importance.mean(axis=0), -chosen.sum(axis=0)))[:TOP]
    return {
        "aggregated": np.isin(top, regions).sum(),
        "one split": chosen[:, regions].sum(1).mean(),
    }


def show(title, table):
    print(f"\n{title}\n{table.round(2).to_string()}", flush=True)


def ablate():
    tasks, plus = list(development_tasks()), method("idgcn-plus")
    scores = {
        name: accuracies(method(name), tasks, 5, weighted=True)
        for name in ("idgcn-plus", "logistic")
    }
    for name, (grid, constants) in ABLATIONS.items():
        with patch.multiple(discriminant, **constants) if constants else nullcontext():
            scores[name] = accuracies(plus.but(grid=plus.grid | grid), tasks, 5, weighted=True)
    by_task = pd.DataFrame(scores).groupby(["family", "task"], sort=False).mean()
    changes = by_task.sub(by_task["idgcn-plus"], axis=0)
    summary = changes.groupby("family", sort=False).mean().T
    show("idgcn-plus", by_task["idgcn-plus"].groupby("family", sort=False).mean())
    show("Change from it", summary.assign(all=changes.mean(), standard_error=changes.sem()))


def judge():
    tasks = list(judging_tasks())
    for weighted in (False, True):
        # idgcn is slow, so it runs on the first 5 splits, and the lead over it is taken on those.
        scores = pd.DataFrame(
            {
                name: accuracies(method(name), tasks, repeats, weighted)
                for name, repeats in {"idgcn-plus": 20, "logistic": 20, "idgcn": 5}.items()
            }
        )
        scores["quick"] = accuracies(method("idgcn-plus", "quick"), tasks, 20, weighted)
        for rival in ("logistic", "idgcn"):
            scores[f"over {rival}"] = scores["idgcn-plus"] - scores[rival]
        by_task = scores.groupby(["family", "task"], sort=False).mean()
        show(f"class_weights: {weighted}", by_task)
        show("By family", by_task.groupby("family", sort=False).mean())
        show("By label ratio", scores.groupby("ratio").mean())
        show("Over tasks", by_task.agg(["mean", "sem"]))
    for name in ("idgcn-plus", "anova"):
        found = [regions_found(method(name), seed) for seed in range(1000, 1005)]
        show(f"Planted regions in the top {TOP} of {name}", pd.DataFrame(found).T)


if __name__ == "__main__":
    {"ablate": ablate, "judge": judge}[sys.argv[1]]()
