"""Tables of the regions that the methods choose."""

import numpy as np
import pandas as pd

from adgraph.params import CLASS, EVENT, NUMBER
from adgraph.report import wording
from adgraph.report.blocks import Blocks, Table
from adgraph.report.results import Results
from adgraph.scoring.ranking import in_top, ranked_by

_SEPARATION = (
    "Separation is the share of a region's variance that goes with the outcome in a split's "
    "labelled subjects, and counts as zero in the splits that did not choose the region."
)


# Each effect's heading, its meaning, and its value where there is none.
_EFFECTS = {
    CLASS: (
        "Hedges' g",
        "Hedges' g is the difference between the positive and the reference class in standard "
        "deviations",
        "zero",
    ),
    NUMBER: (
        "Correlation",
        "The correlation is Pearson's, of the feature with the outcome",
        "zero",
    ),
    EVENT: (
        "Hazard ratio",
        "The hazard ratio is for one standard deviation of the feature alone",
        "1",
    ),
}


def over_tasks(results: Results, experiment: str) -> Blocks:
    yield from Table.of(
        f"top_regions_{experiment}",
        f"The top {results.top} regions over all tasks",
        f"Ranked by separation, averaged over the tasks. {_SEPARATION} So a task at chance counts "
        "for little, and so does a region that only cancels the noise of others.",
        _ranks(results, experiment, "separation"),
    )


def most_chosen(results: Results, experiment: str) -> Blocks:
    source = {"label-ratio": "Table 2 of Zhu et al.", "nested-cv": "section 4.2 of Liu et al."}
    yield from Table.of(
        f"most_chosen_{experiment}",
        f"The {results.top} regions that were chosen most often",
        "Ranked by the share of splits that chose the region, averaged over the tasks. A region "
        "can be chosen without differing between the classes.",
        _ranks(results, experiment, "frequency"),
        f"After {source[experiment]}",
    )


def by_task(results: Results, experiment: str, method: str) -> Blocks:
    rows = results.rows("regions", experiment=experiment, method=method)
    selects = results.methods[method].selects
    ranked = f"Ranked by separation. {_SEPARATION}" if selects else "Ranked by how often chosen."
    corrected = " and after the correction for confounds" * bool(results.procedure.confounds)
    understated = " Where a confound differs between the classes, correcting for it shrinks g."
    heading, meaning, none = _EFFECTS[results.kind]
    if results.kind == EVENT:
        rows = rows.assign(**{n: np.exp(rows[n]) for n in ("effect_size", "ci_low", "ci_high")})
    yield from Table.of(
        f"regions_{experiment}_{method}",
        f"The top regions of {results.label(method)} in each task",
        f"{ranked} {meaning}, in all of the task's subjects{corrected}, with its 95% confidence "
        f"interval. It has a direction only if that excludes {none}, and plays no part in the "
        "rank. Its p is corrected for the false discovery rate over all of the task's features."
        + understated
        * (bool(corrected) and results.kind == CLASS),
        [
            {
                "Task": row.task,
                "Region": results.columns(experiment)[row.region].label,
                "Rank": row.rank,
                "Chosen (% of splits)": wording.number(100 * row.frequency, 0),
                **({"Separation (%)": wording.percent(row.separation)} if selects else {}),
                heading: wording.with_interval(row.effect_size, row, 1, 2),
                "Corrected p": wording.p_value(row.p_fdr),
                "Direction": None if pd.isna(row.direction) else wording.direction(row),
            }
            for row in wording.records(rows[in_top(rows, results.top)])
        ],
    )


def stability(results: Results, experiment: str) -> Blocks:
    rows = results.rows("stability", experiment=experiment)
    features = {c.name for task in results.tasks(experiment) for c in results.features[task.folder]}
    planted = (
        f" The last column counts the method's top {results.top} that are among the "
        f"{len(results.planted & features)} of {len(features)} features that the simulator changed."
    )
    cells = []
    for row in wording.records(rows[~rows["method"].isin(results.ablations)]):
        key = {"Task": row.task, "Method": results.label(row.method)}
        cells.append(key | {"Stability": wording.number(row.stability)})
        if results.planted:
            own = results.rows("regions", experiment=experiment, task=row.task, method=row.method)
            cells[-1]["Planted"] = _count_planted(own, results)
    yield from Table.of(
        f"stability_{experiment}",
        "Stability of the chosen regions",
        "Nogueira's index is 1 if every split chooses the same regions, and 0 if they agree only "
        "by chance. The splits share subjects, so a new cohort would agree less."
        + planted
        * bool(results.planted),
        cells,
    )


def _ranks(results: Results, experiment: str, measure: str) -> list[dict[str, object]]:
    """A column for each of the paper's rankers, and for those that the report features."""
    methods = results.tabulated_rankers(experiment)
    rows = results.rows("regions_over_tasks", experiment=experiment, method=methods)
    ranks: dict[int, dict[str, object]] = {}
    for method, own in rows.groupby("method", sort=False):
        ranking = ranked_by(own, measure)
        for row in wording.records(ranking[in_top(ranking, results.top)]):
            cells = ranks.setdefault(row.rank, {"Rank": row.rank})
            cells[results.label(str(method))] = results.columns(experiment)[row.region].label
    return list(ranks.values())


def _count_planted(ranking: pd.DataFrame, results: Results) -> int:
    return int((in_top(ranking, results.top) & ranking["region"].isin(results.planted)).sum())
