"""Classification by a Gaussian process on the class indicators, with a weight for each block.

Each subject's prediction from the others has a closed form. Those calibrate the probabilities.
"""

from collections.abc import Sequence

import numpy as np

from adgraph.methods.calibration import fit_calibration
from adgraph.methods.fusion.process import fit_process
from adgraph.methods.interface import Compute, Data, Fits, Floats, Setting, Split, State
from adgraph.methods.splitwise import SplitFits, affine, fit_each


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    """The state's `shares` are the blocks' weights, in the sorted order of their names."""
    types = np.zeros(data.features.shape[1]) if data.types is None else data.types
    blocks = np.unique(types, return_inverse=True)[1]
    # (classes, classes - 1): indicators add up to 1, so one of them says nothing new.
    contrasts = np.linalg.svd(np.ones((1, data.n_classes)))[2][1:].T

    def fit(split: Split, setting: Setting) -> tuple[Floats, Floats, Floats, Floats, bool]:
        features, labels = data.features[split.train], split.labels[split.train]
        weights, targets = split.weights[split.train].astype(float), contrasts[labels]
        found = fit_process(features, blocks, targets, weights, setting["prior_sd"])
        to_scores = _discriminant(found.left_out, targets, weights) @ contrasts.T
        calibration = fit_calibration(found.left_out @ to_scores, labels, weights)
        # A slope of 0 would tie everyone, and so throw away what order the scores have.
        slope = max(calibration.slope.item(), 1e-3)
        covariances = features.T @ (
            weights[:, None] * (targets - weights @ targets / weights.sum())
        )
        # A weight alone would flatter a feature that only cancels the noise of others.
        importance = np.sum(found.coefficients * covariances, axis=1).clip(min=0) / weights.sum()
        return (
            slope * (found.coefficients @ to_scores).T,
            slope * found.bias @ to_scores + calibration.offsets,
            found.block_weights / (found.block_weights.sum() or 1),
            importance,
            found.converged,
        )

    def fit_split(split: Split) -> SplitFits:
        fitted = (fit(split, setting) for setting in settings)
        weights, bias, shares, importance, converged = map(np.array, zip(*fitted, strict=True))
        state = {"weights": weights, "bias": bias, "shares": shares}
        return SplitFits(affine(state, data.features), importance, converged, state)

    return fit_each(fit_split, splits, compute)


def _discriminant(left_out: Floats, targets: Floats, weights: Floats) -> Floats:
    """Weighs each direction of the predictions by how far it parts the classes, as LDA does.

    Stages of a disease lie near a line, and noise across it would otherwise hide the middle ones.
    """
    predicted, true = (
        np.sqrt(weights)[:, None] * (each - np.average(each, axis=0, weights=weights))
        for each in (left_out, targets)
    )
    directions = np.linalg.eigh(predicted.T @ predicted)[1]
    predicted, true = predicted @ directions, true @ directions
    agreement = np.sum(predicted * true, axis=0).clip(min=0)
    unexplained = np.sum(predicted**2, axis=0) * np.sum(true**2, axis=0) - agreement**2
    gains = agreement * np.sum(true**2, axis=0) / unexplained.clip(min=1e-12) + 1e-6
    return np.asarray(directions * (gains / gains.max()) @ directions.T)


def score_new(state: State, setting: Setting, features: Floats) -> Floats:
    return affine(state, features)
