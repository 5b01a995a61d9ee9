"""train: each method in each analysis of each task, in parts of a few minutes."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from adgraph.analyses.analysis import Analysis, Conditions, Run, Task
from adgraph.analyses.fitting.preparation import view
from adgraph.analyses.training import Training
from adgraph.data.dataset import Dataset
from adgraph.data.stored import read_dataset, read_partitions
from adgraph.errors import NotApplicable
from adgraph.files import read_json, read_tsv, write_json, write_tsv
from adgraph.methods.interface import Compute
from adgraph.methods.method import Method
from adgraph.pipeline.stages.graph import GRAPH_SIZES, graph_file, read_graph
from adgraph.pipeline.stages.subset import dataset_files
from adgraph.pipeline.step import FITS, OneTable, Step
from adgraph.progress import Progress

RUNS = f"{FITS}/runs.tsv"
LEFT_OUT, NOT_TESTED, CAUTIONS = "left_out.json", "not_tested.tsv", "cautions.tsv"


@dataclass(frozen=True)
class Fit(Step):
    """The rounds from `start` to `stop`, or to the last. `fits` is their number of fits.

    `splits` and `graph` are as in `Work`. `compute` has the device and memory of a graph model.
    """

    stage = "train"

    task: Task
    analysis: Analysis
    method: Method
    conditions: Conditions
    part: str
    start: int
    stop: int | None
    fits: int
    splits: str | None
    graph: bool
    compute: dict[str, Any]

    @property
    def folder(self) -> str:
        return f"{FITS}/{self.analysis.name}/{self.task.name}/{self.method.name}/{self.part}"

    @property
    def outputs(self) -> list[str]:
        return [f"{self.folder}/splits.tsv"]

    @property
    def inputs(self) -> list[str]:
        own = [self._splits_file] * bool(self.splits) + [graph_file(self.task)] * self.graph
        return dataset_files(self.task) + own + self.analysis.inputs(self.task)

    @property
    def modules(self) -> list[str]:
        return [self.method.module]

    @property
    def estimators(self) -> list[str]:
        return self.method.estimators

    @property
    def uses_gpu(self) -> bool:
        return self.method.graph

    @property
    def seconds(self) -> float:
        return super().seconds + self.fits * self.method.seconds_per_fit

    @property
    def _splits_file(self) -> str:
        return f"{self.task.folder}/splits_{self.splits}.tsv"

    def view(self, dataset: Dataset) -> Dataset:
        """What the method sees of the task's dataset, unless it is `NotApplicable`."""
        seen = view(self.method, dataset)
        if reason := self.analysis.why_not(seen):
            raise NotApplicable(reason)
        return seen

    def run(self, out: Path) -> None:
        title = f"{self.method.name}, {self.task.name}, {self.analysis.name}"
        partitions = list(enumerate(read_partitions(self._splits_file))) if self.splits else []
        try:
            job = Training(
                self.task,
                self.view(read_dataset(self.task.folder)),
                self.method,
                self.conditions,
                Compute(**self.compute, progress=Progress(title, "fits", self.fits).advance),
                range(self.start, self.stop or len(partitions)),
                dict(partitions[self.start : self.stop]),
                read_graph(self.task) if self.graph else None,
                out,
            )
            rows = list(self.analysis.run(job))
        except NotApplicable as reason:
            leave_out(title, reason, out)
            return
        for name in {name for name, _ in rows}:
            write_tsv(pd.concat(frame for of, frame in rows if of == name), out / f"{name}.tsv")


def leave_out(title: str, reason: NotApplicable, out: Path) -> None:
    logging.getLogger("adgraph").info(f"{title} is left out: {reason}")
    write_json({"reason": str(reason)}, out / LEFT_OUT)
    write_tsv(pd.DataFrame(columns=["split", "fits", "epochs"]), out / "splits.tsv")


@dataclass(frozen=True)
class ListRuns(OneTable):
    """Each run's cost, or why it was left out. That depends on the data, so training finds out."""

    stage = "train"
    path = RUNS

    runs: list[Run]

    @property
    def inputs(self) -> list[str]:
        return [GRAPH_SIZES, *(folder for run in self.runs for folder in run.folders)]

    def table(self) -> pd.DataFrame:
        rows = []
        for run in self.runs:
            splits = pd.concat(read_tsv(f"{folder}/splits.tsv") for folder in run.folders)
            markers = (Path(folder, LEFT_OUT) for folder in run.folders)
            reason = next((read_json(path)["reason"] for path in markers if path.exists()), None)
            key: dict[str, Any] = {"analysis": run.analysis, "experiment": run.task.experiment}
            key |= {"task": run.task.name, "method": run.method.name, "cohort": run.cohort}
            rows.append(
                key | dict(splits[["fits", "epochs"]].sum().astype(int)) | {"left_out": reason}
            )
        return pd.DataFrame(rows)


def finished(runs: list[Run]) -> tuple[list[Run], pd.DataFrame]:
    """Those that were not left out, and the table of all."""
    table = read_tsv(RUNS, ("method", "cohort", "left_out"))
    return [run for run, done in zip(runs, table["left_out"].isna(), strict=True) if done], table
