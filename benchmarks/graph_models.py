"""The graph models against PyTorch Geometric, on 150 subjects with 90 features.

Times are for one epoch of one fit: a training step and a validation, with early stopping.
"""

from collections.abc import Iterator

import numpy as np
import torch

import adgraph
from adgraph.methods.graph.training.trainer import fit_grid
from adgraph.methods.interface import Compute
from benchmarks.harness import Comparison, blas_kernels, timed
from tests.methods import graph_reference
from tests.methods.graph_cases import NETWORKS, SETTINGS, cohort, grid, split

HAS_AVX512 = blas_kernels() in ("SkylakeX", "Cooperlake", "SapphireRapids")
TARGETS = {"idgcn": 20 if HAS_AVX512 else 15, "glcn": 12, "gcn": 25, "agnn": 12}
BASELINE = "PyTorch Geometric, one fit at a time"
DATA, LABELS = cohort(subjects=150, features=90)
SPLITS = [split(LABELS, (0.1, 0.2, 0.3, 0.4)[seed % 4], seed) for seed in range(80)]


def baseline_epoch(name: str) -> float:
    def work() -> int:
        return sum(
            graph_reference.fit(
                graph_reference.build(name, DATA, each, SETTINGS[name], same_masks=False), each
            )[2]
            for each in SPLITS[:4]
        )

    seconds, epochs = timed(work, repeats=2)
    return seconds / epochs


def in_a_grid(name: str, baseline_seconds: float) -> Comparison:
    settings = grid(SETTINGS[name], weight_decay=[1e-4, 5e-4, 5e-3, 5e-2])
    seconds, fits = timed(lambda: fit_grid(NETWORKS[name], DATA, SPLITS, settings, Compute()))
    reference = graph_reference.build(name, DATA, SPLITS[2], settings[1])
    logits, best_epoch, _ = graph_reference.fit(reference, SPLITS[2])
    assert fits.best_epoch[2, 1] == best_epoch
    np.testing.assert_allclose(fits.scores[2, 1], logits, atol=1e-3)
    return Comparison(
        f"{name.upper()}, an epoch of a fit in a grid of {fits.epochs.size}",
        BASELINE,
        seconds / fits.epochs.sum(),
        baseline_seconds,
        TARGETS[name],
        "with the same start and masks, the same best epoch and logits within 0.001",
    )


def through_the_estimator(name: str) -> Comparison:
    """A whole fit. Both sides run the same number of epochs; only ours builds the graph."""
    chosen = SPLITS[2]
    estimator = getattr(adgraph, name.upper())(
        class_weight="balanced", random_state=0, device="cpu"
    )
    seconds, _ = timed(
        lambda: estimator.fit(DATA.features, chosen.labels, chosen.validation), repeats=3
    )
    same_start = estimator._split(chosen.labels, chosen.validation)
    reference = graph_reference.build(name, DATA, same_start, SETTINGS[name])
    logits, _, epochs = graph_reference.fit(reference, same_start)
    assert epochs == estimator.n_iter_
    probabilities = torch.tensor(logits).softmax(1)
    np.testing.assert_allclose(estimator.label_distributions_, probabilities, atol=1e-3)

    as_long = SETTINGS[name] | {"max_epochs": epochs, "patience": epochs}
    baseline_seconds, _ = timed(
        lambda: graph_reference.fit(
            graph_reference.build(name, DATA, chosen, as_long, same_masks=False), chosen
        ),
        repeats=3,
    )
    return Comparison(
        f"{name.upper()}, one fit through the estimator",
        "PyTorch Geometric",
        seconds,
        baseline_seconds,
        2,
        "with the same start and masks, the same epochs and probabilities within 0.001",
    )


def comparisons() -> Iterator[Comparison]:
    torch.set_num_threads(1)
    for name in TARGETS:
        # This goes first so that the grid's time holds no compilation.
        single = through_the_estimator(name)
        yield in_a_grid(name, baseline_epoch(name))
        yield single
