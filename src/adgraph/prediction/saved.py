"""A saved model, opened."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from adgraph.analyses.fitting.frozen import Frozen
from adgraph.analyses.fitting.model_files import Description, load_model, read_description
from adgraph.data.block import Block, Column
from adgraph.errors import StudyError
from adgraph.methods.catalog import METHODS
from adgraph.sources.catalog import KINDS
from adgraph.sources.source import FeatureSet

Readers = Mapping[str, tuple[str, dict[str, Any]]]
"""Each feature set's kind and options."""


@dataclass(frozen=True)
class SavedModel:
    folder: Path
    description: Description
    frozen: Frozen

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        own = self.description
        kinds = feature_sets_of(own.readers).values()
        return own.blocks or tuple(kind.block().select(own.features) for kind in kinds)

    @property
    def columns(self) -> list[Column]:
        return [column for block in self.blocks for column in block.columns]

    @property
    def study(self) -> Path:
        """The one that it lies in, or else the working directory."""
        parents = self.folder.resolve().parents
        return next((path for path in parents if (path / "params.yaml").exists()), Path())


def open_model(folder: Path) -> SavedModel:
    description = read_description(folder)
    able = filter(None, (each.predicting(description.kind) for each in METHODS.values()))
    makers = {each.module.rpartition(".")[2]: each for each in able}
    if description.module not in makers:
        raise StudyError(
            f"{folder} holds a model of the kind {description.module!r}, which this adgraph lacks. "
            "Install the version that made it, or copy the folder again if it is damaged."
        )
    return SavedModel(folder, description, load_model(folder, makers[description.module].model))


def feature_sets_of(readers: Readers) -> dict[str, FeatureSet]:
    if unknown := [kind for kind, _ in readers.values() if kind not in KINDS]:
        raise StudyError(f"The model reads {unknown[0]!r}, which this adgraph lacks.")
    return {name: KINDS[kind](**options) for name, (kind, options) in readers.items()}
