"""Tables of the regions that the methods choose."""

import pandas as pd

from adgraph.report import wording
from adgraph.report.blocks import Blocks, Table
from adgraph.report.results import Results
from adgraph.scoring.ranking import in_top


def over_tasks(results: Results, experiment: str) -> Blocks:
    """A column for each of the paper's rankers, and for those that the report features."""
    rows = results.rows("regions_over_tasks", experiment=experiment)
    methods = results.tabulated_rankers(experiment)
    top = rows[in_top(rows, results.top) & rows["method"].isin(methods)]
    ranks: dict[int, dict[str, object]] = {}
    for row in wording.records(top):
        cells = ranks.setdefault(row.rank, {"Rank": row.rank})
        cells[results.label(row.method)] = results.columns(experiment)[row.region].label
    source = " After Table 2 of Zhu et al." if experiment == "label-ratio" else ""
    yield from Table.of(
        f"top_regions_{experiment}",
        f"The top {results.top} regions over all tasks",
        f"Ranked by the share of splits that chose the region, averaged over the tasks.{source}",
        list(ranks.values()),
    )


def by_task(results: Results, experiment: str, method: str) -> Blocks:
    rows = results.rows("regions", experiment=experiment, method=method)
    yield from Table.of(
        f"regions_{experiment}_{method}",
        f"The top regions of {results.label(method)} in each task",
        "Hedges' g is the difference between the first and the last class in standard "
        "deviations, in all of the task's subjects and before any correction for confounds. It "
        "describes the region, and plays no part in its rank.",
        [
            {
                "Task": row.task,
                "Rank": row.rank,
                "Region": results.columns(experiment)[row.region].label,
                "Chosen (% of splits)": wording.number(100 * row.frequency, 0),
                "Hedges' g": wording.number(row.effect_size, sign="+"),
                "Direction": wording.direction(row),
            }
            for row in wording.records(rows[in_top(rows, results.top)])
        ],
    )


def stability(results: Results, experiment: str) -> Blocks:
    rows = results.rows("stability", experiment=experiment)
    features = {c.name for task in results.tasks(experiment) for c in results.features[task.folder]}
    planted = (
        f" In brackets: how many of the method's top {results.top} are among the "
        f"{len(results.planted & features)} of {len(features)} features that the simulator changed."
    )
    cells: dict[str, dict[str, str]] = {}
    for row in wording.records(rows[~rows["method"].isin(results.ablations)]):
        cell = wording.number(row.stability)
        if results.planted:
            ranking = results.rows(
                "regions", experiment=experiment, task=row.task, method=row.method
            )
            cell += f" ({_count_planted(ranking, results)})"
        # The space keeps a task called Method apart from the first column.
        cells.setdefault(row.method, {"Method": results.label(row.method)})[f"{row.task} "] = cell
    yield from Table.of(
        f"stability_{experiment}",
        "Stability of the chosen regions",
        "Nogueira's index is 1 if every split chooses the same regions, and 0 if they agree only "
        "by chance. The splits share subjects, so a new cohort would agree less."
        + planted
        * bool(results.planted),
        list(cells.values()),
    )


def _count_planted(ranking: pd.DataFrame, results: Results) -> int:
    return int((in_top(ranking, results.top) & ranking["region"].isin(results.planted)).sum())
