"""Scores by sex, age band and site."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adgraph.methods.interface import Floats, Mask
from adgraph.scoring.finished_runs import FinishedRun, Row, Rows
from adgraph.scoring.statistics import ALPHA, SMALLEST_CELL


def subgroup_rows(rivals: Sequence[FinishedRun]) -> Rows:
    """One task's methods. Each person counts once, with the share of right predictions."""
    task = rivals[0].task
    covariates = task.dataset.covariates
    members = [task.dataset.outcome.labels == number for number in range(len(task.classes))]
    groups: dict[tuple[str, str], Mask] = {}
    for by in filter(covariates.__contains__, ("age", "sex", "site")):
        values = _age_bands(covariates[by]) if by == "age" else covariates[by]
        groups |= {
            (by, group): (values == group).to_numpy() for group in sorted(values.dropna().unique())
        }
    for run in rivals:
        predictions = run.tables["predictions"]
        right = predictions["truth"] == predictions["prediction"]
        by_person = right.groupby(predictions["participant_id"]).mean()
        shares = by_person.reindex(covariates.index).to_numpy(float)
        tested = ~np.isnan(shares)
        for (by, group), rows in groups.items():
            if (rows & tested).any():
                by_class = [shares[rows & tested & member] for member in members]
                yield run.key | {"by": by, "group": group} | _scores(by_class)


def _age_bands(ages: pd.Series) -> pd.Series:
    decades = (ages // 10 * 10).clip(upper=90)
    return decades.map(
        lambda start: "90+" if start == 90 else f"{start:.0f}–{start + 9:.0f}", na_action="ignore"
    )


def _scores(by_class: list[Floats]) -> Row:
    everyone = np.concatenate(by_class)
    if len(everyone) < SMALLEST_CELL:
        return {}
    row = {"people": len(everyone), "accuracy": everyone.mean()}
    sizes = np.array([len(shares) for shares in by_class])
    if sizes.min() < SMALLEST_CELL:
        return row
    recalls = np.array([shares.mean() for shares in by_class])
    # Agresti and Caffo's interval: one more right and one more wrong person in each class.
    padded = (recalls * sizes + 1) / (sizes + 2)
    error = np.sqrt(np.sum(padded * (1 - padded) / (sizes + 2))) / len(sizes)
    low, high = np.clip(padded.mean() + np.array([-1, 1]) * ndtri(1 - ALPHA / 2) * error, 0, 1)
    return row | {"balanced_accuracy": recalls.mean(), "ci_low": low, "ci_high": high}
