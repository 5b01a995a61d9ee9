"""A saved model: arrays in model.safetensors, and all else in model.json. Never a pickle."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, model_validator
from safetensors import SafetensorError
from safetensors.numpy import load, save

from adgraph.analyses.fitting.frozen import Frozen, Norms
from adgraph.analyses.fitting.members import Distances, Sketches
from adgraph.analyses.fitting.normative import Normative, Reference, Unadjusted
from adgraph.analyses.fitting.preparation import Preparation
from adgraph.analyses.fitting.probabilities import LEAST_Z
from adgraph.data.block import Block
from adgraph.data.confounds import Adjustment
from adgraph.data.controls import EITHER
from adgraph.data.design import Design
from adgraph.errors import StudyError
from adgraph.files import read_json, write_json
from adgraph.gaps import Filling
from adgraph.methods.calibration import Calibration
from adgraph.methods.interface import Model
from adgraph.params import CLASS, EVENT, NUMBER, Measured

FORMAT = 2
# By module, what a model had that was saved before it could be set.
_FORMER_SETTINGS = {"idgcn": {"edge_sign": 1}}


# By the kind of outcome: the loss by which a model is chosen, and the score that is shown with it.
_VALIDATED = {
    CLASS: ("log_loss", "balanced_accuracy"),
    NUMBER: ("rmse", "r2"),
    EVENT: ("brier", "c_index"),
}


class Recipe(BaseModel):
    """The settings from which a model was made. New subjects are read with the same.

    `readers` have each feature set's kind and options.
    """

    method: str
    method_label: str
    experiment: str
    task: str
    simulated: bool
    designs: list[Design]
    readers: dict[str, tuple[str, dict[str, Any]]]
    adni: dict[str, Any]
    label: str
    columns: dict[str, str]
    visit: str | None
    all_visits: bool = False
    window_days: int = 90
    measured: Measured | None = None
    id_pattern: str | None = None
    headers: dict[str, str] = {}
    codes: dict[str, dict[str, str]] = {}
    missing_values: list[str] = []
    standard_labels: bool
    rename: dict[str, str]


class Controls(BaseModel):
    """The people behind a model's norms. `ages` are the least and the most, in whole years."""

    label: str
    people: int
    ages: tuple[int, int] | None

    @property
    def labels(self) -> list[str]:
        return [self.label, *self.label.split(EITHER)]


class Description(Recipe):
    """`module` is the last part of its model's name, and `validation` is out of fold.

    `people` counts its training subjects, and `software` names what made their features.
    Its probabilities assume the `class_shares`, and `blocks` describe its `features`. Format 1
    records neither, nor its `controls`. A model of an event gives the risks by its `horizons`, in
    years.
    """

    module: str
    classes: list[str]
    horizons: list[float] = []
    features: list[str]
    blocks: tuple[Block, ...] = ()
    validation: dict[str, float]
    people: int
    class_shares: dict[str, float] | None = None
    controls: Controls | None = None
    software: list[str] = []
    usual_head_size: float | None
    head_size_corrected: bool | None

    @property
    def kind(self) -> str:
        return self.measured.kind if self.measured else CLASS

    @property
    def loss(self) -> float:
        return self.validation[_VALIDATED[self.kind][0]]

    @model_validator(mode="after")
    def _has_what_predict_reads(self) -> Self:
        if absent := set(_VALIDATED[self.kind]) - self.validation.keys():
            raise ValueError(f"its validation lacks {min(absent)}")
        return self


