"""Trains many fits of one network as a batch, each with its own labels, setting and stopping."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from adgraph.methods.graph.training.batches import Grid, batch_size
from adgraph.methods.graph.training.network import Batch, Network, Tensors
from adgraph.methods.graph.training.new_subjects import PARAMETER, stored_cohort
from adgraph.methods.graph.training.operators import adam_step, copy_where, dropout, per_fit
from adgraph.methods.interface import Compute, Data, Fits, Setting, Split

# The batch is changed at most this often. A fit that stops in between waits, with its result fixed.
_EPOCHS_PER_ROUND = 8


def fit_grid(
    kind: type[Network],
    data: Data,
    splits: Sequence[Split],
    settings: Sequence[Setting],
    compute: Compute,
    dtype: torch.dtype = torch.float32,
) -> Fits:
    """Fit each setting on each split by Adam, and keep the epoch of lowest validation loss.

    A fit with no finite result has NaN scores, no importance and an infinite ranking loss.
    """
    device = choose_device(compute.device)
    groups = defaultdict(list)
    for number, setting in enumerate(settings):
        groups[tuple(setting[name] for name in kind.structure)].append(number)

    shape = len(splits), len(settings)
    results: dict[str, NDArray[Any]] = {}
    cohort = stored_cohort(data) if compute.keep_state else {}
    states = [[dict(cohort) for _ in settings] for _ in splits] if compute.keep_state else None
    with _fast_arithmetic():
        for numbers in groups.values():
            network = kind(data, settings[numbers[0]], device, dtype)
            grid = Grid(network, splits, [settings[number] for number in numbers])
            for finished in _train(network, grid, batch_size(network, compute.memory_gb)):
                split, place = np.divmod(finished.fits.numpy(force=True), len(numbers))
                at = split, np.take(numbers, place)
                for name, tensor in _summarise(network, grid, finished).items():
                    values = tensor.numpy(force=True)
                    if name not in results:
                        results[name] = np.zeros(shape + values.shape[1:], values.dtype)
                    results[name][at] = values
                if states is not None:
                    for name, tensor in finished.best.items():
                        for i, j, values in zip(*at, tensor.numpy(force=True), strict=True):
                            states[i][j][PARAMETER + name] = np.array(values)
                compute.progress(len(split))
    return Fits(
        scores=results.pop("scores"),
        importance=results.pop("importance", None),
        ranking_loss=results.pop("ranking_loss", None),
        edge_weights=results.pop("edge_weights", None),
        epochs=results.pop("epochs"),
        best_epoch=results.pop("best_epoch"),
        diagnostics=results | {"gpu": np.full(shape, float(device.type == "cuda"))},
        states=states,
    )


def choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise ValueError(f"device must be 'auto', 'cpu' or 'cuda', but got {name!r}.")
    if name != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if name == "cuda":
        raise ValueError("device is 'cuda', but PyTorch finds no GPU. Use 'auto' or 'cpu'.")
    return torch.device("cpu")


@dataclass
class _Running:
    """Fits in training. `epochs` counts updates, including any made after a fit has stopped."""

    fits: Tensor
    epochs: Tensor
    last_epoch: Tensor
    best_epoch: Tensor
    best_loss: Tensor
    parameters: Tensors
    best: Tensors
    means: Tensors
    squares: Tensors

    @classmethod
    def start(cls, network: Network, grid: Grid, fits: Tensor) -> "_Running":
        batch = grid.batch(fits)
        parameters = {name: value.contiguous() for name, value in network.start(batch).items()}
        best, means, squares = (
            {name: torch.zeros_like(value) for name, value in parameters.items()} for _ in range(3)
        )
        zero = torch.zeros_like(fits)
        last_epoch = batch["max_epochs"].minimum(batch["patience"])
        best_loss = network.features.new_full(fits.shape, torch.inf)
        return cls(fits, zero, last_epoch, zero, best_loss, parameters, best, means, squares)

    def select(self, which: Tensor) -> "_Running":
        return _Running(*(_select(part, which) for part in vars(self).values()))

    def join(self, other: "_Running") -> "_Running":
        return _Running(*map(_join, vars(self).values(), vars(other).values()))


def _select(part: Any, which: Tensor) -> Any:
    if isinstance(part, dict):
        return {name: _select(value, which) for name, value in part.items()}
    return part.index_select(0, which)


def _join(first: Any, second: Any) -> Any:
    if isinstance(first, dict):
        return {name: _join(first[name], second[name]) for name in first}
    return torch.cat([first, second])


def _train(network: Network, grid: Grid, size: int) -> Iterator[_Running]:
    """Yield fits as they stop, and fill their places with waiting ones."""
    waiting = torch.arange(len(grid), device=network.features.device)
    running, waiting = _Running.start(network, grid, waiting[:size]), waiting[size:]
    while len(running.fits):
        batch = grid.batch(running.fits)
        remaining = running.last_epoch + 1 - running.epochs
        count = int(remaining.min().clamp(min=_EPOCHS_PER_ROUND).minimum(remaining.max()))
        _run_epochs(network, running, batch, count)
        stopped = running.epochs > running.last_epoch
        if stopped.any():
            yield running.select(stopped.nonzero()[:, 0])
            running = running.select((~stopped).nonzero()[:, 0])
            if len(waiting):
                free = size - len(running.fits)
                running = running.join(_Running.start(network, grid, waiting[:free]))
                waiting = waiting[free:]


def _run_epochs(network: Network, running: _Running, batch: Batch, count: int) -> None:
    """Each pass both validates the last update and finds the gradient for the next."""
    parameters = running.parameters
    rates = {name: rate for name in parameters if (rate := network.optimiser(name, batch))}
    learned = [parameters[name].requires_grad_() for name in rates]
    unvalidated = batch.validation.sum(1) == 0
    for _ in range(count):
        with torch.enable_grad():
            forward = network.forward(parameters, batch)
            dropped = dropout(forward.hidden, batch.keys, running.epochs, batch["dropout"])
            objective = batch.training_loss(forward.head(dropped))
            if forward.penalty:
                objective = objective + forward.penalty()
            total = objective.sum()
        loss = batch.validation_loss(forward.head(forward.hidden))
        gradients = torch.autograd.grad(total, learned, materialize_grads=True)

        epochs = running.epochs
        better = (loss < running.best_loss) | unvalidated
        better &= (epochs > 0) & (epochs <= running.last_epoch)
        running.best_loss = torch.where(better, loss, running.best_loss)
        running.best_epoch = torch.where(better, epochs, running.best_epoch)
        running.last_epoch = batch["max_epochs"].minimum(running.best_epoch + batch["patience"])
        for name, value in parameters.items():
            copy_where(better, value, running.best[name])

        running.epochs = epochs + 1
        for (name, rate), gradient in zip(rates.items(), gradients, strict=True):
            moments = running.means[name], running.squares[name]
            adam_step(parameters[name], gradient, *moments, running.epochs, *rate)
        network.after_step(parameters, batch, running.epochs)


def _summarise(network: Network, grid: Grid, finished: _Running) -> Tensors:
    forward = network.forward(finished.best, grid.batch(finished.fits))
    results = {"scores": forward.head(forward.hidden), **forward.report()}
    diverged = ~(finished.best_loss.isfinite() & results["scores"].isfinite().flatten(1).all(1))
    for name, value in results.items():
        blank = {"importance": 0.0, "ranking_loss": torch.inf}.get(name, torch.nan)
        results[name] = value.masked_fill(per_fit(diverged, value), blank)
    return results | {"epochs": finished.last_epoch, "best_epoch": finished.best_epoch}


@contextmanager
def _fast_arithmetic() -> Iterator[None]:
    """Denormal numbers, which decaying weights reach, slow a CPU down a hundredfold."""
    # Freeing one large block stops glibc from returning every smaller one to the system.
    np.empty(31 * 2**20, np.uint8)
    flushing, threads = bool(torch.tensor(1e-30) * 1e-10 == 0), torch.get_num_threads()
    torch.set_flush_denormal(True)
    torch.set_num_threads(1)
    try:
        with torch.no_grad(), np.errstate(all="ignore"):
            yield
    finally:
        torch.set_flush_denormal(flushing)
        torch.set_num_threads(threads)
