"""The figures of docs/outcomes.md: `python -m benchmarks.outcomes risk|visits|intervals`."""

import sys
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from adgraph.scoring.scores import overall_rows
from benchmarks.tasks import show
from tests.analyses.methods import cross_validated
from tests.data.people import followed, random_task, relabel, repeated, with_values

# It makes 40% leave within three years, before any event.
LEAVING = 0.24


@threadpool_limits.wrap(limits=1)
def risk_row(seed, visits=1):
    """Out of fold, in 400 people."""
    task, truth = followed(400, seed, leaving=LEAVING, visits=visits)
    outcome, first = task.outcome, task.one_of_each_person()
    row = {"left early": np.mean(~(outcome.cases | outcome.controls)[first])}
    row["two classes"] = (
        outcome.cases[first].sum() / (outcome.cases | outcome.controls)[first].sum()
    )
    row["true risk"] = truth[first].mean()
    for name in ("fusion", "logistic"):
        own = cross_validated(name, task).predictions
        row[name] = own.scores[np.isin(own.subjects, first)].mean()
    return row


@threadpool_limits.wrap(limits=1)
def random_labels_row(seed, name="fusion", people=80):
    """Each person's visits are nearly alike, and their label has nothing to do with them."""
    random, task = np.random.default_rng(seed), random_task(people, 0, seed)
    task = relabel(task, random.permutation(task.outcome.labels))
    visits = repeated(task, random.integers(1, 9, people))
    noise = 0.2 * random.normal(size=visits.features.shape)
    rows = {}
    for key, each in (
        ("first visits", task),
        ("all", replace(visits, features=visits.features + noise)),
    ):
        [row] = overall_rows([cross_validated(name, each, 2, seed)])
        rows |= {f"{key}: score": row["mean"], f"{key}: width": row["ci_high"] - row["ci_low"]}
    return rows | {"false alarm": row["p_chance"] < 0.05}


@threadpool_limits.wrap(limits=1)
def interval_rows(case):
    kind, effect, seed = case
    task = followed(150, seed, effect)[0]
    if kind == "number":
        signal = task.features.iloc[:, [0, 1, 10, 11]].sum(axis=1)
        task = with_values(
            task, values=effect * signal + np.random.default_rng(seed + 1).normal(size=150)
        )
    run = cross_validated("fusion", task, 3, seed)
    key = {"kind": kind, "effect": effect, "alarm": next(overall_rows([run]))["p_chance"] < 0.05}
    return [key | {"metric": m} | run.predictions.summarise(m) for m in run.task.yardstick.metrics]


def intervals(each, cohorts=300):
    """A design's true score is the mean over its cohorts."""
    cases = [(k, e, s) for k in ("event", "number") for e in (0, 0.4) for s in range(cohorts)]
    rows = pd.DataFrame([row for own in each(interval_rows, cases) for row in own])
    by = ["kind", "effect", "metric"]
    truth = rows.groupby(by)["mean"].transform("mean")
    rows["covered"] = (rows["ci_low"] <= truth) & (truth <= rows["ci_high"])
    return 100 * rows.groupby(by)[["mean", "covered", "alarm"]].mean()


if __name__ == "__main__":
    with get_context("spawn").Pool() as pool:
        if "risk" in sys.argv:
            for visits in (1, 8):
                rows = pd.DataFrame(pool.starmap(risk_row, [(seed, visits) for seed in range(100)]))
                show(f"Risk by 3 years, up to {visits} visits", 100 * rows.agg(["mean", "std"]))
        if "visits" in sys.argv:
            for name in ("fusion", "logistic"):
                rows = pd.DataFrame(
                    pool.starmap(random_labels_row, [(s, name) for s in range(100)])
                )
                show(f"Random labels, {name}", 100 * rows.mean())
        if "intervals" in sys.argv:
            show("Intervals", intervals(pool.map))