def save_model(frozen: Frozen, description: Description, folder: Path) -> None:
    parts = {
        "state": frozen.state,
        "scaling": {"mean": frozen.preparation.mean, "sd": frozen.preparation.sd},
        "adjustment": vars(frozen.preparation.adjustment),
        "calibration": vars(frozen.calibration),
        "norms": vars(frozen.norms),
        "members": vars(frozen.members),
        "reference": vars(frozen.reference),
        "account": {"directions": frozen.directions, "covariance": frozen.covariance},
        "filling": {"factors": filling.factors} if (filling := frozen.preparation.filling) else {},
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
    content, _ = _verified(folder)
    with _else_damaged(folder):
        return Description.model_validate(_upgraded(content) if content["format"] == 1 else content)


def _upgraded(content: dict[str, Any]) -> dict[str, Any]:
    name = content["feature_set"]
    one_set = {"designs": [content["design"]], "readers": {name: (name, content["reader"])}}
    return content | one_set | {"people": len(content["training_people"])}


def load_model(folder: Path, model: Model) -> Frozen:
    content, data = _verified(folder)
    try:
        arrays = load(data)
    except SafetensorError as error:
        raise StudyError(f"{folder / 'model.safetensors'} cannot be read: {error}") from None
    with _else_damaged(folder):
        setting = _FORMER_SETTINGS.get(content["module"], {}) | content["setting"]
        frozen = _assembled(model, setting, arrays | content["values"], content)
        if content["format"] == 1:  # it has no checksum, so its parts must be seen to fit
            trial = frozen.log_probabilities(np.zeros((1, len(content["features"]))))
            sizes = (trial.shape[1], len(frozen.preparation.mean), len(arrays["norms.distances"]))
            if sizes != tuple(len(content[k]) for k in ("classes", "features", "training_people")):
                raise _damaged(folder)
    return frozen


def _verified(folder: Path) -> tuple[dict[str, Any], bytes]:
    """Both files. Nothing but the format is believed before the checksum is."""
    with _else_damaged(folder):
        content = read_json(folder / "model.json")
        if content["format"] > FORMAT:
            raise StudyError(
                f"{folder} holds a model of format {content['format']}, and this adgraph "
                f"reads formats up to {FORMAT}. Upgrade adgraph."
            )
        data = (folder / "model.safetensors").read_bytes()
    stated = content.pop("checksum", None)
    if stated != (None if content["format"] == 1 else _checksum(content, data)):
        raise _damaged(folder)
    return content, data


def _damaged(folder: Path) -> StudyError:
    return StudyError(
        f"{folder}: model.json and model.safetensors are damaged, edited, or of different "
        "models. Copy the folder again, or run its study again."
    )


@contextmanager
def _else_damaged(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StudyError(f"{error.filename} cannot be read: {error.strerror}.") from None
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        raise _damaged(folder) from error


def _assembled(
    model: Model, setting: dict[str, Any], named: dict[str, Any], content: dict[str, Any]
) -> Frozen:
    def part(name: str) -> dict[str, Any]:
        prefix = f"{name}."
        return {key.removeprefix(prefix): named[key] for key in named if key.startswith(prefix)}

    distances = named.pop("norms.distances", None)
    filling = Filling.of_factors(**part("filling")) if part("filling") else None
    preparation = Preparation(Adjustment(**part("adjustment")), **part("scaling"), filling=filling)
    reference: Reference
    if content["format"] == 1:
        mean, sd = (named.pop(f"norms.reference_{name}") for name in ("mean", "sd"))
        # The cohort's mean is 0, so a last class that lies far from it differs from the others.
        people = len(content["training_people"])
        directions = np.where(np.abs(mean) * people**0.5 > LEAST_Z, -np.sign(mean), 0)
        reference, account = Unadjusted(preparation, mean, sd), {"directions": directions}
    else:
        reference, account = Normative(**part("reference")), part("account")
    return Frozen(
        model,
        setting,
        part("state"),
        preparation,
        Calibration(**part("calibration")),
        Norms(**part("norms")),
        Sketches(**part("members"))
        if distances is None
        else Distances(named["norms.precision"], distances),
        reference,
        account["directions"],
        account.get("covariance"),
    )


def _checksum(content: dict[str, Any], arrays: bytes) -> str:
    return hashlib.sha256(json.dumps(content).encode() + arrays).hexdigest()
