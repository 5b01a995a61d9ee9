"""What a graph model tells the trainer, and what the trainer hands it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from adgraph.methods.graph.training.edges import Edges
from adgraph.methods.graph.training.operators import cross_entropy, random_bits
from adgraph.methods.interface import Data, Setting

Tensors = dict[str, Tensor]
"""Named tensors, each with the fits along its first axis."""


@dataclass(frozen=True)
class Batch:
    """What sets apart the fits that run together. `batch["dropout"]` is a setting, as (fits,).

    Attributes:
        keys: (fits,) the source of each fit's random numbers.
        labels: (fits, subjects), zero where hidden.
        train, validation: (fits, subjects) weights that sum to 1, or are all zero.
    """

    settings: Mapping[str, Tensor]
    keys: Tensor
    labels: Tensor
    train: Tensor
    validation: Tensor

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, setting: str) -> Tensor:
        return self.settings[setting]

    def training_loss(self, logits: Tensor) -> Tensor:
        return cross_entropy(logits, self.labels, self.train)

    def validation_loss(self, logits: Tensor) -> Tensor:
        return cross_entropy(logits, self.labels, self.validation)

    def glorot(self, number: int, rows: int, columns: int) -> Tensor:
        """(fits, rows, columns) uniform starting weights. Give each matrix its own `number`."""
        # Dropout takes the streams from zero upwards.
        bits = random_bits(self.keys, -1 - number, rows * columns).view(-1, rows, columns)
        return (bits.to(self.train.dtype) / 2**23 - 1) * math.sqrt(6 / (rows + columns))


@dataclass(frozen=True)
class Forward:
    """A pass up to the hidden layer, which is the same with and without dropout.

    Attributes:
        hidden: (fits, subjects, units), where dropout acts.
        head: Takes `hidden` to logits. It is called with dropout to train and without to validate.
        penalty: Gives all that the objective adds to the cross-entropy, as (fits,).
        report: Gives a finished fit's `importance`, `ranking_loss`, `edge_weights` and diagnostics.
    """

    hidden: Tensor
    head: Callable[[Tensor], Tensor]
    penalty: Callable[[], Tensor] | None = None
    report: Callable[[], Tensors] = dict


class Network(ABC):
    """A model's equations on one graph. Parameters are kept by the trainer, and passed in.

    Attributes:
        structure: The settings that change shapes or code paths, to be read from `self.setting`.
            Fits that differ in one of these run in separate batches. All others must be numbers.
    """

    structure: ClassVar[tuple[str, ...]] = ("hidden",)

    def __init__(
        self, data: Data, setting: Setting, device: torch.device, dtype: torch.dtype
    ) -> None:
        if data.graph is None:
            raise ValueError("A graph model needs Data.graph, but got None.")
        self.data = data
        self.setting = {name: setting[name] for name in self.structure}
        self.features = torch.tensor(data.features.copy(), device=device, dtype=dtype)
        self.edges = Edges(data.graph, device, dtype)

    @abstractmethod
    def start(self, batch: Batch) -> Tensors:
        """The parameters before the first epoch, all of the features' type."""

    @abstractmethod
    def forward(self, parameters: Tensors, batch: Batch) -> Forward: ...

    def optimiser(self, name: str, batch: Batch) -> tuple[Tensor, Tensor] | None:
        """A parameter's learning rate and weight decay, or None if Adam is to leave it alone."""
        return batch["learning_rate"], batch["weight_decay"]

    def after_step(self, parameters: Tensors, batch: Batch, epochs: Tensor) -> None:  # noqa: B027
        """Change the parameters in place, after each fit's update number `epochs`."""

    def width(self) -> int:
        """The most numbers that one fit holds for a subject in one layer. It sets batch sizes."""
        return int(self.setting["hidden"])
