"""How well each method classifies, and whether it beats chance and the other methods."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from adgraph.methods.interface import Floats
from adgraph.scoring.finished_runs import FinishedRun, Row, Rows
from adgraph.scoring.metrics import METRICS, class_evidence, roc_curve
from adgraph.scoring.statistics import corrected_estimate, holm

# The papers compare accuracy; balanced accuracy is the one that unequal classes do not flatter.
COMPARED = ("balanced_accuracy", "accuracy")
ROC_GRID = np.arange(101) / 100


def score_rows(run: FinishedRun) -> Rows:
    """Each metric at each label ratio."""
    key = run.key | {"positive": run.task.classes[0]}
    for ratio, metric in product(np.unique(run.ratios), METRICS):
        score = run.summarise(run.at_ratio(metric, ratio))
        yield key | {"label_ratio": ratio or np.nan, "metric": metric} | score


def overall_rows(rivals: Sequence[FinishedRun]) -> Rows:
    """One task's methods over all label ratios, best first, each tested against chance."""
    runs = _on_all_splits(rivals)
    chance = 1 / len(runs[0].task.classes)
    scores = [run.metrics["balanced_accuracy"] for run in runs]
    p = [run.estimate(score).p_above(chance) for run, score in zip(runs, scores, strict=True)]
    rows = [
        run.key
        | run.summarise(score)
        | {name: run.estimate(run.metrics[name]).mean for name in ("accuracy", "auc")}
        | {"chance": chance, "p_chance": plain, "p_chance_holm": adjusted}
        for run, score, plain, adjusted in zip(runs, scores, p, holm(p), strict=True)
    ]
    yield from sorted(rows, key=lambda row: -row["mean"])


def comparison_rows(rivals: Sequence[FinishedRun]) -> Rows:
    """Every pair of one task's methods, over all splits and then at each label ratio.

    The leader is known only afterwards, so Holm's family is all the pairs, and not just its own.
    """
    ratios = np.unique(np.concatenate([run.ratios for run in rivals]))
    for metric in COMPARED:
        pooled = {run: run.metrics[metric] for run in _on_all_splits(rivals)}
        yield from _pairs(pooled, {"metric": metric})
        for ratio in ratios[ratios > 0]:
            scores = {run: run.at_ratio(metric, ratio) for run in rivals if ratio in run.ratios}
            yield from _pairs(scores, {"metric": metric, "label_ratio": ratio})


def roc_rows(run: FinishedRun) -> Rows:
    """A two-class task's ROC curve, averaged over the splits of its largest label ratio."""
    if len(run.task.classes) > 2:
        return
    curves = [
        roc_curve(truth == 0, class_evidence(scores)[:, 0], ROC_GRID)
        for (truth, scores), ratio in zip(run.outcomes, run.ratios, strict=True)
        if ratio == run.ratios.max() and np.ptp(truth)
    ]
    if curves:
        for false_rate, true_rate in zip(ROC_GRID, np.mean(curves, axis=0), strict=True):
            yield run.key | {"false_positive_rate": false_rate, "true_positive_rate": true_rate}


def _on_all_splits(rivals: Sequence[FinishedRun]) -> list[FinishedRun]:
    """Ablations run at the easiest label ratio only, so their mean would not be comparable."""
    most = max(len(run.splits) for run in rivals)
    return [run for run in rivals if len(run.splits) == most]


def _pairs(scores: dict[FinishedRun, Floats], key: Row) -> Rows:
    rows: list[Row] = []
    numbers = {run: run.splits.index.to_numpy() for run in scores}
    for first, second in combinations(scores, 2):
        _, mine, theirs = np.intersect1d(numbers[first], numbers[second], return_indices=True)
        differences = np.full(len(scores[first]), np.nan)
        differences[mine] = scores[first][mine] - scores[second][theirs]
        gap = first.estimate(differences)
        plain = corrected_estimate(differences, first.sizes[0], np.inf)
        ci_low, ci_high = gap.interval(-1, 1)
        rows.append(
            first.key
            | key
            | {"other": second.method.name}
            | {"difference": gap.mean, "ci_low": ci_low, "ci_high": ci_high, "n": gap.n}
            | {"p_plain": plain.p_not_zero(), "p_corrected": gap.p_not_zero()}
        )
    for row, adjusted in zip(rows, holm([row["p_corrected"] for row in rows]), strict=True):
        yield row | {"p_holm": adjusted}
