"""What the models that fit one split at a time share."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from adgraph.methods.interface import Compute, Fits, Floats, Mask, Split, State


@dataclass(frozen=True)
class SplitFits:
    """Every setting fitted on one split. All arrays, the state's too, start with that axis."""

    scores: Floats
    importance: Floats
    converged: Mask
    state: State
    diagnostics: Mapping[str, Floats] = field(default_factory=dict)


def fit_each(
    fit_split: Callable[[Split], SplitFits], splits: Sequence[Split], compute: Compute
) -> Fits:
    """Gather the splits' fits. Those that ran out of iterations are marked, and warned of."""
    fitted = []
    for split in splits:
        fitted.append(fit_split(split))
        compute.progress(len(fitted[-1].scores))
    converged = np.stack([fits.converged for fits in fitted])
    if not converged.all():
        message = f"{np.sum(~converged)} of {converged.size} fits did not converge."
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    diagnostics = {
        name: np.stack([fits.diagnostics[name] for fits in fitted])
        for name in fitted[0].diagnostics
    }
    return Fits(
        scores=np.stack([fits.scores for fits in fitted]),
        importance=np.stack([fits.importance for fits in fitted]),
        diagnostics={**diagnostics, "converged": converged.astype(float)},
        states=[_states(fits) for fits in fitted] if compute.keep_state else None,
    )


def _states(fits: SplitFits) -> list[State]:
    return [
        {name: array[setting].copy() for name, array in fits.state.items()}
        for setting in range(len(fits.scores))
    ]


def affine(state: State, features: Floats) -> Floats:
    """Apply `weights` (..., outputs, features) and `bias`: (..., subjects, outputs)."""
    weights, bias = state["weights"], state["bias"]
    outputs = weights.reshape(bias.size, -1) @ features.T + bias.reshape(-1, 1)
    return np.asarray(outputs.reshape(*bias.shape, len(features)).swapaxes(-1, -2))
