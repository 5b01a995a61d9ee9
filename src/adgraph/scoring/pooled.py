"""Scores, with intervals, of one prediction for each row."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from adgraph.data.dataset import Dataset
from adgraph.data.outcome import Classes
from adgraph.methods.interface import Floats
from adgraph.scoring.metrics import probability_losses
from adgraph.scoring.prediction_table import prediction_table
from adgraph.scoring.predictions import Predictions, Score
from adgraph.scoring.statistics import Estimate
from adgraph.scoring.yardsticks import RANGES


@dataclass(frozen=True, eq=False)
class PooledPredictions(Predictions):
    """If these people `trained` the models too, each other's, their errors count for more."""

    trained: bool = False

    @classmethod
    def of(cls, dataset: Dataset, table: pd.DataFrame, *, trained: bool = False) -> Self:
        return cls(dataset, table.assign(split=0), pd.Series([0.0]), trained)

    def estimate(self, score: Score) -> Estimate:
        return self._over_people(score, self.plain_estimate(score), self.trained)

    def answers(self, metric: str) -> int | None:
        """One test of a small class shows little of its spread, and such a class weighs as any."""
        sizes = self.class_sizes[self.class_sizes > 0]
        by_class = metric not in ("accuracy", "brier", *RANGES)
        return super().answers(metric) or (int(len(sizes) * sizes.min()) if by_class else None)


def intervals(
    dataset: Dataset, shown: Floats, weights: Floats, *, trained: bool
) -> dict[str, float]:
    """`<metric>_ci_low` and `_ci_high` for the probabilities, numbers or risks that are `shown`.

    `weights` are the rows' in the losses of probabilities.
    """
    own = PooledPredictions.of(dataset, prediction_table(dataset, shown), trained=trained)
    rows = {metric: own.summarise(metric) for metric in own.yardstick.metrics}
    of_classes = isinstance(dataset.outcome, Classes)
    for name, losses in (
        probability_losses(dataset.outcome.labels, shown).items() if of_classes else ()
    ):
        shares = weights / weights.sum()
        score = Score(pd.Series([shares @ losses]), shares * (losses - shares @ losses))
        rows[name] = (found := own.estimate(score)).columns(found.interval(low=0))
    return {f"{name}_{end}": rows[name][end] for name in rows for end in ("ci_low", "ci_high")}
