"""Scores on the new subjects whose labels are known, with an account of everyone else."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.model_files import Description
from adgraph.analyses.fitting.probabilities import probability_metrics
from adgraph.data.block import Block
from adgraph.data.checks import identifying
from adgraph.data.lookalikes import look_alikes, same_scans
from adgraph.data.outcome import FEWEST_AT_RISK, Classes
from adgraph.data.outcome_columns import outcome_of
from adgraph.data.visits import people_of, person_weights
from adgraph.prediction.new_subjects import NewSubjects
from adgraph.prediction.training import TrainingPeople
from adgraph.rows import person_of
from adgraph.scoring.yardsticks import judged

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
    model: Description,
    predicted: pd.DataFrame,
    in_training: pd.Series,
    training: TrainingPeople,
    other_people: bool,
) -> Validation:
    """`other_people` is the user's word that nobody was in training. Their scans overrule it."""
    if not subjects.has_labels:
        return Validation({}, {})
    reasons = subjects.unlabelled | dict.fromkeys(subjects.excluded, "excluded")
    reasons |= dict.fromkeys(in_training.index[in_training], "a training subject")
    rest = subjects.features.drop(index=list(reasons), errors="ignore")
    for block in subjects.blocks:
        reasons |= _repeats(rest, training.features, block)
    truth = subjects.truth.drop(list(reasons), errors="ignore")
    if not (training.complete or other_people):  # a model alone misses its people's other scans
        return Validation({}, reasons | dict.fromkeys(truth.index, _UNKNOWN))
    scores, numbers = predicted.loc[truth.index].to_numpy(), people_of(truth.index)
    people = len(set(numbers))
    if model.measured and people >= FEWEST_AT_RISK:
        horizon = {"horizon": model.horizons[0]} if model.horizons else {}
        outcome = outcome_of(truth, model.task, model.measured.model_copy(update=horizon))
        metrics = judged(outcome, scores, outcome.weights(numbers))
    elif model.measured:
        why = f"fewer than {FEWEST_AT_RISK} people have the outcome"
        return Validation({}, reasons | dict.fromkeys(truth.index, why))
    elif absent := [name for name in model.classes if name not in set(truth["label"])]:
        why = f"nobody of the class {' or '.join(absent)} is there to compare with"
        return Validation({}, reasons | dict.fromkeys(truth.index, why))
    else:
        labels = Classes.of(truth["label"], model.classes).labels
        metrics = probability_metrics(labels, scores, people=person_weights(numbers))
    return Validation({"n": people} | {k: v for k, v in metrics.items() if np.isfinite(v)}, reasons)


def _repeats(new: pd.DataFrame, training: pd.DataFrame, block: Block) -> dict[str, str]:
    """Each brain counts once, and not at all if the model has learnt from it."""
    both = identifying(pd.DataFrame(np.vstack([new, training]), columns=new.columns), block)
    values = both.to_numpy()
    reasons: dict[str, str] = {}
    for group in (*same_scans(values), *look_alikes(values, sure=True)):
        own = new.index[[row for row in both.index[group] if row < len(new)]]
        if len(own) < len(group):
            rows = new.index[new.index.map(person_of).isin(own.map(person_of))]
            reasons |= dict.fromkeys(rows, "a brain like that of a training subject")
        else:
            others = [row for row in own if person_of(row) != person_of(own[0])]
            reasons = dict.fromkeys(others, "another scan of a brain that is counted") | reasons
    return reasons
