"""train: a final model's predictions for a held-out cohort. Nothing is fitted or chosen by them."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from adgraph.analyses.analysis import Task
from adgraph.data.stored import write_dataset
from adgraph.errors import NotApplicable, StudyError
from adgraph.files import read_json, write_tsv
from adgraph.methods.method import Method
from adgraph.params import HOLD_OUT
from adgraph.pipeline.stages.held_out import cohort_folder, read_cohort
from adgraph.pipeline.stages.subset import dataset_files
from adgraph.pipeline.stages.train import CAUTIONS, LEFT_OUT, NOT_TESTED, leave_out
from adgraph.pipeline.step import FITS, Step
from adgraph.prediction.adaptation import adapted, drawn_controls
from adgraph.prediction.application import LACK, apply, lacking
from adgraph.prediction.new_subjects import new_subjects
from adgraph.prediction.saved import open_model
from adgraph.prediction.validation import Validation
from adgraph.rows import person_of
from adgraph.scoring.prediction_table import prediction_table
from adgraph.sources.catalog import ADAPTED

_FLAGS = {
    "unlike_training": "are unlike the training cohort",
    "unharmonised": "come from a site that the model has not harmonised",
    "other_software": "come from other software than the training cohort",
}


@dataclass(frozen=True)
class TestModel(Step):
    """`model` is its folder. With an `ending`, `adapt_on` controls of each site are set aside."""

    __test__ = False
    stage = "train"

    task: Task
    method: Method
    model: str
    cohort: str
    other_people: bool
    ending: str
    adapt_on: int
    seed: int

    @property
    def name(self) -> str:
        return self.cohort + self.ending

    @property
    def folder(self) -> str:
        part = f"{self.name}_{self.task.experiment}"
        return f"{FITS}/{HOLD_OUT}/{self.task.name}/{self.method.name}/{part}"

    @property
    def outputs(self) -> list[str]:
        return [f"{self.folder}/splits.tsv"]

    @property
    def inputs(self) -> list[str]:
        return [self.model, cohort_folder(self.cohort), *dataset_files(self.task)]

    @property
    def modules(self) -> list[str]:
        return [self.method.module]

    @property
    def uses_gpu(self) -> bool:
        return self.method.graph

    def run(self, out: Path) -> None:
        try:
            validation, cautions = self._validation()
        except NotApplicable as reason:
            return leave_out(f"{self.method.name}, {self.task.name}, {self.name}", reason, out)
        tested = validation.tested
        assert tested
        write_dataset(tested, out, {})
        write_tsv(
            prediction_table(tested, validation.shown).assign(split=0), out / "predictions.tsv"
        )
        reasons = pd.DataFrame(validation.reasons.items(), columns=["participant_id", "reason"])
        write_tsv(reasons.sort_values("participant_id"), out / NOT_TESTED)
        write_tsv(cautions[cautions["people"] > 0], out / CAUTIONS)
        row = {"split": 0, "label_ratio": None, "held_out_site": None, "fits": 0, "epochs": 0}
        return write_tsv(pd.DataFrame([row | {"n_test": len(tested)}]), out / "splits.tsv")

    def _validation(self) -> tuple[Validation, pd.DataFrame]:
        if (marker := Path(self.model, LEFT_OUT)).exists():
            raise NotApplicable(read_json(marker)["reason"])
        model, inputs = open_model(Path(self.model)), read_cohort(self.cohort)
        if not any(inputs.found[n].ids for n in model.description.readers if n in inputs.found):
            raise NotApplicable("the cohort has none of the model's features")
        try:
            subjects = new_subjects(model, inputs)
        except StudyError as error:
            raise StudyError(
                f"Task {self.task.name}, cohort {self.cohort}:", *error.problems
            ) from None
        if subjects.features.empty:
            raise NotApplicable("nobody in the cohort has usable features")
        if self.adapt_on:
            controls = drawn_controls(model, subjects, self.adapt_on, self.seed)
            subjects = adapted(model, subjects, controls)
            subjects = (
                subjects if self.ending == ADAPTED else replace(subjects, features=subjects.as_read)
            )
        applied = apply(model, subjects, self.other_people)
        validation = applied.validation
        if not validation.tested:
            raise NotApplicable(validation.why_none)
        gaps = lacking(model, subjects)
        flags = [
            applied.flags.rename(columns=_FLAGS),
            gaps.eq(1).add_prefix(LACK),
            (gaps.gt(0) & gaps.lt(1)).add_prefix("lack part of "),
        ]
        people = pd.concat(flags, axis=1).loc[validation.tested.keys.index].groupby(person_of).any()
        return validation, people.sum().rename_axis("caution").reset_index(name="people")
