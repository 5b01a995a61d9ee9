"""Region rankings, aggregated over splits and then over tasks."""

import numpy as np
import pandas as pd

from adgraph.methods.interface import Mask
from adgraph.scoring.finished_runs import FinishedRun, Rows
from adgraph.scoring.statistics import stability_index
from adgraph.scoring.top_regions import top_regions


def region_rows(run: FinishedRun, top: int) -> Rows:
    """Regions by how often they were chosen, each with the first class's effect against the last.

    The effect describes all of the task's subjects. It has no part in the ranking.
    """
    classes, effect = run.task.classes, run.task.effects[run.regions].to_numpy()
    regions = pd.DataFrame(
        {
            "region": run.regions,
            "frequency": _chosen(run, top).mean(axis=0),
            "importance": run.importance.mean(axis=0),
            "effect_size": effect,
            "direction": np.select([effect < 0, effect > 0], ["lower", "higher"], ""),
        }
    )
    key = run.key | {"positive": classes[0], "reference": classes[-1]}
    for row in _ranked(regions).to_dict("records"):
        yield key | {str(name): value for name, value in row.items()}


def stability_rows(run: FinishedRun, top: int) -> Rows:
    chosen = _chosen(run, top)
    yield run.key | {
        "stability": stability_index(chosen),
        "mean_chosen": chosen.sum(axis=1).mean(),
        "n": len(chosen),
    }


def in_top(regions: pd.DataFrame, top: int) -> pd.Series:
    """Which rows of a ranking are its top regions. One that no split chose is not among them."""
    return (regions["rank"] <= top) & (regions["frequency"] > 0)


def regions_over_tasks(regions: pd.DataFrame, top: int) -> Rows:
    """Each method's ranking by mean frequency, and the number of tasks whose top holds a region."""
    marked = regions.assign(tasks=in_top(regions, top))
    for (experiment, method), rows in marked.groupby(["experiment", "method"], sort=False):
        pooled = rows.groupby("region", as_index=False).agg(
            frequency=("frequency", "mean"),
            importance=("importance", "mean"),
            tasks=("tasks", "sum"),
        )
        key = {"experiment": experiment, "method": method}
        for row in _ranked(pooled).to_dict("records"):
            yield key | {str(name): value for name, value in row.items()}


def _chosen(run: FinishedRun, top: int) -> Mask:
    return run.importance > 0 if run.method.selects else top_regions(run.importance, top)


def _ranked(regions: pd.DataFrame) -> pd.DataFrame:
    # Rounding keeps the order of a sum from breaking a tie.
    order = np.lexsort((-regions["importance"], -regions["frequency"].round(12)))
    return regions.iloc[order].assign(rank=np.arange(1, len(regions) + 1))
