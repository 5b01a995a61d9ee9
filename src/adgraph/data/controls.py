"""The people from whom a new person's deviations are measured."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from adgraph.data.dataset import Dataset
from adgraph.data.labels import standard_label
from adgraph.data.outcome import Classes
from adgraph.errors import StudyError

FEWEST_CONTROLS = 10
EITHER = " or "


def control_labels(labels: pd.Series, named: Sequence[str]) -> list[str]:
    """Those `named`, or else the cohort's spellings of NC."""
    present = sorted(labels.dropna().unique())
    if absent := [name for name in named if name not in present]:
        raise StudyError(
            f"params.yaml: final_models.controls names {absent[0]}, which nobody in a task has as "
            f"their label. The labels are: {', '.join(present) or 'none'}."
        )
    return list(named) or [label for label in present if standard_label(label) == "NC"]


def own_controls(dataset: Dataset) -> Dataset:
    """The task's last class, those without its event, or everyone who has its number."""
    outcome = dataset.outcome
    return as_controls(
        dataset.take(outcome.labels == len(outcome.names) - 1), dataset, outcome.names[-1]
    )


def as_controls(people: Dataset, task: Dataset, name: str) -> Dataset:
    """One row of each, with the task's features. Their one class is `name`."""
    people = people.take(np.sort(people.one_of_each_person()))
    return replace(
        people,
        blocks=task.blocks,
        features=people.features.reindex(columns=task.features.columns),
        outcome=Classes.of([name] * len(people), [name]),
    )
