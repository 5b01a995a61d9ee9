"""Reads new subjects, and makes of them what a saved model was trained on."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from adgraph.analyses.fitting.model_files import Description
from adgraph.analyses.fitting.preparation import Preparation
from adgraph.data.block import Block
from adgraph.data.confounds import Adjustment
from adgraph.data.extraction import Extraction
from adgraph.data.guards import foretells, refuse_longitudinal
from adgraph.data.identity import Conventions, visit_key
from adgraph.data.matching import any_known, respelled
from adgraph.data.outcome_columns import value_column
from adgraph.errors import StudyError
from adgraph.params import EVENT, Data
from adgraph.prediction.final_models import feature_sets_of
from adgraph.prediction.joining import joined_by_visit, spelled_alike
from adgraph.prediction.model_features import model_features
from adgraph.prediction.truth import outcome_in_table, outcomes_in_adni, truth_of
from adgraph.rows import visit_of_row
from adgraph.sources.adni.source import Adni
from adgraph.sources.catalog import IN_ADNI, adni_sources
from adgraph.sources.source import PARTICIPANTS, Source
from adgraph.sources.tables.source import USUAL_HEADERS, Participants

# The settings under `data` that say how a cohort is written, and the options that replace them.
_FLAGS = {
    "columns": "--column",
    "visit": "--visit",
    "id_pattern": "--id-pattern",
    "headers": "--header",
    "codes": "--code",
    "missing_values": "--missing-value",
}


@dataclass(frozen=True)
class NewSubjects:
    """`truth` has the `label`, or the `outcome_columns`, of those whose outcome is the task's.

    If any label was given, `unlabelled` has the reason for each other person in any input.
    `unusable` says by ID why one of someone's inputs is among their gaps.
    """

    blocks: tuple[Block, ...]
    features: pd.DataFrame
    covariates: pd.DataFrame
    truth: pd.DataFrame
    excluded: dict[str, str]
    unusable: dict[str, str]
    has_labels: bool
    unlabelled: dict[str, str]


def as_written(model: Description, files: Data, **settings: Any) -> Data:
    """The `files`, with the study's settings but for each that is not None here.

    A setting is replaced whole, as two cohorts' codes must not mix. An empty one is turned off.
    """
    given = {name: value or None for name, value in settings.items() if value is not None}
    try:
        data = Data.model_validate(given)
    except ValidationError as error:
        faults = (f"{_FLAGS[str(fault['loc'][0])]}: {fault['msg']}." for fault in error.errors())
        raise StudyError(*faults) from None
    if not (files.participants or files.tables) and (
        data.columns or data.codes or data.missing_values
    ):
        raise StudyError("--column, --code and --missing-value describe --participants. Give it.")
    if files.adni and data.visit:
        raise StudyError("--adni gives baseline diagnoses, so drop --visit.")
    own = {name: getattr(data if name in given else model, name) for name in _FLAGS}
    return files.model_copy(update=own | {"all_visits": model.all_visits})


def codes_in_force(model: Description, data: Data) -> Mapping[str, Any]:
    """The meanings given to the cells of the participants table, which may be another cohort's."""
    settings = data.model_dump(include={"codes", "missing_values"}) | {"rename": model.rename}
    return {
        n: value for n, value in settings.items() if value and (data.participants or data.tables)
    }


def read_subjects(
    model: Description, preparation: Preparation, folder: Path, data: Data, label: str | None
) -> NewSubjects:
    """They are read with the options of the study of the model in `folder`.

    `label` names a column of the participants table, which is otherwise optional.
    """
    try:
        return _read(model, preparation, folder, data, label)
    except StudyError as error:
        if "params.yaml" not in str(error):  # the readers word their advice for a study
            raise
        options = ", ".join(f"{flag} for data.{name}" for name, flag in _FLAGS.items())
        raise StudyError(
            *error.problems,
            f"A saved model does not read params.yaml. Give predict {options}, or "
            "--code label:OLD=NEW for cohort.rename.",
        ) from None


