"""Tables of the primary method, with a row for each set of people on whom it was tested."""

from typing import Any

from adgraph.analyses.fitting.coefficients import INTERCEPT
from adgraph.params import CLASS, EVENT, NUMBER
from adgraph.report import wording
from adgraph.report.blocks import Blocks, Table
from adgraph.report.primary import Trial, all_trials, primaries
from adgraph.report.results import Results
from adgraph.report.tables.scores import MEANS, SAME_ANSWER, score_cells, task_with_positive
from adgraph.report.wording import records, with_interval

_SHOWN_COEFFICIENTS = 10
OWN_SHARES = (
    "Probabilities were moved, by Bayes’ rule, to the class shares among the people tested."
)
_INTERCEPTS = {
    CLASS: f"Both are on the scale of log-odds. {OWN_SHARES}",
    NUMBER: "The intercept is the mean of observed less predicted.",
    EVENT: "Both are on the scale of the log of the cumulative hazard at the horizon.",
}
_SCORES = {
    CLASS: "the log-odds of a class against the reference class",
    NUMBER: "the predicted value",
    EVENT: "the log of the cumulative hazard at the horizon",
}


def _key(trial: Trial) -> dict[str, object]:
    return {"Task": task_with_positive(trial.run.task), "Tested in": trial.title}


def scores(results: Results) -> Blocks:
    rows = []
    for trial in all_trials(results):
        own = trial.rows("scores")
        last = own[own["label_ratio"].isna() | (own["label_ratio"] == own["label_ratio"].max())]
        rows.append(_key(trial) | {"People": trial.overall.tested} | score_cells(last))
    few = any(run.analysis == "label-ratio" for run in primaries(results))
    yield from Table.of(
        "primary_scores",
        "Scores of the primary method",
        "On people whom the model had not seen, with 95% confidence intervals."
        + " Those of random splits are at the largest share of labels, and not over all shares."
        * few
        + MEANS * any(len(task.classes) > 2 for task in results.all_tasks),
        rows,
        SAME_ANSWER * any(trial.run.cohort for trial in all_trials(results)),
    )


def confusion(results: Results) -> Blocks:
    rows: dict[tuple[str, ...], dict[str, object]] = {}
    for trial in all_trials(results):
        for row in records(trial.rows("confusion")):
            key = {
                "Task": f"{row.task}, {wording.lower_first(trial.title)}",
                "True class": row.truth,
            }
            people = wording.number(row.people, int(row.people % 1 > 0))
            rows.setdefault(tuple(key.values()), {**key})[f"Called {row.prediction}"] = people
    tasks = sorted(results.all_tasks, key=lambda task: -len(task.classes))
    order = ["Task", "True class", *dict.fromkeys(f"Called {c}" for t in tasks for c in t.classes)]
    yield from Table.of(
        "confusion",
        "Confusion matrix of the primary method",
        "Numbers of people. Someone who was tested more than once is shared between the classes "
        "that they were called, so a number need not be whole.",
        [{name: row.get(name) for name in order} for row in rows.values()],
    )


def predictive_values(results: Results) -> Blocks:
    headings = {
        "prevalence": "Have the class (%)",
        "ppv": "Positive predictive value (%)",
        "npv": "Negative predictive value (%)",
    }
    yield from Table.of(
        "predictive_values",
        "Predictive values of the primary method",
        "The share of those called the class who have it, and of the others who do not, with "
        "Wilson’s 95% confidence intervals. They hold only where the class is as common as here.",
        _metrics(results, headings, 100, 1),
    )


def calibration(results: Results) -> Blocks:
    headings = {"calibration_slope": "Slope", "calibration_intercept": "Intercept"}
    yield from Table.of(
        "calibration_fit",
        "Calibration of the primary method",
        "With 95% confidence intervals. A slope below 1 means that predictions are too extreme, "
        "and an intercept above 0, at a slope of 1, that they are too low. A slope is left empty "
        f"where the data set no bound to it. {_INTERCEPTS[results.kind]}",
        _metrics(results, headings, 1, 2),
    )


def _metrics(
    results: Results, headings: dict[str, str], scale: float, digits: int
) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for trial in all_trials(results):
        found = trial.rows("usefulness", metric=list(headings))
        for positive, own in found.groupby("positive", sort=False, dropna=False):
            cells = {
                headings[r.metric]: with_interval(r.value, r, scale, digits) for r in records(own)
            }
            of_class = {"Class": positive} if results.kind == CLASS else {}
            rows.append({"Task": trial.run.task.name, "Tested in": trial.title} | of_class | cells)
    return rows


def coefficients(results: Results) -> Blocks:
    rows = []
    for run in primaries(results):
        columns = results.columns(run.task.experiment)
        for positive, own in results.rows_of(run, "coefficients").groupby(
            "positive", sort=False, dropna=False
        ):
            weights = own[(own["feature"] != INTERCEPT) & (own["coefficient"] != 0)]
            largest = weights.loc[weights["coefficient"].abs().nlargest(_SHOWN_COEFFICIENTS).index]
            odds = f": {positive} against {run.task.classes[-1]}" if run.task.classes else ""
            rows += [
                {
                    "Task": run.task.name + odds,
                    "Feature": columns[row.feature].label
                    if row.feature in columns
                    else "Intercept",
                    "Coefficient": wording.number(row.coefficient, 3),
                    "Mean": wording.significant(row.mean),
                    "SD": wording.significant(row.sd),
                }
                for row in (*records(own[own["feature"] == INTERCEPT]), *records(largest))
            ]
    curve = (
        " Fusion bends the sum by a rising curve, so its own are the slopes for an average person."
    )
    yield from Table.of(
        "coefficients",
        "The largest coefficients of the final model",
        f"What one SD of a feature adds to {_SCORES[results.kind]}. The intercept is that of "
        "someone with every feature at its mean. Means and SDs are after any division by head "
        "size and any correction. A coefficient can also cancel the noise of other features, so "
        "it is no effect "
        "size." + curve * (results.kind == NUMBER),
        rows,
        "results/summary/coefficients.tsv has all of them. A model that does not clearly beat "
        "chance has none.",
    )
