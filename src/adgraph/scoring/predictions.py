"""A method's test predictions over many splits, and the scores that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from adgraph.data.dataset import Dataset
from adgraph.data.outcome import Classes
from adgraph.methods.interface import Floats, Ints
from adgraph.scoring.metrics import DIGITS
from adgraph.scoring.statistics import (
    Estimate,
    estimate_over_people,
    estimate_over_sites,
    estimate_over_splits,
)
from adgraph.scoring.yardsticks import IN_OWN_UNIT, RANGES, YARDSTICKS, Parts, Tested, Yardstick


@dataclass(frozen=True)
class Score:
    """A metric, or the difference in it between two methods.

    Attributes:
        by_split: Its value on each split where it is defined.
        influence: (subjects,) how far each moves the mean of those values from where a usual
            subject of their class would leave it.
        unit: The size of one subject's error, which is 1 unless it is in the outcome's unit.
        answers: One more person would move it by 1 over this. By default it counts all who were
            tested.
    """

    by_split: pd.Series
    influence: Floats
    unit: float = 1.0
    answers: int | None = None

    def at_least(self, floor: float) -> "Score":
        """Itself, or else the constant `floor`."""
        below = self.by_split.mean() < floor
        return Score(0 * self.by_split + floor, 0 * self.influence, self.unit) if below else self

    def __sub__(self, other: "Score") -> "Score":
        return Score(self.by_split - other.by_split, self.influence - other.influence, self.unit)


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

    @property
    def yardstick(self) -> Yardstick:
        return YARDSTICKS[self.dataset.outcome.kind]

    @cached_property
    def scores(self) -> Floats:
        """(predictions, classes), or one column with the value or the risk."""
        outcome = self.dataset.outcome
        of_classes = [f"score_{name}" for name in outcome.names]
        return self.table[of_classes if isinstance(outcome, Classes) else ["prediction"]].to_numpy(
            float
        )

    @cached_property
    def tested(self) -> Tested:
        """Each person weighs 1 in all the rows of theirs that were tested."""
        rows, place = np.unique(self.subjects, return_inverse=True)
        outcome = self.dataset.outcome
        weights = outcome.take(rows).weights(self.dataset.people[rows])[place]
        splits = list(self.rows.values())
        best = pd.Index(outcome.names).get_indexer(pd.Index(self.table["prediction"].astype(str)))
        return Tested(outcome.take(self.subjects), self.scores, weights, splits, self._ratios, best)

    def score(self, metric: str, ratio: float | None = None) -> Score:
        """Over the splits of one label ratio, or over all."""
        parts, residuals = self._parts[metric]
        used = ~np.isnan(parts) & (ratio is None or self._ratios == ratio)
        splits = self.table["split"].to_numpy()[used]
        unit = float(self.dataset.outcome.values.std()) if metric in IN_OWN_UNIT else 1.0
        by_split = unit * pd.Series(parts[used] / unit).groupby(splits).sum().round(DIGITS)
        influence = np.bincount(self.subjects[used], residuals[used], len(self.dataset))
        return Score(by_split, influence / max(len(by_split), 1), unit, self.answers(metric))

    def estimate(self, score: Score) -> Estimate:
        """The error is that over people, unless a few splits disagree by more than that."""
        plain = self.plain_estimate(score)
        if not np.isfinite(plain.error):
            return plain
        return max(self._over_people(score, plain), plain, key=lambda each: each.margin)

    def plain_estimate(self, score: Score) -> Estimate:
        """As if the splits were independent."""
        splits = score.by_split.index
        tested = np.mean([len(rows) for rows in self.rows.values()])
        return estimate_over_splits(score.by_split, tested, np.inf, self.ratios[splits], score.unit)

    def summarise(self, metric: str, ratio: float | None = None) -> dict[str, float]:
        estimate = self.estimate(score := self.score(metric, ratio))
        if metric in RANGES:
            return estimate.columns(estimate.interval(*RANGES[metric]))
        return estimate.columns(estimate.share_interval(score.answers or self.people))

    def by_group(self, score: Score) -> Floats:
        """The influence of each family or set of look-alikes. Only these are independent."""
        return np.bincount(self._groups, score.influence).astype(float)

    @cached_property
    def people(self) -> int:
        """The number of independent people who were tested."""
        return len(np.unique(self._groups[self.subjects]))

    @cached_property
    def class_sizes(self) -> Ints:
        """Of the `people`."""
        pairs = np.unique([self.tested.outcome.labels, self._groups[self.subjects]], axis=1)
        return np.bincount(pairs[0], minlength=len(self.dataset.outcome.names))

    def answers(self, metric: str) -> int | None:
        """Of two classes, the first answers for sensitivity and the second for specificity."""
        own = dict(zip(("sensitivity", "specificity"), self.class_sizes.tolist(), strict=False))
        return own.get(metric) if len(self.class_sizes) == 2 else None

    def _over_people(self, score: Score, plain: Estimate, trained: bool = True) -> Estimate:
        unit = score.unit * self.people / (score.answers or self.people)
        return estimate_over_people(plain, self.by_group(score), self.people, unit, trained)

    @cached_property
    def _groups(self) -> Ints:
        return self.dataset.groups

    @cached_property
    def rows(self) -> dict[int, Ints]:
        """By split."""
        return dict(self.table.groupby("split").indices)  # type: ignore[arg-type]

    @cached_property
    def _ratios(self) -> Floats:
        return self.ratios[self.table["split"]].to_numpy(float)

    @cached_property
    def _parts(self) -> Mapping[str, Parts]:
        return self.yardstick.parts(self.tested)


class SitePredictions(Predictions):
    """One prediction for each subject, from a model that never saw their site, scored together."""

    @classmethod
    def pooled(cls, dataset: Dataset, table: pd.DataFrame) -> "SitePredictions":
        return cls(dataset, table.assign(split=0), pd.Series([0.0]))

    def estimate(self, score: Score) -> Estimate:
        sites = self.dataset.covariates["site"].to_numpy()[self.subjects]
        outcome = self.tested.outcome
        cells = [sites, outcome.labels * isinstance(outcome, Classes)]
        by_cell = pd.Series(score.influence[self.subjects]).groupby(cells)
        influence, sizes = (
            x.unstack(fill_value=0).to_numpy() for x in (by_cell.sum(), by_cell.size())
        )
        return estimate_over_sites(
            self._over_people(score, self.plain_estimate(score)), influence, sizes
        )
