"""Scores on the new subjects whose labels are known, with an account of everyone else."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.normative import COVARIATES
from adgraph.analyses.fitting.probabilities import probability_metrics
from adgraph.data.block import Block
from adgraph.data.checks import family_keys, identifying
from adgraph.data.dataset import Dataset
from adgraph.data.lookalikes import look_alikes, same_scans
from adgraph.data.outcome import FEWEST_AT_RISK, Classes, Outcome
from adgraph.data.outcome_columns import outcome_of
from adgraph.methods.interface import Floats
from adgraph.prediction.new_subjects import NewSubjects
from adgraph.prediction.saved import SavedModel
from adgraph.prediction.training import TrainingPeople
from adgraph.prediction.truth import study_labels
from adgraph.rows import person_of, visit_of_row
from adgraph.scoring.pooled import intervals
from adgraph.scoring.yardsticks import judged

_UNKNOWN = (
    "may be a training subject, as the model is away from the study that has their IDs (if none "
    "of these people was in training, pass --other-people)"
)
_NO_FAMILY = (
    "may be a relative of a training subject, as the study names families and this table does not "
    "(give it the column family, or if nobody is related, pass --other-people to predict or set "
    "other_people in params.yaml)"
)
# The covariate with the label, which may be finer than the task's class.
LABEL = "own label"


@dataclass(frozen=True)
class Validation:
    """`reasons` say, by ID, why each person given is not among those `tested`.

    `shown` has the probabilities, the number or the risk of each who is.
    """

    reasons: dict[str, str]
    tested: Dataset | None = None
    shown: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def metrics(self) -> dict[str, float]:
        if not (tested := self.tested):
            return {}
        outcome, weights = tested.outcome, tested.weights
        if isinstance(outcome, Classes):
            metrics = probability_metrics(outcome.labels, self.shown, people=weights)
        else:
            metrics = judged(outcome, self.shown, weights)
        metrics |= intervals(tested, self.shown, weights, trained=False)
        return {"n": len(set(tested.people))} | {k: v for k, v in metrics.items() if np.isfinite(v)}

    @property
    def why_none(self) -> str:
        reasons = "; ".join(
            f"{why} ({n})" for why, n in Counter(self.reasons.values()).most_common(3)
        )
        return f"nobody can be tested: {reasons or 'the cohort lacks the outcome'}"


def validate(
    subjects: NewSubjects,
    model: SavedModel,
    predicted: pd.DataFrame,
    in_training: pd.Series,
    training: TrainingPeople,
    other_people: bool,
) -> Validation:
    if not subjects.has_labels:
        return Validation({})
    own, people = model.description, subjects.covariates
    reasons = subjects.unlabelled | dict.fromkeys(subjects.excluded, "excluded")
    controls = people.index[people.index.map(person_of).isin(subjects.controls)]
    reasons |= dict.fromkeys(controls, "a control on whom the model was adapted")
    if not other_people:
        reasons |= dict.fromkeys(training.relatives(people), "a relative of a training subject")
    reasons |= dict.fromkeys(in_training.index[in_training], "a training subject")
    rest = subjects.as_read.drop(index=list(reasons), errors="ignore")
    for block in model.blocks:
        reasons |= _repeats(rest, training.features, block)
    truth = subjects.truth.drop(list(reasons), errors="ignore")
    outcome: Outcome
    if not (training.complete or other_people):  # a model alone misses its people's other scans
        return Validation(reasons | dict.fromkeys(truth.index, _UNKNOWN))
    if training.families and "family" not in people and not other_people:
        return Validation(reasons | dict.fromkeys(truth.index, _NO_FAMILY))
    if own.measured and len(set(map(person_of, truth.index))) >= FEWEST_AT_RISK:
        horizon = {"horizon": own.horizons[0]} if own.horizons else {}
        outcome = outcome_of(truth, own.task, own.measured.model_copy(update=horizon))
    elif own.measured:
        why = f"fewer than {FEWEST_AT_RISK} people have the outcome"
        return Validation(reasons | dict.fromkeys(truth.index, why))
    elif absent := [name for name in own.classes if name not in set(truth["label"])]:
        why = f"nobody of the class {' or '.join(absent)} is there to compare with"
        return Validation(reasons | dict.fromkeys(truth.index, why))
    else:
        outcome = Classes.of(truth["label"], own.classes)
    people = people.loc[truth.index]
    tested = _dataset(people.assign(**{LABEL: study_labels(own, people)}), outcome)
    return Validation(reasons, tested, predicted.loc[truth.index].to_numpy())


def _dataset(people: pd.DataFrame, outcome: Outcome) -> Dataset:
    people = people.rename_axis("participant_id")
    persons = people.index.to_series().map(person_of)
    families = ("family " + family_keys(people)).reindex(people.index)
    keys = pd.DataFrame(
        {"visit": people.index.map(visit_of_row), "group": families.fillna(persons)}
    )
    return Dataset(keys, (), people[[]], people.filter([*COVARIATES, LABEL]), outcome)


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
