"""The subjects of one classification task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adgraph.data.cohort import rows_of
from adgraph.data.design import Design, with_head_size
from adgraph.data.labels import class_of_label


@dataclass(frozen=True)
class Task:
    """Rows are subjects, sorted by ID. `labels` index `classes`, whose first is positive."""

    classes: Sequence[str]
    labels: NDArray[np.int64]
    features: pd.DataFrame
    covariates: pd.DataFrame

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(
            self,
            labels=self.labels[rows],
            features=self.features.iloc[rows],
            covariates=self.covariates.iloc[rows],
        )

    def class_sizes(self) -> dict[str, int]:
        sizes = np.bincount(self.labels, minlength=len(self.classes))
        return dict(zip(self.classes, sizes.tolist(), strict=True))


def build_task(
    subjects: pd.DataFrame,
    measures: pd.DataFrame,
    classes: Sequence[str],
    design: Design,
    *,
    standard_labels: bool,
) -> Task:
    """Take a task's people from the cohort's `subjects`, and their features from `measures`."""
    labels = subjects["label"].map(class_of_label(classes, standard=standard_labels))
    members = subjects[subjects[design.feature_set] & labels.notna()]
    measures = rows_of(measures, members.index)
    bookkeeping = members.filter(regex=r"^(label|(aal90|desikan68)(_outlier)?)$").columns
    covariates = with_head_size(members.drop(columns=bookkeeping), measures)
    features = design.features(measures, covariates, design.columns(measures))
    return Task(classes, class_numbers(labels[members.index], classes), features, covariates)


def class_numbers(labels: pd.Series, classes: Sequence[str]) -> NDArray[np.int64]:
    return np.array([classes.index(label) for label in labels], dtype=np.int64)
