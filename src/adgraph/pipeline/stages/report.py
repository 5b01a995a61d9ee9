"""Figures, tables and one HTML page: results/report."""

from pathlib import Path
from typing import Any

from nibabel import Nifti1Image

from adgraph.files import read_json, read_tsv
from adgraph.pipeline.stages.left_out import without_left_out
from adgraph.report.page import write_report
from adgraph.report.results import Maps, Results
from adgraph.scoring.summary import COLUMNS

_FEATURES, _COHORT, _SUMMARY = (Path("results", name) for name in ("features", "cohort", "summary"))
_USERS_TEXT = ("method", "other", "group", "reference", "score")


def run(spec: dict[str, Any], out: Path) -> None:
    spec = without_left_out(spec)
    folders = {(task["experiment"], task["name"]): Path(task["folder"]) for task in spec["tasks"]}
    atrophy = _FEATURES / "simulated_atrophy.tsv"
    results = Results(
        spec=spec,
        summary={
            name: read_tsv(
                _SUMMARY / f"{name}.tsv", _USERS_TEXT + ("value",) * (name == "settings")
            )
            for name in COLUMNS
        },
        subjects=read_tsv(_COHORT / "subjects.tsv"),
        exclusions=read_tsv(_COHORT / "exclusions.tsv"),
        counts=read_json(_COHORT / "counts.json"),
        class_sizes={
            key: read_tsv(folder / "subjects.tsv")["label"].value_counts()
            for key, folder in folders.items()
        },
        features={key: read_json(path / "task.json")["features"] for key, path in folders.items()},
        provenance={
            name: read_json(_FEATURES / f"{name}_provenance.json") for name in spec["feature_sets"]
        },
        maps=_read_maps() if "aal90" in spec["feature_sets"] else None,
        planted=frozenset(read_tsv(atrophy)["region"] if atrophy.exists() else ()),
    )
    write_report(results, out)


def _read_maps() -> Maps | None:
    if not (_FEATURES / "aal90_mean.nii.gz").exists():
        return None
    mean, atlas = (
        Nifti1Image.from_filename(_FEATURES / f"aal90_{name}.nii.gz") for name in ("mean", "atlas")
    )
    return Maps(mean, atlas, read_tsv(_FEATURES / "aal90_similarity.tsv")["similarity"])
