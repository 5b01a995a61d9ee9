"""What happened to groups of people with like predictions. No group is small enough to name one."""

import numpy as np
from scipy.special import ndtri, stdtrit

from adgraph.data.dataset import Dataset
from adgraph.data.outcome import FEWEST_AT_RISK, Events
from adgraph.methods.interface import Floats, Ints
from adgraph.scoring.censoring import life_table
from adgraph.scoring.finished_runs import Row, Rows
from adgraph.scoring.forecasts import Forecast
from adgraph.scoring.statistics import ALPHA, wilson

RISK_GROUPS = ("low", "middle", "high")
EVERYONE = "all"
_PEOPLE_A_GROUP, _MOST_GROUPS, _STEPS = 40, 10, 60


def calibration_rows(forecast: Forecast) -> Rows:
    """The mean prediction beside what was observed: for everyone, and from low to high."""
    dataset, predicted = forecast.dataset, forecast.predicted
    count = np.clip(dataset.weights.sum() // _PEOPLE_A_GROUP, 3, _MOST_GROUPS)
    groups = _groups(predicted, dataset.weights, int(count))
    rows = {EVERYONE: groups >= 0} | {str(k + 1): groups == k for k in np.unique(groups)}
    for name, own in rows.items():
        weights, people = dataset.weights[own], len(np.unique(dataset.people[own]))
        if people >= FEWEST_AT_RISK:
            row = {"group": name, "people": people}
            row["predicted"] = np.average(predicted[own], weights=weights)
            if forecast.positive is None:
                yield forecast.key | row | _observed(dataset.take(own), weights)
            else:
                share = float(np.average(forecast.cases[own], weights=weights))
                yield forecast.key | row | {"observed": share} | wilson(share, people)


def risk_group_rows(forecast: Forecast) -> Rows:
    """The Kaplan-Meier curve of each third of the predicted risks, while enough are followed."""
    dataset, predicted = forecast.dataset, forecast.predicted
    outcome, groups = dataset.outcome, _groups(predicted, dataset.weights, len(RISK_GROUPS))
    if not isinstance(outcome, Events):
        return
    longest = outcome.values.max()
    a_year = next(steps for steps in (48, 12, 4, 2, 1) if steps * longest <= _STEPS)
    years = np.arange(int(a_year * longest) + 1) / a_year
    for number in np.unique(groups):
        own = groups == number
        curve = kaplan_meier(outcome.take(own), dataset.weights[own], years)
        for place, year in enumerate(years):
            people = len(np.unique(dataset.people[own & (outcome.values >= year)]))
            if people >= FEWEST_AT_RISK:
                row = {"group": RISK_GROUPS[number], "years": year, "at_risk": people}
                yield forecast.key | row | {name: values[place] for name, values in curve.items()}


def kaplan_meier(outcome: Events, weights: Floats, years: Floats) -> dict[str, Floats]:
    """The `risk` by these years, with Greenwood's interval on the log-log scale."""
    times, at_risk, events, _ = life_table(outcome, weights)
    reached = np.searchsorted(times, years, "right")
    with np.errstate(divide="ignore", invalid="ignore"):
        free = np.r_[1, np.cumprod((1 - events / at_risk).clip(min=0))][reached]
        variance = np.r_[0, np.cumsum(events / (at_risk * (at_risk - events)))][reached]
        factor = np.exp(ndtri(1 - ALPHA / 2) * np.sqrt(variance) / -np.log(free))
    inside = np.where((free > 0) & (free < 1), 1, np.nan)
    return {
        "risk": 1 - free,
        "ci_low": inside - free ** (1 / factor),
        "ci_high": inside - free**factor,
    }


def _groups(predicted: Floats, weights: Floats, count: int) -> Ints:
    shares = np.arange(1, count) / count
    edges = np.quantile(predicted, shares, weights=weights, method="inverted_cdf")
    return np.searchsorted(edges, predicted)


def _observed(group: Dataset, weights: Floats) -> Row:
    outcome = group.outcome
    if isinstance(outcome, Events):
        curve = kaplan_meier(outcome, weights, np.array([outcome.horizon]))
        row = {name: curve[name].item() for name in ("ci_low", "ci_high")}
        known = outcome.controls.any() or curve["risk"].item() == 1
        return row | {"observed": curve["risk"].item()} if known else {}
    mean, people = np.average(outcome.values, weights=weights), weights.sum()
    error = np.sqrt(weights @ np.square(outcome.values - mean) / (people * (people - 1)))
    margin = stdtrit(people - 1, 1 - ALPHA / 2) * error
    row = {"observed": mean, "ci_low": mean - margin, "ci_high": mean + margin}
    return row | {"observed_sd": error * np.sqrt(people)}
