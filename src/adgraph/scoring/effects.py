"""How far each feature differs between the classes."""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from adgraph.data.confounds import corrected
from adgraph.data.dataset import Dataset
from adgraph.methods.interface import Floats, Ints
from adgraph.params import Confounds
from adgraph.scoring.statistics import ALPHA


def effects(dataset: Dataset, confounds: Confounds) -> pd.DataFrame:
    """By feature, Hedges' g of the first class against the last, after the study's corrections."""
    from scipy.stats import false_discovery_control  # slow to import

    values = corrected(dataset.features, dataset.covariates, confounds)
    labels, groups = dataset.strata
    classes = [labels == 0, labels == len(dataset.outcome.names) - 1]
    d = _cohens_d(*(values[rows] for rows in classes))
    sizes = np.array([_independent(groups[rows]) for rows in classes])
    freedom = sizes.sum() - 2
    g = d * (1 - 3 / (4 * freedom - 1))
    error = np.sqrt(np.sum(1 / sizes) + g**2 / (2 * sizes.sum()))
    margin = stdtrit(freedom, 1 - ALPHA / 2) * error
    p = 2 * stdtr(freedom, -abs(d) / np.sqrt(np.sum(1 / sizes)))
    p_fdr, tested = np.full_like(p, np.nan), ~np.isnan(p)
    p_fdr[tested] = false_discovery_control(p[tested])
    columns = {
        "effect_size": g,
        "ci_low": g - margin,
        "ci_high": g + margin,
        "p": p,
        "p_fdr": p_fdr,
    }
    direction = np.select([g < -margin, g > margin], ["lower", "higher"], "")
    return pd.DataFrame(columns | {"direction": direction}, dataset.features.columns)


def _cohens_d(first: Floats, second: Floats) -> Floats:
    squares = len(first) * first.var(axis=0) + len(second) * second.var(axis=0)
    sd = np.sqrt(squares / (len(first) + len(second) - 2))
    varies = np.maximum(np.ptp(first, axis=0), np.ptp(second, axis=0)) > 0
    return np.asarray((first.mean(axis=0) - second.mean(axis=0)) / np.where(varies, sd, np.nan))


def _independent(groups: Ints) -> float:
    """Kish's effective number of people, as if a family or a set of look-alikes were one brain."""
    sizes = np.bincount(groups)
    return float(sizes.sum() ** 2 / (sizes @ sizes))
