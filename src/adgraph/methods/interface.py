"""What a model is given, and what it gives back.

A model is a module with the two functions of `Model`. Both experiments, the frozen models and the
scikit-learn estimators reach it through these alone.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

Setting = Mapping[str, Any]
"""One point of a grid: a value for every hyperparameter of the model."""

State = Mapping[str, Any]
"""Named arrays: all that a fitted model needs to score new subjects."""

UNLABELLED = -1


@dataclass(frozen=True)
class Graph:
    """A symmetric kNN graph with self-loops, in compressed sparse rows with sorted columns."""

    indptr: Ints
    indices: Ints
    weights: Floats
    neighbours: int
    theta: float


@dataclass(frozen=True)
class Data:
    """The subjects that a model may see.

    Attributes:
        features: (subjects, features), z-scored.
        n_classes: Labels run from 0 to one less than this. It is 1 for other outcomes.
        graph: Given to graph models.
        types: (features,) the name of each one's block, such as `volume`.
        homologues: (features,) the column of the same region in the other hemisphere, or its own.
        clinical: (subjects, scores) further targets for selection.
        people: (subjects,) the same number for the rows that are visits of one person.
        horizons: The times by which the risk of an event is wanted.
    """

    features: Floats
    n_classes: int
    graph: Graph | None = None
    types: NDArray[np.str_] | None = None
    homologues: Ints | None = None
    clinical: Floats | None = None
    people: Ints | None = None
    horizons: Floats = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Split:
    """Which labels a fit learns from, and which it may stop by. All others are `UNLABELLED`.

    With no validation subjects, an iterative model trains for exactly `max_epochs`. `weights` are
    the subjects' weights in a loss; they average 1 over `train` and over `validation`.

    `values` are the numbers to predict, or the times to an event, whose `labels` are then 0 if it
    happened. They are NaN where the label is hidden.
    """

    labels: Ints
    train: Mask
    validation: Mask
    weights: Floats
    seed: int
    values: Floats = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Compute:
    """How to run. `progress` is called with the number of fits that have just finished."""

    device: str = "cpu"
    memory_gb: float = 2.0
    keep_state: bool = False
    progress: Callable[[int], None] = lambda finished: None


@dataclass(frozen=True)
class Fits:
    """Every setting fitted on every split. All arrays start with the axes (splits, settings).

    Attributes:
        scores: (..., subjects, classes). The largest is the prediction. They are logits if the
            model has probabilities. A regression has one, the predicted value. For an event they
            are the logs of the cumulative hazard at the horizons.
        importance: (..., features), not negative, and zero for a feature that was dropped.
        ranking_loss: Chooses the setting whose importance is reported, where that is not the one
            that classifies best.
        edge_weights: (..., edges) of the graph, if the model learns them. Each row's sum to 1.
        epochs: The number of epochs run.
        best_epoch: The `max_epochs` at which a refit without validation would stop.
        diagnostics: Further figures to report for the chosen setting.
        states: `states[split][setting]`, if `Compute.keep_state` asked for them.
    """

    scores: Floats
    importance: Floats | None = None
    ranking_loss: Floats | None = None
    edge_weights: Floats | None = None
    epochs: Ints | None = None
    best_epoch: Ints | None = None
    diagnostics: Mapping[str, Floats] = field(default_factory=dict)
    states: Sequence[Sequence[State]] | None = None


class Model(Protocol):
    def fit_grid(
        self, data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
    ) -> Fits:
        """Fit each setting on each split. A fit's randomness comes from its split and setting."""

    def score_new(self, state: State, setting: Setting, features: Floats) -> Floats:
        """Score unseen subjects, each independently of the others: (subjects, classes)."""
