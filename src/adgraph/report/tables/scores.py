"""Tables of scores, and of tests between methods."""

from typing import Any

import numpy as np
import pandas as pd

from adgraph.analyses.analysis import Task
from adgraph.params import CLASS
from adgraph.report import wording
from adgraph.report.blocks import Blocks, Table
from adgraph.report.primary import primaries
from adgraph.report.results import Results
from adgraph.report.wording import METRIC_NAMES, p_value, percent, records, with_interval, with_sd
from adgraph.scoring.statistics import SMALLEST_CELL
from adgraph.scoring.subgroups import FEWEST_FOR_A_SCORE, SUBGROUP_METRICS

MEANS = (
    " With over two classes, sensitivity, specificity and AUC are means of each against the rest."
)
SAME_ANSWER = (
    "A final model that did not clearly beat chance in its own cross-validation gives everyone "
    "the same answer, and so scores exactly as chance does."
)
_TESTS = (
    "Differences are in percentage points, with corrected 95% confidence intervals. The plain p "
    "is the paired t-test, which overlapping splits make too small; the corrected p allows for "
    "them; Holm's p also allows for all pairs of methods in the task."
)
_QUOTE = "Quote Holm's p."


def score_cells(rows: pd.DataFrame) -> dict[str, str]:
    """Of one run's rows of scores.tsv."""
    return {
        _heading(row.metric): wording.figure(row.metric, row.mean, row) for row in records(rows)
    }


def task_with_positive(task: Task) -> str:
    return f"{task.name} ({task.classes[0]} is positive)" if len(task.classes) == 2 else task.name


def _heading(metric: str) -> str:
    return METRIC_NAMES[metric] + wording.in_percent(metric)


def scores(results: Results, experiment: str) -> Blocks:
    rows = []
    for run in results.runs(experiment):
        for ratio, own in results.rows_of(run, "scores").groupby("label_ratio", dropna=False):
            key = {"Task": task_with_positive(run.task), "Method": results.label(run.method.name)}
            key |= (
                {"Labelled (%)": f"{100 * own['label_ratio'].max():g}"} if pd.notna(ratio) else {}
            )
            rows.append(key | score_cells(own))
    title, over, source = {
        "label-ratio": ("Scores with few labels", "splits", ""),
        "nested-cv": (
            "Scores in nested cross-validation",
            "test folds",
            "After Table 1 of Liu et al.",
        ),
        "multimodal": ("Scores on all blocks", "test folds", ""),
    }[experiment]
    many = any(len(task.classes) > 2 for task in results.tasks(experiment))
    caption = f"Means over the {over}, with 95% confidence intervals.{MEANS * many}"
    yield from Table.of(f"scores_{experiment}", title, caption, _by_task(rows), source)


def unseen_sites(results: Results) -> Blocks:
    rows = [
        {"Task": task_with_positive(run.task), "Method": results.label(run.method.name)}
        | {"People": overall.tested, "Sites": overall.n}
        | score_cells(results.rows_of(run, "scores"))
        | {"Above chance": wording.verdict(overall)}
        for run in sorted(results.runs("leave-site-out"), key=results.task_order)
        for overall in records(results.rows_of(run, "overall"))
    ]
    yield from Table.of(
        "scores_leave-site-out",
        "Scores on sites that were left out of training",
        "Each person was scored by a model that never saw their site, and all these predictions "
        "were pooled. The 95% confidence intervals allow for the differences between sites, of "
        f"which a few can show little. The verdict is on {wording.metric_words(results.metric)}, "
        "at the 5% level. Unlike that on the primary method alone, it is corrected for the number "
        "of methods.",
        rows,
    )


def graph_change(results: Results) -> Blocks:
    rows = [
        {
            "Task": row.task,
            "Method": results.label(row.method),
            "Weight moved (%)": percent(row.graph_shift),
            "Of that, to self-loops (%)": percent(
                row.graph_shift_to_self / (row.graph_shift or np.nan)
            ),
            "Within a class, before (%)": percent(row.within_class_before),
            "After (%)": percent(row.within_class_after),
        }
        for row in records(results.graph_changes)
    ]
    yield from Table.of(
        "graph_change",
        "How much each method changed its graph",
        "Means over the splits, against the fixed graph of nearest neighbours. A self-loop is a "
        "subject's edge to themselves. The last two columns are the share of the weight between "
        "test subjects that joins two of one class. The ablations ran at the largest label ratio.",
        _by_task(rows),
    )


def leader_tests(results: Results, experiment: str) -> Blocks:
    leaders = results.rows("overall", experiment=experiment).drop_duplicates("task")
    yield from Table.of(
        f"tests_leader_{experiment}",
        f"{wording.ANALYSES[experiment]}: each task's best method against the others, in "
        f"{wording.metric_words(results.metric)}",
        _TESTS,
        [
            {"Task": f"{leader.task}: {results.label(leader.method)}"} | row
            for leader in records(leaders)
            for row in _tests(results, experiment, leader.task, leader.method, results.metric)
        ],
        _QUOTE,
    )


def proposed_tests(results: Results, experiment: str) -> Blocks:
    method = results.proposed(experiment).name
    yield from Table.of(
        f"tests_{method}",
        f"{results.label(method)} against the others, in accuracy",
        f"The paper's own method on the paper's own metric, over all splits. {_TESTS}",
        [
            {"Task": task.name} | row
            for task in results.tasks(experiment)
            for row in _tests(results, experiment, task.name, method, "accuracy")
        ],
        _QUOTE,
    )


