"""subset: the cohort after checks and exclusions, and each task's dataset and splits."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from adgraph.analyses.analysis import Splitter, Task
from adgraph.data import stored
from adgraph.data.assembly import build_dataset, first_visits
from adgraph.data.block import Block
from adgraph.data.checks import outliers
from adgraph.data.cohort import build_cohort, check_loss, membership
from adgraph.data.confounds import check_confounds, check_tools
from adgraph.data.controls import EITHER, FEWEST_CONTROLS, as_controls, control_labels, own_controls
from adgraph.data.dataset import Dataset
from adgraph.data.extraction import Extraction
from adgraph.data.guards import check_not_longitudinal, screened
from adgraph.data.joining import joinable
from adgraph.data.members import Rules
from adgraph.data.outcome_columns import check_outcome
from adgraph.data.splits import Partition
from adgraph.errors import StudyError
from adgraph.files import write_json, write_tsv
from adgraph.params import Confounds, Predictors
from adgraph.pipeline.stages.extract import BLOCKS, PEOPLE, read_blocks, read_people
from adgraph.pipeline.step import COHORT, FEATURES, OneTable, Step

SUBJECTS, CLASS_SIZES = f"{COHORT}/subjects.tsv", f"{COHORT}/tasks.tsv"
# In a task's folder: those of its feature sets who have none of the features that it takes.
LACKING = "without_features.tsv"


def dataset_files(task: Task) -> list[str]:
    return [f"{task.folder}/{name}" for name in ("subjects.tsv", "task.json", "keys.tsv")]


def extraction_files(name: str) -> list[str]:
    kinds = ("", "_excluded", "_similarity", "_visits", "_software", "_dates", "_longitudinal")
    return [
        *(f"{FEATURES}/{name}{kind}.tsv" for kind in kinds),
        f"{FEATURES}/{name}_provenance.json",
    ]


@dataclass(frozen=True)
class Join(Step):
    stage = "subset"

    rules: Rules

    @property
    def outputs(self) -> list[str]:
        return [SUBJECTS, f"{COHORT}/exclusions.tsv", f"{COHORT}/counts.json"]

    @property
    def inputs(self) -> list[str]:
        kinds = ("", "_excluded", "_similarity", "_visits", "_software", "_dates")
        tables = (f"{FEATURES}/{name}{kind}.tsv" for name in self.rules.classes for kind in kinds)
        return [*PEOPLE, *tables, BLOCKS]

    def run(self, out: Path) -> None:
        found = {name: stored.read_extraction(FEATURES, name) for name in self.rules.classes}
        people, blocks = read_people(), read_blocks()
        cohort = build_cohort(people, found, blocks, self.rules)
        logging.getLogger("adgraph.subset").info(cohort.describe())
        subjects = cohort.subjects.copy()
        for name, each in joinable(people, found, blocks, self.rules.visit_window).items():
            used = each.features.loc[subjects.index[subjects[membership(name)]]]
            required = [column.name for column in blocks[name].columns if not column.optional]
            unusual = outliers(used[required] if blocks[name].essential else used, each.similarity)
            subjects[f"{name}_outlier"] = unusual.reindex(subjects.index, fill_value=False)
        write_tsv(subjects, out / "subjects.tsv")
        write_tsv(cohort.exclusions, out / "exclusions.tsv")
        write_json(cohort.counts(), out / "counts.json")
        # Last, so that `check` can go on to the tasks.
        check_loss(cohort, list(found), self.rules.selection.max_loss, self.rules.other_tasks)


@dataclass(frozen=True)
class Prepare(Step):
    """`splitters` are by analysis, and the first is the experiment's.

    With a `visit_window`, in days, rows are visits. It may take each person's `first_only`.
    `controls` are the labels that params.yaml gives them.
    """

    stage = "subset"

    task: Task
    standard_labels: bool
    confounds: Confounds
    predictors: Predictors
    mmse_header: str | None
    splitters: dict[str, Splitter]
    outcome_headers: list[str]
    visit_window: int | None
    first_only: bool
    controls: list[str]

    @property
    def folder(self) -> str:
        return self.task.folder

    @property
    def outputs(self) -> list[str]:
        return [*dataset_files(self.task), f"{self.folder}/splits_{self.task.experiment}.tsv"]

    @property
    def inputs(self) -> list[str]:
        starts = [f"{FEATURES}/{name}" for name in self.task.feature_sets]
        own = (start + ending for start in starts for ending in (".tsv", "_provenance.json"))
        kinds = ("visits", "software", "excluded", "dates", "longitudinal")
        further = (f"{start}_{kind}.tsv" for start in starts for kind in kinds)
        return [SUBJECTS, *own, *PEOPLE, BLOCKS, *further]

    def run(self, out: Path) -> None:
        task, blocks = self.task, read_blocks()
        found = {name: stored.read_extraction(FEATURES, name) for name in task.feature_sets}
        found = joinable(read_people(), found, blocks, self.visit_window)
        if any(
            d.head_size_correction and found[d.feature_set].head_size_corrected
            for d in task.designs
        ):
            raise StudyError(
                "These maps are already corrected for head size. Set head_size_correction: false "
                "in params.yaml."
            )
        subjects = read_people(SUBJECTS)
        dataset = build_dataset(
            subjects,
            found,
            blocks,
            task.classes,
            task.designs,
            self.standard_labels,
            (task.name, task.measured) if task.measured else None,
        )
        dataset, withheld = screened(
            dataset, task.name, self.predictors, self.mmse_header, self.outcome_headers
        )
        measured = dataset.features.notna().any(axis=1)
        dataset, lacking = dataset.take(measured.to_numpy()), measured.index[~measured]
        dataset = first_visits(dataset) if self.first_only else dataset
        check_outcome(task.name, dataset.outcome, dataset.keys.index)
        for each in found.values():
            check_not_longitudinal(dataset, task.name, each.longitudinal)
        write_tsv(lacking.to_frame(index=False), out / LACKING)
        of_maps = {each.head_size_corrected for each in found.values()} - {None}
        stored.write_dataset(
            dataset, out, {"head_size_corrected": next(iter(of_maps), None)}, withheld
        )
        (out / Path(task.controls).name).mkdir(exist_ok=True)
        controls = self._controls(subjects, found, blocks, dataset)
        stored.write_dataset(controls, out / Path(task.controls).name, {})
        made = self._splits(dataset)
        first = made[task.experiment][0]
        share = float((first.train | first.validation).mean())
        people = dataset.take(dataset.one_of_each_person())
        check_confounds(task.name, people.outcome.labels, people.covariates, self.confounds, share)
        for each in found.values():
            check_tools(task.name, each, people.covariates, self.confounds, share)
        for name, partitions in made.items():
            stored.write_partitions(partitions, dataset.keys.index, out / f"splits_{name}.tsv")

    def _controls(
        self,
        subjects: pd.DataFrame,
        found: Mapping[str, Extraction],
        blocks: Mapping[str, Block],
        dataset: Dataset,
    ) -> Dataset:
        """The study's, who need not be in this task. If it has too few, the task's own serve."""
        labels = control_labels(subjects["label"], self.controls)
        if labels:
            people = build_dataset(subjects, found, blocks, labels, self.task.designs, False)
            if self.controls or len(set(people.people)) >= FEWEST_CONTROLS:
                return as_controls(people, dataset, EITHER.join(labels))
        # The norms allow for age also where that is the outcome.
        ages = subjects.filter(["age"]).reindex(dataset.keys.index)
        return own_controls(replace(dataset, covariates=dataset.covariates.assign(**ages)))

    def _splits(self, dataset: Dataset) -> dict[str, list[Partition]]:
        try:
            return {n: each.split(dataset, self.task.name) for n, each in self.splitters.items()}
        except StudyError as error:
            why = (
                f"{self.task.experiment} takes each person's first visit alone. To do without it, "
                "name the others under experiments in params.yaml."
            )
            raise StudyError(*error.problems, *[why] * self.first_only) from None


@dataclass(frozen=True)
class CountClasses(OneTable):
    """It ends the stage, and so also follows the files of those `held_out`."""

    stage = "subset"
    path = CLASS_SIZES

    tasks: list[Task]
    held_out: Sequence[str] = ()

    @property
    def inputs(self) -> list[str]:
        return [*(file for task in self.tasks for file in dataset_files(task)), *self.held_out]

    def table(self) -> pd.DataFrame:
        rows = [
            {"experiment": task.experiment, "task": task.name, "label": label, "people": size}
            for task in self.tasks
            for label, size in stored.read_dataset(task.folder).sizes().items()
        ]
        return pd.DataFrame(rows)
