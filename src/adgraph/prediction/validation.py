"""Scores on the new subjects whose labels are known, with an account of everyone else."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.probabilities import probability_metrics
from adgraph.data.block import Block
from adgraph.data.checks import identifying
from adgraph.data.lookalikes import look_alikes, same_scans
from adgraph.data.outcome import Classes
from adgraph.prediction.new_subjects import NewSubjects
from adgraph.prediction.training import TrainingPeople

_UNKNOWN = (
    "may be a training subject, as the model is away from the study that has their IDs (if none "
    "of these people was in training, pass --other-people)"
)


@dataclass(frozen=True)
class Validation:
    """`reasons` say, by ID, why each person given is not among the `n` of the `metrics`."""

    metrics: dict[str, float]
    reasons: dict[str, str]


def validate(
    subjects: NewSubjects,
    probabilities: pd.DataFrame,
    in_training: pd.Series,
    training: TrainingPeople,
    other_people: bool,
) -> Validation:
    """`other_people` is the user's word that nobody was in training. Their scans overrule it."""
    classes, truth = list(probabilities.columns), subjects.truth.dropna()
    if not subjects.has_labels:
        return Validation({}, {})
    reasons = subjects.unlabelled | dict.fromkeys(subjects.excluded, "excluded")
    reasons |= dict.fromkeys(in_training.index[in_training], "a training subject")
    rest = subjects.features.drop(index=list(reasons), errors="ignore")
    for block in subjects.blocks:
        reasons |= _repeats(rest, training.features, block)
    truth = truth.drop(list(reasons), errors="ignore")
    if not (training.complete or other_people):  # a model alone misses its people's other scans
        return Validation({}, reasons | dict.fromkeys(truth.index, _UNKNOWN))
    if absent := [name for name in classes if name not in set(truth)]:
        why = f"nobody of the class {' or '.join(absent)} is there to compare with"
        return Validation({}, reasons | dict.fromkeys(truth.index, why))
    labels = Classes.of(truth, classes).labels
    metrics = probability_metrics(labels, probabilities.loc[truth.index].to_numpy())
    return Validation(
        {"n": len(truth)} | {k: v for k, v in metrics.items() if np.isfinite(v)}, reasons
    )


def _repeats(new: pd.DataFrame, training: pd.DataFrame, block: Block) -> dict[str, str]:
    """Each brain counts once, and not at all if the model has learnt from it."""
    both = identifying(pd.DataFrame(np.vstack([new, training]), columns=new.columns), block)
    values = both.to_numpy()
    reasons: dict[str, str] = {}
    for group in (*same_scans(values), *look_alikes(values, sure=True)):
        own = new.index[[row for row in both.index[group] if row < len(new)]]
        if len(own) < len(group):
            reasons |= dict.fromkeys(own, "a brain like that of a training subject")
        else:
            reasons = dict.fromkeys(own[1:], "another scan of a brain that is counted") | reasons
    return reasons
