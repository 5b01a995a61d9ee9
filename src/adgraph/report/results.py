"""What the report is made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from nibabel import Nifti1Image

# The method that each experiment's paper proposes.
PROPOSED = {"label-ratio": "idgcn", "nested-cv": "gm-com"}
PAPER_RANKERS = {"label-ratio": ("idgcn", "rfslda", "anova"), "nested-cv": ("gm-com", "lasso-com")}
ABLATIONS = ("idgcn-np", "idgcn-ni", "idgcn-l2")


@dataclass(frozen=True)
class Maps:
    """The mean grey-matter map, the atlas on its grid, and each map's correlation with the mean."""

    mean: Nifti1Image
    atlas: Nifti1Image
    similarity: pd.Series


@dataclass(frozen=True)
class Results:
    """`subjects` and `exclusions` have rows of people: only counts and means may leave them.

    Attributes:
        summary: The tables of results/summary, by name.
        class_sizes: By experiment and task, as are the `features` columns.
        provenance: By feature set.
        planted: The feature columns to which the simulator gave atrophy.
    """

    spec: Mapping[str, Any]
    summary: Mapping[str, pd.DataFrame]
    subjects: pd.DataFrame
    exclusions: pd.DataFrame
    counts: Mapping[str, Any]
    class_sizes: Mapping[tuple[str, str], pd.Series]
    features: Mapping[tuple[str, str], list[str]]
    provenance: Mapping[str, Mapping[str, Any]]
    maps: Maps | None
    planted: frozenset[str]

    @property
    def top(self) -> int:
        return int(self.spec["top"])

    def rows(self, table: str, **wanted: Any) -> pd.DataFrame:
        """The rows of a summary table that have the wanted value, or one of a list of values."""
        rows = self.summary[table]
        for column, value in wanted.items():
            rows = rows[rows[column].isin(value if isinstance(value, list) else [value])]
        return rows

    def label(self, method: str) -> str:
        return str(self.spec["labels"].get(method, method))

    def atlas_name(self, feature_set: str) -> str:
        dkt = self.spec["settings"]["desikan68"]["parcellation"] == "dkt"
        names = {"aal90": "AAL-90", "desikan68": "DKT-62" if dkt else "Desikan-68", "all": "All"}
        return names[feature_set]

    def tasks(self, experiment: str) -> list[Mapping[str, Any]]:
        return [task for task in self.spec["tasks"] if task["experiment"] == experiment]

    def runs(self, analysis: str) -> list[Mapping[str, Any]]:
        return [run for run in self.spec["runs"] if run["analysis"] == analysis]

    def leads(self, experiment: str, task: str, method: str, metric: str) -> pd.DataFrame:
        """A method's comparisons over all splits, as its lead over each `other`, smallest first."""
        rows = self.rows("comparisons", experiment=experiment, task=task, metric=metric)
        rows = rows[rows["label_ratio"].isna()]
        turned = rows.assign(
            method=rows["other"],
            other=rows["method"],
            difference=-rows["difference"],
            ci_low=-rows["ci_high"],
            ci_high=-rows["ci_low"],
        )
        both = pd.concat([rows, turned])
        return both[both["method"] == method].sort_values("difference", kind="stable")

    def featured_rankers(self, experiment: str) -> list[str]:
        """The methods whose regions are drawn: the best classifier that ranks, and the paper's."""
        ranking = list(self.rows("regions", experiment=experiment)["method"].unique())
        scores = self.rows("overall", experiment=experiment, method=ranking)
        best = scores.groupby("method", sort=False)["mean"].mean().astype(float).nlargest(1).index
        featured = dict.fromkeys([*best, PROPOSED[experiment]])
        return [method for method in featured if method in ranking] or ranking[:1]
