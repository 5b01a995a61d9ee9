"""All summary tables of a study. They hold aggregates only."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from adgraph.scoring import diagnostics as side_analyses
from adgraph.scoring import ranking
from adgraph.scoring import scores as scoring
from adgraph.scoring.confound_check import confound_rows
from adgraph.scoring.finished_runs import FinishedRun, Row, TaskCohort
from adgraph.scoring.subgroups import subgroup_rows

EXPERIMENTS = ("label-ratio", "nested-cv")

_RUN = "experiment task method"
_SCORE = "mean sd n ci_low ci_high"
COLUMNS = {
    "scores": f"experiment task positive method label_ratio metric {_SCORE}",
    "overall": f"{_RUN} {_SCORE} accuracy auc chance p_chance p_chance_holm",
    "comparisons": f"{_RUN} other label_ratio metric difference ci_low ci_high n "
    "p_plain p_corrected p_holm",
    "roc": f"{_RUN} false_positive_rate true_positive_rate",
    "subgroups": f"{_RUN} by group people accuracy balanced_accuracy ci_low ci_high",
    "confounds": "experiment task predictor variables balanced_accuracy chance p p_holm",
    "regions": f"{_RUN} region rank frequency importance effect_size direction positive reference",
    "regions_over_tasks": "experiment method region rank frequency importance tasks",
    "stability": f"{_RUN} stability mean_chosen n",
    "diagnostics": f"{_RUN} metric {_SCORE}",
    "settings": f"{_RUN} setting value share",
    "sensitivity": f"task method parameter value metric {_SCORE}",
    "regression": f"task method score metric {_SCORE} score_sd",
    "permutation": "task method balanced_accuracy null_mean null_95 permutations p",
    "frozen": f"{_RUN} balanced_accuracy auc brier log_loss calibration_error",
    "cost": "method fits epochs",
    "plot": "series task method label_ratio balanced_accuracy",
}
_SIDE_ANALYSES = {
    "sensitivity": side_analyses.sensitivity_rows,
    "regression": side_analyses.regression_rows,
    "permutation": side_analyses.permutation_rows,
}


def summarise(
    tasks: Sequence[TaskCohort], runs: Sequence[FinishedRun], top: int, seed: int
) -> dict[str, pd.DataFrame]:
    """The tables of `COLUMNS` that follow from all runs but the frozen models'."""
    rows: dict[str, list[Row]] = defaultdict(list)
    rivals = defaultdict(list)
    for task in tasks:
        rows["confounds"] += confound_rows(task, seed)
    for run in runs:
        if run.analysis in _SIDE_ANALYSES:
            rows[run.analysis] += _SIDE_ANALYSES[run.analysis](run)
        elif "predictions" in run.tables:
            rivals[run.analysis, run.task.name].append(run)
            rows["scores"] += scoring.score_rows(run)
        if run.analysis in EXPERIMENTS:
            rows["diagnostics"] += side_analyses.diagnostic_rows(run)
            rows["settings"] += side_analyses.setting_rows(run)
            if "predictions" in run.tables:
                rows["roc"] += scoring.roc_rows(run)
                rows["plot"] += _plot_rows(run)
            if run.regions:
                rows["regions"] += ranking.region_rows(run, top)
                rows["stability"] += ranking.stability_rows(run, top)
    for group in rivals.values():
        rows["overall"] += scoring.overall_rows(group)
        rows["comparisons"] += scoring.comparison_rows(group)
        rows["subgroups"] += subgroup_rows(group)
    regions = summary_table("regions", rows["regions"])
    rows["regions_over_tasks"] += ranking.regions_over_tasks(regions, top)
    return {name: summary_table(name, rows[name]) for name in COLUMNS}


def summary_table(name: str, rows: Sequence[Row]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=COLUMNS[name].split())


def _plot_rows(run: FinishedRun) -> list[Row]:
    """Cross-validation is drawn at the share of subjects that it trains on."""
    n_train, n_test = run.splits["n_train"].sum(), run.splits["n_test"].sum()
    ratios = run.splits["label_ratio"].fillna(round(n_train / (n_train + n_test), 2))
    key = run.key | {"series": f"{run.task.name}: {run.method} ({run.analysis})"}
    scores = pd.Series(run.metrics["balanced_accuracy"], run.splits.index)
    return [
        key | {"label_ratio": ratio, "balanced_accuracy": score}
        for ratio, score in scores.groupby(ratios).mean().items()
    ]
