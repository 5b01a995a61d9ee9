"""Region rankings, aggregated over splits and then over tasks."""

import numpy as np
import pandas as pd

from adgraph.methods.interface import Mask
from adgraph.params import EVENT
from adgraph.scoring.finished_runs import FinishedRun, Row, Rows
from adgraph.scoring.metrics import DIGITS
from adgraph.scoring.statistics import stability_index
from adgraph.scoring.top_regions import top_regions


def region_rows(run: FinishedRun, top: int) -> Rows:
    """A method's ranking, with the effect of each region, which has no part in it.

    A method that `selects` takes most features in most splits, some only to cancel the noise of
    others. So its ranking is by `separation`, which counts where a feature was chosen.
    """
    classes, chosen = run.task.classes, _chosen(run, top)
    regions = pd.DataFrame(
        {
            "region": run.regions,
            "frequency": chosen.mean(axis=0),
            "importance": run.by_region("importance").mean(axis=0),
            "separation": (chosen * run.by_region("separation")).mean(axis=0),
        }
    ).join(run.task.effects, on="region")
    key = run.key | {"positive": classes[0], "reference": classes[-1]}
    if not run.task.has_classes:
        more = "earlier" if run.task.dataset.outcome.kind == EVENT else "higher"
        key |= {"positive": f"{more} {run.task.name}", "reference": None}
    yield from _ranked(regions, "separation" if run.method.selects else "frequency", key)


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
    """Each method's ranking over its tasks of classes, and in how many a region is in the top.

    It is by `separation`, so that what is chosen in a task at chance counts for little.
    """
    regions = regions.dropna(subset="reference")
    marked = regions.assign(tasks=in_top(regions, top))
    means = dict.fromkeys(("frequency", "importance", "separation"), "mean")
    for (experiment, method), rows in marked.groupby(["experiment", "method"], sort=False):
        pooled = rows.groupby("region", as_index=False).agg(means | {"tasks": "sum"})
        yield from _ranked(pooled, "separation", {"experiment": experiment, "method": method})


def ranked_by(regions: pd.DataFrame, measure: str) -> pd.DataFrame:
    """In order of a column, and then of importance."""
    # Rounding keeps the order of a sum from breaking a tie.
    order = np.lexsort((-regions["importance"], -regions[measure].round(DIGITS)))
    return regions.iloc[order].assign(rank=np.arange(1, len(regions) + 1))


def _chosen(run: FinishedRun, top: int) -> Mask:
    importance = run.by_region("importance")
    return importance > 0 if run.method.selects else top_regions(importance, top)


def _ranked(regions: pd.DataFrame, measure: str, key: Row) -> Rows:
    for row in ranked_by(regions, measure).to_dict("records"):
        yield key | {str(name): value for name, value in row.items()}
