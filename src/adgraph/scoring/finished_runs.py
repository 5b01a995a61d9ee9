"""Tasks and finished runs, as the summaries read them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from adgraph.data.dataset import Dataset
from adgraph.data.outcome import Classes
from adgraph.files import read_tsv
from adgraph.methods.interface import Floats
from adgraph.methods.method import Method
from adgraph.params import Confounds
from adgraph.scoring.effects import effects
from adgraph.scoring.pooled import PooledPredictions
from adgraph.scoring.predictions import Predictions, SitePredictions
from adgraph.scoring.statistics import estimate_over_splits
from adgraph.scoring.yardsticks import YARDSTICKS, Yardstick

Row = dict[str, Any]
Rows = Iterator[Row]


@dataclass(frozen=True, eq=False)
class TaskCohort:
    """Its models' probabilities assume the `assumed_shares` of the classes, or else its own."""

    experiment: str
    name: str
    dataset: Dataset
    confounds: Confounds = field(default_factory=Confounds)
    assumed_shares: Floats | None = None

    @property
    def classes(self) -> Sequence[str]:
        return self.dataset.outcome.names

    @property
    def yardstick(self) -> Yardstick:
        return YARDSTICKS[self.dataset.outcome.kind]

    @property
    def has_classes(self) -> bool:
        return isinstance(self.dataset.outcome, Classes)

    @cached_property
    def effects(self) -> pd.DataFrame:
        return effects(self.dataset, self.confounds)


@dataclass(frozen=True, eq=False)
class FinishedRun:
    """One method in one analysis of one task. `tables` are the files in `folders`, by name.

    A final model's test has the held-out `cohort` as its task's dataset.
    """

    analysis: str
    task: TaskCohort
    method: Method
    tables: Mapping[str, pd.DataFrame]
    folders: Sequence[Path] = ()
    cohort: str | None = None

    @classmethod
    def read(
        cls,
        analysis: str,
        task: TaskCohort,
        method: Method,
        folders: Sequence[Path],
        cohort: str | None = None,
    ) -> Self:
        """Join the parts of a run."""
        text = ("truth", "prediction", "score", "feature")
        tables = {
            file.stem: pd.concat(
                [read_tsv(folder / file.name, text) for folder in folders], ignore_index=True
            )
            for file in folders[0].glob("[!.]*.tsv")
        }
        return cls(analysis, task, method, tables, folders, cohort)

    @property
    def key(self) -> Row:
        key = {"experiment": self.analysis, "task": self.task.name, "method": self.method.name}
        return key | (
            {"cohort": self.cohort, "trained_in": self.task.experiment} if self.cohort else {}
        )

    @cached_property
    def splits(self) -> pd.DataFrame:
        """Indexed by split."""
        return self.tables["splits"].drop_duplicates("split").set_index("split").sort_index()

    @cached_property
    def ratios(self) -> pd.Series:
        """Each split's label ratio, or 0 where there is none."""
        return self.splits["label_ratio"].fillna(0).astype(float)

    @cached_property
    def predictions(self) -> Predictions:
        return self.predictions_in(self.tables["predictions"])

    def predictions_in(self, table: pd.DataFrame) -> Predictions:
        """Sites differ in size, and some lack a class, so their predictions are pooled."""
        if self.cohort:
            return PooledPredictions.of(self.task.dataset, table)
        if self.splits["held_out_site"].notna().any():
            return SitePredictions.pooled(self.task.dataset, table)
        return Predictions(self.task.dataset, table, self.ratios)

    @cached_property
    def regions(self) -> list[str]:
        """The features that the method weighed, if any."""
        weighed = self.tables.get("importance", ())
        return [name for name in self.task.dataset.features.columns if name in weighed]

    def by_region(self, table: str) -> Floats:
        """(splits, features): the `importance` or the `separation` of the `regions`."""
        return self.tables[table][self.regions].to_numpy(float, na_value=0)

    def summarise(self, values: pd.Series, low: float = 0, high: float = 1) -> Row:
        """The columns that describe a figure by split, which lies between `low` and `high`.

        NaN leaves a split out, as does its absence. Scores of classifications have intervals of
        their own, in `predictions`.
        """
        n_test, n_train = self.splits[["n_test", "n_train"]].to_numpy(float).T
        # With few labels, validation subjects teach too.
        n_rest = np.where(self.ratios > 0, len(self.task.dataset) - n_test, n_train)
        aligned = values.reindex(self.splits.index)
        estimate = estimate_over_splits(aligned, n_test, n_rest, self.ratios)
        return estimate.columns(estimate.interval(low, high))
