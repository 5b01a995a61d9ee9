"""Tables of scores, and of tests between methods."""

from typing import Any

import numpy as np
import pandas as pd

from adgraph.params import CLASS
from adgraph.report import wording
from adgraph.report.blocks import Blocks, Table
from adgraph.report.results import Results
from adgraph.report.wording import METRIC_NAMES, p_value, percent, records, with_interval, with_sd
from adgraph.scoring.statistics import SMALLEST_CELL
from adgraph.scoring.subgroups import FEWEST_FOR_A_SCORE, SUBGROUP_METRICS

_TESTS = (
    "Differences are in percentage points, with corrected 95% confidence intervals. The plain p "
    "is the paired t-test, which overlapping splits make too small; the corrected p allows for "
    "them; Holm's p also allows for all pairs of methods in the task, and is "
    "the one to quote."
)


def scores(results: Results, experiment: str) -> Blocks:
    rows: dict[tuple[str, ...], dict[str, str]] = {}
    for row in records(results.rows("scores", experiment=experiment)):
        key = {"Task": row.task, "Method": results.label(row.method)}
        if pd.notna(row.label_ratio):
            key["Labelled"] = wording.ratio(row.label_ratio)
        cells = rows.setdefault((row.method, *key.values()), key)
        cells[METRIC_NAMES[row.metric]] = with_sd(row)
    title, source = {
        "label-ratio": ("Scores with few labels", "splits."),
        "nested-cv": ("Scores in nested CV", "test folds. After Table 1 of Liu et al."),
        "multimodal": ("Scores on all blocks", "test folds."),
    }[experiment]
    many = any(len(task.classes) > 2 for task in results.tasks(experiment))
    means = " With over two classes, the last three are one-against-rest means." * many
    caption = f"In %, mean ± SD over the {source}{means}"
    yield from Table.of(f"scores_{experiment}", title, caption, _by_task(list(rows.values())))


def unseen_sites(results: Results) -> Blocks:
    rows = []
    for overall in records(results.rows("overall", experiment="leave-site-out")):
        own = {"experiment": overall.experiment, "task": overall.task, "method": overall.method}
        cells = {
            METRIC_NAMES[row.metric]: with_interval(row.mean, row)
            for row in records(results.rows("scores", **own))
        }
        rows.append(
            {"Task": f"{overall.task}: {wording.tested_at_sites(results.size(overall), overall)}"}
            | {"Method": results.label(overall.method)}
            | cells
            | {"Above chance": wording.verdict(overall.p_chance_holm)}
        )
    yield from Table.of(
        "scores_leave-site-out",
        "Scores on sites that were left out of training",
        "In %. Each person was scored by a model that never saw their site, and all these "
        "predictions were pooled. The 95% confidence intervals allow for the differences between "
        "sites, of which a few can show little. The verdict is on balanced accuracy, at the 5% "
        "level and corrected for the number of methods.",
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
        "z-scored targets. After Table 2 of Liu et al.",
        _by_task(list(rows.values())),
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
    for best in records(results.rows("overall", experiment=experiment).drop_duplicates("task")):
        groups = results.rows(
            "subgroups", experiment=experiment, task=best.task, method=best.method
        )
        rows += [
            {
                "Task": f"{best.task}: {results.label(best.method)}",
                "Subgroup": f"{row.by.capitalize()} {row.group}",
                "People": f"<{SMALLEST_CELL}" if pd.isna(row.people) else int(row.people),
            }
            | _subgroup_scores(results, row)
            for row in records(groups)
        ]
    needs = f"A score needs {FEWEST_FOR_A_SCORE} people."
    if results.kind == CLASS:
        needs = (
            f"In %. Accuracy needs {SMALLEST_CELL} people, and balanced accuracy {SMALLEST_CELL} "
            "of every class."
        )
    yield from Table.of(
        f"subgroups_{experiment}",
        f"{wording.ANALYSES[experiment]}: each task's best method by age, sex and site",
        f"With approximate 95% confidence intervals. Each person counts once. {needs}",
        rows,
    )


def _subgroup_scores(results: Results, row: Any) -> dict[str, str]:
    if metric := SUBGROUP_METRICS.get(results.kind):
        heading = METRIC_NAMES[metric] + wording.in_percent(metric)
        return {heading: wording.figure(metric, row.score, row)}
    balanced = with_interval(row.balanced_accuracy, row)
    return {"Accuracy": percent(row.accuracy), "Balanced accuracy": balanced}


def frozen(results: Results) -> Blocks:
    yield from Table.of(
        "frozen_models",
        "Validation of the frozen models",
        "These are the models that adgraph predict uses. Each subject was scored by a model that "
        "was tuned, fitted and calibrated on other folds. Lower is better for the last three "
        "columns, in which the classes weigh as in training. The best of many "
        "scores is optimistic: confirm it on another cohort.",
        [
            {
                "Task": f"{row.task}, {wording.ANALYSES[row.experiment]}",
                "Method": results.label(row.method),
                "Balanced accuracy (%)": percent(row.balanced_accuracy),
                "AUC (%)": percent(row.auc),
                "Brier score": wording.number(row.brier, 3),
                "Log loss": wording.number(row.log_loss, 3),
                "Calibration error": wording.number(row.calibration_error, 3),
            }
            for row in records(
                results.rows("frozen").sort_values(["experiment", "task", "log_loss"])
            )
        ],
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
