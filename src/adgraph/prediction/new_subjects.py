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
from adgraph.data.checks import in_another_unit, unusable
from adgraph.data.confounds import Adjustment
from adgraph.data.design import with_scan_facts
from adgraph.data.extraction import Extraction
from adgraph.data.identity import Conventions
from adgraph.data.labels import class_of_label, label_names, standard_label
from adgraph.data.matching import rows_for
from adgraph.errors import StudyError
from adgraph.params import Data
from adgraph.sources.adni.source import Adni
from adgraph.sources.catalog import FEATURE_SETS, adni_sources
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
class Inputs:
    """The user's files. `label` names a column of `participants`, which is otherwise optional."""

    features: list[str]
    adni: Path | str | None
    participants: Path | str | None
    label: str | None


@dataclass(frozen=True)
class NewSubjects:
    """`truth` is each subject's class, where a label was given and is one of the task's.

    If any label was given, `unlabelled` has the reason for each other person in any input.
    """

    block: Block
    features: pd.DataFrame
    covariates: pd.DataFrame
    truth: pd.Series
    excluded: dict[str, str]
    has_labels: bool
    unlabelled: dict[str, str]


def as_written(model: Description, inputs: Inputs, **settings: Any) -> Description:
    """The model, with each setting that is not None in place of its study's.

    A setting is replaced whole, as two cohorts' codes must not mix. An empty one is turned off.
    """
    given = {name: value or None for name, value in settings.items() if value is not None}
    try:
        data = Data.model_validate(given)
    except ValidationError as error:
        faults = (f"{_FLAGS[str(fault['loc'][0])]}: {fault['msg']}." for fault in error.errors())
        raise StudyError(*faults) from None
    if not inputs.participants and (data.columns or data.codes or data.missing_values):
        raise StudyError("--column, --code and --missing-value describe --participants. Give it.")
    if inputs.adni and data.visit:
        raise StudyError("--adni gives baseline diagnoses, so drop --visit.")
    return model.model_copy(update={name: getattr(data, name) for name in given})


def codes_in_force(model: Description, inputs: Inputs) -> Mapping[str, Any]:
    """The meanings given to the cells of the participants table, which may be another cohort's."""
    settings = model.model_dump(include={"codes", "missing_values", "rename"})
    return {name: value for name, value in settings.items() if value and inputs.participants}


def read_subjects(
    model: Description, preparation: Preparation, folder: Path, inputs: Inputs
) -> NewSubjects:
    """They are read with the options of the study of the model in `folder`."""
    try:
        return _read(model, preparation, folder, inputs)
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
    model: Description, preparation: Preparation, folder: Path, inputs: Inputs
) -> NewSubjects:
    studies = (path for path in folder.resolve().parents if (path / "params.yaml").exists())
    kind = FEATURE_SETS[model.feature_set](**model.reader).within(next(studies, Path()))
    spreads, paths = model.design.thickness_scale == "own", inputs.features
    sources: dict[str, Source[Any]] = {}
    if inputs.adni:
        sources = adni_sources(str(inputs.adni), Adni(**model.adni), bool(paths), kind, spreads)
    if paths:
        sources[kind.key] = kind.source(paths, conventions_of(model), spreads)
    if inputs.participants:
        sources[PARTICIPANTS] = _table(model, preparation.adjustment, inputs)
    found = sources[kind.key].read(kind.threads_here())
    people = sources[PARTICIPANTS].read() if PARTICIPANTS in sources else pd.DataFrame()
    if inputs.participants and not rows_for(found, people):
        ids = [*found.features.index, *found.excluded]
        raise StudyError(
            f"No ID of the new subjects ({', '.join(ids[:3])}) is in {inputs.participants} "
            f"({', '.join(people.index[:3])}).",
            *sources[PARTICIPANTS].advice(ids),
        )
    return _prepared(model, preparation, found, kind.block().select(found.features), people)


def conventions_of(model: Description) -> Conventions:
    return Conventions(model.visit, model.id_pattern, model.headers)