def selection(results: Results) -> Blocks:
    shown = {"n_selected": ("Features selected", 1), "reconstruction_error": ("Error", 2)}
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for row in records(results.rows("diagnostics", experiment="nested-cv", metric=list(shown))):
        heading, digits = shown[row.metric]
        key = {"Task": row.task, "Method": results.label(row.method)}
        rows.setdefault((row.task, row.method), key)[heading] = with_sd(row, 1, digits)
    yield from Table.of(
        "selection",
        "Number of selected features, and reconstruction error",
        "Mean ± SD over the training folds. The error is the selection's mean squared error on "
        "z-scored targets.",
        _by_task(list(rows.values())),
        "After Table 2 of Liu et al.",
    )


def regression(results: Results) -> Blocks:
    rmse, r = (records(results.rows("regression", metric=name)) for name in ("rmse", "r"))
    yield from Table.of(
        "regression",
        "Prediction of clinical scores",
        "Multi-kernel regression: means over the test folds, with corrected 95% confidence "
        "intervals. Predicting the mean for everyone would give an RMSE near the score's SD.",
        [
            {
                "Task": error.task,
                "Method": results.label(error.method),
                "Score": "MMSE" if error.score == "mmse" else error.score,
                "SD": wording.number(error.score_sd),
                "RMSE": with_interval(error.mean, error, 1, 2),
                "r": with_interval(correlation.mean, correlation, 1, 2),
            }
            for error, correlation in zip(rmse, r, strict=True)
        ],
    )


def permutation(results: Results) -> Blocks:
    yield from Table.of(
        "permutation",
        "Permutation test of the whole nested procedure",
        f"{METRIC_NAMES[results.metric]} in %, with tuning and selection repeated for each shuffle "
        "of the labels. The smallest possible p is 1 / (shuffles + 1).",
        [
            {
                "Task": row.task,
                "Method": results.label(row.method),
                "True labels": percent(row.score),
                "Shuffled, mean": percent(row.null_mean),
                "95th percentile": percent(row.null_95),
                "Shuffles": row.permutations,
                "p": p_value(row.p),
            }
            for row in records(results.rows("permutation"))
        ],
    )


def subgroups(results: Results, experiment: str) -> Blocks:
    rows = []
    primary = {run.task.name: run.method.name for run in primaries(results)}
    for task, own in results.rows("overall", experiment=experiment).groupby("task", sort=False):
        methods = list(own["method"])
        method = primary[str(task)] if primary.get(str(task)) in methods else methods[0]
        groups = results.rows("subgroups", experiment=experiment, task=task, method=method)
        rows += [
            {
                "Task": f"{task}: {results.label(method)}",
                "Subgroup": f"{row.by.capitalize()} {row.group}",
                "People": int(row.people),
            }
            | _subgroup_scores(results, row)
            for row in records(groups.dropna(subset="people"))
        ]
    needs = f"A score needs {FEWEST_FOR_A_SCORE} people."
    if results.kind == CLASS:
        needs = f"Balanced accuracy needs {SMALLEST_CELL} people of every class."
    counts = (
        " They add up to those who were tested in any split, which can be fewer than the task’s "
        "people."
        if experiment == "label-ratio"
        else " They add up to the task’s people."
    )
    yield from Table.of(
        f"subgroups_{experiment}",
        f"{wording.ANALYSES[experiment]}: scores by age, sex and site",
        "For the primary method or, where that did not run, the best. The 95% confidence intervals "
        f"are approximate. {needs} Groups that would reveal a count under {SMALLEST_CELL} are "
        f"joined as others, and left out if that joins all.{counts}"
        + " Someone whose visits fall in two groups is in both."
        * (results.procedure.visit_window is not None),
        rows,
    )


def _subgroup_scores(results: Results, row: Any) -> dict[str, str]:
    if metric := SUBGROUP_METRICS.get(results.kind):
        return {_heading(metric): wording.figure(metric, row.score, row)}
    return {
        "Accuracy (%)": with_interval(row.accuracy, wording.interval_of(row, "accuracy")),
        "Balanced accuracy (%)": with_interval(row.balanced_accuracy, row),
    }


def frozen(results: Results) -> Blocks:
    of_classes = results.kind == CLASS
    metrics = (
        ("balanced_accuracy", "auc", "brier", "log_loss")
        if of_classes
        else results.yardstick.metrics
    )
    yield from Table.of(
        "frozen_models",
        "Cross-validation of the final models",
        "With 95% confidence intervals. Each person was scored once, by a model that was tuned, "
        "fitted and calibrated on other folds. These folds are not those of the other tables, and "
        "a model that does not clearly beat chance here gives everyone the same answer, so one "
        "method’s scores can differ between the tables."
        + " In the last two columns, lower is better, and classes weigh as in training."
        * of_classes,
        [
            {"Task": f"{row.task}, {wording.lower_first(wording.ANALYSES[row.experiment])}"}
            | {"Method": results.label(row.method)}
            | {
                _heading(name): wording.figure(
                    name, getattr(row, name), wording.interval_of(row, name)
                )
                for name in metrics
            }
            for row in records(
                results.rows("frozen").sort_values(["experiment", "task", "log_loss"])
            )
        ],
        "These are the models that adgraph predict uses. Quote the other tables’ scores, which "
        "rest on more splits.",
    )


def _tests(
    results: Results, experiment: str, task: str, method: str, metric: str
) -> list[dict[str, str]]:
    return [
        {
            "Against": results.label(row.other),
            "Difference": with_interval(row.difference, row),
            "Plain p": p_value(row.p_plain),
            "Corrected p": p_value(row.p_corrected),
            "Holm's p": p_value(row.p_holm),
        }
        for row in records(results.leads(experiment, task, method, metric))
    ]


def _by_task(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    tasks = [row["Task"] for row in rows]
    return sorted(rows, key=lambda row: tasks.index(row["Task"]))
