"""How the shared types are kept in files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from adgraph.data.block import Block
from adgraph.data.dataset import Dataset
from adgraph.data.extraction import Extraction
from adgraph.data.outcome import Classes, Events, Numbers, Outcome
from adgraph.data.splits import Partition
from adgraph.files import read_json, read_tsv, write_json, write_tsv

BLOCKS = TypeAdapter(tuple[Block, ...])
_ID = "participant_id"
_VALUE = "outcome:value"
_ROLES = ("train", "validation", "test")
_DETAILS = ("seed", "repeat", "label_ratio", "held_out_site")


def text_columns(table: pd.DataFrame) -> list[str]:
    return list(table.select_dtypes(exclude="number").columns)


def read_rows(path: Path | str, text: Sequence[str] = ()) -> pd.DataFrame:
    return read_tsv(path, tuple(text)).set_index(_ID)


def write_extraction(found: Extraction, folder: Path, name: str) -> None:
    write_tsv(found.features, folder / f"{name}.tsv")
    for kind, column, cells in (
        ("excluded", "reason", found.excluded),
        ("visits", "visit", found.visits),
        ("software", "software", found.software),
        *([("dates", "date", found.dates)] if found.dates else []),
        *([("longitudinal", "note", found.longitudinal)] if found.longitudinal else []),
    ):
        table = pd.DataFrame(sorted(cells.items()), columns=[_ID, column])
        write_tsv(table, folder / f"{name}_{kind}.tsv")
    write_json(found.provenance, folder / f"{name}_provenance.json")
    if found.block:
        write_json(BLOCKS.dump_python((found.block,)), folder / f"{name}_block.json")
    if found.similarity is not None:
        write_tsv(found.similarity.to_frame("similarity"), folder / f"{name}_similarity.tsv")
    for kind, image in found.images.items():
        image.to_filename(folder / f"{name}_{kind}.nii.gz")


def read_extraction(folder: str, name: str) -> Extraction:
    """All but its images and its block."""
    start, similarity = f"{folder}/{name}", Path(folder, f"{name}_similarity.tsv")

    def cells(kind: str) -> dict[str, str]:
        path = Path(f"{start}_{kind}.tsv")
        return dict(read_tsv(path, ("visit",)).to_numpy()) if path.exists() else {}

    return Extraction(
        read_rows(f"{start}.tsv").astype(float),
        cells("excluded"),
        read_json(f"{start}_provenance.json"),
        cells("visits"),
        cells("software"),
        read_rows(similarity)["similarity"] if similarity.exists() else None,
        dates=cells("dates"),
        longitudinal=cells("longitudinal"),
    )


def write_dataset(
    dataset: Dataset, folder: Path, source: dict[str, Any], withheld: Sequence[str] = ()
) -> None:
    """`source` is what a final model must know of the reader's findings.

    `withheld` has the labels of the features that were left out as they define the diagnosis.
    """
    outcome = dataset.outcome
    labels = pd.Series(np.array(outcome.names)[outcome.labels], dataset.keys.index, name="label")
    values = pd.DataFrame({_VALUE: outcome.values} if outcome.values.size else {}, labels.index)
    table = pd.concat([labels, values, dataset.covariates, dataset.features], axis=1)
    write_tsv(table, folder / "subjects.tsv")
    write_tsv(dataset.keys, folder / "keys.tsv")
    layout = {
        "classes": outcome.names,
        **({"horizon": outcome.horizon} if isinstance(outcome, Events) else {}),
        "features": list(dataset.features.columns),
        "text": text_columns(dataset.covariates),
        "source": source,
        "withheld": list(withheld),
        "blocks": BLOCKS.dump_python(dataset.blocks),
    }
    write_json(layout, folder / "task.json")


def read_dataset(folder: str) -> Dataset:
    layout = read_json(f"{folder}/task.json")
    table = read_rows(f"{folder}/subjects.tsv", [*layout["text"], _VALUE])
    return Dataset(
        read_rows(f"{folder}/keys.tsv", ["visit", "group"]),
        BLOCKS.validate_python(layout["blocks"]),
        table[layout["features"]].copy(),  # One array, whose rows are quick to take.
        table.drop(columns=["label", _VALUE, *layout["features"]], errors="ignore"),
        _outcome(table, layout),
    )


def _outcome(table: pd.DataFrame, layout: dict[str, Any]) -> Outcome:
    if _VALUE not in table:
        return Classes.of(table["label"], layout["classes"])
    values = map(float, table[_VALUE])
    if "horizon" in layout:
        return Events.of(values, table["label"] == layout["classes"][0], layout["horizon"])
    return Numbers.of(values)


def write_partitions(partitions: Sequence[Partition], ids: pd.Index, path: Path) -> None:
    tables = [
        pd.DataFrame(
            {
                "split": number,
                **{name: getattr(partition, name) for name in _DETAILS},
                _ID: ids,
                "role": np.select([getattr(partition, role) for role in _ROLES], _ROLES, "unused"),
            }
        )
        for number, partition in enumerate(partitions)
    ]
    write_tsv(pd.concat(tables), path)


def read_partitions(path: str) -> list[Partition]:
    partitions = []
    for _, rows in read_tsv(path).groupby("split"):
        first = rows.iloc[:1][list(_DETAILS)].dropna(axis=1).to_dict("records")[0]
        details: dict[str, Any] = {str(name): value for name, value in first.items()}
        details |= {role: (rows["role"] == role).to_numpy(copy=True) for role in _ROLES}
        partitions.append(Partition(**details))
    return partitions
