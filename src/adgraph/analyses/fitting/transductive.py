"""Transductive fitting: few labels, and every subject's features in view."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from adgraph.analyses.analysis import Conditions
from adgraph.analyses.fitting.preparation import fit_preparation, model_data
from adgraph.analyses.fitting.result import Result, best_setting, cost_of, diagnostics_of
from adgraph.analyses.fitting.tuning import make_split, validation_losses
from adgraph.analyses.training import Training
from adgraph.data.dataset import Dataset
from adgraph.data.splits import Partition
from adgraph.methods.baselines.declared import SVM
from adgraph.methods.interface import Compute, Data, Fits, Floats, Graph, Ints, Setting, Split
from adgraph.methods.method import Method
from adgraph.scoring.graph_change import graph_change
from adgraph.scoring.top_regions import top_regions


@dataclass(frozen=True)
class SplitFits:
    """One split's row of a batch of fits."""

    partition: Partition
    data: Data
    split: Split
    fits: Fits
    row: int


def fit_splits(
    method: Method,
    settings: Sequence[Setting],
    dataset: Dataset,
    partitions: Sequence[Partition],
    conditions: Conditions,
    graph: Graph | None,
    compute: Compute,
) -> Iterator[SplitFits]:
    """Fit all splits as one batch, unless correcting confounds gives each its own features."""
    confounds = conditions.confounds
    for batch in [[each] for each in partitions] if confounds else [list(partitions)]:
        preparation = fit_preparation(dataset, confounds, batch[0].test)
        data = model_data(method, dataset, preparation, conditions, None if confounds else graph)
        splits = [
            make_split(dataset, each.train, each.validation, each.seed, conditions.class_weights)
            for each in batch
        ]
        fits = method.model.fit_grid(data, splits, settings, compute)
        for row, (partition, split) in enumerate(zip(batch, splits, strict=True)):
            yield SplitFits(partition, data, split, fits, row)


def fit_job(job: Training, settings: Sequence[Setting]) -> Iterator[tuple[int, SplitFits]]:
    partitions = list(job.partitions.values())
    rest = (job.conditions, job.graph, job.compute)
    return zip(
        job.partitions,
        fit_splits(job.method, settings, job.dataset, partitions, *rest),
        strict=True,
    )


def choose(method: Method, fitted: SplitFits, top: int) -> Result:
    """Pick the split's setting, and its ranking, by the validation subjects."""
    fits, row = fitted.fits, fitted.row
    best = best_setting(validation_losses(method, fits.scores[row], fitted.split, fitted.data))
    importance = None
    if fits.importance is not None:
        ranks_best = best
        if fits.ranking_loss is not None:
            ranks_best = _ranking_setting(fits.importance[row], fits.ranking_loss[row], top)
        importance = fits.importance[row, ranks_best]
    scores = fits.scores[row, best, fitted.partition.test]
    diagnostics, cost = diagnostics_of(fits, row, best), cost_of(fits, row)
    weights = None if fits.edge_weights is None else fits.edge_weights[row, best]
    return Result(method.settings[best], scores, importance, diagnostics, cost, weights)


def with_graph_change(result: Result, fitted: SplitFits, labels: Ints) -> Result:
    """Add what learning did to the graph, if the method learns its weights."""
    if result.edge_weights is None or fitted.data.graph is None:
        return result
    figures = graph_change(fitted.data.graph, result.edge_weights, labels, fitted.partition.test)
    return replace(result, diagnostics=result.diagnostics | figures)


def on_top_regions(importance: Floats, fitted: SplitFits, top: int) -> Result | None:
    """A linear SVM on this split's own top regions, if it has any."""
    features = fitted.data.features[:, top_regions(importance, top)]
    if not features.size:
        return None
    from adgraph.methods.baselines.svm import fit_grid  # numba is slow to import

    data, svm = Data(features, fitted.data.n_classes), SVM.tuning("standard")
    fits = fit_grid(data, [fitted.split], svm.settings, Compute())
    return choose(svm, replace(fitted, data=data, fits=fits, row=0), top)


def _ranking_setting(importance: Floats, losses: Floats, top: int) -> int:
    """The lowest loss among the settings that keep `top` regions, or else keep the most."""
    kept = np.where(np.isfinite(losses), np.count_nonzero(importance > 0, axis=1), -1)
    return best_setting(np.where(kept >= min(top, kept.max()), losses, np.inf))
