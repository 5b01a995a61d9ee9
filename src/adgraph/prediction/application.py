"""Applies a saved model. `adgraph predict` and the test on a held-out cohort both do so here."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from adgraph.methods.interface import Floats
from adgraph.prediction.answers import Answers, answers
from adgraph.prediction.new_subjects import NewSubjects
from adgraph.prediction.saved import SavedModel
from adgraph.prediction.training import training_people
from adgraph.prediction.validation import Validation, validate
from adgraph.rows import person_of


@dataclass(frozen=True)
class Applied:
    """`features` are as the model saw them."""

    features: Floats
    said: Answers
    in_training: pd.Series
    validation: Validation


def apply(model: SavedModel, subjects: NewSubjects, other_people: bool) -> Applied:
    """`other_people` is the user's word that nobody was in training. Their scans overrule it."""
    own, frozen, ids = model.description, model.frozen, subjects.features.index
    features = frozen.preparation.apply(subjects.features, subjects.covariates)
    said, training = answers(model, frozen.scores(features), ids), training_people(model)
    same_id = np.array(training.named(ids, own.id_pattern)) & (not other_people)
    as_scanned = frozen.preparation.apply(subjects.as_read, subjects.covariates)
    seen = pd.Series(frozen.members.include(as_scanned) | same_id, ids)
    seen = seen.groupby(person_of).transform("any")
    validation = validate(subjects, model, said.judged, seen, training, other_people)
    return Applied(features, said, seen, validation)
