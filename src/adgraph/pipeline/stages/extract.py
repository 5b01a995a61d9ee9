"""extract: one table for the participants, and one for each feature set."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from adgraph.data.extraction import Extraction
from adgraph.files import read_json, read_tsv, write_json, write_tsv
from adgraph.pipeline.stages.sources import read_features, read_people, simulation
from adgraph.progress import Progress

FEATURES = Path("results/features")


def run(spec: dict[str, Any], out: Path) -> None:
    name = spec["source"]
    if name == "participants":
        people = read_people(spec)
        write_tsv(people, out / "participants.tsv")
        text = list(people.select_dtypes(exclude="number").columns)
        write_json({"text": text}, out / "participants.json")
        if "simulation" in spec:
            write_tsv(simulation(spec).atrophy, out / "simulated_atrophy.tsv")
        return

    threads = int(os.environ.get("ADGRAPH_THREADS", "1"))
    extraction: Any = read_features(spec, threads=threads, progress=Progress(name, "maps").update)
    write_tsv(extraction.features, out / f"{name}.tsv")
    excluded = pd.DataFrame(
        sorted(extraction.excluded.items()), columns=["participant_id", "reason"]
    )
    write_tsv(excluded, out / f"{name}_excluded.tsv")
    visits = pd.DataFrame(sorted(extraction.visits.items()), columns=["participant_id", "visit"])
    write_tsv(visits, out / f"{name}_visits.tsv")
    write_json(extraction.provenance, out / f"{name}_provenance.json")
    if getattr(extraction, "mean_map", None) is not None:
        extraction.mean_map.to_filename(out / "aal90_mean.nii.gz")
        extraction.atlas_image.to_filename(out / "aal90_atlas.nii.gz")
        write_tsv(extraction.similarity.to_frame("similarity"), out / "aal90_similarity.tsv")


def read_people_table(path: Path = FEATURES / "participants.tsv") -> pd.DataFrame:
    """A table of people, with the participants table's text columns as text."""
    text = read_json(FEATURES / "participants.json")["text"]
    return read_tsv(path, tuple(text)).set_index("participant_id")


def read_extracted(name: str) -> Extraction:
    excluded = read_tsv(FEATURES / f"{name}_excluded.tsv").set_index("participant_id")["reason"]
    features = read_tsv(FEATURES / f"{name}.tsv").set_index("participant_id")
    reasons = {str(subject): reason for subject, reason in excluded.items()}
    visits = dict(read_tsv(FEATURES / f"{name}_visits.tsv", ("visit",)).to_numpy())
    return Extraction(features, reasons, read_json(FEATURES / f"{name}_provenance.json"), visits)
