"""rank: scores, statistics and region rankings."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from adgraph.analyses.analysis import Run, Summary, Task
from adgraph.analyses.catalog import ANALYSES, TABLES
from adgraph.cores import side_by_side
from adgraph.data.dataset import Dataset
from adgraph.data.stored import read_dataset
from adgraph.errors import StudyError
from adgraph.files import guarded, write_json, write_tsv
from adgraph.methods.interface import Floats
from adgraph.params import Confounds
from adgraph.pipeline.stages.subset import dataset_files
from adgraph.pipeline.stages.train import RUNS, finished
from adgraph.pipeline.step import SUMMARY, Step
from adgraph.scoring.confound_check import confound_rows
from adgraph.scoring.finished_runs import FinishedRun, Row, TaskCohort
from adgraph.scoring.ranking import regions_over_tasks
from adgraph.scoring.summary import of_held_out


@dataclass(frozen=True)
class Rank(Step):
    """It fans in from these, and never from the folders that happen to be there."""

    stage = "rank"

    tasks: list[Task]
    runs: list[Run]
    confounds: Confounds
    top: int
    seed: int
    simulated: bool
    class_weights: bool

    @property
    def outputs(self) -> list[str]:
        return [*(f"{SUMMARY}/{name}.tsv" for name in TABLES), f"{SUMMARY}/metrics.json"]

    @property
    def inputs(self) -> list[str]:
        datasets = (file for task in self.tasks for file in dataset_files(task))
        return [RUNS, *datasets, *(folder for run in self.runs for folder in run.folders)]

    @property
    def seconds(self) -> float:
        return 2 + 0.06 * len(self.runs)

    def run(self, out: Path) -> None:
        runs, listed = finished(self.runs)
        if not runs:
            why = "; ".join(dict.fromkeys(listed["method"] + ": " + listed["left_out"]))
            raise StudyError(f"None of the methods in params.yaml can run on these data ({why}).")
        rows: dict[str, list[Row]] = defaultdict(list)
        for of_task in side_by_side(partial(self._rows, task, runs) for task in self.tasks):
            for name, more in of_task.items():
                rows[name] += more

        def table(name: str) -> pd.DataFrame:
            return pd.DataFrame(rows[name], columns=TABLES[name].split())

        rows["regions_over_tasks"] += regions_over_tasks(table("regions"), self.top)
        spent = listed[listed["left_out"].isna()].groupby("method", sort=False)[["fits", "epochs"]]
        tables = {name: table(name) for name in TABLES} | {"cost": spent.sum().reset_index()}
        data = "simulated" if self.simulated else "real"
        for name, each in tables.items():
            write_tsv(guarded(each.assign(data=data)), out / f"{name}.tsv")
        write_json({"data": data} | _headline(tables["overall"]), out / "metrics.json")

    def _rows(self, task: Task, runs: list[Run]) -> dict[str, list[Row]]:
        rows: dict[str, list[Row]] = defaultdict(list)
        for summary in self._summaries(task, runs):
            for name, more in summary.items():
                rows[name] += more
        return rows

    def _summaries(self, task: Task, runs: list[Run]) -> Iterator[Summary]:
        dataset = read_dataset(task.folder)
        shares = self._shares(dataset)
        cohort = TaskCohort(task.experiment, task.name, dataset, self.confounds, shares)
        yield {"confounds": confound_rows(cohort, self.seed)}
        rivals = defaultdict(list)
        for run in (run for run in runs if run.task.folder == task.folder):
            folders = list(map(Path, run.folders))
            if run.cohort:
                tested = replace(cohort, dataset=read_dataset(run.folders[0]))
                yield of_held_out(
                    FinishedRun.read(run.analysis, tested, run.method, folders, run.cohort)
                )
                continue
            done = FinishedRun.read(run.analysis, cohort, run.method, folders)
            rivals[run.analysis].append(done)
            yield ANALYSES[run.analysis].summarise(done, self.top)
        yield from (ANALYSES[analysis].compare(group) for analysis, group in rivals.items())

    def _shares(self, training: Dataset) -> Floats:
        sizes = np.bincount(training.outcome.labels, training.weights).astype(float)
        return np.full(len(sizes), 1 / len(sizes)) if self.class_weights else sizes / sizes.sum()


def _headline(overall: pd.DataFrame) -> dict[str, Any]:
    headline: dict[str, Any] = defaultdict(lambda: defaultdict(dict))
    for row in overall.dropna(subset="mean").to_dict("records"):
        score = {row["metric"]: round(row["mean"], 4)}
        names = (row[key] for key in ("experiment", "cohort", "trained_in") if pd.notna(row[key]))
        headline["_".join(names)][row["task"]][row["method"]] = score
    return headline
