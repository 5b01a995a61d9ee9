"""Tasks on which accuracy is measured. IXI and AOMIC are read from the folder in ADGRAPH_REAL_DATA.

The judging tasks had no part in designing a model or its grids: try changes on the others.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from adgraph.data.labels import PAPER_TASKS, class_of_label
from adgraph.data.outcome import Classes
from adgraph.methods.catalog import METHODS
from adgraph.sources.simulator.source import Simulator
from tests.data.people import dataset_of
from tests.sources.reading import read_desikan68

DATA = Path(os.environ.get("ADGRAPH_REAL_DATA", Path(__file__).parents[2] / "shared" / "data"))
PLANTED_EFFECTS = np.linspace(0.6, 1.2, 12)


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


def show(title, table):
    print(f"\n{title}\n{table.round(2).to_string()}", flush=True)
