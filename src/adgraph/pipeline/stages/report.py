"""report: figures, tables and one HTML page."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from adgraph.analyses.analysis import Run, Task
from adgraph.analyses.catalog import TABLES
from adgraph.data.members import IN_NO_TASK
from adgraph.data.outcome_columns import NO_TIME_AT_RISK
from adgraph.data.stored import read_dataset
from adgraph.files import read_json, read_summary, read_tsv
from adgraph.pipeline.stages.extract import ATROPHY, read_blocks, read_people
from adgraph.pipeline.stages.subset import CLASS_SIZES, LACKING, SUBJECTS
from adgraph.pipeline.stages.train import CAUTIONS, NOT_TESTED, RUNS, finished
from adgraph.pipeline.step import COHORT, FEATURES, REPORT, SUMMARY, Step
from adgraph.report.results import Maps, Procedure, Results

FINDINGS = f"{REPORT}/findings.txt"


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
        return [
            FEATURES,
            COHORT,
            CLASS_SIZES,
            RUNS,
            SUMMARY,
            *(r.folders[0] for r in self.runs if r.cohort),
        ]

    @property
    def seconds(self) -> float:
        return 10 + 2 * len(self.tasks)

    def run(self, out: Path) -> None:
        from adgraph.report.page import write_report  # matplotlib is slow to import

        (runs, listed), blocks = finished(self.runs), read_blocks()
        subjects, exclusions = read_tsv(SUBJECTS), read_tsv(f"{COHORT}/exclusions.tsv")
        tests = [run.folders[0] for run in runs if run.cohort]
        results = Results(
            procedure=self.procedure,
            all_tasks=self.tasks,
            all_runs=runs,
            left_out=listed.dropna(subset="left_out"),
            summary={name: read_summary(f"{SUMMARY}/{name}.tsv") for name in TABLES},
            participants=_with_features(subjects, exclusions),
            subjects=subjects,
            exclusions=exclusions,
            counts=read_json(f"{COHORT}/counts.json"),
            blocks=blocks,
            datasets={f: read_dataset(f) for f in (*(t.folder for t in self.tasks), *tests)},
            not_tested={
                folder: read_tsv(f"{folder}/{NOT_TESTED}", ("reason",)) for folder in tests
            },
            cautions={folder: read_tsv(f"{folder}/{CAUTIONS}", ("caution",)) for folder in tests},
            withheld={t.folder: read_json(f"{t.folder}/task.json")["withheld"] for t in self.tasks},
            lacking={task.folder: len(read_tsv(f"{task.folder}/{LACKING}")) for task in self.tasks},
            provenance={name: read_json(f"{FEATURES}/{name}_provenance.json") for name in blocks},
            maps=next(filter(None, map(_maps, blocks)), None),
            planted=frozenset(read_tsv(ATROPHY)["region"] if self.procedure.simulated else ()),
        )
        write_report(results, out)


def _with_features(subjects: pd.DataFrame, exclusions: pd.DataFrame) -> pd.DataFrame:
    """Those in use, and those who are left out only as their outcome is in no task."""
    unwanted = exclusions["reason"].str.contains(f"{IN_NO_TASK}$|^{NO_TIME_AT_RISK}")
    rows = {*subjects["participant_id"], *exclusions.loc[unwanted, "participant_id"]}
    people = read_people()
    people = people.assign(
        label=subjects.set_index("participant_id")["label"].combine_first(
            people.get("label", pd.Series(dtype=str))
        )
    )
    return people[people.index.isin(rows)]


def _maps(name: str) -> Maps | None:
    from nibabel import Nifti1Image  # slow to import

    start = f"{FEATURES}/{name}"
    if not Path(f"{start}_mean.nii.gz").exists():
        return None
    mean, atlas = (
        Nifti1Image.from_filename(f"{start}_{kind}.nii.gz") for kind in ("mean", "atlas")
    )
    return Maps(mean, atlas, read_tsv(f"{start}_similarity.tsv")["similarity"])
