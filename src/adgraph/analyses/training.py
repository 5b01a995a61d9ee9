"""What an analysis is handed in a job, and the rows that it makes of a split's result."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from adgraph.analyses.analysis import Conditions, Tables, Task
from adgraph.analyses.fitting.result import Cost, Result
from adgraph.data.dataset import Dataset
from adgraph.data.splits import Partition
from adgraph.methods.interface import Compute, Graph
from adgraph.methods.method import Method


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
        """A split's rows of `splits`, `importance` and `predictions`."""
        yield "splits", self.split_row(number, self.partitions[number], result.cost, result)
        features, outcome = self.dataset.features, self.dataset.outcome
        if result.importance is not None and self.method.inputs != "demographics":
            importance = pd.DataFrame(result.importance[None], columns=features.columns)
            importance.insert(0, "split", number)
            yield "importance", importance
        if self.method.output != "ranking":
            classes, scores = np.array(outcome.names), result.scores.astype(float)
            shown = softmax(scores, axis=1) if self.method.has_probabilities else scores
            test = self.partitions[number].test
            rows = {
                "split": number,
                "participant_id": features.index[test],
                "truth": classes[outcome.labels[test]],
                "prediction": classes[scores.argmax(axis=1)],
            }
            rows |= {f"score_{name}": column for name, column in zip(classes, shown.T, strict=True)}
            yield "predictions", pd.DataFrame(rows)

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
