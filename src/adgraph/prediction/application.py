"""Applies a saved model. `adgraph predict` and the test on a held-out cohort both do so here."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from adgraph.data.confounds import batches
from adgraph.methods.interface import Floats
from adgraph.prediction.answers import Answers, answers
from adgraph.prediction.model_features import far_off, usual_values
from adgraph.prediction.new_subjects import NewSubjects
from adgraph.prediction.saved import SavedModel
from adgraph.prediction.training import training_people
from adgraph.prediction.validation import Validation, validate
from adgraph.rows import person_of

LACK = "lack all of "


@dataclass(frozen=True)
class Applied:
    """`features` are as the model saw them. `flags` mark whose result there is reason to doubt."""

    features: Floats
    said: Answers
    in_training: pd.Series
    validation: Validation
    flags: pd.DataFrame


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
    return Applied(features, said, seen, validation, _flags(model, subjects, features))


def lacking(model: SavedModel, subjects: NewSubjects) -> pd.DataFrame:
    """The share of each block that each subject lacks."""
    parts = (part for block in model.blocks for part in block.parts)
    return pd.DataFrame({p.name: subjects.features[p.features].isna().mean(axis=1) for p in parts})


def _flags(model: SavedModel, subjects: NewSubjects, features: Floats) -> pd.DataFrame:
    own, frozen, people = model.description, model.frozen, subjects.covariates
    odd = far_off(subjects.features, usual_values(own, frozen.preparation), model.columns)
    flags = {"unlike_training": odd.any(axis=1) | frozen.unlike_training(features)}
    if (adjustment := frozen.preparation.adjustment).sites:
        flags["unharmonised"] = ~batches(people, adjustment.batch).isin(adjustment.sites)
    if own.software and "software" in people:
        software = people["software"]
        flags["other_software"] = software.notna() & ~software.isin(own.software)
    return pd.DataFrame(flags)
