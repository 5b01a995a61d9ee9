"""How far each feature differs between the classes."""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from adgraph.data.confounds import corrected
from adgraph.data.dataset import Dataset
from adgraph.gaps import mean_of_known, varies
from adgraph.methods.interface import Floats, Ints, Mask
from adgraph.params import Confounds
from adgraph.scoring.statistics import ALPHA


def effects(dataset: Dataset, confounds: Confounds) -> pd.DataFrame:
    """By feature, Hedges' g of the first class against the last, after the study's corrections."""
    from scipy.stats import false_discovery_control  # slow to import

    values = corrected(dataset, confounds)
    labels, groups = dataset.strata
    classes = [labels == 0, labels == len(dataset.outcome.names) - 1]
    sizes = np.array([_independent(groups[rows], ~np.isnan(values[rows])) for rows in classes])
    d, variances = _cohens_d(*(values[rows] for rows in classes))
    # Welch's, as patients are often the fewer and the more varied.
    errors, sizes = variances / sizes, np.where(sizes > 1, sizes, np.nan)
    variance = errors.sum(axis=0)
    freedom = variance**2 / np.sum(errors**2 / (sizes - 1), axis=0)
    g = d * (1 - 3 / (4 * (sizes.sum(axis=0) - 2) - 1))
    margin = stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(variance + g**2 / (2 * sizes.sum(axis=0)))
    p = 2 * stdtr(freedom, -abs(d) / np.sqrt(variance))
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


def _cohens_d(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Also (2, features): each class's variance over the pooled one."""
    tables = pd.DataFrame(first), pd.DataFrame(second)
    variances = np.array([table.var() for table in tables])
    freedom = np.array([table.count() - 1 for table in tables])
    pooled = np.sum(variances * freedom, axis=0) / freedom.sum(axis=0).clip(min=1)
    pooled = np.where(varies(first) | varies(second), pooled, np.nan)
    return (mean_of_known(first) - mean_of_known(second)) / np.sqrt(pooled), variances / pooled


def _independent(groups: Ints, known: Mask) -> Floats:
    """Kish's effective number of people, as if a family or a set of look-alikes were one brain."""
    sizes = pd.DataFrame(known).groupby(groups).sum()
    return (sizes.sum() ** 2 / sizes.pow(2).sum()).to_numpy(float)
