"""Transductive fitting: few labels, and every subject's features in view."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from adgraph.analyses.analysis import Conditions
from adgraph.analyses.fitting.preparation import fit_preparation, model_data
from adgraph.analyses.fitting.result import Cost, Result, best_setting, cost_of, diagnostics_of
from adgraph.analyses.fitting.tuning import make_split, validation_losses
from adgraph.analyses.training import Training
from adgraph.data.dataset import Dataset
from adgraph.data.splits import Partition
from adgraph.methods.baselines.declared import SVM
from adgraph.methods.interface import Compute, Data, Fits, Floats, Graph, Ints, Setting, Split
from adgraph.methods.method import Method
from adgraph.scoring.metrics import classification_metrics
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
    confounds, labels = conditions.confounds, dataset.outcome.labels
    for batch in [[each] for each in partitions] if confounds else [list(partitions)]:
        preparation = fit_preparation(dataset, confounds, batch[0].test)
        data = model_data(method, dataset, preparation, conditions, None if confounds else graph)
        splits = [
            make_split(labels, each.train, each.validation, each.seed, conditions.class_weights)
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
    diagnostics = diagnostics_of(fits, row, best)
    return Result(method.settings[best], scores, importance, diagnostics, cost_of(fits, row))


def with_top_region_accuracy(result: Result, fitted: SplitFits, labels: Ints, top: int) -> Result:
    """Add how well a linear SVM does with this split's own top regions."""
    assert result.importance is not None
    columns = top_regions(result.importance, top)
    features = fitted.data.features[:, columns]
    if not features.size:
        return result
    data = Data(features, fitted.data.n_classes)
    from adgraph.methods.baselines.svm import fit_grid  # numba is slow to import

    svm = SVM.tuning("standard")
    fits = fit_grid(data, [fitted.split], svm.settings, Compute())
    scores = choose(svm, replace(fitted, data=data, fits=fits, row=0), top).scores
    metrics = classification_metrics(labels[fitted.partition.test], scores)
    figures = {f"top_{name}": metrics[name] for name in ("accuracy", "balanced_accuracy")}
    cost = result.cost + Cost(len(svm.settings))
    return replace(result, diagnostics=result.diagnostics | figures, cost=cost)


def _ranking_setting(importance: Floats, losses: Floats, top: int) -> int:
    """The lowest loss among the settings that keep `top` regions, or else keep the most."""
    kept = np.where(np.isfinite(losses), np.count_nonzero(importance > 0, axis=1), -1)
    return best_setting(np.where(kept >= min(top, kept.max()), losses, np.inf))
