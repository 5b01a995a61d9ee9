"""A task's folder: its subjects, and their roles in each split."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from adgraph.data.dataset import Task, class_numbers
from adgraph.data.splits import Partition
from adgraph.files import read_json, read_tsv, write_json, write_tsv

_ROLES = ("train", "validation", "test")
_DETAILS = ("seed", "repeat", "label_ratio", "held_out_site")


def write_task(task: Task, folder: Path, source: dict[str, Any]) -> None:
    """`source` is what a final model must know of the reader's findings."""
    labels = pd.Series(np.array(task.classes)[task.labels], task.features.index, name="label")
    write_tsv(pd.concat([labels, task.covariates, task.features], axis=1), folder / "subjects.tsv")
    layout = {
        "classes": task.classes,
        "features": list(task.features.columns),
        "text": list(task.covariates.select_dtypes(exclude="number").columns),
        "source": source,
    }
    write_json(layout, folder / "task.json")


def read_task(folder: Path) -> Task:
    layout = read_json(folder / "task.json")
    table = read_tsv(folder / "subjects.tsv", tuple(layout["text"])).set_index("participant_id")
    return Task(
        layout["classes"],
        class_numbers(table["label"], layout["classes"]),
        table[layout["features"]],
        table.drop(columns=["label", *layout["features"]]),
    )


def write_partitions(partitions: Sequence[Partition], ids: pd.Index, path: Path) -> None:
    tables = [
        pd.DataFrame(
            {
                "split": number,
                **{name: getattr(partition, name) for name in _DETAILS},
                "participant_id": ids,
                "role": np.select([getattr(partition, role) for role in _ROLES], _ROLES, "unused"),
            }
        )
        for number, partition in enumerate(partitions)
    ]
    write_tsv(pd.concat(tables), path)


def read_partitions(path: Path) -> list[Partition]:
    partitions = []
    for _, rows in read_tsv(path).groupby("split"):
        first = rows.iloc[:1][list(_DETAILS)].dropna(axis=1).to_dict("records")[0]
        details: dict[str, Any] = {str(name): value for name, value in first.items()}
        details |= {role: (rows["role"] == role).to_numpy(copy=True) for role in _ROLES}
        partitions.append(Partition(**details))
    return partitions
