"""How far each feature goes with the outcome."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from adgraph.data.confounds import corrected
from adgraph.data.dataset import Dataset
from adgraph.gaps import alike_rows, mean_of_known, varies
from adgraph.methods.hazards import RiskSets, fit_cox
from adgraph.methods.interface import Floats
from adgraph.params import CLASS, EVENT, NUMBER, Confounds
from adgraph.scoring.statistics import ALPHA

_FEWEST_PEOPLE, _NO_PENALTY = 5, 1e4


class Effect(NamedTuple):
    """(features,) each: the effect, its interval, and the p-value of there being none."""

    effect_size: Floats
    ci_low: Floats
    ci_high: Floats
    p: Floats


def effects(dataset: Dataset, confounds: Confounds) -> pd.DataFrame:
    """By feature, after the study's corrections.

    It is Hedges' g of the first class against the last, the correlation with a number, or the log
    of an event's hazard ratio for one SD.
    """
    from scipy.stats import false_discovery_control  # slow to import

    measure = {CLASS: _hedges_g, NUMBER: _correlation, EVENT: _log_hazard_ratio}
    effect = measure[dataset.outcome.kind](corrected(dataset, confounds), dataset)
    p_fdr, tested = np.full_like(effect.p, np.nan), ~np.isnan(effect.p)
    p_fdr[tested] = false_discovery_control(effect.p[tested])
    direction = np.select([effect.ci_high < 0, effect.ci_low > 0], ["lower", "higher"], "")
    columns = effect._asdict() | {"p_fdr": p_fdr, "direction": direction}
    return pd.DataFrame(columns, dataset.features.columns)


def _hedges_g(values: Floats, dataset: Dataset) -> Effect:
    labels = dataset.outcome.labels
    classes = [labels == 0, labels == len(dataset.outcome.names) - 1]
    first, last = (_Sample.of(values[rows], dataset.take(rows)) for rows in classes)
    freedom = np.array([first.people, last.people]) - 1
    variances = np.array([first.scatter, last.scatter]) / np.where(freedom > 0, freedom, np.nan)
    pooled = np.sum(variances * freedom, axis=0) / freedom.sum(axis=0).clip(min=1)
    pooled = np.where(varies(values[classes[0]]) | varies(values[classes[1]]), pooled, np.nan)
    d, sizes = (first.mean - last.mean) / np.sqrt(pooled), np.array([first.size, last.size])
    # Welch's, as patients are often the fewer and the more varied.
    errors, sizes = variances / pooled / sizes, np.where(sizes > 1, sizes, np.nan)
    variance = errors.sum(axis=0)
    freedom = variance**2 / np.sum(errors**2 / (sizes - 1), axis=0)
    g = d * (1 - 3 / (4 * (sizes.sum(axis=0) - 2) - 1))
    margin = stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(variance + g**2 / (2 * sizes.sum(axis=0)))
    return Effect(g, g - margin, g + margin, 2 * stdtr(freedom, -abs(d) / np.sqrt(variance)))


def _correlation(values: Floats, dataset: Dataset) -> Effect:
    """Pearson's, with Fisher's interval."""
    truth = np.where(np.isnan(values), np.nan, dataset.outcome.values[:, None])
    x, y = (_Sample.of(each, dataset) for each in (values, truth))
    usable = varies(values) & varies(truth) & (x.size >= _FEWEST_PEOPLE)
    products = x.people * mean_of_known((values - x.mean) * (truth - y.mean), dataset.weights)
    r = products / np.sqrt(np.where(usable, x.scatter * y.scatter, np.nan))
    z, size = np.arctanh(r.clip(-1 + 1e-12, 1 - 1e-12)), np.where(usable, x.size, np.nan)
    margin = ndtri(1 - ALPHA / 2) / np.sqrt(size - 3)
    p = 2 * stdtr(size - 2, -abs(np.sinh(z)) * np.sqrt(size - 2))
    return Effect(r, np.tanh(z - margin), np.tanh(z + margin), p)


def _log_hazard_ratio(values: Floats, dataset: Dataset) -> Effect:
    """From a Cox model of each feature alone, among those who have it, with Wald's interval."""
    outcome, known = dataset.outcome, ~np.isnan(values)
    sample, (slopes, errors) = _Sample.of(values, dataset), np.full((2, len(known.T)), np.nan)
    for columns in alike_rows(known.T):
        rows, weights = known[:, columns[0]], dataset.weights[known[:, columns[0]]]
        sets = RiskSets(outcome.values[rows], outcome.labels[rows] == 0, weights)
        for column in columns if sets.observed.sum() >= _FEWEST_PEOPLE else ():
            if np.ptp(x := values[rows, column, None]):
                x = (x - sample.mean[column]) / np.sqrt(sample.scatter[column] / weights.sum())
                slopes[column] = slope = fit_cox(x, sets, _NO_PENALTY)[0].item()
                information = sets.information(x, slope * x[:, 0]).item() + 1 / _NO_PENALTY
                errors[column] = np.sqrt(weights.sum() / sample.size[column] / information)
    margin = ndtri(1 - ALPHA / 2) * errors
    return Effect(slopes, slopes - margin, slopes + margin, 2 * ndtr(-abs(slopes) / errors))


class _Sample(NamedTuple):
    """(features,) each, of the `people` who have a value.

    `size` is Kish's effective number of them, as if a family or look-alikes were one brain.
    """

    people: Floats
    size: Floats
    mean: Floats
    scatter: Floats

    @classmethod
    def of(cls, values: Floats, dataset: Dataset) -> "_Sample":
        weights = dataset.weights
        sizes = pd.DataFrame(weights[:, None] * ~np.isnan(values)).groupby(dataset.groups).sum()
        people, mean = sizes.sum().to_numpy(), mean_of_known(values, weights)
        size = (people**2 / sizes.pow(2).sum()).to_numpy(float).clip(max=people)
        return cls(people, size, mean, people * mean_of_known(np.square(values - mean), weights))
