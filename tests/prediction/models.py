"""Final models and new subjects, without files."""

from pathlib import Path

from adgraph.analyses.analysis import Conditions
from adgraph.analyses.fitting.frozen import freeze
from adgraph.analyses.fitting.model_files import Controls, Description
from adgraph.methods.interface import Compute
from adgraph.params import CLASS, EVENT, Continuous, TimeToEvent
from adgraph.prediction.account import accounts
from adgraph.prediction.answers import answers
from adgraph.prediction.application import Applied
from adgraph.prediction.new_subjects import NewSubjects
from adgraph.prediction.saved import SavedModel
from tests.analyses.methods import built_in


def fitted(name, task):
    kind = task.outcome.kind
    frozen, validation, _ = freeze(
        built_in(name).predicting(kind), task, 5, 0, Conditions(), Compute()
    )
    measured = TimeToEvent(time="t", event="e") if kind == EVENT else Continuous(continuous="c")
    description = Description.model_construct(
        readers={},
        blocks=task.blocks,
        classes=list(task.outcome.names) if kind == CLASS else [],
        measured=None if kind == CLASS else measured,
        horizons=task.outcome.horizons.tolist(),
        validation=validation,
        controls=Controls(label=task.outcome.names[-1], people=0, ages=None),
        standard_labels=False,
        rename={},
        label="label",
    )
    return SavedModel(Path(), description, frozen)


def subjects_of(task):
    return NewSubjects(task.features, task.features, task.covariates, None, {}, {}, False, {})


def accounted(model, task):
    """The model's `Answers` and `Accounts`."""
    features = model.frozen.preparation.apply(task.features, task.covariates)
    said = answers(model, model.frozen.scores(features), task.features.index)
    return said, accounts(model, subjects_of(task), Applied(features, said, None, None, None))
