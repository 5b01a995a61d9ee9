"""Summaries of what the runs record beside their classifications."""

import json
from collections import Counter

import numpy as np

from adgraph.scoring.finished_runs import FinishedRun, Rows

# Each with the largest value that it can take.
DIAGNOSTICS = {
    "top_accuracy": 1,
    "top_balanced_accuracy": 1,
    "n_selected": np.inf,
    "reconstruction_error": np.inf,
    "graph_shift": np.inf,
    "graph_weight": np.inf,
    "converged": 1,
    "gpu": 1,
}


def diagnostic_rows(run: FinishedRun) -> Rows:
    for metric, highest in DIAGNOSTICS.items():
        if metric in run.splits and run.splits[metric].notna().any():
            yield run.key | {"metric": metric} | run.summarise(run.splits[metric], high=highest)


def setting_rows(run: FinishedRun) -> Rows:
    """The share of splits that chose each value of each tuned setting."""
    choices = Counter(
        (name, json.dumps(value))
        for setting in run.splits["setting"].dropna()
        for name, value in json.loads(setting).items()
    )
    for (name, value), count in sorted(choices.items()):
        yield run.key | {"setting": name, "value": value, "share": count / len(run.splits)}
