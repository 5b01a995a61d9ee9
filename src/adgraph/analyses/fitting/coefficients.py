"""A final model as an equation."""

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.frozen import Frozen
from adgraph.data.dataset import Dataset
from adgraph.data.outcome import Classes

INTERCEPT = "(intercept)"
_STEP = 1e-4


def coefficients(frozen: Frozen, dataset: Dataset) -> pd.DataFrame:
    """What one SD of each feature adds to the score of an average person, and that score.

    The score is a class's log-odds against the last class, the number, or the log of the cumulative
    hazard at the horizon. It is exact wherever the model is linear.
    """
    count, outcome = dataset.features.shape[1], dataset.outcome
    scores = frozen.scores(np.vstack([np.zeros(count), _STEP * np.eye(count)]))
    if isinstance(outcome, Classes):
        scores, names = scores[:, :-1] - scores[:, -1:], list(outcome.names[:-1])
    else:
        scores, names = scores[:, :1], [""]
    features = {
        "feature": [INTERCEPT, *dataset.features.columns],
        "mean": np.r_[np.nan, frozen.preparation.mean],
        "sd": np.r_[np.nan, frozen.preparation.sd],
    }
    return pd.concat(
        pd.DataFrame(features).assign(
            positive=name, coefficient=np.r_[own[0], (own[1:] - own[0]) / _STEP].round(8)
        )
        for name, own in zip(names, scores.T, strict=True)
    )