def _table(model: Description, adjustment: Adjustment, inputs: Inputs) -> Participants:
    needed = adjustment.covariates
    wanted = {"participant_id", "visit", "head_size", "software", *needed}
    return Participants(
        PARTICIPANTS,
        [str(inputs.participants)],
        inputs.label or model.label,
        {name: header for name, header in model.columns.items() if name in wanted},
        numeric=[
            name
            for name in adjustment.regress
            if name not in adjustment.levels and name != "head_size"
        ],
        text=[name for name in needed if name not in adjustment.regress],
        conventions=conventions_of(model),
        usual=tuple(name for name in USUAL_HEADERS if name in wanted),
        codes=model.codes,
        missing_values=model.missing_values,
        label_optional=inputs.label is None,
    )


def _prepared(
    model: Description,
    preparation: Preparation,
    found: Extraction,
    block: Block,
    people: pd.DataFrame,
) -> NewSubjects:
    adjustment = preparation.adjustment
    measures, needed, levels = found.features, adjustment.covariates, adjustment.levels
    if absent := [column for column in model.features if column not in measures]:
        raise StudyError(
            f"The model needs {len(absent)} features that these inputs lack, such as {absent[0]}. "
            "Add them, or name another model with --method."
        )
    if {found.head_size_corrected, model.head_size_corrected} == {True, False}:
        raise StudyError(
            "Of these maps and the model's, only one kind is corrected for head size (FSL-VBM's). "
            "Preprocess the new scans as the training scans were."
        )
    ids, rows = measures.index, rows_for(found, people)
    labelled = people["label"].dropna().index if "label" in people else people.index[:0]
    unlabelled = dict.fromkeys(labelled.difference([*filter(None, rows.values())]), "no features")
    people = people.reindex([rows.get(subject) for subject in ids]).set_axis(ids)
    uses_head_size = model.design.head_size_correction or "head_size" in needed
    failed = unusable(found, block, people, model.usual_head_size if uses_head_size else None)
    excluded = found.excluded | {subject: failure.reason for subject, failure in failed.items()}
    covariates = with_scan_facts(people, found, block)
    for name in needed:
        if name not in covariates:
            raise StudyError(f"The model needs each subject's {name}. Give it with --participants.")
        known = covariates[name].isin(levels[name]) if name in levels else covariates[name].notna()
        excluded = dict.fromkeys(known.index[~known], f"no {name} that the model knows") | excluded

    kept, used = ids.difference(list(excluded)), block.select(model.features)
    covariates = covariates.loc[kept]
    features = model.design.features(measures.loc[kept], covariates, used)
    odd = in_another_unit(features, pd.Series(preparation.mean, model.features), used)
    if len(odd) > len(features) / 2:
        raise StudyError(
            f"For most of the new subjects, {next(iter(odd.values())).reason}. Give them in the "
            "unit of the training cohort: as a rule, volumes in mm3 and thickness in mm."
        )
    excluded |= {subject: failure.reason for subject, failure in odd.items()}
    features, covariates = (table.drop(index=list(odd)) for table in (features, covariates))
    written = covariates.get("label", pd.Series(index=covariates.index, dtype=str))
    truth = _truth(model, written)
    for subject, label in written[truth.isna()].items():
        why = "no label" if pd.isna(label) else f"the label {label} is not in the task"
        unlabelled[subject] = (
            why if rows.get(str(subject)) else "no row of participants for this scan"
        )
    return NewSubjects(used, features, covariates, truth, excluded, len(labelled) > 0, unlabelled)


def _truth(model: Description, written: pd.Series) -> pd.Series:
    """CN is a spelling of the class NC, also in a study that took its own labels as written."""
    standard, classes = model.standard_labels, model.classes
    names = label_names(written.dropna(), standard=standard, rename=model.rename, classes=classes)
    spelt = {standard_label(name): name for name in classes if standard_label(name)}
    names = {
        old: new if new in classes else spelt.get(standard_label(new), new)
        for old, new in names.items()
    }
    return written.map(names).map(class_of_label(classes, standard=standard))
