"""graph: each task's kNN graph, on everyone's z-scored features."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from adgraph.analyses.analysis import Task
from adgraph.analyses.fitting.preparation import fit_preparation
from adgraph.data.stored import read_dataset
from adgraph.methods.graph.knn import knn_graph
from adgraph.methods.interface import Graph
from adgraph.params import Confounds
from adgraph.pipeline.stages.subset import CLASS_SIZES, dataset_files
from adgraph.pipeline.step import GRAPHS, OneTable, Step

GRAPH_SIZES = f"{GRAPHS}/graphs.tsv"


def graph_file(task: Task) -> str:
    return f"{GRAPHS}/{task.experiment}/{task.name}/graph.npz"


def read_graph(task: Task) -> Graph:
    with np.load(graph_file(task)) as arrays:
        return Graph(**{name: each if each.ndim else each.item() for name, each in arrays.items()})


@dataclass(frozen=True)
class Connect(Step):
    stage = "graph"

    task: Task
    neighbours: int | None

    @property
    def folder(self) -> str:
        return str(Path(graph_file(self.task)).parent)

    @property
    def outputs(self) -> list[str]:
        return [graph_file(self.task)]

    @property
    def inputs(self) -> list[str]:
        return dataset_files(self.task)

    def run(self, out: Path) -> None:
        dataset = read_dataset(self.task.folder)
        features = fit_preparation(dataset, Confounds()).apply(dataset.features, dataset.covariates)
        np.savez(out / "graph.npz", **vars(knn_graph(features, self.neighbours)))


@dataclass(frozen=True)
class CountEdges(OneTable):
    stage = "graph"
    path = GRAPH_SIZES

    tasks: list[Task]

    @property
    def inputs(self) -> list[str]:
        return [CLASS_SIZES, *map(graph_file, self.tasks)]

    def table(self) -> pd.DataFrame:
        rows = []
        for task, graph in zip(self.tasks, map(read_graph, self.tasks), strict=True):
            people = len(graph.indptr) - 1
            edges = (len(graph.indices) - people) // 2
            rows.append((task.experiment, task.name, people, graph.neighbours, edges))
        columns = ["experiment", "task", "people", "neighbours", "edges"]
        return pd.DataFrame(rows, columns=columns)
