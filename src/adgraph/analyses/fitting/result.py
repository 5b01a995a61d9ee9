"""What a method made of one split."""

from dataclasses import dataclass

import numpy as np

from adgraph.errors import StudyError
from adgraph.methods.interface import Fits, Floats, Setting


@dataclass(frozen=True)
class Cost:
    fits: int = 0
    epochs: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.fits + other.fits, self.epochs + other.epochs)


@dataclass(frozen=True)
class Result:
    """`scores` are the test subjects', and `diagnostics` those of the chosen `setting`."""

    setting: Setting
    scores: Floats
    importance: Floats | None
    diagnostics: dict[str, float]
    cost: Cost
    edge_weights: Floats | None = None


def cost_of(fits: Fits, splits: int | slice = slice(None)) -> Cost:
    epochs = 0 if fits.epochs is None else int(fits.epochs[splits].sum())
    return Cost(fits.scores[splits, :, 0, 0].size, epochs)


def diagnostics_of(fits: Fits, split: int, setting: int) -> dict[str, float]:
    return {name: float(values[split, setting]) for name, values in fits.diagnostics.items()}


def best_setting(losses: Floats) -> int:
    """The first of the settings with the lowest loss."""
    if not np.isfinite(losses).any():
        raise StudyError("Every setting diverged. Lower the method's learning rate in params.yaml.")
    return int(np.argmin(losses))
