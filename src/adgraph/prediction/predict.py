"""`adgraph predict`, and `adgraph.predict`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.calibration import probability_metrics
from adgraph.analyses.fitting.model_files import load_model, read_description
from adgraph.data.dataset import class_numbers
from adgraph.data.identity import match_key
from adgraph.errors import StudyError
from adgraph.prediction.final_models import choose_model
from adgraph.prediction.new_subjects import prepare_subjects, read_inputs
from adgraph.study.export import read_feature_set

Paths = Sequence[Path | str] | Path | str
_REGIONS_NAMED = 5


def predict(
    study: Path | str,
    task: str,
    *,
    aal90: Paths = (),
    desikan68: Paths = (),
    adni: Path | str | None = None,
    participants: Path | str | None = None,
    label: str | None = None,
    method: str | None = None,
    other_people: bool = False,
    sheets: Path | str | None = None,
) -> pd.DataFrame:
    """Apply a study's final model to new subjects. The arguments are the command's options.

    Returns a row for each subject. Its `attrs` hold `excluded` (a reason by ID), `model` (what was
    applied) and `validation` (metrics on those with labels, if any).
    """
    given = {"aal90": _listed(aal90), "desikan68": _listed(desikan68)}
    feature_sets = [name for name in given if given[name] or (adni and name == "desikan68")]
    if not feature_sets:
        raise StudyError("Give the new subjects' features, with --aal90, --desikan68 or --adni.")
    folder = choose_model(Path(study), task, method, feature_sets)
    model, frozen = read_description(folder), load_model(folder)
    paths = given[model["feature_set"]]
    subjects = prepare_subjects(
        model, *read_inputs(model, folder, paths, adni, participants, label)
    )
    if subjects.features.empty:
        reasons = [f"{subject}: {why}" for subject, why in subjects.excluded.items()]
        raise StudyError("None of the new subjects can be used.", *reasons[:5])

    features = frozen.preparation.apply(subjects.features, subjects.covariates)
    ids, classes = subjects.features.index, model["classes"]
    probabilities = pd.DataFrame(np.exp(frozen.log_probabilities(features)), ids, classes)
    predicted = probabilities.to_numpy().argmax(axis=1)
    contributions = pd.DataFrame(
        map(frozen.contributions, features, predicted), ids, model["features"]
    )
    same_id = ids.map(match_key).isin(model["training_people"])
    table = probabilities.add_prefix("p_").assign(
        unlike_training=frozen.unlike_training(features),
        in_training=frozen.in_training(features) | (same_id & (not other_people)),
        regions=[_drivers(row) for _, row in contributions.iterrows()],
        method=model["method"],
        trained_on="simulated data" if model["simulated"] else "real data",
    )
    table.insert(0, "prediction", np.array(classes)[predicted])
    if sites := frozen.preparation.adjustment.sites:
        table["unharmonised"] = ~subjects.covariates["site"].isin(sites)
    if sheets is not None:
        deviations = pd.DataFrame(frozen.deviations(features), ids, model["features"])
        _write_sheets(
            Path(sheets), model, probabilities, contributions, deviations, table["unlike_training"]
        )

    truth = subjects.truth[~table["in_training"]].dropna()
    table = table.rename_axis("participant_id").reset_index()
    table.attrs = {
        "excluded": subjects.excluded
        | _unread(given, model["feature_set"], [*ids, *subjects.excluded]),
        "model": model,
        "validation": _validation(truth, probabilities),
    }
    return table


def _listed(paths: Paths) -> list[Path | str]:
    return [paths] if isinstance(paths, Path | str) else list(paths)


def _unread(given: Mapping[str, list[Path | str]], used: str, known: list[str]) -> dict[str, str]:
    """Those who are only among the features that the model does not take."""
    keys = set(map(match_key, known))
    others = (
        read_feature_set(name, paths, {}) for name, paths in given.items() if paths and name != used
    )
    people = [subject for other in others for subject in (*other.features.index, *other.excluded)]
    return {
        s: f"no {used} features, which the model needs" for s in people if match_key(s) not in keys
    }


def _drivers(contributions: pd.Series) -> str:
    strongest = contributions[contributions > 0].nlargest(_REGIONS_NAMED)
    return ", ".join(f"{region} ({odds:+.2f})" for region, odds in strongest.items())


def _validation(truth: pd.Series, probabilities: pd.DataFrame) -> dict[str, float]:
    if truth.empty:
        return {}
    labels = class_numbers(truth, list(probabilities.columns))
    metrics = probability_metrics(labels, probabilities.loc[truth.index].to_numpy())
    return {"n": len(truth)} | {
        name: value for name, value in metrics.items() if np.isfinite(value)
    }


def _write_sheets(
    folder: Path,
    model: Mapping[str, Any],
    probabilities: pd.DataFrame,
    contributions: pd.DataFrame,
    deviations: pd.DataFrame,
    unlike_training: pd.Series,
) -> None:
    from adgraph.report.sheet import subject_sheet  # matplotlib is slow to import

    folder.mkdir(parents=True, exist_ok=True)
    for subject in probabilities.index:
        page = subject_sheet(
            participant_id=subject,
            task=model["task"],
            method=model["method_label"],
            probabilities=dict(probabilities.loc[subject]),
            contributions=dict(contributions.loc[subject]),
            deviations=dict(deviations.loc[subject]),
            reference_class=model["classes"][-1],
            unlike_training=bool(unlike_training[subject]),
            validation=model["validation"],
            simulated=model["simulated"],
        )
        (folder / f"{quote(subject, safe=' ')}.html").write_text(page, encoding="utf-8")
