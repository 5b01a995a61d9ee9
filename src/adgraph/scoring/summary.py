"""The summary tables that several analyses add to. They hold aggregates only."""

from collections.abc import Iterable, Sequence
from itertools import chain

from adgraph.params import EVENT
from adgraph.scoring import agreement, diagnostics, ranking, scores, usefulness
from adgraph.scoring.finished_runs import FinishedRun, Row
from adgraph.scoring.forecasts import forecasts
from adgraph.scoring.subgroups import subgroup_rows

_RUN = "experiment task method"
_TEST = "cohort trained_in"
_SCORE = "mean sd n ci_low ci_high"
SHARED_TABLES = {
    "scores": f"experiment task positive method label_ratio metric {_SCORE} {_TEST}",
    "overall": f"{_RUN} {_SCORE} accuracy auc chance p_chance p_chance_holm tested metric {_TEST}",
    "best": f"{_RUN} methods mean corrected ci_low ci_high metric",
    "comparisons": f"{_RUN} other label_ratio metric difference ci_low ci_high n "
    "p_plain p_corrected p_holm",
    "roc": f"{_RUN} false_positive_rate true_positive_rate {_TEST}",
    "subgroups": f"{_RUN} by group people accuracy balanced_accuracy ci_low ci_high metric score "
    "accuracy_ci_low accuracy_ci_high",
    "calibration": f"{_RUN} group people predicted observed ci_low ci_high observed_sd "
    f"positive {_TEST}",
    "usefulness": f"{_RUN} positive metric value ci_low ci_high {_TEST}",
    "confusion": f"{_RUN} truth prediction people {_TEST}",
    "decision_curve": f"{_RUN} positive threshold net_benefit act_on_all {_TEST}",
    "risk_groups": f"{_RUN} group years at_risk risk ci_low ci_high",
    "confounds": "experiment task predictor variables balanced_accuracy chance p p_holm "
    "ci_low ci_high",
    "regions": f"{_RUN} region rank frequency importance effect_size direction positive reference "
    "separation ci_low ci_high p p_fdr",
    "regions_over_tasks": "experiment method region rank frequency importance tasks separation",
    "stability": f"{_RUN} stability mean_chosen n",
    "diagnostics": f"{_RUN} metric {_SCORE}",
    "settings": f"{_RUN} setting value share",
    "cost": "method fits epochs",
    "plot": "series task method label_ratio balanced_accuracy",
}


def of_experiment(run: FinishedRun, top: int) -> dict[str, Iterable[Row]]:
    rows: dict[str, Iterable[Row]] = {
        "diagnostics": diagnostics.diagnostic_rows(run),
        "settings": diagnostics.setting_rows(run),
    }
    if "predictions" in run.tables:
        rows |= of_predictions(run)
        rows["plot"] = _plot_rows(run) if run.task.has_classes else []
        if run.task.dataset.outcome.kind == EVENT:
            rows["risk_groups"] = agreement.risk_group_rows(next(forecasts(run)))
    if run.regions:
        rows["regions"] = ranking.region_rows(run, top)
        rows["stability"] = ranking.stability_rows(run, top)
    return rows


def of_predictions(run: FinishedRun) -> dict[str, Iterable[Row]]:
    """What is said of any test, on unseen folds, sites or cohorts."""
    own, classes = list(forecasts(run)), [run] * run.task.has_classes
    # Which of several classes to act on is no single decision.
    single = own * (len(own) == 1)
    return {
        "scores": scores.score_rows(run),
        "roc": scores.roc_rows(run),
        "calibration": chain(*map(agreement.calibration_rows, own)),
        "usefulness": chain(
            *map(usefulness.calibration_fit_rows, own),
            *map(usefulness.predictive_value_rows, classes),
        ),
        "confusion": chain(*map(usefulness.confusion_rows, classes)),
        "decision_curve": chain(*map(usefulness.decision_rows, single)),
    }


def of_held_out(run: FinishedRun) -> dict[str, Iterable[Row]]:
    return of_predictions(run) | {"overall": scores.overall_rows([run])}


def of_rivals(rivals: Sequence[FinishedRun]) -> dict[str, Iterable[Row]]:
    if not (predictors := [run for run in rivals if "predictions" in run.tables]):
        return {}
    return {
        "overall": scores.overall_rows(predictors),
        "best": scores.best_rows(predictors),
        "comparisons": scores.comparison_rows(predictors),
        "subgroups": subgroup_rows(predictors),
    }


def _plot_rows(run: FinishedRun) -> list[Row]:
    """Cross-validation is drawn at the share of subjects that it trains on."""
    n_train, n_test = run.splits["n_train"].sum(), run.splits["n_test"].sum()
    ratios = run.splits["label_ratio"].fillna(round(n_train / (n_train + n_test), 2))
    key = run.key | {"series": f"{run.task.name}: {run.method.name} ({run.analysis})"}
    accuracies = run.predictions.score("balanced_accuracy").by_split
    return [
        key | {"label_ratio": ratio, "balanced_accuracy": score}
        for ratio, score in accuracies.groupby(ratios).mean().items()
    ]
