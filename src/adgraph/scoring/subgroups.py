"""Scores by sex, age band and site."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adgraph.methods.interface import Mask
from adgraph.params import EVENT, NUMBER
from adgraph.scoring.finished_runs import FinishedRun, Row, Rows
from adgraph.scoring.statistics import ALPHA, SMALLEST_CELL

FEWEST_FOR_A_SCORE = 30
# R² within an age band would say how narrow the band is.
SUBGROUP_METRICS = {NUMBER: "mae", EVENT: "c_index"}


def subgroup_rows(rivals: Sequence[FinishedRun]) -> Rows:
    """One task's methods."""
    task = rivals[0].task
    covariates = task.dataset.covariates
    groups: dict[tuple[str, str], Mask] = {}
    for by in filter(covariates.__contains__, ("age", "sex", "site")):
        values = _age_bands(covariates[by]) if by == "age" else covariates[by]
        groups |= {
            (by, group): (values == group).to_numpy() for group in sorted(values.dropna().unique())
        }
    for run, ((by, group), members) in product(rivals, groups.items()):
        if (rows := members[run.predictions.subjects]).any():
            row = (_of_classes if task.has_classes else _of_values)(run, rows)
            yield run.key | {"by": by, "group": group} | row


def _of_values(run: FinishedRun, rows: Mask) -> Row:
    own, metric = (
        run.predictions_in(run.predictions.table[rows]),
        SUBGROUP_METRICS[run.task.dataset.outcome.kind],
    )
    people = len(np.unique(own.dataset.people[own.subjects]))
    if people < FEWEST_FOR_A_SCORE:
        return {"people": people} if people >= SMALLEST_CELL else {}
    score = own.summarise(metric)
    return {"people": people, "metric": metric, "score": score["mean"]} | score


def _age_bands(ages: pd.Series) -> pd.Series:
    decades = (ages // 10 * 10).clip(upper=90)
    return decades.map(
        lambda start: "90+" if start == 90 else f"{start:.0f}–{start + 9:.0f}", na_action="ignore"
    )


def _of_classes(run: FinishedRun, rows: Mask) -> Row:
    """Each person counts once, with their share of right predictions."""
    table, dataset = run.predictions.table, run.task.dataset
    subjects = run.predictions.subjects[rows]
    right = pd.Series(table["truth"].to_numpy()[rows] == table["prediction"].to_numpy()[rows])
    people, labels = dataset.people[subjects], dataset.outcome.labels[subjects]
    everyone = right.groupby(people).mean()
    if len(everyone) < SMALLEST_CELL:
        return {}
    row = {"people": len(everyone), "accuracy": everyone.mean()}
    members = (labels == number for number in range(len(run.task.classes)))
    by_class = [right[own].groupby(people[own]).mean() for own in members]
    sizes = np.array([len(shares) for shares in by_class])
    if sizes.min() < SMALLEST_CELL:
        return row
    recalls = np.array([shares.mean() for shares in by_class])
    # Agresti and Caffo's interval: one more right and one more wrong person in each class.
    padded = (recalls * sizes + 1) / (sizes + 2)
    error = np.sqrt(np.sum(padded * (1 - padded) / (sizes + 2))) / len(sizes)
    low, high = np.clip(padded.mean() + np.array([-1, 1]) * ndtri(1 - ALPHA / 2) * error, 0, 1)
    return row | {"balanced_accuracy": recalls.mean(), "ci_low": low, "ci_high": high}
