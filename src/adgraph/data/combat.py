"""ComBat (Johnson et al. 2007), with parametric priors and no covariates."""

import numpy as np

from adgraph.gaps import Floats, mean_of_known

_TOLERANCE, _MAX_STEPS = 1e-10, 1000


def combat(
    batches: list[Floats], least: int = 2, weights: list[Floats] | None = None
) -> tuple[Floats, Floats]:
    """`scale` and `shift`, (batches, features), such that x * scale + shift is harmonised.

    Each batch is (subjects, features), with NaN for a gap. A feature is left alone in a batch with
    fewer than the `least` values of it, and everywhere if it is constant within batches. A row
    counts as so many subjects as its weight says.
    """
    weights = weights or [np.ones(len(batch)) for batch in batches]
    counts = np.array([own @ ~np.isnan(x) for x, own in zip(batches, weights, strict=True)])
    enough, all_weights = counts.round(9) >= least, np.concatenate(weights)
    batches = [np.where(own, batch, np.nan) for own, batch in zip(enough, batches, strict=True)]
    mean = mean_of_known(np.vstack(batches), all_weights)
    within = [x - mean_of_known(x, own) for x, own in zip(batches, weights, strict=True)]
    sd = mean_of_known(np.vstack(within) ** 2, all_weights) ** 0.5
    scale, shift = np.ones(enough.shape), np.zeros(enough.shape)
    for row, own in enumerate(enough & (sd > 1e-12 * np.abs(mean))):
        offset, variance = _posterior((batches[row][:, own] - mean[own]) / sd[own], weights[row])
        scale[row, own] = variance**-0.5
        shift[row, own] = mean[own] - (mean[own] + offset * sd[own]) * scale[row, own]
    return scale, shift


def _posterior(scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """A batch's mean and variance of each feature, drawn towards those of all its features."""
    count, means = weights @ ~np.isnan(scores), mean_of_known(scores, weights)
    scatter = count * mean_of_known(np.square(scores - means), weights)
    variances = scatter / (count - 1)
    if len(means) < 2 or not np.ptp(variances):
        return means, np.where(variances > 0, variances, 1)
    weight = count * means.var(ddof=1)
    shape = 2 + variances.mean() ** 2 / variances.var(ddof=1)
    rate = variances.mean() * (shape - 1)
    variance = variances
    for _ in range(_MAX_STEPS):
        offset = (weight * means + variance * means.mean()) / (weight + variance)
        before = variance
        squares = scatter + count * np.square(means - offset)
        variance = (rate + squares / 2) / (count / 2 + shape - 1)
        if np.abs(variance / before.clip(min=_TOLERANCE) - 1).max() < _TOLERANCE:
            break
    return offset, variance
