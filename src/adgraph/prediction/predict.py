"""`adgraph predict`, and `adgraph.predict`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.model_files import Description, load_model, read_description
from adgraph.data.block import Column
from adgraph.data.confounds import batches
from adgraph.data.identity import Conventions, match_key
from adgraph.errors import StudyError
from adgraph.files import read_json, with_visits_apart
from adgraph.methods.catalog import METHODS
from adgraph.params import EVENT, NUMBER, Data
from adgraph.pipeline.settings import validated
from adgraph.prediction.answers import Answers, answers
from adgraph.prediction.final_models import choose_model
from adgraph.prediction.model_features import far_off, usual_values
from adgraph.prediction.new_subjects import (
    NewSubjects,
    as_written,
    codes_in_force,
    read_subjects,
)
from adgraph.prediction.prevalence import Prevalence, Shares, at_prevalence
from adgraph.prediction.training import training_people
from adgraph.prediction.validation import validate
from adgraph.rows import person_of, visit_of_row
from adgraph.sources.catalog import FEATURE_SETS, AllData

Paths = Sequence[Path | str] | Path | str
_REGIONS_NAMED = 5
_REFERENCES = {NUMBER: "training", EVENT: "event-free"}


def predict(
    study: Path | str,
    task: str,
    *,
    adni: Path | str | None = None,
    tables: Mapping[str, Paths] | None = None,
    maps: Mapping[str, Paths] | None = None,
    atlases: Mapping[str, Path | str] | None = None,
    participants: Path | str | None = None,
    label: str | None = None,
    columns: Mapping[str, str] | None = None,
    visit: str | None = None,
    id_pattern: str | None = None,
    headers: Mapping[str, str] | None = None,
    codes: Mapping[str, Mapping[Any, str]] | None = None,
    missing_values: Sequence[str | float] | None = None,
    method: str | None = None,
    prevalence: Prevalence | None = None,
    other_people: bool = False,
    sheets: Path | str | None = None,
    **features_by_set: Paths | None,
) -> pd.DataFrame:
    """Apply a study's final model to new subjects. The arguments are the command's options.

    The features are given under the name of their set, as in `desikan68="new/freesurfer"`, and the
    user's own blocks as in `tables={"csf": "new/csf.csv"}`.
    `columns` to `missing_values` replace the study's settings of these names under `data`.
    `prevalence` is the first class's share among people like these, or the shares by class.
    Returns a row for each subject, or for each visit if the model was trained on all visits.
    Its `attrs` hold `excluded` (a reason by ID), `model` (what was
    applied), `coding` (the codes that the participants were read with), `validation` (metrics, if
    labels were given) and `not_validated` (a reason by ID).
    """
    if unknown := features_by_set.keys() - FEATURE_SETS.keys():
        raise TypeError(f"predict() got an unexpected keyword argument {min(unknown)!r}")
    files = validated(
        AllData,
        {name: _listed(paths) for name, paths in features_by_set.items() if paths}
        | {"adni": adni and str(adni), "participants": participants and str(participants)}
        | {"tables": {name: _listed(paths) for name, paths in (tables or {}).items()}}
        | {"maps": {name: _listed(paths) for name, paths in (maps or {}).items()}}
        | {"atlases": {name: str(path) for name, path in (atlases or {}).items()}},
    )
    if not (files.has_own_features or adni or participants):
        flags = ", ".join(f"--{name}" for name in (*FEATURE_SETS, "table", "maps"))
        raise StudyError(f"Give the new subjects' features, with {flags} or --adni.")
    folder = choose_model(Path(study), task, method, files)
    model = read_description(folder)
    able = filter(None, (each.predicting(model.kind) for each in METHODS.values()))
    makers = {each.module.rpartition(".")[2]: each for each in able}
    if model.module not in makers:
        raise StudyError(
            f"{folder} holds a model of the kind {model.module!r}, which this adgraph lacks. "
            "Install the version that made it, or copy the folder again if it is damaged."
        )
    frozen = load_model(folder, makers[model.module].model)
    frozen, shares = at_prevalence(frozen, model, prevalence)
    if others := [name for name in (*files.tables, *files.maps) if name not in model.readers]:
        raise StudyError(
            f"{model.method} takes no block {others[0]}, only {', '.join(model.readers)}."
        )
    data = as_written(
        model,
        files,
        columns=columns,
        visit=visit,
        id_pattern=id_pattern,
        headers=headers,
        codes=codes,
        missing_values=missing_values,
    )
    subjects = read_subjects(model, frozen.preparation, folder, data, label)
    if subjects.features.empty:
        reasons = [f"{subject}: {why}" for subject, why in subjects.excluded.items()]
        raise StudyError("None of the new subjects can be used.", *reasons[:5])

    features = frozen.preparation.apply(subjects.features, subjects.covariates)
    ids = subjects.features.index
    said = answers(model, frozen.scores(features), ids)
    contributions = pd.DataFrame(
        map(frozen.contributions, features, said.classes), ids, model.features
    ).where(subjects.features.notna(), 0)
    content = read_json(folder / "model.json")
    training = training_people(folder, model, frozen, content.pop("training_people", []))
    same_id = np.array(training.named(ids, model.id_pattern)) & (not other_people)
    seen = pd.Series(frozen.members.include(features) | same_id, ids)
    described = [column for block in subjects.blocks for column in block.columns]
    odd = far_off(subjects.features, usual_values(model, frozen.preparation), described)
    table = said.table.assign(
        unlike_training=frozen.unlike_training(features) | odd.any(axis=1),
        in_training=seen.groupby(person_of).transform("any"),
        regions=[_drivers(row) for _, row in contributions.iterrows()],
        method=model.method,
        trained_on="simulated data" if model.simulated else "real data",
    )
    if model.classes:
        table["prevalence"] = _stated(shares)
    if frozen.preparation.filling:
        table["missing"] = _missing(subjects)
    if (adjustment := frozen.preparation.adjustment).sites:
        own = batches(subjects.covariates, adjustment.batch)
        table["unharmonised"] = ~own.isin(adjustment.sites)
    if model.software and "software" in subjects.covariates:
        software = subjects.covariates["software"]
        table["other_software"] = software.notna() & ~software.isin(model.software)
    if sheets is not None:
        deviations = pd.DataFrame(frozen.deviations(features), ids, model.features)
        deviations = deviations.where(subjects.features.notna())
        _write_sheets(
            Path(sheets),
            model,
            described,
            said,
            contributions,
            deviations,
            table,
        )

    validation = validate(
        subjects, model, said.judged, table["in_training"], training, other_people
    )
    table = table.rename_axis("participant_id").reset_index()
    if any(map(visit_of_row, ids)):
        table = with_visits_apart(table, "visit")
    table.attrs = {
        "excluded": subjects.excluded | _unread(data, model, [*ids, *subjects.excluded]),
        "model": content
        | {
            "feature_set": ", ".join(model.readers),
            "beats_chance": bool(frozen.calibration.slope.any()),
        },
        "coding": codes_in_force(model, data),
        "validation": validation.metrics,
        "not_validated": validation.reasons,
    }
    return table


def _stated(shares: Shares | None) -> str:
    if shares is None:
        return "as weighted in training"
    return ", ".join(f"{name} {100 * share:.3g}%" for name, share in shares.items())


def _listed(paths: Paths) -> list[str]:
    return list(map(str, [paths] if isinstance(paths, Path | str) else paths))


def _unread(data: Data, model: Description, known: list[str]) -> dict[str, str]:
    """Those who are only among the features that the model does not take."""
    keys, used = {match_key(person_of(row)) for row in known}, " or ".join(model.readers)
    kinds = (kind() for name, kind in FEATURE_SETS.items() if name not in model.readers)
    others = (
        kind.source(paths, Conventions.of(data), False).read(kind.threads_here())
        for kind in kinds
        if (paths := kind.paths(data))
    )
    people = [subject for other in others for subject in other.ids]
    return {
        s: f"no {used} features, which the model needs"
        for s in people
        if match_key(person_of(s)) not in keys
    }


def _missing(subjects: NewSubjects) -> list[str]:
    """For each subject: the blocks that they lack, in whole or in part, and any known cause."""
    parts = [part for block in subjects.blocks for part in block.parts]
    shares = pd.DataFrame(
        {p.name: subjects.features[p.features].isna().mean(axis=1) for p in parts}
    )
    return [
        ", ".join(f"{'part of ' * (share < 1)}{name}" for name, share in row.items() if share)
        + (f" ({subjects.unusable[subject]})" if subject in subjects.unusable else "")
        for subject, row in zip(shares.index, shares.to_dict("records"), strict=True)
    ]


def _drivers(contributions: pd.Series) -> str:
    strongest = contributions[contributions > 0].nlargest(_REGIONS_NAMED)
    return ", ".join(f"{region} ({odds:+.2f})" for region, odds in strongest.items())


def _write_sheets(
    folder: Path,
    model: Description,
    columns: Sequence[Column],
    said: Answers,
    contributions: pd.DataFrame,
    deviations: pd.DataFrame,
    table: pd.DataFrame,
) -> None:
    from adgraph.report.sheet import subject_sheet  # matplotlib is slow to import

    folder.mkdir(parents=True, exist_ok=True)
    for subject in table.index:
        page = subject_sheet(
            participant_id=subject,
            task=model.task,
            method=model.method_label,
            prediction=table["prediction"][subject],
            prevalence=table["prevalence"][subject] if model.classes else "",
            kind=model.kind,
            horizon=model.horizons[0] if model.horizons else None,
            probabilities=dict(said.chances.loc[subject]),
            contributions=dict(zip(columns, contributions.loc[subject], strict=True)),
            deviations={
                c: z
                for c, z in zip(columns, deviations.loc[subject], strict=True)
                if not np.isnan(z)
            },
            missing=table["missing"][subject] if "missing" in table else "",
            reference_class=model.classes[-1] if model.classes else _REFERENCES[model.kind],
            unlike_training=bool(table["unlike_training"][subject]),
            validation=model.validation,
            simulated=model.simulated,
        )
        (folder / f"{quote(subject, safe=' @')}.html").write_text(page, encoding="utf-8")
