"""What fusion shares between its three kinds of outcome."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from adgraph.methods.fusion.process import Process, fit_process
from adgraph.methods.interface import Compute, Data, Fits, Floats, Ints, Setting, Split, State
from adgraph.methods.splitwise import SplitFits, fit_each


@dataclass(frozen=True)
class Rows:
    """One split's training rows. The `weights` add up to the number of `people`."""

    features: Floats
    blocks: Ints
    labels: Ints
    values: Floats
    weights: Floats
    people: Ints
    prior_sd: float

    def process(self, targets: Floats) -> Process:
        return fit_process(
            self.features, self.blocks, targets, self.weights, self.prior_sd, self.people
        )

    def importance(self, coefficients: Floats, targets: Floats) -> Floats:
        """Each feature's part in the explained variance of the (rows, targets).

        A weight alone would flatter a feature that only cancels the noise of others.
        """
        shares = self.weights / self.weights.sum()
        covariances = self.features.T @ (shares[:, None] * (targets - shares @ targets))
        return np.asarray(np.sum(coefficients * covariances, axis=1).clip(min=0))


@dataclass(frozen=True)
class Learned:
    """`model` is what scores new subjects."""

    model: State
    block_weights: Floats
    importance: Floats
    converged: bool

    @property
    def state(self) -> State:
        """`shares` are the blocks' weights, in the sorted order of their names."""
        shares = self.block_weights / (self.block_weights.sum() or 1)
        return {**self.model, "shares": shares}


def training_rows(data: Data, split: Split, setting: Setting) -> Rows:
    types = np.zeros(data.features.shape[1]) if data.types is None else data.types
    people = np.arange(len(data.features)) if data.people is None else data.people
    people, train = np.unique(people[split.train], return_inverse=True)[1], split.train
    return Rows(
        data.features[train],
        np.unique(types, return_inverse=True)[1],
        split.labels[train],
        split.values[train] if split.values.size else split.values,
        split.weights[train].astype(float) * (people.max() + 1) / len(people),
        people,
        setting["prior_sd"],
    )


def fit_all(
    learn: Callable[[Rows], Learned],
    score: Callable[[State, Floats], Floats],
    data: Data,
    splits: Sequence[Split],
    settings: Sequence[Setting],
    compute: Compute,
) -> Fits:
    def fit_split(split: Split) -> SplitFits:
        fits = [learn(training_rows(data, split, setting)) for setting in settings]
        state = {name: np.array([fit.state[name] for fit in fits]) for name in fits[0].state}
        importance, converged = (
            np.array([getattr(fit, name) for fit in fits]) for name in ("importance", "converged")
        )
        return SplitFits(score(state, data.features), importance, converged, state)

    return fit_each(fit_split, splits, compute)
