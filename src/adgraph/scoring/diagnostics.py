"""Summaries of what the runs record beside their classifications."""

import json
from collections import Counter

import numpy as np
import pandas as pd

from adgraph.scoring.finished_runs import FinishedRun, Rows
from adgraph.scoring.statistics import ALPHA, permutation_p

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


def sensitivity_rows(run: FinishedRun) -> Rows:
    scores = run.tables["sensitivity"].set_index("split")
    for (parameter, value), rows in scores.groupby(["parameter", "value"]):
        for metric in ("accuracy", "balanced_accuracy"):
            key = run.key | {"parameter": parameter, "value": value, "metric": metric}
            yield key | run.summarise(rows[metric])


def regression_rows(run: FinishedRun) -> Rows:
    """RMSE and Pearson's r on each test fold, and the SD of the score for scale."""
    predictions = run.tables["predictions"].astype({"truth": float, "prediction": float})
    for score, rows in predictions.dropna(subset="truth").groupby("score"):
        split, pair = rows["split"], rows[["truth", "prediction"]]
        rmse = (rows["truth"] - rows["prediction"]).pow(2).groupby(split).mean().pow(0.5)
        centred = pair - pair.groupby(split).transform("mean")
        spread = centred.pow(2).groupby(split).sum().prod(axis=1).pow(0.5)
        varies = pair.groupby(split).nunique().min(axis=1) > 1
        r = centred.prod(axis=1).groupby(split).sum() / spread.where(varies)
        key = run.key | {"score": score}
        key["score_sd"] = rows.drop_duplicates("participant_id")["truth"].std()
        yield key | {"metric": "rmse"} | run.summarise(rmse, high=np.inf)
        yield key | {"metric": "r"} | run.summarise(r, low=-1)


def permutation_rows(run: FinishedRun) -> Rows:
    scores: pd.Series = (
        run.tables["permutations"].groupby("permutation")["balanced_accuracy"].mean()
    )
    observed, null = scores[0], scores.drop(0)
    yield run.key | {
        "balanced_accuracy": observed,
        "null_mean": null.mean(),
        "null_95": null.quantile(1 - ALPHA),
        "permutations": len(null),
        "p": permutation_p(observed, null.to_numpy()),
    }
