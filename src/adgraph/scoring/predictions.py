"""A method's test predictions over many splits, and the scores that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

from adgraph.data.dataset import Dataset
from adgraph.methods.interface import Floats, Ints
from adgraph.scoring.metrics import DIGITS, METRICS, metric_parts
from adgraph.scoring.statistics import (
    Estimate,
    estimate_over_people,
    estimate_over_sites,
    estimate_over_splits,
)


@dataclass(frozen=True)
class Score:
    """A metric, or the difference in it between two methods.

    Attributes:
        by_split: Its value on each split where it is defined.
        influence: (subjects,) how far each moves the mean of those values from where a usual
            subject of their class would leave it.
    """

    by_split: pd.Series
    influence: Floats

    def at_least(self, floor: float) -> "Score":
        """Itself, or else the constant `floor`."""
        below = self.by_split.mean() < floor
        return Score(0 * self.by_split + floor, 0 * self.influence) if below else self

    def __sub__(self, other: "Score") -> "Score":
        return Score(self.by_split - other.by_split, self.influence - other.influence)


@dataclass(frozen=True, eq=False)
class Predictions:
    """`table` is as in predictions.tsv. `ratios` has each split's label ratio, or 0 for none."""

    dataset: Dataset
    table: pd.DataFrame
    ratios: pd.Series

    @cached_property
    def subjects(self) -> Ints:
        """For each prediction, its subject's place in the dataset."""
        return self.dataset.keys.index.get_indexer(pd.Index(self.table["participant_id"]))

    @cached_property
    def outcomes(self) -> Mapping[int, tuple[Ints, Floats]]:
        """For each split, its test subjects' class numbers and their scores."""
        outcome = self.dataset.outcome
        scores = self.table[[f"score_{name}" for name in outcome.names]].to_numpy(float)
        truth = outcome.labels[self.subjects]
        return {split: (truth[rows], scores[rows]) for split, rows in self._rows.items()}

    def score(self, metric: str, ratio: float | None = None) -> Score:
        """Over the splits of one label ratio, or over all."""
        parts, residuals = (each[:, METRICS.index(metric)] for each in self._parts)
        used = ~np.isnan(parts) & (ratio is None or self._ratios == ratio)
        splits = self.table["split"].to_numpy()[used]
        by_split = pd.Series(parts[used]).groupby(splits).sum().round(DIGITS)
        influence = np.bincount(self.subjects[used], residuals[used], len(self.dataset))
        return Score(by_split, influence / max(len(by_split), 1))

    def estimate(self, score: Score) -> Estimate:
        """The error is that over people, unless a few splits disagree by more than that."""
        plain = self.plain_estimate(score)
        if not np.isfinite(plain.error):
            return plain
        return max(self._over_people(score, plain), plain, key=lambda each: each.margin)

    def plain_estimate(self, score: Score) -> Estimate:
        """As if the splits were independent."""
        splits = score.by_split.index
        tested = np.mean([len(rows) for rows in self._rows.values()])
        return estimate_over_splits(score.by_split, tested, np.inf, self.ratios[splits])

    def summarise(self, metric: str, ratio: float | None = None) -> dict[str, float]:
        estimate = self.estimate(self.score(metric, ratio))
        return estimate.columns(estimate.share_interval(self.people))

    def by_group(self, score: Score) -> Floats:
        """The influence of each family or set of look-alikes. Only these are independent."""
        return np.bincount(self._groups, score.influence).astype(float)

    @cached_property
    def people(self) -> int:
        """The number of independent people who were tested."""
        return len(np.unique(self._groups[self.subjects]))

    def _over_people(self, score: Score, plain: Estimate) -> Estimate:
        return estimate_over_people(plain, self.by_group(score), self.people)

    @cached_property
    def _groups(self) -> Ints:
        return self.dataset.strata.groups

    @cached_property
    def _rows(self) -> dict[int, Ints]:
        return dict(self.table.groupby("split").indices)  # type: ignore[arg-type]

    @cached_property
    def _ratios(self) -> Floats:
        return self.ratios[self.table["split"]].to_numpy(float)

    @cached_property
    def _parts(self) -> tuple[Floats, Floats]:
        """(predictions, metrics) parts, and what is left of them beyond their class's usual."""
        parts, most = np.empty((2, len(self.table), len(METRICS)))
        for split, (truth, scores) in self.outcomes.items():
            rows, sizes = self._rows[split], np.bincount(truth, minlength=scores.shape[1])
            parts[rows], most[rows] = metric_parts(truth, scores), _most(tuple(sizes))[truth]
        alike = [self._ratios, self.dataset.outcome.labels[self.subjects]]
        earned, possible = (pd.DataFrame(x).groupby(alike).transform("sum") for x in (parts, most))
        return parts, parts - most * (earned / possible).fillna(0).to_numpy()


class SitePredictions(Predictions):
    """One prediction for each subject, from a model that never saw their site, scored together."""

    @classmethod
    def pooled(cls, dataset: Dataset, table: pd.DataFrame) -> "SitePredictions":
        return cls(dataset, table.assign(split=0), pd.Series([0.0]))

    def estimate(self, score: Score) -> Estimate:
        sites = self.dataset.covariates["site"].to_numpy()[self.subjects]
        cells = [sites, self.dataset.outcome.labels[self.subjects]]
        by_cell = pd.Series(score.influence[self.subjects]).groupby(cells)
        influence, sizes = (
            x.unstack(fill_value=0).to_numpy() for x in (by_cell.sum(), by_cell.size())
        )
        return estimate_over_sites(
            self._over_people(score, self.plain_estimate(score)), influence, sizes
        )


@cache
def _most(sizes: tuple[int, ...]) -> Floats:
    """(classes, metrics): a subject's parts in a faultless test of classes of these sizes."""
    truth = np.repeat(np.arange(len(sizes)), sizes)
    most = np.zeros((len(sizes), len(METRICS)))
    most[truth] = metric_parts(truth, np.eye(len(sizes))[truth])
    return most
