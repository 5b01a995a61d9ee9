"""subset: the cohort after checks and exclusions, and each task's dataset and splits."""

import logging
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from adgraph.analyses.analysis import Splitter, Task
from adgraph.data import stored
from adgraph.data.checks import outliers
from adgraph.data.cohort import Rules, build_cohort, build_dataset, check_loss, joinable
from adgraph.data.confounds import check_confounds, check_tools
from adgraph.data.matching import respelled, rows_for
from adgraph.errors import StudyError
from adgraph.files import write_json, write_tsv
from adgraph.params import Confounds
from adgraph.pipeline.stages.extract import BLOCKS, PEOPLE, read_blocks, read_people
from adgraph.pipeline.step import COHORT, FEATURES, OneTable, Step

SUBJECTS, CLASS_SIZES = f"{COHORT}/subjects.tsv", f"{COHORT}/tasks.tsv"


def dataset_files(task: Task) -> list[str]:
    return [f"{task.folder}/{name}" for name in ("subjects.tsv", "task.json", "keys.tsv")]


@dataclass(frozen=True)
class Join(Step):
    stage = "subset"

    rules: Rules

    @property
    def outputs(self) -> list[str]:
        return [SUBJECTS, f"{COHORT}/exclusions.tsv", f"{COHORT}/counts.json"]

    @property
    def inputs(self) -> list[str]:
        kinds = ("", "_excluded", "_similarity", "_visits", "_software")
        tables = (f"{FEATURES}/{name}{kind}.tsv" for name in self.rules.classes for kind in kinds)
        return [*PEOPLE, *tables, BLOCKS]

    def run(self, out: Path) -> None:
        found = {name: stored.read_extraction(FEATURES, name) for name in self.rules.classes}
        cohort = build_cohort(people := read_people(), found, read_blocks(), self.rules)
        logging.getLogger("adgraph.subset").info(cohort.describe())
        subjects = cohort.subjects.copy()
        for name, each in joinable(people, found).items():
            unusual = outliers(each.features.loc[subjects.index[subjects[name]]], each.similarity)
            subjects[f"{name}_outlier"] = unusual.reindex(subjects.index, fill_value=False)
        write_tsv(subjects, out / "subjects.tsv")
        write_tsv(cohort.exclusions, out / "exclusions.tsv")
        write_json(cohort.counts(), out / "counts.json")
        # Last, so that `check` can go on to the tasks.
        check_loss(cohort, list(found), self.rules.selection.max_loss)


@dataclass(frozen=True)
class Prepare(Step):
    """`splitters` are by analysis, and the first is the experiment's."""

    stage = "subset"

    task: Task
    standard_labels: bool
    confounds: Confounds
    splitters: dict[str, Splitter]

    @property
    def folder(self) -> str:
        return self.task.folder

    @property
    def outputs(self) -> list[str]:
        return [*dataset_files(self.task), f"{self.folder}/splits_{self.task.experiment}.tsv"]

    @property
    def inputs(self) -> list[str]:
        start = f"{FEATURES}/{self.task.design.feature_set}"
        own = (f"{start}.tsv", f"{start}_provenance.json")
        further = (f"{start}_{kind}.tsv" for kind in ("visits", "software", "excluded"))
        return [SUBJECTS, *own, *PEOPLE, BLOCKS, *further]

    def run(self, out: Path) -> None:
        task, blocks = self.task, read_blocks()
        found = stored.read_extraction(FEATURES, task.design.feature_set)
        found = respelled(found, rows_for(found, read_people()))
        if task.design.head_size_correction and found.head_size_corrected:
            raise StudyError(
                "These maps are already corrected for head size. Set head_size_correction: false "
                "in params.yaml."
            )
        dataset = build_dataset(
            read_people(SUBJECTS), found, blocks, task.classes, task.design, self.standard_labels
        )
        stored.write_dataset(dataset, out, {"head_size_corrected": found.head_size_corrected})
        made = {name: each.split(dataset, task.name) for name, each in self.splitters.items()}
        first = made[task.experiment][0]
        share = float((first.train | first.validation).mean())
        check_confounds(
            task.name, dataset.outcome.labels, dataset.covariates, self.confounds, share
        )
        check_tools(
            task.name, found.provenance.get("tools"), dataset.covariates, self.confounds, share
        )
        for name, partitions in made.items():
            stored.write_partitions(partitions, dataset.keys.index, out / f"splits_{name}.tsv")


@dataclass(frozen=True)
class CountClasses(OneTable):
    stage = "subset"
    path = CLASS_SIZES

    tasks: list[Task]

    @property
    def inputs(self) -> list[str]:
        return [file for task in self.tasks for file in dataset_files(task)]

    def table(self) -> pd.DataFrame:
        rows = [
            {"experiment": task.experiment, "task": task.name, "label": label, "people": size}
            for task in self.tasks
            for label, size in stored.read_dataset(task.folder).outcome.sizes().items()
        ]
        return pd.DataFrame(rows)
