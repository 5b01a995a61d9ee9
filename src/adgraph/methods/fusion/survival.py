"""Fusion for a time to an event: a Cox model with one ridge penalty for each block.

Near any scores, Cox's likelihood is that of a weighted regression with a known noise. The blocks'
weights are the Gaussian process's for that regression (Laplace's approximation). Its predictions
of each person from the others then set the scores' scale and the baseline hazard, which the
training subjects' own scores would get wrong where the features are many.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from adgraph.methods.fusion.learning import Learned, Rows, fit_all
from adgraph.methods.fusion.process import fit_process
from adgraph.methods.hazards import RiskSets, fit_cox, log_hazards
from adgraph.methods.interface import Compute, Data, Fits, Floats, Setting, Split, State
from adgraph.methods.newton import span_of

_ROUNDS = 2
_SLOPE_PRIOR_VARIANCE, _LEAST_SLOPE = 10.0, 1e-3


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    with_horizons = partial(learn, horizons=data.horizons)
    return fit_all(with_horizons, log_hazards, data, splits, settings, compute)


def learn(rows: Rows, horizons: Floats) -> Learned:
    sets = RiskSets(rows.values, rows.labels == 0, rows.weights)
    centre = np.average(rows.features, axis=0, weights=rows.weights)
    centred, coefficients = rows.features - centre, np.zeros(len(centre))
    for _ in range(_ROUNDS):
        scores = centred @ coefficients
        expected = sets.expected(scores).clip(min=1e-9)
        targets = (scores + sets.observed / expected - 1)[:, None]
        found = fit_process(
            centred, rows.blocks, targets, expected, rows.prior_sd, rows.people, unit_noise=True
        )
        scale = np.sqrt(found.variances)
        span = scale[:, None] * span_of(centred * scale)
        solution, converged = fit_cox(centred @ span, sets, 1.0)
        coefficients = span @ solution
    # A slope of 0 would tie everyone, and so throw away what order the scores have.
    slope = max(fit_cox(found.left_out, sets, _SLOPE_PRIOR_VARIANCE)[0].item(), _LEAST_SLOPE)
    unseen = found.left_out[:, 0] - found.bias
    residuals = (sets.observed - sets.expected(0 * scores)) / rows.weights
    return Learned(
        {
            "weights": slope * coefficients,
            "bias": sets.log_hazards(slope * unseen, horizons) - slope * centre @ coefficients,
        },
        found.block_weights,
        rows.importance(coefficients[:, None], residuals[:, None]),
        found.converged and converged,
    )


def score_new(state: State, setting: Setting, features: Floats) -> Floats:
    return log_hazards(state, features)
