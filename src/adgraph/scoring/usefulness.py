"""What a reader needs to judge a model for use: calibration, errors by class, and net benefit."""

import numpy as np
from scipy.special import expit, logit, ndtri

from adgraph.data.outcome import Events, Numbers
from adgraph.methods.hazards import RiskSets, fit_cox
from adgraph.methods.interface import Floats
from adgraph.methods.newton import Point, minimise
from adgraph.scoring.agreement import kaplan_meier
from adgraph.scoring.censoring import censoring_weights
from adgraph.scoring.finished_runs import FinishedRun, Row, Rows
from adgraph.scoring.forecasts import Forecast, positives
from adgraph.scoring.statistics import ALPHA, wilson

THRESHOLDS = np.arange(1, 50) / 50
_SUREST, _NO_PENALTY = 1e-6, 1e6
# Where the classes do not overlap, no slope is too steep.
_WIDEST_ERROR = 20


def calibration_fit_rows(forecast: Forecast) -> Rows:
    """The slope, which is 1 at best; and the intercept at a slope of 1, which is 0 at best."""
    outcome = forecast.dataset.outcome
    fit = (
        _of_numbers
        if isinstance(outcome, Numbers)
        else _of_risks
        if isinstance(outcome, Events)
        else _of_probabilities
    )
    slope, intercept = fit(forecast)
    yield forecast.key | {"metric": "calibration_slope"} | slope
    yield forecast.key | {"metric": "calibration_intercept"} | intercept


def confusion(run: FinishedRun) -> Floats:
    """(true, predicted) people. Each counts once, however often they were tested."""
    tested, subjects = run.predictions.tested, run.predictions.subjects
    assert tested.best is not None
    table = np.zeros((len(run.task.classes),) * 2)
    np.add.at(
        table,
        (tested.outcome.labels, tested.best),
        tested.weights / np.bincount(subjects)[subjects],
    )
    return table


def confusion_rows(run: FinishedRun) -> Rows:
    classes = run.task.classes
    for (truth, predicted), people in np.ndenumerate(confusion(run)):
        row = {"truth": classes[truth], "prediction": classes[predicted]}
        yield run.key | row | {"people": round(people, 9)}


def predictive_value_rows(run: FinishedRun) -> Rows:
    """Among these people, of whom `prevalence` have the class."""
    table = confusion(run)
    for number in positives(run):
        own = np.arange(len(table)) == number
        cells = {
            "prevalence": (table[own], table),
            "ppv": (table[own][:, own], table[:, own]),
            "npv": (table[~own][:, ~own], table[:, ~own]),
        }
        for metric, (part, whole) in cells.items():
            key = run.key | {"positive": run.task.classes[number], "metric": metric}
            if people := whole.sum():
                yield key | {"value": part.sum() / people} | wilson(part.sum() / people, people)


def decision_rows(forecast: Forecast) -> Rows:
    """Vickers and Elkin's net benefit of acting on those at or above each threshold, and on all."""
    outcome, weights = forecast.dataset.outcome, forecast.dataset.weights
    if isinstance(outcome, Numbers) or (isinstance(outcome, Events) and not outcome.controls.any()):
        return
    known = censoring_weights(outcome, weights) if isinstance(outcome, Events) else 1
    shares, cases = known * weights / weights.sum(), forecast.cases
    gains = shares * (cases - np.outer(THRESHOLDS / (1 - THRESHOLDS), 1 - cases))
    for threshold, own in zip(THRESHOLDS, gains, strict=True):
        row = {"threshold": threshold, "net_benefit": own[forecast.predicted >= threshold].sum()}
        yield forecast.key | row | {"act_on_all": own.sum()}


def _estimate(value: float, variance: float, widest: float = _WIDEST_ERROR) -> Row:
    if not 0 <= variance < widest**2:
        return {}
    margin = ndtri(1 - ALPHA / 2) * np.sqrt(variance)
    return {"value": value, "ci_low": value - margin, "ci_high": value + margin}


def _of_probabilities(forecast: Forecast) -> tuple[Row, Row]:
    logits = logit(forecast.predicted.clip(_SUREST, 1 - _SUREST))
    ones, cases, weights = np.ones((len(logits), 1)), forecast.cases, forecast.dataset.weights

    def last_of(design: Floats, offset: Floats) -> Row:
        def evaluate(w: Floats) -> Point:
            scores = design @ w + offset
            p, ridge = expit(scores), np.eye(len(w)) / _NO_PENALTY
            return Point(
                float(weights @ (np.logaddexp(0, scores) - cases * scores) + w @ ridge @ w / 2),
                lambda: weights * (p - cases) @ design + ridge @ w,
                lambda: design.T * (weights * p * (1 - p)) @ design + ridge,
            )

        best = minimise(evaluate, np.zeros(design.shape[1]))[0]
        return _estimate(best[-1], np.linalg.inv(evaluate(best).hessian())[-1, -1])

    return last_of(np.column_stack([ones, logits]), 0 * logits), last_of(ones, logits)


def _of_risks(forecast: Forecast) -> tuple[Row, Row]:
    """On the log of the cumulative hazard. The intercept brings the mean risk to Kaplan-Meier's."""
    from scipy.optimize import brentq  # slow to import

    outcome, weights = forecast.dataset.outcome, forecast.dataset.weights
    assert isinstance(outcome, Events)
    if not outcome.happened.any():
        return {}, {}
    hazards = -np.log1p(-forecast.predicted.clip(_SUREST, 1 - _SUREST))
    design = (np.log(hazards) - np.log(hazards).mean())[:, None]
    sets = RiskSets(outcome.values, outcome.happened, weights)
    slope = fit_cox(design, sets, _NO_PENALTY)[0].item()
    information = sets.information(design, slope * design[:, 0]).item() + 1 / _NO_PENALTY

    def excess(shift: float, observed: float) -> float:
        return float(np.average(-np.expm1(-hazards * np.exp(shift)), weights=weights) - observed)

    curve = kaplan_meier(outcome, weights, np.array([outcome.horizon]))
    risks = dict(
        zip(("value", "ci_low", "ci_high"), (x.item() for x in curve.values()), strict=True)
    )
    known = outcome.controls.any() and 0 < risks["value"] < 1
    intercept = {k: brentq(excess, -50, 50, args=(x,)) for k, x in risks.items()} if known else {}
    return _estimate(slope, 1 / information), intercept


def _of_numbers(forecast: Forecast) -> tuple[Row, Row]:
    values, weights = forecast.dataset.outcome.values, forecast.dataset.weights
    x, y, errors = (
        each - np.average(each, weights=weights)
        for each in (forecast.predicted, values, values - forecast.predicted)
    )
    people, scatter = weights.sum(), weights @ x**2 or np.nan
    slope = weights @ (x * y) / scatter
    bias = float(np.average(values - forecast.predicted, weights=weights))
    return (
        _estimate(slope, weights @ (y - slope * x) ** 2 / (people - 2) / scatter),
        _estimate(bias, weights @ errors**2 / (people - 1) / people, np.inf),
    )
