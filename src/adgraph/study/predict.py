"""`adgraph predict`, and `adgraph.predict`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from adgraph.data.identity import Conventions, match_key
from adgraph.errors import StudyError
from adgraph.files import read_json, with_visits_apart
from adgraph.params import Data
from adgraph.pipeline.settings import validated
from adgraph.prediction.account import Accounts, accounts
from adgraph.prediction.adaptation import adapted, named_controls
from adgraph.prediction.application import Applied, apply, lacking
from adgraph.prediction.new_subjects import NewSubjects, new_subjects
from adgraph.prediction.prevalence import Prevalence, Shares, at_prevalence
from adgraph.prediction.reading import Reading
from adgraph.prediction.saved import SavedModel, open_model
from adgraph.rows import person_of, visit_of_row
from adgraph.sources.catalog import FEATURE_SETS, AllData
from adgraph.study.export import DEVIATION
from adgraph.study.final_models import choose_model
from adgraph.study.given import Given, Input, as_written, codes_in_force, in_options

_REGIONS_NAMED = 5


def predict(
    study: Path | str,
    task: str,
    *,
    adni: Path | str | None = None,
    tables: Mapping[str, Input | Sequence[Input]] | None = None,
    maps: Mapping[str, Path | str | Sequence[Path | str]] | None = None,
    atlases: Mapping[str, Path | str] | None = None,
    participants: Input | None = None,
    label: str | None = None,
    columns: Mapping[str, str] | None = None,
    visit: str | None = None,
    id_pattern: str | None = None,
    headers: Mapping[str, str] | None = None,
    codes: Mapping[str, Mapping[Any, str]] | None = None,
    missing_values: Sequence[str | float] | None = None,
    method: str | None = None,
    prevalence: Prevalence | None = None,
    adapt: Mapping[str, object] | None = None,
    other_people: bool = False,
    deviations: bool = False,
    sheets: Path | str | None = None,
    **features_by_set: Input | Sequence[Input] | None,
) -> pd.DataFrame:
    """Apply a study's final model to new subjects. The arguments are the command's options.

    The features are given under the name of their set, as in `desikan68="new/freesurfer"`, and the
    user's own blocks as in `tables={"csf": "new/csf.csv"}`. Any table may be a DataFrame.
    `columns` to `missing_values` replace the study's settings of these names under `data`.
    `prevalence` is the first class's share among people like these, or the shares by class.
    `adapt` names the controls of a new scanner by one column of `participants` and its value.
    `deviations` adds a column `z_<feature>` for each feature.

    Returns a row for each subject, or for each visit if the model was trained on all visits. Its
    `attrs` hold `excluded` (a reason by ID), `model` (what was applied), `coding` (the codes that
    the participants were read with), `validation` (metrics, if labels were given) and
    `not_validated` (a reason by ID).
    """
    if unknown := features_by_set.keys() - FEATURE_SETS.keys():
        raise TypeError(f"predict() got an unexpected keyword argument {min(unknown)!r}")
    if adapt and (len(adapt) > 1 or (participants is None and not adni)):
        raise StudyError("--adapt takes one column of --participants and its value.")
    with Given() as given:
        files = validated(
            AllData,
            {name: given.paths(name, each) for name, each in features_by_set.items()}
            | {"adni": adni and str(adni)}
            | {"participants": next(iter(given.paths("participants", participants)), None)}
            | {"tables": {name: given.paths(name, each) for name, each in (tables or {}).items()}}
            | {"maps": {name: given.paths(name, each) for name, each in (maps or {}).items()}}
            | {"atlases": {name: str(path) for name, path in (atlases or {}).items()}},
        )
        model = _model(Path(study), task, method, files)
        data = as_written(
            model.description,
            files,
            columns=columns,
            visit=visit,
            id_pattern=id_pattern,
            headers=headers,
            codes=codes,
            missing_values=missing_values,
        )
        subjects = _subjects(model, data, label, adapt or {})
        unread = _unread(data, model, [*subjects.features.index, *subjects.excluded])

    frozen, shares = at_prevalence(model.frozen, model.description, prevalence)
    model = replace(model, frozen=frozen)
    applied = apply(model, subjects, other_people)
    own = accounts(model, subjects, applied)
    table = _table(model, subjects, applied, own, shares)
    if sheets is not None:
        from adgraph.report.sheet import write_sheets  # nibabel is slow to import

        write_sheets(Path(sheets), model, subjects, applied, own, table)
    table = table.join(own.deviations.add_prefix(DEVIATION)) if deviations else table
    table = table.rename_axis("participant_id").reset_index()
    if any(map(visit_of_row, subjects.features.index)):
        table = with_visits_apart(table, "visit")
    content = read_json(model.folder / "model.json")
    content.pop("training_people", None)
    content["feature_set"] = ", ".join(model.description.readers)
    table.attrs = {
        "excluded": given.renamed(subjects.excluded | unread),
        "model": content | {"beats_chance": bool(frozen.calibration.slope.any())},
        "coding": codes_in_force(model.description, data),
        "validation": applied.validation.metrics,
        "not_validated": applied.validation.reasons,
    }
    return table


def _model(study: Path, task: str, method: str | None, files: Data) -> SavedModel:
    if not (files.has_own_features or files.adni or files.participants):
        flags = ", ".join(f"--{name}" for name in (*FEATURE_SETS, "table", "maps"))
        raise StudyError(f"Give the new subjects' features, with {flags} or --adni.")
    model = open_model(choose_model(study, task, method, files))
    own = model.description
    if others := [name for name in (*files.tables, *files.maps) if name not in own.readers]:
        raise StudyError(f"{own.method} takes no block {others[0]}, only {', '.join(own.readers)}.")
    return model


def _subjects(
    model: SavedModel, data: Data, label: str | None, adapt: Mapping[str, object]
) -> NewSubjects:
    blocks = {block.name: block for block in model.blocks}
    with in_options():
        inputs = Reading.of(model, list(adapt)).read(data, blocks, model.study, label)
        subjects = new_subjects(model, inputs, data.visit, from_adni=bool(data.adni))
    if subjects.features.empty:
        reasons = [f"{subject}: {why}" for subject, why in subjects.excluded.items()]
        raise StudyError("None of the new subjects can be used.", *reasons[:5])
    for column, value in adapt.items():
        subjects = adapted(model, subjects, named_controls(model, subjects, column, str(value)))
    return subjects


def _table(
    model: SavedModel, subjects: NewSubjects, applied: Applied, own: Accounts, shares: Shares | None
) -> pd.DataFrame:
    described, frozen = model.description, model.frozen
    table = applied.said.table.assign(
        unlike_training=applied.flags["unlike_training"],
        in_training=applied.in_training,
        regions=[_drivers(row) for _, row in own.contributions.where(own.evidence).iterrows()],
        method=described.method,
        trained_on="simulated data" if described.simulated else "real data",
    )
    if described.classes:
        table["prevalence"] = _stated(shares)
    if frozen.preparation.filling:
        table["missing"] = _missing(model, subjects)
    table = table.join(applied.flags.drop(columns="unlike_training"))
    if subjects.controls:
        table["adapted_on"] = table.index.map(person_of).isin(subjects.controls)
    adjusted = own.adjusted_for.map(", ".join)
    return table.assign(**applied.said.intervals, deviations_adjusted_for=adjusted)


def _stated(shares: Shares | None) -> str:
    if shares is None:
        return "as weighted in training"
    return ", ".join(f"{name} {100 * share:.3g}%" for name, share in shares.items())


def _unread(data: Data, model: SavedModel, known: list[str]) -> dict[str, str]:
    """Those who are only among the features that the model does not take."""
    readers = model.description.readers
    keys, used = {match_key(person_of(row)) for row in known}, " or ".join(readers)
    kinds = (kind() for name, kind in FEATURE_SETS.items() if name not in readers)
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


def _missing(model: SavedModel, subjects: NewSubjects) -> list[str]:
    """For each subject: the blocks that they lack, in whole or in part, and any known cause."""
    shares = lacking(model, subjects)
    return [
        ", ".join(f"{'part of ' * (share < 1)}{name}" for name, share in row.items() if share)
        + (f" ({subjects.unusable[subject]})" if subject in subjects.unusable else "")
        for subject, row in zip(shares.index, shares.to_dict("records"), strict=True)
    ]


def _drivers(contributions: pd.Series) -> str:
    strongest = contributions[contributions > 0].nlargest(_REGIONS_NAMED)
    return ", ".join(f"{region} ({odds:+.2f})" for region, odds in strongest.items())
