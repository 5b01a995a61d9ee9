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
from adgraph.data.identity import Conventions
from adgraph.data.labels import class_of_label, label_names, standard_label
from adgraph.data.matching import matched, respelled, rows_for
from adgraph.errors import StudyError
from adgraph.params import Data
from adgraph.prediction.final_models import feature_sets_of
from adgraph.prediction.model_features import model_features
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
    """`truth` is each subject's class, where a label was given and is one of the task's.

    If any label was given, `unlabelled` has the reason for each other person in any input.
    `unusable` says by ID why one of someone's inputs is among their gaps.
    """

    blocks: tuple[Block, ...]
    features: pd.DataFrame
    covariates: pd.DataFrame
    truth: pd.Series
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
    return files.model_copy(update=own)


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
        options, at_entry = Adni(**model.adni), data.has_own_features
        sources = adni_sources(data.adni, options, at_entry, kinds.get(IN_ADNI), spreads)
    for name, kind in kinds.items():
        if paths := kind.paths(data):
            sources[name] = kind.source(paths, Conventions.of(data), spreads)
    if data.participants:
        sources[PARTICIPANTS] = _table(model, preparation.adjustment, data, label)
    found = {n: sources[n].read(kind.threads_here()) for n, kind in kinds.items() if n in sources}
    people = sources[PARTICIPANTS].read() if PARTICIPANTS in sources else pd.DataFrame()
    for each in found.values():
        if data.participants and each.ids and not rows_for(each, people):
            raise StudyError(
                f"No ID of the new subjects ({', '.join(each.ids[:3])}) is in {data.participants} "
                f"({', '.join(people.index[:3])}).",
                *sources[PARTICIPANTS].advice(each.ids),
            )
    found, rows = _spelled_alike(found, people)
    labelled = people["label"].dropna().index if "label" in people else people.index[:0]
    ids = pd.Index(
        sorted(set().union(*(each.features.index for each in found.values()))), dtype=str
    )
    people = people.reindex([rows.get(subject) for subject in ids]).set_axis(ids)
    features, covariates, failures = model_features(
        model, preparation, blocks, kinds, found, people
    )
    excluded = {s: why for s, why in failures.items() if s not in features.index}

    unlabelled = dict.fromkeys(labelled.difference([*filter(None, rows.values())]), "no features")
    written = covariates.get("label", pd.Series(index=covariates.index, dtype=str))
    truth = _truth(model, written)
    for subject, text in written[truth.isna()].items():
        why = "no label" if pd.isna(text) else f"the label {text} is not in the task"
        unlabelled[subject] = (
            why if rows.get(str(subject)) else "no row of participants for this scan"
        )
    unusable = {s: why for s, why in failures.items() if s not in excluded}
    return NewSubjects(
        blocks, features, covariates, truth, excluded, unusable, len(labelled) > 0, unlabelled
    )


def _spelled_alike(
    found: Mapping[str, Extraction], people: pd.DataFrame
) -> tuple[dict[str, Extraction], dict[str, str | None]]:
    """Each with its IDs as the first to have them spells them; and each ID's participant."""
    alike: dict[str, Extraction] = {}
    rows: dict[str, str | None] = {}
    for name, each in found.items():
        own, by_row = rows_for(each, people), {row: s for s, row in rows.items() if row}
        spelling = {s: by_row[row] for s, row in own.items() if row in by_row}
        rest = [subject for subject in each.ids if not own.get(subject)]
        spelling |= matched(rest, [subject for subject in rows if not rows[subject]])
        if rows and rest == each.ids and rest and not spelling:
            raise StudyError(
                f"No ID of the {name} inputs ({', '.join(rest[:3])}) is among the others' "
                f"({', '.join(list(rows)[:3])}). Spell them alike, or predict these people apart."
            )
        alike[name] = respelled(each, spelling)
        rows |= {spelling.get(subject, subject): own.get(subject) for subject in each.ids}
    return alike, rows


def _table(
    model: Description, adjustment: Adjustment, data: Data, label: str | None
) -> Participants:
    needed = adjustment.covariates
    wanted = {"participant_id", "visit", "head_size", "software", *needed}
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
    )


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
