"""What an analysis is handed in a job, and the rows that it makes of a split's result."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from scipy.special import softmax

from adgraph.analyses.analysis import Conditions, Tables, Task
from adgraph.analyses.fitting.result import Cost, Result
from adgraph.data.confounds import corrected
from adgraph.data.dataset import Dataset
from adgraph.data.outcome import Classes
from adgraph.data.splits import Partition
from adgraph.methods.interface import Compute, Floats, Graph
from adgraph.methods.method import Method
from adgraph.scoring.prediction_table import prediction_table
from adgraph.scoring.separation import separation
from adgraph.scoring.yardsticks import as_shown


@dataclass(frozen=True)
class Training:
    """`rounds` are this job's numbers. Where rounds are splits, `partitions` has them by number."""

    task: Task
    dataset: Dataset
    method: Method
    conditions: Conditions
    compute: Compute
    rounds: range
    partitions: dict[int, Partition]
    graph: Graph | None
    out: Path

    def tables(self, number: int, result: Result) -> Tables:
        """A split's rows of `splits`, `importance`, `separation` and `predictions`."""
        yield "splits", self.split_row(number, self.partitions[number], result.cost, result)
        if result.importance is not None and self.method.inputs != "demographics":
            yield "importance", self._by_feature(number, result.importance)
            yield "separation", self._by_feature(number, self._separation(self.partitions[number]))
        if self.method.output != "ranking":
            logits = self.method.has_probabilities
            yield "predictions", self.predictions(number, result.scores, logits)

    def predictions(self, number: int, scores: Floats, logits: bool) -> pd.DataFrame:
        """A row for each of the split's test subjects. Logits are written as probabilities."""
        test, scores = self.dataset.take(self.partitions[number].test), scores.astype(float)
        of_logits = logits and isinstance(test.outcome, Classes)
        shown = softmax(scores, axis=1) if of_logits else as_shown(test.outcome, scores)
        table = prediction_table(test, shown, scores.argmax(axis=1))
        table.insert(0, "split", number)
        return table

    def split_row(
        self, number: int, partition: Partition, cost: Cost, result: Result | None = None
    ) -> pd.DataFrame:
        row = {
            "split": number,
            "label_ratio": partition.label_ratio,
            "repeat": partition.repeat,
            "held_out_site": partition.held_out_site,
            "n_train": partition.train.sum(),
            "n_test": partition.test.sum(),
            **vars(cost),
        }
        if result:
            tuned = [name for name, values in self.method.grid.items() if len(values) > 1]
            setting = json.dumps({name: result.setting[name] for name in tuned})
            row |= {"setting": setting, **result.diagnostics}
        return pd.DataFrame([row])

    def _separation(self, partition: Partition) -> Floats:
        """Among the subjects whose labels the method saw, on the features as it saw them."""
        known = self.dataset.take(partition.train | partition.validation)
        values = corrected(known, self.conditions.confounds)
        return separation(values, known.outcome, known.weights)

    def _by_feature(self, number: int, values: Floats) -> pd.DataFrame:
        row = pd.DataFrame(values[None], columns=self.dataset.features.columns)
        row.insert(0, "split", number)
        return row
