"""What the report is made from."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd

from adgraph.analyses.analysis import Analysis, Run, Task
from adgraph.atlases.catalog import ATLASES
from adgraph.data.block import Block, Column
from adgraph.data.dataset import Dataset
from adgraph.data.labels import standard_label
from adgraph.methods.catalog import METHODS
from adgraph.methods.method import Method
from adgraph.params import CLASS, Confounds, Params, S
from adgraph.report.wording import listed, upper_first
from adgraph.rows import person_of
from adgraph.scoring.diagnostics import DIAGNOSTICS
from adgraph.scoring.yardsticks import YARDSTICKS, Yardstick
from adgraph.sources.adni.source import Adni
from adgraph.sources.catalog import ADAPTED, OWN_HELD_OUT, UNADAPTED, HoldOut

if TYPE_CHECKING:
    from nibabel import Nifti1Image


@dataclass(frozen=True)
class Procedure:
    """The settings that the report states. None of them can hold a path or an ID.

    `mci_years` is the horizon of MCIp and MCIn, where adgraph has made those labels.
    `tasks` and `methods` are in the order of params.yaml. `held_out` is its `hold_out.where`.
    """

    simulated: bool
    protocol: str
    seed: int
    top: int
    class_weights: bool
    confounds: Confounds
    sections: Mapping[str, Any]
    visit_window: int | None = None
    mci_years: float | None = None
    primary: str | None = None
    tasks: Sequence[str] = ()
    methods: Sequence[str] = ()
    held_out: Mapping[str, Sequence[str]] = field(default_factory=dict)
    adapt_on: int = 0

    @classmethod
    def of(cls, params: Params, analyses: Iterable[type[Analysis]]) -> Self:
        kinds = (analysis.section for analysis in analyses if analysis.section)
        sections = {kind.key: params.section(kind) for kind in kinds}
        shared = (params.protocol, params.seed, params.top_regions, params.class_weights)
        mci_years = params.section(Adni).horizon_months / 12 if params.data.adni else None
        return cls(
            params.data.simulated,
            *shared,
            params.confounds,
            sections,
            params.visit_window,
            mci_years,
            params.primary_method,
            list(params.tasks),
            list(params.methods),
            params.section(HoldOut).where,
            params.section(HoldOut).adapt_on,
        )

    def section(self, kind: type[S]) -> S:
        return cast(S, self.sections[kind.key])


@dataclass(frozen=True)
class Maps:
    """The mean grey-matter map, the atlas on its grid, and each map's correlation with the mean."""

    mean: "Nifti1Image"
    atlas: "Nifti1Image"
    similarity: pd.Series


