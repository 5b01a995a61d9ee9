"""Reads new subjects, and makes of them what a saved model was trained on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from adgraph.analyses.fitting.model_files import Description
from adgraph.data.block import Block
from adgraph.data.checks import unusable
from adgraph.data.confounds import Adjustment
from adgraph.data.design import with_head_size
from adgraph.data.extraction import Extraction
from adgraph.data.identity import match_key
from adgraph.data.labels import class_of_label, label_names
from adgraph.errors import StudyError
from adgraph.sources.adni.source import Adni
from adgraph.sources.catalog import FEATURE_SETS, adni_sources
from adgraph.sources.source import PARTICIPANTS, Source
from adgraph.sources.tables.source import Participants


@dataclass(frozen=True)
class Inputs:
    """The user's files. `label` names a column of `participants`, which is otherwise optional."""

    features: list[str]
    adni: Path | str | None
    participants: Path | str | None
    label: str | None


@dataclass(frozen=True)
class NewSubjects:
    """`truth` is each subject's class, where a label was given and is one of the task's."""

    block: Block
    features: pd.DataFrame
    covariates: pd.DataFrame
    truth: pd.Series
    excluded: dict[str, str]


def read_subjects(
    model: Description, adjustment: Adjustment, folder: Path, inputs: Inputs
) -> NewSubjects:
    """They are read with the options of the study of the model in `folder`."""
    studies = (path for path in folder.resolve().parents if (path / "params.yaml").exists())
    kind = FEATURE_SETS[model.feature_set](**model.reader).within(next(studies, Path()))
    spreads, paths = model.design.thickness_scale == "own", inputs.features
    sources: dict[str, Source[Any]] = {}
    if inputs.adni:
        sources = adni_sources(str(inputs.adni), Adni(**model.adni), bool(paths), kind, spreads)
    if paths:
        sources[kind.key] = kind.source(paths, model.visit, spreads)
    if inputs.participants:
        sources[PARTICIPANTS] = _table(model, adjustment.covariates, inputs)
    found = sources[kind.key].read(kind.threads_here())
    people = sources[PARTICIPANTS].read() if PARTICIPANTS in sources else pd.DataFrame()
    return _prepared(model, adjustment, found, kind.block().select(found.features), people)


def _table(model: Description, needed: list[str], inputs: Inputs) -> Participants:
    wanted = {"participant_id", "visit", "head_size", *needed}
    return Participants(
        PARTICIPANTS,
        [str(inputs.participants)],
        inputs.label or model.label,
        {name: header for name, header in model.columns.items() if name in wanted},
        numeric=[name for name in needed if name not in ("sex", "site", "head_size")],
        label_optional=inputs.label is None,
    )


def _prepared(
    model: Description,
    adjustment: Adjustment,
    found: Extraction,
    block: Block,
    people: pd.DataFrame,
) -> NewSubjects:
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
    ids = measures.index
    people = people.rename(index=match_key).reindex(ids.map(match_key)).set_axis(ids)
    uses_head_size = model.design.head_size_correction or "head_size" in needed
    failed = unusable(found, block, people, model.usual_head_size if uses_head_size else None)
    excluded = found.excluded | {subject: failure.reason for subject, failure in failed.items()}
    covariates = with_head_size(people, measures, block)
    for name in needed:
        if name not in covariates:
            raise StudyError(f"The model needs each subject's {name}. Give it with --participants.")
        known = covariates[name].isin(levels[name]) if name in levels else covariates[name].notna()
        excluded = dict.fromkeys(known.index[~known], f"no {name} that the model knows") | excluded

    kept, used = ids.difference(list(excluded)), block.select(model.features)
    covariates = covariates.loc[kept]
    features = model.design.features(measures.loc[kept], covariates, used)
    return NewSubjects(used, features, covariates, _truth(model, covariates), excluded)


def _truth(model: Description, covariates: pd.DataFrame) -> pd.Series:
    written = covariates.get("label", pd.Series(index=covariates.index, dtype=str))
    standard, classes = model.standard_labels, model.classes
    names = label_names(written.dropna(), standard=standard, rename=model.rename, classes=classes)
    return written.map(names).map(class_of_label(classes, standard=standard))
