"""Scores by sex, age band and site."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from adgraph.methods.interface import Mask
from adgraph.params import EVENT, NUMBER
from adgraph.scoring.disclosure import NOT_GIVEN, OTHERS, to_pool
from adgraph.scoring.finished_runs import FinishedRun, Row, Rows, TaskCohort
from adgraph.scoring.statistics import SMALLEST_CELL, balanced_interval, wilson

FEWEST_FOR_A_SCORE = 30
# R² within an age band would say how narrow the band is.
SUBGROUP_METRICS = {NUMBER: "mae", EVENT: "c_index"}


def subgroup_rows(rivals: Sequence[FinishedRun]) -> Rows:
    """One task's methods."""
    task = rivals[0].task
    covariates = task.dataset.covariates
    groups: dict[tuple[str, str], Mask | None] = {}
    for by in filter(covariates.__contains__, ("age", "sex", "site")):
        values = _age_bands(covariates[by]) if by == "age" else covariates[by]
        groups |= {(by, name): rows for name, rows in _groups(task, by, values).items()}
    for run, ((by, group), members) in product(rivals, groups.items()):
        row = run.key | {"by": by, "group": group}
        if members is None:
            yield row
        elif (rows := members[run.predictions.subjects]).any():
            people = {"people": len(set(task.dataset.people[run.predictions.subjects[rows]]))}
            scores = (_of_classes if task.has_classes else _of_values)(run, rows)
            yield row | people | (scores if group != NOT_GIVEN else {})


def _groups(task: TaskCohort, by: str, values: pd.Series) -> dict[str, Mask | None]:
    """Everyone is in one. A group that is among the `OTHERS` has no members of its own.

    The report gives the sexes and the sites of each class, so those must be safe class by class.
    """
    dataset = task.dataset
    classes = dataset.outcome.labels * (task.has_classes and by != "age")
    people = pd.Series(dataset.people).groupby([values.to_numpy(), classes]).nunique()
    pooled = to_pool(people.unstack(fill_value=0)) if len(people) else []
    groups: dict[str, Mask | None] = {
        name: None if name in pooled else (values == name).to_numpy()
        for name in sorted(values.dropna().unique())
    }
    if len(pooled) < len(groups):
        groups |= {OTHERS: values.isin(pooled).to_numpy(), NOT_GIVEN: values.isna().to_numpy()}
    return groups


def _of_values(run: FinishedRun, rows: Mask) -> Row:
    own, metric = (
        run.predictions_in(run.predictions.table[rows]),
        SUBGROUP_METRICS[run.task.dataset.outcome.kind],
    )
    people = len(np.unique(own.dataset.people[own.subjects]))
    if people < FEWEST_FOR_A_SCORE:
        return {}
    score = own.summarise(metric)
    return {"metric": metric, "score": score["mean"]} | score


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
    ends = wilson(everyone.mean(), len(everyone))
    row = {"accuracy": everyone.mean()} | {f"accuracy_{end}": x for end, x in ends.items()}
    members = (labels == number for number in range(len(run.task.classes)))
    by_class = [right[own].groupby(people[own]).mean() for own in members]
    sizes = np.array([len(shares) for shares in by_class])
    if sizes.min() < SMALLEST_CELL:
        return row
    recalls = np.array([shares.mean() for shares in by_class])
    return row | {"balanced_accuracy": recalls.mean()} | balanced_interval(recalls, sizes)
