"""Summaries of what the runs record beside their classifications."""

import json
from collections import Counter

import numpy as np

from adgraph.scoring.finished_runs import FinishedRun, Rows

# Each with the largest value that it can take.
DIAGNOSTICS = {
    "n_selected": np.inf,
    "reconstruction_error": np.inf,
    **dict.fromkeys(("graph_shift", "graph_shift_to_self"), 1),
    **dict.fromkeys(("self_weight_before", "self_weight_after"), 1),
    **dict.fromkeys(("within_class_before", "within_class_after", "within_class_chance"), 1),
    "graph_weight": np.inf,
    "converged": 1,
    "gpu": 1,
}


def diagnostic_rows(run: FinishedRun) -> Rows:
    if "top_predictions" in run.tables:
        on_top_regions = run.predictions_in(run.tables["top_predictions"])
        for metric in ("accuracy", "balanced_accuracy"):
            yield run.key | {"metric": f"top_{metric}"} | on_top_regions.summarise(metric)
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
