"""A saved model: arrays in model.safetensors, and all else in model.json. Never a pickle."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.numpy import load, save

from adgraph.analyses.fitting.calibration import Calibration
from adgraph.analyses.fitting.frozen import Frozen, Norms
from adgraph.analyses.fitting.members import Distances, Sketches
from adgraph.analyses.fitting.preparation import Preparation
from adgraph.data.confounds import Adjustment
from adgraph.data.design import Design
from adgraph.errors import StudyError
from adgraph.files import read_json, write_json
from adgraph.methods.interface import Model

FORMAT = 2


class Recipe(BaseModel):
    """The settings from which a model was made. New subjects are read with the same."""

    method: str
    method_label: str
    experiment: str
    task: str
    feature_set: str
    simulated: bool
    design: Design
    reader: dict[str, Any]
    adni: dict[str, Any]
    label: str
    columns: dict[str, str]
    visit: str | None
    id_pattern: str | None = None
    headers: dict[str, str] = {}
    codes: dict[str, dict[str, str]] = {}
    missing_values: list[str] = []
    standard_labels: bool
    rename: dict[str, str]


class Description(Recipe):
    """`module` is the last part of its model's name, and `validation` is out of fold.

    `people` counts its training subjects, and `software` names what made their features.
    """

    module: str
    classes: list[str]
    features: list[str]
    validation: dict[str, float]
    people: int
    software: list[str] = []
    usual_head_size: float | None
    head_size_corrected: bool | None


def save_model(frozen: Frozen, description: Description, folder: Path) -> None:
    parts = {
        "state": frozen.state,
        "scaling": {"mean": frozen.preparation.mean, "sd": frozen.preparation.sd},
        "adjustment": vars(frozen.preparation.adjustment),
        "calibration": vars(frozen.calibration),
        "norms": vars(frozen.norms),
        "members": vars(frozen.members),
    }
    named = {f"{part}.{name}": value for part in parts for name, value in parts[part].items()}
    text = {name: value for name, value in named.items() if isinstance(value, list | dict)}
    arrays = {name: np.array(value, order="C") for name, value in named.items() if name not in text}
    (folder / "model.safetensors").write_bytes(
        data := save(arrays)
    )  # save_file hides it from colleagues
    content = {
        "format": FORMAT,
        **description.model_dump(),
        "setting": frozen.setting,
        "values": text,
    }
    write_json(content | {"checksum": _checksum(content, data)}, folder / "model.json")


def read_description(folder: Path) -> Description:
    try:
        content = read_json(folder / "model.json")
        if content.get("format") not in range(1, FORMAT + 1):
            raise StudyError(
                f"{folder} holds a model of format {content.get('format')}, and this adgraph "
                f"reads formats up to {FORMAT}. Upgrade adgraph."
            )
        return Description(**{"people": len(content.get("training_people", ()))} | content)
    except (OSError, ValueError) as error:
        raise StudyError(f"{folder / 'model.json'} cannot be read: {error}") from None


def load_model(folder: Path, model: Model) -> Frozen:
    content = read_json(folder / "model.json")
    try:
        named = load(data := (folder / "model.safetensors").read_bytes()) | content["values"]
    except (OSError, SafetensorError) as error:
        raise StudyError(f"{folder / 'model.safetensors'} cannot be read: {error}") from None
    if content["format"] == 1:  # it has no checksum
        sizes = (len(named["scaling.mean"]), len(named["norms.distances"]))
        whole = sizes == (len(content["features"]), len(content["training_people"]))
    else:
        whole = content.pop("checksum", None) == _checksum(content, data)
    if not whole:
        raise StudyError(
            f"{folder}: model.json and model.safetensors are damaged, edited, or of different "
            "models. Copy the folder again, or run its study again."
        )

    def part(name: str) -> dict[str, Any]:
        prefix = f"{name}."
        return {key.removeprefix(prefix): named[key] for key in named if key.startswith(prefix)}

    distances = named.pop("norms.distances", None)
    return Frozen(
        model,
        content["setting"],
        part("state"),
        Preparation(Adjustment(**part("adjustment")), **part("scaling")),
        Calibration(**part("calibration")),
        Norms(**part("norms")),
        Sketches(**part("members"))
        if distances is None
        else Distances(named["norms.precision"], distances),
    )


def _checksum(content: dict[str, Any], arrays: bytes) -> str:
    return hashlib.sha256(json.dumps(content).encode() + arrays).hexdigest()
