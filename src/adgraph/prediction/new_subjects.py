"""Reads new subjects, and makes of them what a saved model was trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from adgraph.data.checks import implausible, implausible_head_sizes
from adgraph.data.design import Design, with_head_size
from adgraph.data.extraction import Extraction
from adgraph.data.identity import match_key
from adgraph.data.labels import class_of_label, label_names
from adgraph.data.visits import other_visits
from adgraph.errors import StudyError
from adgraph.sources.tables.participants import read_participants
from adgraph.study.export import read_feature_set


@dataclass(frozen=True)
class NewSubjects:
    """`truth` is each subject's class, where a label was given and is one of the task's."""

    features: pd.DataFrame
    covariates: pd.DataFrame
    truth: pd.Series
    excluded: dict[str, str]


def read_inputs(
    model: Mapping[str, Any],
    folder: Path,
    paths: Sequence[Path | str],
    adni: Path | str | None,
    participants: Path | str | None,
    label: str | None,
) -> tuple[Extraction, pd.DataFrame]:
    """Features and participants, read with the options of the study of the model in `folder`."""
    options = {key: value for key, value in model["reader"].items() if key != "head_size_litres"}
    options["visit"] = model["visit"]
    if options.get("atlas"):
        studies = (path for path in folder.resolve().parents if (path / "params.yaml").exists())
        options["atlas"] = next(studies, Path()) / options["atlas"]
    if model["feature_set"] == "desikan68":
        options["thickness_sd"] = model["design"].get("thickness_scale") == "own"
    people, found = pd.DataFrame(), None
    if adni:
        from adgraph.sources.adni.reader import read_adni

        extras = {key: options.get(key, False) for key in ("subcortical", "thickness_sd")}
        people, found = read_adni(Path(adni), **model["adni"], **extras, at_entry=bool(paths))
    if paths or found is None:
        found = read_feature_set(model["feature_set"], paths, options)
    if participants:
        people = _read_people(Path(participants), model, label)
    return found, people


def prepare_subjects(
    model: Mapping[str, Any], found: Extraction, people: pd.DataFrame
) -> NewSubjects:
    measures = found.features
    if absent := [column for column in model["features"] if column not in measures]:
        raise StudyError(
            f"The model needs {len(absent)} features that these inputs lack, such as {absent[0]}. "
            "Add them, or name another model with --method."
        )
    if {found.head_size_corrected, model["head_size_corrected"]} == {True, False}:
        raise StudyError(
            "Of these maps and the model's, only one kind is corrected for head size (FSL-VBM's). "
            "Preprocess the new scans as the training scans were."
        )
    excluded = found.excluded | other_visits(people, found.visits)
    people = people.rename(index=match_key).reindex(measures.index.map(match_key))
    covariates = with_head_size(people.set_axis(measures.index), measures)
    failed = implausible(measures, model["reader"].get("head_size_litres", ()))
    uses_head_size = model["design"]["head_size_correction"] or "head_size" in _needed(model)
    if uses_head_size and model["usual_head_size"] and "head_size" in covariates:
        failed = implausible_head_sizes(covariates["head_size"], model["usual_head_size"]) | failed
    excluded |= {subject: reason for subject, (_, reason) in failed.items()}
    levels = model["values"]["adjustment.levels"]
    for name in _needed(model):
        if name not in covariates:
            raise StudyError(f"The model needs each subject's {name}. Give it with --participants.")
        known = covariates[name].isin(levels[name]) if name in levels else covariates[name].notna()
        excluded = dict.fromkeys(known.index[~known], f"no {name} that the model knows") | excluded

    kept = measures.index.difference(list(excluded))
    covariates = covariates.loc[kept]
    features = Design(**model["design"]).features(measures.loc[kept], covariates, model["features"])
    return NewSubjects(features, covariates, _truth(model, covariates), excluded)


def _needed(model: Mapping[str, Any]) -> list[str]:
    values = model["values"]
    return [*values["adjustment.regress"], *(["site"] if values["adjustment.sites"] else [])]


def _read_people(path: Path, model: Mapping[str, Any], label: str | None) -> pd.DataFrame:
    """Unless the user names it, the label column is optional."""
    wanted = {"participant_id", "visit", "head_size", *_needed(model)}
    columns = {name: header for name, header in model["columns"].items() if name in wanted}
    numeric = [name for name in _needed(model) if name not in ("sex", "site", "head_size")]
    named = label or model["label"]
    return read_participants(path, named, columns, numeric, label_optional=label is None)


def _truth(model: Mapping[str, Any], covariates: pd.DataFrame) -> pd.Series:
    written = covariates.get("label", pd.Series(index=covariates.index, dtype=str))
    standard, classes = model["standard_labels"], model["classes"]
    names = label_names(
        written.dropna(), standard=standard, rename=model["rename"], classes=classes
    )
    return written.map(names).map(class_of_label(classes, standard=standard))
