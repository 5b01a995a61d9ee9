"""The figures of docs/methods/fusion.md: `python -m benchmarks.fusion mri|csf|noise|size`."""

import sys
import time
import tracemalloc
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from adgraph import FusionClassifier
from adgraph.data.assembly import build_dataset
from adgraph.data.cohort import build_cohort
from adgraph.data.design import Design
from adgraph.data.identity import USUAL
from adgraph.data.members import Rules
from adgraph.data.splits import cross_validation_splits
from adgraph.params import Selection
from adgraph.sources.freesurfer.source import Desikan68
from adgraph.sources.own.source import Table
from adgraph.sources.tables.participants import read_participants
from benchmarks.harness import hardware
from benchmarks.tasks import DATA, method, planted, show
from tests.analyses.methods import added_value, finished_run
from tests.data.people import random_task, with_block

MRI_TASKS = [
    ("ixi", "age_group", ["old", "young"]),
    ("ixi", "age_group", ["old", "middle"]),
    ("ixi", "age_group", ["middle", "young"]),
    ("ixi", "sex", ["F", "M"]),
    ("aomic", "sex", ["F", "M"]),
]
CSF_BLOCKS = {
    "markers": ["tau", "p_tau", "Ab_42"],
    "apoe": ["Genotype"],
    "people": ["male", "age_transformed"],
}


def dataset(people, label, classes, inputs):
    """As the pipeline makes it, from each feature set's paths."""
    found = {kind.name: kind.source(list(map(str, at)), USUAL, False).read() for kind, at in inputs}
    kinds = {kind.name: kind for kind, _ in inputs}
    blocks = {n: x.block or kinds[n].block().select(x.features.columns) for n, x in found.items()}
    rules = Rules(Selection(standard_labels=False), dict.fromkeys(found, (classes,)))
    cohort = build_cohort(read_participants(people, label, {}), found, blocks, rules)
    designs = [Design(name, "every", kind.divide_by_head_size) for name, kind in kinds.items()]
    return build_dataset(cohort.subjects, found, blocks, classes, designs, standard_labels=False)


def auc(name, task, repeats=10, seed=0):
    partitions = cross_validation_splits(task.strata, 5, repeats, seed)
    run = finished_run("multimodal", method(name), task, partitions)
    return 100 * run.predictions.summarise("auc")["mean"]


def scores(task, **how):
    return {name: auc(name, task, **how) for name in ("fusion", "logistic")}


def mri_row(folder, label, classes):
    tables = sorted((DATA / folder).glob("*_*.tsv"))
    task = dataset(DATA / folder / "participants.tsv", label, classes, [(Desikan68(), tables)])
    cortex = task.select(task.features.filter(regex="_(volume|thickness)$").columns)
    return scores(task) | {"logistic on the cortex": auc("logistic", cortex)}


def planted_row(seed):
    return scores(planted(seed)[0])


def csf_row(draw):
    """With a `draw`, 30% lack amyloid and tau, and another draw of 30% lack the panel."""
    people, inputs = (
        DATA / "csf/participants.csv",
        [(Table(called="panel"), [DATA / "csf/panel.csv"])],
    )
    inputs += [(Table(called=name, headers=own), [people]) for name, own in CSF_BLOCKS.items()]
    task = dataset(people, "Class", ["Impaired", "Control"], inputs)
    if draw is None:
        return scores(task) | {"people": len(task)}
    features, random = task.features.copy(), np.random.default_rng(draw)
    for block in task.blocks[:2]:
        lacking = random.choice(features.index, round(0.3 * len(task)), replace=False)
        features.loc[lacking, block.features] = np.nan
    return scores(replace(task, features=features), repeats=2, seed=draw) | {"people": len(task)}


def noise_row(seed):
    """Whether ten features of noise, which 70% of 150 people have, are said to add something."""
    task, random = random_task(150, effect=0.5, seed=seed), np.random.default_rng([1, seed])
    noise = np.where(random.random((150, 1)) < 0.7, random.normal(size=(150, 10)), np.nan)
    task = with_block(task, "noise", **{f"x{number}": x for number, x in enumerate(noise.T)})
    row = added_value(task, cross_validation_splits(task.strata, 5, 3, seed)).loc["noise"]
    return {"to the others": row["ci_low"] > 0, "to demographics": row["beyond_ci_low"] > 0}


def size_row(people, features):
    """Ten blocks, of which each person lacks a fifth."""
    random, blocks = np.random.default_rng(0), np.arange(features) % 10
    x, labels = random.normal(size=(people, features)), np.arange(people) % 2
    x[:, blocks == 0] += 0.2 * labels[:, None]
    x[(random.random((people, 10)) < 0.2)[:, blocks]] = np.nan
    tracemalloc.start()
    start = time.perf_counter()
    FusionClassifier(blocks).fit(x, labels)
    row = {"seconds": time.perf_counter() - start, "MB": tracemalloc.get_traced_memory()[1] / 1e6}
    tracemalloc.stop()
    return row


def on_one_core(row, case):
    with threadpool_limits(1):
        return row(*case)


def table(row, cases, workers=None):
    with get_context("spawn").Pool(workers) as pool:
        rows = pool.starmap(on_one_core, [(row, case) for case in cases], chunksize=1)
    return pd.DataFrame(rows, list(map(str, cases))).astype(float)


if __name__ == "__main__":
    if "mri" in sys.argv:
        show("Real labels", real := table(mri_row, MRI_TASKS))
        show("Their mean", real.mean())
        show("Planted atrophy", table(planted_row, [[seed] for seed in range(1000, 1005)]).mean())
    if "csf" in sys.argv:
        show("Complete", table(csf_row, [[None]]))
        show("With gaps", table(csf_row, [[draw] for draw in range(10)]).agg(["mean", "min"]))
    if "noise" in sys.argv:
        show("Said to add, in %", 100 * table(noise_row, [[seed] for seed in range(200)]).mean())
    if "size" in sys.argv:
        sizes = [(n, 300) for n in (300, 2500, 5000, 10000, 20000)] + [(300, 5000), (2000, 5000)]
        show(
            f"People and features, on {hardware()}",
            table(size_row, [sizes[0], *sizes], workers=1)[1:],
        )
