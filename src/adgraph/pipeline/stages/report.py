"""report: figures, tables and one HTML page."""

from dataclasses import dataclass
from pathlib import Path

from adgraph.analyses.analysis import Run, Task
from adgraph.analyses.catalog import TABLES
from adgraph.data.stored import read_dataset
from adgraph.files import read_json, read_tsv, unguarded
from adgraph.pipeline.stages.extract import ATROPHY, read_blocks
from adgraph.pipeline.stages.subset import CLASS_SIZES, LACKING, SUBJECTS
from adgraph.pipeline.stages.train import RUNS, finished
from adgraph.pipeline.step import COHORT, FEATURES, REPORT, SUMMARY, Step
from adgraph.report.results import Maps, Procedure, Results

_USERS_TEXT = ("method", "other", "group", "reference", "score", "region", "block")


@dataclass(frozen=True)
class Report(Step):
    stage = "report"

    tasks: list[Task]
    runs: list[Run]
    procedure: Procedure

    @property
    def outputs(self) -> list[str]:
        return [f"{REPORT}/report.html"]

    @property
    def inputs(self) -> list[str]:
        return [FEATURES, COHORT, CLASS_SIZES, RUNS, SUMMARY]

    def run(self, out: Path) -> None:
        from adgraph.report.page import write_report  # matplotlib is slow to import

        (runs, listed), blocks = finished(self.runs), read_blocks()
        results = Results(
            procedure=self.procedure,
            all_tasks=self.tasks,
            all_runs=runs,
            left_out=listed.dropna(subset="left_out"),
            summary={
                name: unguarded(
                    read_tsv(
                        f"{SUMMARY}/{name}.tsv", _USERS_TEXT + ("value",) * (name == "settings")
                    )
                )
                for name in TABLES
            },
            subjects=read_tsv(SUBJECTS),
            exclusions=read_tsv(f"{COHORT}/exclusions.tsv"),
            counts=read_json(f"{COHORT}/counts.json"),
            class_sizes=read_tsv(CLASS_SIZES),
            blocks=blocks,
            used={task.folder: read_dataset(task.folder).blocks for task in self.tasks},
            withheld={t.folder: read_json(f"{t.folder}/task.json")["withheld"] for t in self.tasks},
            lacking={task.folder: len(read_tsv(f"{task.folder}/{LACKING}")) for task in self.tasks},
            provenance={name: read_json(f"{FEATURES}/{name}_provenance.json") for name in blocks},
            maps=next(filter(None, map(_maps, blocks)), None),
            planted=frozenset(read_tsv(ATROPHY)["region"] if self.procedure.simulated else ()),
        )
        write_report(results, out)


def _maps(name: str) -> Maps | None:
    from nibabel import Nifti1Image  # slow to import

    start = f"{FEATURES}/{name}"
    if not Path(f"{start}_mean.nii.gz").exists():
        return None
    mean, atlas = (
        Nifti1Image.from_filename(f"{start}_{kind}.nii.gz") for kind in ("mean", "atlas")
    )
    return Maps(mean, atlas, read_tsv(f"{start}_similarity.tsv")["similarity"])
