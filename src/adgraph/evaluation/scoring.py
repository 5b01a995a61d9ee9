"""How well each method classifies, and whether it beats chance and the other methods."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from adgraph.evaluation.finished_runs import FinishedRun, Row, Rows
from adgraph.evaluation.metrics import METRICS, class_evidence, roc_curve
from adgraph.evaluation.statistics import corrected_estimate, holm

# The papers compare accuracy; balanced accuracy is the one that unequal classes do not flatter.
COMPARED = ("balanced_accuracy", "accuracy")
ROC_GRID = np.arange(101) / 100


def score_rows(run: FinishedRun) -> Rows:
    """Each metric at each label ratio."""
    key = run.key | {"positive": run.task.classes[0]}
    for ratio, metrics in run.metrics.groupby(run.splits["label_ratio"], dropna=False):
        for metric in METRICS:
            yield key | {"label_ratio": ratio, "metric": metric} | run.summarise(metrics[metric])


def overall_rows(rivals: Sequence[FinishedRun]) -> Rows:
    """One task's methods over all label ratios, best first, each tested against chance."""
    runs = _on_all_splits(rivals)
    chance = 1 / len(runs[0].task.classes)
    scores = [run.metrics["balanced_accuracy"] for run in runs]
    p = [run.estimate(score).p_above(chance) for run, score in zip(runs, scores, strict=True)]
    rows = [
        run.key
        | run.summarise(score)
        | {"accuracy": run.metrics["accuracy"].mean(), "auc": run.metrics["auc"].mean()}
        | {"chance": chance, "p_chance": plain, "p_chance_holm": adjusted}
        for run, score, plain, adjusted in zip(runs, scores, p, holm(p), strict=True)
    ]
    yield from sorted(rows, key=lambda row: -row["mean"])


def comparison_rows(rivals: Sequence[FinishedRun]) -> Rows:
    """Every pair of one task's methods, over all splits and then at each label ratio.

    The leader is known only afterwards, so Holm's family is all the pairs, and not just its own.
    """
    runs = _on_all_splits(rivals)
    ratios = runs[0].splits["label_ratio"].dropna()
    for metric in COMPARED:
        yield from _pairs(runs, metric, np.nan)
        for ratio in ratios.unique():
            present = [run for run in rivals if (run.splits["label_ratio"] == ratio).any()]
            yield from _pairs(present, metric, ratio)


def roc_rows(run: FinishedRun) -> Rows:
    """A two-class task's ROC curve, averaged over the splits of its largest label ratio."""
    if len(run.task.classes) > 2:
        return
    ratios = run.splits["label_ratio"].fillna(0)
    outcomes = [run.outcomes[split] for split in ratios.index[ratios == ratios.max()]]
    curves = [
        roc_curve(truth == 0, class_evidence(scores)[:, 0], ROC_GRID)
        for truth, scores in outcomes
        if np.ptp(truth)
    ]
    if curves:
        for false_rate, true_rate in zip(ROC_GRID, np.mean(curves, axis=0), strict=True):
            yield run.key | {"false_positive_rate": false_rate, "true_positive_rate": true_rate}


def _on_all_splits(rivals: Sequence[FinishedRun]) -> list[FinishedRun]:
    """Ablations run at the easiest label ratio only, so their mean would not be comparable."""
    most = max(len(run.splits) for run in rivals)
    return [run for run in rivals if len(run.splits) == most]


def _pairs(runs: Sequence[FinishedRun], metric: str, ratio: float) -> Rows:
    scores = {
        run: run.metrics[metric][np.isnan(ratio) | (run.splits["label_ratio"] == ratio)]
        for run in runs
    }
    rows: list[Row] = []
    for first, second in combinations(runs, 2):
        differences = scores[first] - scores[second]
        gap = first.estimate(differences)
        plain = corrected_estimate(differences.to_numpy(), first.splits["n_test"].max(), np.inf)
        ci_low, ci_high = gap.interval(-1, 1)
        rows.append(
            first.key
            | {"other": second.method, "label_ratio": ratio, "metric": metric}
            | {"difference": gap.mean, "ci_low": ci_low, "ci_high": ci_high, "n": gap.n}
            | {"p_plain": plain.p_not_zero(), "p_corrected": gap.p_not_zero()}
        )
    for row, adjusted in zip(rows, holm([row["p_corrected"] for row in rows]), strict=True):
        yield row | {"p_holm": adjusted}
