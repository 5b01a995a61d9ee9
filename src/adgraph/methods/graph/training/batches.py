"""The fits of a grid, handed out as batches."""

import hashlib
from collections.abc import Sequence
from numbers import Real

import numpy as np
import torch
from torch import Tensor

from adgraph.methods.graph.training.network import Batch, Network
from adgraph.methods.graph.training.operators import has_kernels
from adgraph.methods.interface import Floats, Mask, Setting, Split

# Left out of a fit's key, so that a refit for fewer epochs follows the same path.
_STOPPING = ("max_epochs", "patience")
# A CPU is fastest when a batch is just large enough to hide the cost of calling the operators.
_CACHE_BYTES = 48e6


class Grid:
    """Every setting on every split. Fit number `i` has split `i // len(settings)`."""

    def __init__(
        self, network: Network, splits: Sequence[Split], settings: Sequence[Setting]
    ) -> None:
        like = network.features

        def reals(values: object) -> Tensor:
            return torch.tensor(np.array(values, dtype=float), dtype=like.dtype, device=like.device)

        def integers(values: object) -> Tensor:
            return torch.tensor(np.array(values, dtype=np.int64), device=like.device)

        self.shape = len(splits), len(settings)
        self._settings = {
            name: (integers if name in _STOPPING else reals)([each[name] for each in settings])
            for name in settings[0]
            if name not in network.structure
        }
        self._setting_keys = integers([_key(_describe(setting)) for setting in settings])
        self._split_keys = integers([_key(str(int(split.seed))) for split in splits])
        labels = [np.where(split.train | split.validation, split.labels, 0) for split in splits]
        if np.min(labels) < 0 or np.max(labels) >= network.data.n_classes:
            raise ValueError(
                "Training and validation subjects need labels from 0 to n_classes - 1."
            )
        self._labels = integers(labels)
        self._train = reals([_shares(split.weights, split.train) for split in splits])
        self._validation = reals([_shares(split.weights, split.validation) for split in splits])

    def __len__(self) -> int:
        return self.shape[0] * self.shape[1]

    def batch(self, fits: Tensor) -> Batch:
        split, setting = fits // self.shape[1], fits % self.shape[1]
        return Batch(
            settings={name: values[setting] for name, values in self._settings.items()},
            keys=self._split_keys[split] ^ self._setting_keys[setting],
            labels=self._labels[split],
            train=self._train[split],
            validation=self._validation[split],
        )


def batch_size(network: Network, memory_gb: float) -> int:
    """How many fits to run together, from a generous count of the numbers that one fit holds."""
    (n, d), edges, width = network.features.shape, len(network.edges), network.width()
    numbers = 8 * (n + d) * width + 16 * edges
    budget = memory_gb * 1e9
    if has_kernels(network.features):
        budget = min(budget, _CACHE_BYTES)
    else:
        numbers += 4 * edges * width + (8 * n * n if network.edges.dense else 0)
    return max(1, int(budget / (numbers * network.features.element_size())))


def _shares(weights: Floats, chosen: Mask) -> Floats:
    weights = np.where(chosen, weights, 0.0)
    return weights / (weights.sum() or 1.0)


def _describe(setting: Setting) -> str:
    """The same text for the same setting, whatever its order, and whether 1 is written 1.0."""
    values = {name: float(v) if isinstance(v, Real) else str(v) for name, v in setting.items()}
    return repr(sorted(item for item in values.items() if item[0] not in _STOPPING))


def _key(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=4).digest())
