"""ComBat (Johnson et al. 2007), with parametric priors and no covariates."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_TOLERANCE, _MAX_STEPS = 1e-10, 1000


def combat(batches: list[Floats]) -> tuple[Floats, Floats]:
    """`scale` and `shift`, (batches, features), such that x * scale + shift is harmonised.

    Each batch is (subjects, features). A feature that is constant within batches is left alone.
    """
    mean = np.vstack(batches).mean(axis=0)
    sd = np.vstack([batch - batch.mean(axis=0) for batch in batches]).std(axis=0)
    varies = sd > 1e-12 * np.abs(mean)
    scale, shift = np.ones((len(batches), len(mean))), np.zeros((len(batches), len(mean)))
    mean, sd = mean[varies], sd[varies]
    for row, batch in enumerate(batches):
        offset, variance = _posterior((batch[:, varies] - mean) / sd)
        scale[row, varies] = variance**-0.5
        shift[row, varies] = mean - (mean + offset * sd) * scale[row, varies]
    return scale, shift


def _posterior(scores: Floats) -> tuple[Floats, Floats]:
    """A batch's mean and variance of each feature, drawn towards those of all its features."""
    count, means, variances = len(scores), scores.mean(axis=0), scores.var(axis=0, ddof=1)
    if len(means) < 2 or not np.ptp(variances):
        return means, np.where(variances > 0, variances, 1)
    weight = count * means.var(ddof=1)
    shape = 2 + variances.mean() ** 2 / variances.var(ddof=1)
    rate = variances.mean() * (shape - 1)
    variance = variances
    for _ in range(_MAX_STEPS):
        offset = (weight * means + variance * means.mean()) / (weight + variance)
        before = variance
        variance = (rate + np.square(scores - offset).sum(axis=0) / 2) / (count / 2 + shape - 1)
        if np.abs(variance / before.clip(min=_TOLERANCE) - 1).max() < _TOLERANCE:
            break
    return offset, variance
