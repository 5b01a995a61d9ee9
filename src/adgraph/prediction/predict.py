"""`adgraph predict`, and `adgraph.predict`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.calibration import most_probable
from adgraph.analyses.fitting.model_files import Description, load_model, read_description
from adgraph.data.block import Block
from adgraph.data.confounds import batches
from adgraph.data.identity import match_key
from adgraph.errors import StudyError
from adgraph.files import read_json
from adgraph.methods.catalog import METHODS
from adgraph.prediction.final_models import choose_model
from adgraph.prediction.new_subjects import (
    Inputs,
    as_written,
    codes_in_force,
    conventions_of,
    read_subjects,
)
from adgraph.prediction.prevalence import Prevalence, Shares, at_prevalence
from adgraph.prediction.training import training_people
from adgraph.prediction.validation import validate
from adgraph.sources.catalog import FEATURE_SETS, IN_ADNI

Paths = Sequence[Path | str] | Path | str
_REGIONS_NAMED = 5


def predict(
    study: Path | str,
    task: str,
    *,
    adni: Path | str | None = None,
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

    The features are given under the name of their set, as in `desikan68="new/freesurfer"`.
    `columns` to `missing_values` replace the study's settings of these names under `data`.
    `prevalence` is the first class's share among people like these, or the shares by class.
    Returns a row for each subject. Its `attrs` hold `excluded` (a reason by ID), `model` (what was
    applied), `coding` (the codes that the participants were read with), `validation` (metrics, if
    labels were given) and `not_validated` (a reason by ID).
    """
    if unknown := features_by_set.keys() - FEATURE_SETS.keys():
        raise TypeError(f"predict() got an unexpected keyword argument {min(unknown)!r}")
    given = {name: _listed(features_by_set.get(name) or ()) for name in FEATURE_SETS}
    feature_sets = [name for name in given if given[name] or (adni and name == IN_ADNI)]
    if not feature_sets:
        flags = ", ".join(f"--{name}" for name in FEATURE_SETS)
        raise StudyError(f"Give the new subjects' features, with {flags} or --adni.")
    folder = choose_model(Path(study), task, method, feature_sets)
    model = read_description(folder)
    makers = {each.module.rpartition(".")[2]: each for each in METHODS.values()}
    if model.module not in makers:
        raise StudyError(
            f"{folder} holds a model of the kind {model.module!r}, which this adgraph lacks. "
            "Install the version that made it, or copy the folder again if it is damaged."
        )
    frozen = load_model(folder, makers[model.module].model)
    frozen, shares = at_prevalence(frozen, model, prevalence)
    inputs = Inputs(given[model.feature_set], adni, participants, label)
    reading = as_written(
        model,
        inputs,
        columns=columns,
        visit=visit,
        id_pattern=id_pattern,
        headers=headers,
        codes=codes,
        missing_values=missing_values,
    )
    subjects = read_subjects(reading, frozen.preparation, folder, inputs)
    if subjects.features.empty:
        reasons = [f"{subject}: {why}" for subject, why in subjects.excluded.items()]
        raise StudyError("None of the new subjects can be used.", *reasons[:5])

    features = frozen.preparation.apply(subjects.features, subjects.covariates)
    ids, classes = subjects.features.index, model.classes
    probabilities = pd.DataFrame(np.exp(frozen.log_probabilities(features)), ids, classes)
    predicted = most_probable(probabilities.to_numpy())
    contributions = pd.DataFrame(
        map(frozen.contributions, features, predicted), ids, model.features
    )
    content = read_json(folder / "model.json")
    training = training_people(folder, model, frozen, content.pop("training_people", []))
    same_id = np.array(training.named(ids, model.id_pattern)) & (not other_people)
    table = probabilities.add_prefix("p_").assign(
        unlike_training=frozen.unlike_training(features),
        in_training=frozen.members.include(features) | same_id,
        regions=[_drivers(row) for _, row in contributions.iterrows()],
        method=model.method,
        trained_on="simulated data" if model.simulated else "real data",
        prevalence=_stated(shares),
    )
    table.insert(0, "prediction", np.array(classes)[predicted])
    if (adjustment := frozen.preparation.adjustment).sites:
        own = batches(subjects.covariates, adjustment.batch)
        table["unharmonised"] = ~own.isin(adjustment.sites)
    if model.software and "software" in subjects.covariates:
        software = subjects.covariates["software"]
        table["other_software"] = software.notna() & ~software.isin(model.software)
    if sheets is not None:
        deviations = pd.DataFrame(frozen.deviations(features), ids, model.features)
        _write_sheets(
            Path(sheets),
            model,
            subjects.block,
            probabilities,
            contributions,
            deviations,
            table,
        )

    validation = validate(subjects, probabilities, table["in_training"], training, other_people)
    table = table.rename_axis("participant_id").reset_index()
    table.attrs = {
        "excluded": subjects.excluded | _unread(given, reading, [*ids, *subjects.excluded]),
        "model": content | {"beats_chance": bool(frozen.calibration.slope.any())},
        "coding": codes_in_force(reading, inputs),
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


def _unread(given: Mapping[str, list[str]], model: Description, known: list[str]) -> dict[str, str]:
    """Those who are only among the features that the model does not take."""
    keys, used = set(map(match_key, known)), model.feature_set
    kinds = (FEATURE_SETS[name]() for name, paths in given.items() if paths and name != used)
    others = (
        kind.source(given[kind.key], conventions_of(model), False).read(kind.threads_here())
        for kind in kinds
    )
    people = [subject for other in others for subject in (*other.features.index, *other.excluded)]
    return {
        s: f"no {used} features, which the model needs" for s in people if match_key(s) not in keys
    }


def _drivers(contributions: pd.Series) -> str:
    strongest = contributions[contributions > 0].nlargest(_REGIONS_NAMED)
    return ", ".join(f"{region} ({odds:+.2f})" for region, odds in strongest.items())


def _write_sheets(
    folder: Path,
    model: Description,
    block: Block,
    probabilities: pd.DataFrame,
    contributions: pd.DataFrame,
    deviations: pd.DataFrame,
    table: pd.DataFrame,
) -> None:
    from adgraph.report.sheet import subject_sheet  # matplotlib is slow to import

    folder.mkdir(parents=True, exist_ok=True)
    for subject in probabilities.index:
        page = subject_sheet(
            participant_id=subject,
            task=model.task,
            method=model.method_label,
            prediction=table["prediction"][subject],
            prevalence=table["prevalence"][subject],
            probabilities=dict(probabilities.loc[subject]),
            contributions=dict(zip(block.columns, contributions.loc[subject], strict=True)),
            deviations=dict(zip(block.columns, deviations.loc[subject], strict=True)),
            reference_class=model.classes[-1],
            unlike_training=bool(table["unlike_training"][subject]),
            validation=model.validation,
            simulated=model.simulated,
        )
        (folder / f"{quote(subject, safe=' ')}.html").write_text(page, encoding="utf-8")
