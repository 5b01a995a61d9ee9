"""A saved model: arrays in model.safetensors, and all else in model.json. Never a pickle."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from adgraph.analyses.fitting.calibration import Calibration
from adgraph.analyses.fitting.frozen import Frozen, Norms
from adgraph.analyses.fitting.preparation import Preparation
from adgraph.analyses.fitting.tuning import Method
from adgraph.data.confounds import Adjustment
from adgraph.errors import StudyError
from adgraph.files import read_json, write_json

FORMAT = 1


def save_model(frozen: Frozen, description: Mapping[str, Any], folder: Path) -> None:
    parts = {
        "state": frozen.state,
        "scaling": {"mean": frozen.preparation.mean, "sd": frozen.preparation.sd},
        "adjustment": vars(frozen.preparation.adjustment),
        "calibration": vars(frozen.calibration),
        "norms": vars(frozen.norms),
    }
    named = {f"{part}.{name}": value for part in parts for name, value in parts[part].items()}
    text = {name: value for name, value in named.items() if isinstance(value, list | dict)}
    arrays = {name: np.array(value, order="C") for name, value in named.items() if name not in text}
    (folder / "model.safetensors").write_bytes(save(arrays))  # save_file hides it from colleagues
    content = {"format": FORMAT, **description, "setting": frozen.setting, "values": text}
    write_json(content, folder / "model.json")


def read_description(folder: Path) -> dict[str, Any]:
    try:
        description: dict[str, Any] = read_json(folder / "model.json")
    except (OSError, ValueError) as error:
        raise StudyError(f"{folder / 'model.json'} cannot be read: {error}") from None
    if description.get("format") != FORMAT:
        raise StudyError(
            f"{folder} holds a model of format {description.get('format')}, and this adgraph "
            f"reads format {FORMAT}. Upgrade adgraph."
        )
    return description


def load_model(folder: Path) -> Frozen:
    description = read_description(folder)
    try:
        named = load_file(folder / "model.safetensors") | description["values"]
    except (OSError, SafetensorError) as error:
        raise StudyError(f"{folder / 'model.safetensors'} cannot be read: {error}") from None

    def part(name: str) -> dict[str, Any]:
        prefix = f"{name}."
        return {key.removeprefix(prefix): named[key] for key in named if key.startswith(prefix)}

    return Frozen(
        Method(description["module"], {}).model,
        description["setting"],
        part("state"),
        Preparation(Adjustment(**part("adjustment")), **part("scaling")),
        Calibration(**part("calibration")),
        Norms(**part("norms")),
    )
