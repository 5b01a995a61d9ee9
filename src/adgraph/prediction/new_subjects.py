"""Makes of new subjects' inputs what a saved model was trained on."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from adgraph.data.extraction import Extraction
from adgraph.data.guards import foretells, refuse_longitudinal
from adgraph.data.identity import visit_key
from adgraph.data.matching import respelled
from adgraph.data.outcome_columns import value_column
from adgraph.errors import StudyError
from adgraph.params import EVENT
from adgraph.prediction.joining import joined_by_visit, spelled_alike
from adgraph.prediction.model_features import model_features
from adgraph.prediction.reading import Inputs
from adgraph.prediction.saved import SavedModel
from adgraph.prediction.truth import truth_of
from adgraph.rows import visit_of_row


@dataclass(frozen=True)
class NewSubjects:
    """`truth` has the `label`, or the `outcome_columns`, of those whose outcome is the task's.

    If any label was given, `unlabelled` has the reason for each other person in any input.
    `unusable` says by ID why one of someone's inputs is among their gaps. The `features` differ
    from those `as_read` if they were adapted to their scanner, on the people in `controls`.
    """

    features: pd.DataFrame
    as_read: pd.DataFrame
    covariates: pd.DataFrame
    truth: pd.DataFrame
    excluded: dict[str, str]
    unusable: dict[str, str]
    has_labels: bool
    unlabelled: dict[str, str]
    controls: frozenset[str] = frozenset()


def new_subjects(
    saved: SavedModel, inputs: Inputs, visit: str | None = None, *, from_adni: bool = False
) -> NewSubjects:
    """Of a model of all visits, only the `visit` is taken, if one is named."""
    model, blocks, people = saved.description, saved.blocks, inputs.people
    found = {name: each for name, each in inputs.found.items() if name in model.readers}
    for each in found.values() if foretells(model.kind, model.classes) else ():
        refuse_longitudinal(model.task, each.longitudinal)
    if model.all_visits:
        found, rows = joined_by_visit(found, people, blocks, model.window_days)
        if visit:
            found, people = _at_one_visit(found, people, visit_key(visit))
    else:
        found, rows = spelled_alike(found, people)
    given = [value_column(model.task) if model.measured else "label"]
    labelled = people.reindex(columns=given).dropna().index
    ids = pd.Index(
        sorted(set().union(*(each.features.index for each in found.values()))), dtype=str
    )
    people = people.reindex([rows.get(subject) for subject in ids]).set_axis(ids)
    features, covariates, failures = model_features(
        model, saved.frozen.preparation, blocks, found, people
    )
    if from_adni and model.kind == EVENT and value_column(model.task) in covariates:
        others = covariates.index[covariates[value_column(model.task)].isna()]
        failures |= dict.fromkeys(others, "not at risk: the model is for people with MCI")
        features, covariates = features.drop(index=others), covariates.drop(index=others)
    excluded = {s: why for s, why in failures.items() if s not in features.index}

    unlabelled = dict.fromkeys(labelled.difference([*filter(None, rows.values())]), "no features")
    truth, reasons = truth_of(model, covariates)
    for subject in covariates.index.difference(truth.index):
        why = reasons.get(
            subject, "not followed for this outcome" if model.kind == EVENT else "no label"
        )
        unlabelled[subject] = why if rows.get(subject) else "no row of participants for this scan"
    unusable = {s: why for s, why in failures.items() if s not in excluded}
    return NewSubjects(
        features, features, covariates, truth, excluded, unusable, len(labelled) > 0, unlabelled
    )


def _at_one_visit(
    found: Mapping[str, Extraction], people: pd.DataFrame, visit: str
) -> tuple[dict[str, Extraction], pd.DataFrame]:
    rows = {row for each in found.values() for row in each.ids}
    if not (own := {row for row in rows if visit_of_row(row) == visit}):
        raise StudyError(f"--visit is {visit!r}, which none of the new subjects has.")
    others = dict.fromkeys(rows - own)
    found = {name: respelled(each, others) for name, each in found.items()}
    return found, people[people.index.map(visit_of_row) == visit]
