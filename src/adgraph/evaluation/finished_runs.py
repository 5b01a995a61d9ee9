"""Tasks and finished runs, as the summaries read them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from adgraph.evaluation.metrics import classification_metrics
from adgraph.evaluation.statistics import Estimate, corrected_estimate
from adgraph.models.interface import Floats, Ints

Row = dict[str, Any]
Rows = Iterator[Row]


@dataclass(frozen=True, eq=False)
class TaskCohort:
    """`subjects` is indexed by participant, and holds `label`, covariates and features."""

    experiment: str
    name: str
    classes: list[str]
    features: list[str]
    subjects: pd.DataFrame


@dataclass(frozen=True, eq=False)
class FinishedRun:
    """One method on one task. `tables` holds its files by name, with the parts joined."""

    analysis: str
    task: TaskCohort
    method: str
    selects: bool
    tables: Mapping[str, pd.DataFrame]

    @property
    def key(self) -> Row:
        return {"experiment": self.analysis, "task": self.task.name, "method": self.method}

    @cached_property
    def splits(self) -> pd.DataFrame:
        """Indexed by split, with `n_rest`: the subjects that a fit could learn from."""
        splits = self.tables["splits"].drop_duplicates("split").set_index("split").sort_index()
        transductive = self.task.experiment == "label-ratio"
        return splits.assign(
            n_rest=len(self.task.subjects) - splits["n_test"]
            if transductive
            else splits["n_train"],
            label_ratio=splits.get("label_ratio", np.nan),
        )

    @cached_property
    def outcomes(self) -> dict[Any, tuple[Ints, Floats]]:
        """For each split, its test subjects' class numbers and their scores."""
        predictions, classes = self.tables["predictions"], self.task.classes
        truth = pd.Index(classes).get_indexer(pd.Index(predictions["truth"]))
        scores = predictions[[f"score_{name}" for name in classes]].to_numpy(float)
        positions = predictions.groupby("split").indices
        return {split: (truth[rows], scores[rows]) for split, rows in positions.items()}

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """Splits by metrics."""
        by_split = {split: classification_metrics(*pair) for split, pair in self.outcomes.items()}
        return pd.DataFrame.from_dict(by_split, orient="index")

    def estimate(self, values: pd.Series) -> Estimate:
        """The mean of `values`, indexed by split, with its error corrected for their overlap."""
        n_test, n_rest, strata = self._design[self.splits.index.get_indexer(values.index)].T
        return corrected_estimate(values.to_numpy(float), n_test, n_rest, strata)

    def summarise(self, values: pd.Series, low: float = 0, high: float = 1) -> Row:
        """The columns that describe a score between `low` and `high`."""
        estimate = self.estimate(values)
        ci_low, ci_high = estimate.interval(low, high)
        row = {"mean": estimate.mean, "sd": estimate.sd, "n": estimate.n}
        return row | {"ci_low": ci_low, "ci_high": ci_high}

    @cached_property
    def _design(self) -> Floats:
        return self.splits[["n_test", "n_rest", "label_ratio"]].fillna(0).to_numpy(float)
