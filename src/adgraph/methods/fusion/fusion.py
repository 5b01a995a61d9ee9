"""Classification by a Gaussian process on the class indicators, with a weight for each block.

Each subject's prediction from the others has a closed form. Those calibrate the probabilities.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from adgraph.methods.calibration import fit_calibration
from adgraph.methods.fusion.learning import Learned, Rows, fit_all
from adgraph.methods.interface import Compute, Data, Fits, Floats, Setting, Split, State
from adgraph.methods.splitwise import affine


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    with_classes = partial(learn, n_classes=data.n_classes)
    return fit_all(with_classes, affine, data, splits, settings, compute)


def learn(rows: Rows, n_classes: int) -> Learned:
    # (classes, classes - 1): indicators add up to 1, so one of them says nothing new.
    contrasts = np.linalg.svd(np.ones((1, n_classes)))[2][1:].T
    targets = contrasts[rows.labels]
    found = rows.process(targets)
    to_scores = _discriminant(found.left_out, targets, rows.weights) @ contrasts.T
    calibration = fit_calibration(found.left_out @ to_scores, rows.labels, rows.weights)
    # A slope of 0 would tie everyone, and so throw away what order the scores have.
    slope = max(calibration.slope.item(), 1e-3)
    return Learned(
        {
            "weights": slope * (found.coefficients @ to_scores).T,
            "bias": slope * found.bias @ to_scores + calibration.offsets,
        },
        found.block_weights,
        rows.importance(found.coefficients, targets),
        found.converged,
    )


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
