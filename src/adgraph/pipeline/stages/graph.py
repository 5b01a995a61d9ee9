"""graph: a task's kNN graph, on everyone's z-scored features."""

from pathlib import Path
from typing import Any

import numpy as np

from adgraph.analyses.fitting.preparation import fit_preparation
from adgraph.data.confounds import Confounds
from adgraph.data.dataset_files import read_task
from adgraph.methods.interface import Graph


def run(spec: dict[str, Any], out: Path) -> None:
    from adgraph.methods.graph.knn import knn_graph  # readers of a graph need not load it

    task = read_task(Path(spec["task"]))
    features = fit_preparation(task, Confounds()).apply(task.features, task.covariates)
    np.savez(out / "graph.npz", **vars(knn_graph(features, spec["neighbours"])))


def read_graph(folder: Path) -> Graph:
    with np.load(folder / "graph.npz") as arrays:
        return Graph(
            **{name: array if array.ndim else array.item() for name, array in arrays.items()}
        )