def _read(
    model: Description, preparation: Preparation, folder: Path, data: Data, label: str | None
) -> NewSubjects:
    studies = (path for path in folder.resolve().parents if (path / "params.yaml").exists())
    study, kinds = next(studies, Path()), feature_sets_of(model)
    blocks = model.blocks or tuple(kind.block().select(model.features) for kind in kinds.values())
    kinds = {b.name: kinds[b.name].for_new_subjects(study, data, b) for b in blocks}
    spreads = any(design.thickness_scale == "own" for design in model.designs)
    sources: dict[str, Source[Any]] = {}
    if data.adni:
        outcomes = outcomes_in_adni(model)
        sources = adni_sources(data, Adni(**model.adni), outcomes, kinds.get(IN_ADNI), spreads)
    for name, kind in kinds.items():
        if (paths := kind.paths(data)) and paths != [data.adni]:
            sources[name] = kind.source(paths, Conventions.of(data), spreads)
    if data.participants:
        sources[PARTICIPANTS] = _table(model, preparation.adjustment, data, label)
    found = {n: sources[n].read(kind.threads_here()) for n, kind in kinds.items() if n in sources}
    people = sources[PARTICIPANTS].read() if PARTICIPANTS in sources else pd.DataFrame()
    for each in found.values():
        if foretells(model.kind, model.classes):
            refuse_longitudinal(model.task, each.longitudinal)
        if data.participants and each.ids and not any_known(each, people):
            raise StudyError(
                f"No ID of the new subjects ({', '.join(each.ids[:3])}) is in {data.participants} "
                f"({', '.join(people.index[:3])}).",
                *sources[PARTICIPANTS].advice(each.ids),
            )
    if data.all_visits:
        found, rows = joined_by_visit(found, people, blocks, model.window_days)
        if data.visit:
            found, people = _at_one_visit(found, people, visit_key(data.visit))
    else:
        found, rows = spelled_alike(found, people)
    given = [value_column(model.task) if model.measured else "label"]
    labelled = people.reindex(columns=given).dropna().index
    ids = pd.Index(
        sorted(set().union(*(each.features.index for each in found.values()))), dtype=str
    )
    people = people.reindex([rows.get(subject) for subject in ids]).set_axis(ids)
    features, covariates, failures = model_features(
        model, preparation, blocks, kinds, found, people
    )
    if data.adni and model.kind == EVENT and value_column(model.task) in covariates:
        others = covariates.index[covariates[value_column(model.task)].isna()]
        failures |= dict.fromkeys(others, "not at risk: the model is for people with MCI")
        features, covariates = features.drop(index=others), covariates.drop(index=others)
    excluded = {s: why for s, why in failures.items() if s not in features.index}

    unlabelled = dict.fromkeys(labelled.difference([*filter(None, rows.values())]), "no features")
    truth, reasons = truth_of(model, covariates)
    for subject in covariates.index.difference(truth.index):
        why = reasons.get(subject, "no label")
        unlabelled[subject] = why if rows.get(subject) else "no row of participants for this scan"
    unusable = {s: why for s, why in failures.items() if s not in excluded}
    return NewSubjects(
        blocks, features, covariates, truth, excluded, unusable, len(labelled) > 0, unlabelled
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


def _table(
    model: Description, adjustment: Adjustment, data: Data, label: str | None
) -> Participants:
    needed = adjustment.covariates
    wanted = {"participant_id", "visit", "head_size", "software", *needed}
    measured = outcome_in_table(model, data, label)
    label = None if model.measured else label
    return Participants(
        PARTICIPANTS,
        [str(data.participants)],
        label or model.label,
        {name: header for name, header in data.columns.items() if name in wanted},
        numeric=[
            name
            for name in adjustment.regress
            if name not in adjustment.levels and name != "head_size"
        ],
        text=[name for name in needed if name not in adjustment.regress],
        conventions=Conventions.of(data),
        usual=tuple(name for name in USUAL_HEADERS if name in wanted),
        codes=data.codes,
        missing_values=data.missing_values,
        label_optional=label is None,
        outcomes={model.task: measured} if measured else {},
    )
