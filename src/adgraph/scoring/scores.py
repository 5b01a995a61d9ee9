"""How well each method classifies, and whether it beats chance and the other methods."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from adgraph.scoring.finished_runs import FinishedRun, Row, Rows
from adgraph.scoring.metrics import METRICS, class_evidence, roc_curve
from adgraph.scoring.predictions import Score
from adgraph.scoring.statistics import holm, optimism

# The papers compare accuracy; balanced accuracy is the one that unequal classes do not flatter.
_PRIMARY = "balanced_accuracy"
COMPARED = (_PRIMARY, "accuracy")
ROC_GRID = np.arange(101) / 100


def score_rows(run: FinishedRun) -> Rows:
    """Each metric at each label ratio."""
    key = run.key | {"positive": run.task.classes[0]}
    for ratio, metric in product(np.unique(run.ratios), METRICS):
        score = run.predictions.summarise(metric, ratio)
        yield key | {"label_ratio": ratio or np.nan, "metric": metric} | score


def overall_rows(rivals: Sequence[FinishedRun]) -> Rows:
    """One task's methods over all label ratios, best first, each tested against chance."""
    chance, rows = 1 / len(rivals[0].task.classes), []
    for run in _on_all_splits(rivals):
        own = run.predictions
        p = own.estimate(own.score(_PRIMARY)).p_above(chance)
        rows.append(
            run.key
            | own.summarise(_PRIMARY)
            | {name: own.score(name).by_split.mean() for name in ("accuracy", "auc")}
            | {"chance": chance, "p_chance": p, "tested": len(np.unique(own.subjects))}
        )
    for row, adjusted in zip(rows, holm([row["p_chance"] for row in rows]), strict=True):
        row["p_chance_holm"] = adjusted
    yield from sorted(rows, key=lambda row: -row["mean"])


def best_rows(rivals: Sequence[FinishedRun]) -> Rows:
    """One task's best balanced accuracy, and that less what it gained by being chosen.

    Age and sex alone are a check on the others, and no rival to them.
    """
    runs = _on_all_splits([run for run in rivals if run.method.inputs != "demographics"] or rivals)
    scores = [run.predictions.score(_PRIMARY) for run in runs]
    means = np.array([score.by_split.mean() for score in scores])
    best = runs[means.argmax()]
    gained = optimism(means, np.array([best.predictions.by_group(score) for score in scores]))
    row = best.predictions.summarise(_PRIMARY)
    moved = {"corrected": row["mean"], "ci_low": row["ci_low"], "ci_high": row["ci_high"]}
    corrected = {name: np.maximum(value - gained, 0) for name, value in moved.items()}
    yield best.key | {"methods": len(runs), "mean": row["mean"]} | corrected


def comparison_rows(rivals: Sequence[FinishedRun]) -> Rows:
    """Every pair of one task's methods, over all splits and then at each label ratio.

    The leader is known only afterwards, so Holm's family is all the pairs, and not just its own.
    """
    ratios = np.unique(np.concatenate([run.ratios for run in rivals]))
    for metric in COMPARED:
        pooled = {run: run.predictions.score(metric) for run in _on_all_splits(rivals)}
        yield from _pairs(pooled, {"metric": metric})
        for ratio in ratios[ratios > 0]:
            there = (run for run in rivals if (run.ratios == ratio).any())
            scores = {run: run.predictions.score(metric, ratio) for run in there}
            yield from _pairs(scores, {"metric": metric, "label_ratio": ratio})


def roc_rows(run: FinishedRun) -> Rows:
    """A two-class task's ROC curve, averaged over the splits of its largest label ratio."""
    if len(run.task.classes) > 2:
        return
    largest = run.ratios.index[run.ratios == run.ratios.max()]
    curves = [
        roc_curve(truth == 0, class_evidence(scores)[:, 0], ROC_GRID)
        for truth, scores in (run.predictions.outcomes[split] for split in largest)
        if np.ptp(truth)
    ]
    if curves:
        for false_rate, true_rate in zip(ROC_GRID, np.mean(curves, axis=0), strict=True):
            yield run.key | {"false_positive_rate": false_rate, "true_positive_rate": true_rate}


def _on_all_splits(rivals: Sequence[FinishedRun]) -> list[FinishedRun]:
    """Ablations run at the easiest label ratio only, so their mean would not be comparable."""
    most = max(len(run.splits) for run in rivals)
    return [run for run in rivals if len(run.splits) == most]


def _pairs(scores: dict[FinishedRun, Score], key: Row) -> Rows:
    rows: list[Row] = []
    for first, second in combinations(scores, 2):
        difference, own = scores[first] - scores[second], first.predictions
        gap, plain = own.estimate(difference), own.plain_estimate(difference)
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