@dataclass(frozen=True)
class Results:
    """Several of its tables have rows of people: only counts and means may leave them.

    Attributes:
        left_out: The rows of results/fits/runs.tsv that are not among `all_runs`.
        summary: The tables of results/summary, by name.
        blocks, provenance: By feature set.
        participants: Those who have features, whether or not a task uses them.
        datasets, withheld: By the task's folder: its dataset, and the scores that were left out as
            they define the diagnosis. A held-out cohort's dataset is under its run's folder.
        not_tested, cautions: By that folder: the reason for each of its other people, and how many
            of those tested there is each reason to doubt.
        lacking: Likewise, the number of people who were left out for having none of its features.
        planted: The feature columns to which the simulator gave atrophy.
    """

    procedure: Procedure
    all_tasks: Sequence[Task]
    all_runs: Sequence[Run]
    left_out: pd.DataFrame
    summary: Mapping[str, pd.DataFrame]
    participants: pd.DataFrame
    subjects: pd.DataFrame
    exclusions: pd.DataFrame
    counts: Mapping[str, Any]
    blocks: Mapping[str, Block]
    datasets: Mapping[str, Dataset]
    not_tested: Mapping[str, pd.DataFrame]
    cautions: Mapping[str, pd.DataFrame]
    withheld: Mapping[str, Sequence[str]]
    lacking: Mapping[str, int]
    provenance: Mapping[str, Mapping[str, Any]]
    maps: Maps | None
    planted: frozenset[str]
    kind: str = CLASS

    def of(self, kind: str) -> "Results":
        """With only the tasks that have this kind of outcome."""
        tasks = [task for task in self.all_tasks if task.kind == kind]
        names = [task.name for task in tasks]
        summary = {
            name: rows[rows["task"].isin(names)] if "task" in rows else rows
            for name, rows in self.summary.items()
        }
        runs = [run for run in self.all_runs if run.task.kind == kind]
        return replace(self, all_tasks=tasks, all_runs=runs, summary=summary, kind=kind)

    @property
    def yardstick(self) -> Yardstick:
        return YARDSTICKS[self.kind]

    @property
    def metric(self) -> str:
        return self.yardstick.primary

    @cached_property
    def used(self) -> dict[str, Sequence[Block]]:
        """By the task's folder."""
        return {task.folder: self.datasets[task.folder].blocks for task in self.all_tasks}

    @cached_property
    def labels(self) -> dict[str, int]:
        """The number of participants who have each standard label, at any visit."""
        labels = self.participants["label"].dropna().map(standard_label)
        return {
            str(name): len(set(map(person_of, own.index))) for name, own in labels.groupby(labels)
        }

    def horizon(self, task: str) -> float:
        folder = next(each.folder for each in self.all_tasks if each.name == task)
        return float(self.datasets[folder].outcome.horizons[0])

    def demographics(self, task: Task, names: Sequence[str] = ("age", "sex", "site")) -> str:
        """Those that vary in the task, and are not its outcome."""
        known = self.datasets[task.folder].covariates.filter(list(names)).nunique() > 1
        return listed(known.index[known]) if known.any() else ""

    def task_order(self, run: Run) -> int:
        return [*self.procedure.tasks, run.task.name].index(run.task.name)

    def cohort_title(self, name: str) -> str:
        return upper_first(self.cohort_words(name).removeprefix("the "))

    def cohort_words(self, name: str) -> str:
        own, where = name.removesuffix(ADAPTED).removesuffix(UNADAPTED), self.procedure.held_out
        values = " or ".join(f"{column} {' or '.join(where[column])}" for column in where)
        words = f"the held-out {values}" if own == OWN_HELD_OUT else f"the cohort {own}"
        return (
            words
            + {"": "", ADAPTED: " after adaptation", UNADAPTED: " before adaptation"}[
                name[len(own) :]
            ]
        )

    @property
    def top(self) -> int:
        return self.procedure.top

    @cached_property
    def methods(self) -> dict[str, Method]:
        """All built-in methods, whether or not they ran, and the user's own."""
        runs = sorted(self.all_runs, key=lambda run: run.task.kind == self.kind)
        return METHODS | {run.method.name: run.method for run in runs}

    @cached_property
    def features(self) -> dict[str, list[Column]]:
        """By the task's folder."""
        return {name: [c for b in own for c in b.columns] for name, own in self.used.items()}

    def columns(self, experiment: str) -> dict[str, Column]:
        """By name. Two atlases may share names, but not within an experiment."""
        return self._columns[experiment]

    @cached_property
    def _columns(self) -> dict[str, dict[str, Column]]:
        columns: dict[str, dict[str, Column]] = defaultdict(dict)
        for task in self.all_tasks:
            columns[task.experiment] |= {c.name: c for c in self.features[task.folder]}
        return columns

    def block_label(self, name: str, experiment: str) -> str:
        """A part's words, with its atlas where the experiment has several."""
        blocks = {b.name: b for task in self.tasks(experiment) for b in self.used[task.folder]}
        atlases = [block for block in blocks if block in ATLASES]
        for block in (self.blocks[each] for each in blocks):
            for part in (part for part in block.parts if part.name == name):
                return part.title + f" ({block.title})" * (
                    block.name in atlases and len(atlases) > 1
                )
        return "all MRI"

    @property
    def ablations(self) -> list[str]:
        return [name for name, method in self.methods.items() if method.ablation_of]

    def rows(self, table: str, **wanted: Any) -> pd.DataFrame:
        """The rows of a summary table that have the wanted value, or one of a list of values."""
        rows = self.summary[table]
        chosen = np.ones(len(rows), bool)
        for column, value in wanted.items():
            chosen &= rows[column].isin(value if isinstance(value, list) else [value]).to_numpy()
        return rows[chosen]

    def rows_of(self, run: Run, table: str, **wanted: Any) -> pd.DataFrame:
        key = {"experiment": run.analysis, "task": run.task.name, "method": run.method.name}
        key |= {"cohort": run.cohort, "trained_in": run.task.experiment} if run.cohort else {}
        return self.rows(table, **key, **wanted)

    @cached_property
    def graph_changes(self) -> pd.DataFrame:
        """A row for each task and method that learns its graph, with the diagnostics' means."""
        rows = self.rows("diagnostics", experiment="label-ratio")
        keys = rows.loc[rows["metric"] == "graph_shift", ["task", "method"]]
        means = rows.pivot(index=["task", "method"], columns="metric", values="mean")
        return keys.join(means.reindex(columns=list(DIAGNOSTICS)), on=["task", "method"])

    def size(self, row: Any) -> int:
        """The number of people in the task of a summary table's row."""
        runs = (run for run in self.runs(row.experiment) if run.method.name == row.method)
        task = next(run.task for run in runs if run.task.name == row.task)
        return len(set(self.datasets[task.folder].people))

    def label(self, method: str) -> str:
        return self.methods[method].label if method in self.methods else method

    def atlas_name(self, feature_set: str) -> str:
        return self.blocks[feature_set].title if feature_set in self.blocks else "All"

    def tasks(self, experiment: str) -> list[Task]:
        return [task for task in self.all_tasks if task.experiment == experiment]

    def runs(self, analysis: str) -> list[Run]:
        return [run for run in self.all_runs if run.analysis == analysis]

    def proposed(self, experiment: str) -> Method:
        """The method that the experiment's paper proposes."""
        return next(m for m in METHODS.values() if m.paper.proposed and experiment in m.experiments)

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
        featured = dict.fromkeys([*best, *(m.name for m in METHODS.values() if m.paper.proposed)])
        return [method for method in featured if method in ranking] or ranking[:1]

    def tabulated_rankers(self, experiment: str) -> list[str]:
        """Those whose regions the experiment's paper lists, and the featured ones."""
        own = [m.name for m in METHODS.values() if m.paper.ranker and experiment in m.experiments]
        return list(dict.fromkeys([*own, *self.featured_rankers(experiment)]))
