"""How well each method predicts, and whether it beats chance and the other methods."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from adgraph.scoring.finished_runs import FinishedRun, Row, Rows
from adgraph.scoring.metrics import class_evidence, roc_curve
from adgraph.scoring.predictions import Score
from adgraph.scoring.statistics import holm, optimism
from adgraph.scoring.yardsticks import DIFFERENCES, RANGES, chance

ROC_GRID = np.arange(101) / 100


def score_rows(run: FinishedRun) -> Rows:
    """Each metric at each label ratio."""
    key = run.key | {"positive": run.task.classes[0] if run.task.has_classes else None}
    for ratio, metric in product(np.unique(run.ratios), run.task.yardstick.metrics):
        score = run.predictions.summarise(metric, ratio)
        yield key | {"label_ratio": ratio or np.nan, "metric": metric} | score


def overall_rows(rivals: Sequence[FinishedRun]) -> Rows:
    """One task's methods over all label ratios, best first, each tested against chance."""
    task = rivals[0].task
    rows: list[Row] = []
    null, primary = chance(task.dataset.outcome), task.yardstick.primary
    beside = [name for name in ("accuracy", "auc") if name in task.yardstick.metrics]
    for run in _on_all_splits(rivals):
        own = run.predictions
        p = own.estimate(own.score(primary)).p_above(null)
        rows.append(
            run.key
            | {"metric": primary}
            | own.summarise(primary)
            | {name: own.score(name).by_split.mean() for name in beside}
            | {"chance": null, "p_chance": p}
            | {"tested": len(np.unique(task.dataset.people[own.subjects]))}
        )
    for row, adjusted in zip(rows, holm([row["p_chance"] for row in rows]), strict=True):
        row["p_chance_holm"] = adjusted
    yield from sorted(rows, key=lambda row: -row["mean"])


def best_rows(rivals: Sequence[FinishedRun]) -> Rows:
    """One task's best score, and that less what it gained by being chosen.

    Age and sex alone are a check on the others, and no rival to them.
    """
    runs = _on_all_splits([run for run in rivals if run.method.inputs != "demographics"] or rivals)
    primary = runs[0].task.yardstick.primary
    scores = [run.predictions.score(primary) for run in runs]
    means = np.array([score.by_split.mean() for score in scores])
    best = runs[means.argmax()]
    gained = optimism(means, np.array([best.predictions.by_group(score) for score in scores]))
    row = best.predictions.summarise(primary)
    moved = {"corrected": row["mean"], "ci_low": row["ci_low"], "ci_high": row["ci_high"]}
    least = RANGES.get(primary, (0, 1))[0]
    corrected = {name: np.maximum(value - gained, least) for name, value in moved.items()}
    yield best.key | {"metric": primary, "methods": len(runs), "mean": row["mean"]} | corrected


def comparison_rows(rivals: Sequence[FinishedRun]) -> Rows:
    """Every pair of one task's methods, over all splits and then at each label ratio.

    The leader is known only afterwards, so Holm's family is all the pairs, and not just its own.
    """
    ratios = np.unique(np.concatenate([run.ratios for run in rivals]))
    task = rivals[0].task
    # The papers compare accuracy, which unequal classes flatter.
    for metric in [task.yardstick.primary] + ["accuracy"] * task.has_classes:
        pooled = {run: run.predictions.score(metric) for run in _on_all_splits(rivals)}
        yield from _pairs(pooled, {"metric": metric})
        for ratio in ratios[ratios > 0]:
            there = (run for run in rivals if (run.ratios == ratio).any())
            scores = {run: run.predictions.score(metric, ratio) for run in there}
            yield from _pairs(scores, {"metric": metric, "label_ratio": ratio})


def roc_rows(run: FinishedRun) -> Rows:
    """A two-class task's ROC curve, averaged over the splits of its largest label ratio."""
    if len(run.task.classes) > 2 or not run.task.has_classes:
        return
    tested, ratios = run.predictions.tested, run.predictions.ratios
    largest = ratios.index[ratios == ratios.max()]
    truth, evidence = tested.outcome.labels, class_evidence(tested.scores)[:, 0]
    curves = [
        roc_curve(truth[rows] == 0, evidence[rows], ROC_GRID, tested.weights[rows])
        for rows in (run.predictions.rows[split] for split in largest)
        if np.ptp(truth[rows])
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
        ci_low, ci_high = gap.interval(*DIFFERENCES.get(key["metric"], (-1, 1)))
        rows.append(
            first.key
            | key
            | {"other": second.method.name}
            | {"difference": gap.mean, "ci_low": ci_low, "ci_high": ci_high, "n": gap.n}
            | {"p_plain": plain.p_not_zero(), "p_corrected": gap.p_not_zero()}
        )
    for row, adjusted in zip(rows, holm([row["p_corrected"] for row in rows]), strict=True):
        yield row | {"p_holm": adjusted}
