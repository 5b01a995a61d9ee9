"""Tasks and finished runs, as the summaries read them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from adgraph.data.dataset import Dataset
from adgraph.files import read_tsv
from adgraph.methods.interface import Floats, Ints
from adgraph.methods.method import Method
from adgraph.scoring.metrics import METRICS, classification_metrics
from adgraph.scoring.statistics import Estimate, corrected_estimate, hedges_g

Row = dict[str, Any]
Rows = Iterator[Row]


@dataclass(frozen=True, eq=False)
class TaskCohort:
    experiment: str
    name: str
    dataset: Dataset

    @property
    def classes(self) -> Sequence[str]:
        return self.dataset.outcome.names

    @property
    def truth(self) -> Ints:
        return self.dataset.outcome.labels

    @cached_property
    def effects(self) -> pd.Series:
        """By feature, Hedges' g of the first class against the last."""
        values, last = self.dataset.features.to_numpy(float), len(self.classes) - 1
        effects = hedges_g(values[self.truth == 0], values[self.truth == last])
        return pd.Series(effects, self.dataset.features.columns)


@dataclass(frozen=True, eq=False)
class FinishedRun:
    """One method in one analysis of one task, whose parts are in `folders`."""

    analysis: str
    task: TaskCohort
    method: Method
    folders: list[Path]

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Its files by name, with the parts joined."""
        text = ("truth", "prediction", "score")
        return {
            file.stem: pd.concat(
                [read_tsv(folder / file.name, text) for folder in self.folders], ignore_index=True
            )
            for file in self.folders[0].glob("[!.]*.tsv")
        }

    @property
    def key(self) -> Row:
        return {"experiment": self.analysis, "task": self.task.name, "method": self.method.name}

    @cached_property
    def splits(self) -> pd.DataFrame:
        """Indexed by split. Arrays of values by split follow its order."""
        splits = self.tables["splits"].drop_duplicates("split").set_index("split").sort_index()
        return splits.assign(label_ratio=splits.get("label_ratio", np.nan))

    @cached_property
    def ratios(self) -> Floats:
        """Each split's label ratio, or 0 where there is none."""
        return self.splits["label_ratio"].fillna(0).to_numpy(float)

    @cached_property
    def outcomes(self) -> list[tuple[Ints, Floats]]:
        """For each split, its test subjects' class numbers and their scores."""
        predictions, classes = self.tables["predictions"], self.task.classes
        truth = pd.Index(classes).get_indexer(pd.Index(predictions["truth"]))
        scores = predictions[[f"score_{name}" for name in classes]].to_numpy(float)
        rows = predictions.groupby("split").indices
        return [(truth[rows[split]], scores[rows[split]]) for split in self.splits.index]

    @cached_property
    def metrics(self) -> dict[str, Floats]:
        by_split = [classification_metrics(truth, scores) for truth, scores in self.outcomes]
        return {name: np.array([each[name] for each in by_split]) for name in METRICS}

    @cached_property
    def importance(self) -> Floats:
        """(splits, features), for the `regions`."""
        return self.tables["importance"][self.regions].to_numpy(float, na_value=0)

    @cached_property
    def regions(self) -> list[str]:
        """The features that the method weighed, if any."""
        weighed = self.tables.get("importance", ())
        return [name for name in self.task.dataset.features.columns if name in weighed]

    def estimate(self, values: Floats | pd.Series) -> Estimate:
        """The mean of a value by split, with its error corrected for the splits' overlap.

        NaN leaves a split out, as does its absence from a series.
        """
        aligned = values.reindex(self.splits.index) if isinstance(values, pd.Series) else values
        return corrected_estimate(aligned, *self.sizes, self.ratios)

    def summarise(self, values: Floats | pd.Series, low: float = 0, high: float = 1) -> Row:
        """The columns that describe a score between `low` and `high`."""
        estimate = self.estimate(values)
        ci_low, ci_high = estimate.interval(low, high)
        row = {"mean": estimate.mean, "sd": estimate.sd, "n": estimate.n}
        return row | {"ci_low": ci_low, "ci_high": ci_high}

    def at_ratio(self, metric: str, ratio: float) -> Floats:
        """A metric by split, NaN outside one label ratio."""
        return np.where(self.ratios == ratio, self.metrics[metric], np.nan)

    @cached_property
    def sizes(self) -> tuple[Floats, Floats]:
        """The numbers tested, and learnt from. With few labels, validation subjects teach too."""
        n_test, n_train = self.splits[["n_test", "n_train"]].to_numpy(float).T
        return n_test, np.where(self.ratios > 0, len(self.task.dataset) - n_test, n_train)
