"""Reads a study's inputs, whichever kind they are. Only the reader in use is imported."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from adgraph.data.extraction import Extraction
from adgraph.sources.paths import expand

if TYPE_CHECKING:
    from adgraph.sources.simulator.cohort import Simulation


def simulation(spec: dict[str, Any]) -> "Simulation":
    from adgraph.sources.simulator.cohort import simulate

    return simulate(**spec["simulation"])


def source_paths(spec: dict[str, Any]) -> list[Path]:
    """The source's paths. A simulated source is written there first."""
    paths = expand(map(str, spec["paths"]))
    if "simulation" in spec:
        shutil.rmtree(paths[0], ignore_errors=True)
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        writer = {"aal90": "maps", "desikan68": "freesurfer"}.get(spec["source"], "participants")
        getattr(simulation(spec), f"write_{writer}")(paths[0])
    return paths


def read_people(spec: dict[str, Any]) -> pd.DataFrame:
    [path] = source_paths(spec)
    if "adni" in spec:
        from adgraph.sources.adni.reader import read_adni

        return read_adni(path, **spec["adni"])[0]
    from adgraph.sources.tables.participants import read_participants

    return read_participants(path, **spec["options"])


def read_features(spec: dict[str, Any], **how: Any) -> Extraction:
    """`how` has arguments for the reader of maps that cannot change its result."""
    paths = source_paths(spec)
    if "adni" in spec:
        from adgraph.sources.adni.reader import read_adni

        return read_adni(paths[0], **spec["adni"], **spec["options"])[1]
    if spec["source"] == "aal90":
        from adgraph.sources.maps.reader import read_aal90

        return read_aal90(paths, **map_options(spec), **how)
    from adgraph.sources.freesurfer.reader import read_desikan68

    return read_desikan68(paths, **spec["options"])


def map_options(spec: dict[str, Any]) -> dict[str, Any]:
    atlas = spec["options"].get("atlas")
    return {**spec["options"], "atlas": atlas and Path(atlas)}
