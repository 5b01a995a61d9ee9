"""Why a model says what it says of each person, and how they differ from the controls."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.frozen import Frozen
from adgraph.methods.interface import Floats
from adgraph.prediction.application import Applied
from adgraph.prediction.new_subjects import NewSubjects
from adgraph.prediction.saved import SavedModel

# One control in twenty lies this far out on a given side.
DEVIANT = 1.645


@dataclass(frozen=True)
class Accounts:
    """The tables are (subjects, features).

    Attributes:
        deviations: The z-scores against the controls.
        contributions: What is lost if a feature is the cohort's mean: of the predicted class's
            log-odds, of the number, or of the log of the hazard.
        evidence: Whether the outcome has an effect on the feature, the person deviates in it, and
            the model reads that deviation as the effect would have it. A feature that only cancels
            the noise of others fails the first or the last.
        totals: What is lost if all features are the cohort's mean.
        adjusted_for: The covariates of each one's deviations.
    """

    deviations: pd.DataFrame
    contributions: pd.DataFrame
    evidence: pd.DataFrame
    totals: pd.Series
    adjusted_for: pd.Series


def accounts(model: SavedModel, subjects: NewSubjects, applied: Applied) -> Accounts:
    frozen, features = model.frozen, subjects.features
    z_scores = frozen.reference.z_scores(features, subjects.covariates)
    lost = np.array(
        [losses(frozen, *own) for own in zip(applied.features, applied.said.classes, strict=True)]
    )
    contributions, severity = lost[:, 0, 1:], lost[:, 1, 1:]
    evidence = (np.abs(z_scores) > DEVIANT) & (z_scores * frozen.directions * severity > 0)

    def table(values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, features.index, features.columns)

    return Accounts(
        table(z_scores),
        table(contributions).where(features.notna(), 0),
        table(evidence),
        pd.Series(lost[:, 0, 0], features.index),
        pd.Series(frozen.reference.adjusted_for(subjects.covariates), features.index),
    )


def losses(frozen: Frozen, subject: Floats, predicted: int | None = None) -> Floats:
    """(2, 1 + features): what is lost if all features, and then each alone, are the cohort's mean.

    The rows are the log-odds of the `predicted` class, and of the first class against the last.
    Without classes, both are the first score.
    """
    without = subject * (1 - np.eye(len(subject)))
    scores = frozen.scores(np.vstack([subject, 0 * subject, without]))
    own = severity = scores[:, 0]
    if predicted is not None:
        others = np.logaddexp.reduce(np.delete(scores, predicted, axis=1), axis=1)
        own, severity = scores[:, predicted] - others, scores[:, 0] - scores[:, -1]
    return np.array([own[0] - own[1:], severity[0] - severity[1:]])
