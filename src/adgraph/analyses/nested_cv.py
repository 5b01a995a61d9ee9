"""The graph-matching paper's experiment: repeated nested cross-validation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

from pydantic import Field

from adgraph.analyses.analysis import (
    Conditions,
    Experiment,
    OnFeatures,
    Tables,
    Task,
    Work,
)
from adgraph.analyses.fitting.inductive import evaluate
from adgraph.analyses.training import Training
from adgraph.data import splits
from adgraph.data.dataset import Dataset
from adgraph.errors import StudyError
from adgraph.methods.method import NESTED_CV, Method
from adgraph.params import CLASS, NUMBER, Count, Folds, Needs, Params, Weight, Whole, Words
from adgraph.sources.source import FeatureSet

_NOT_IN_THE_PAPER = ("AD-MCI", "MCIn-MCIp")


class NestedCvSettings(OnFeatures):
    key = "nested_cv"
    quick: ClassVar = {"repeats": 1, "folds": 5}

    tasks: Words | None = None
    repeats: Count = 10
    folds: Folds = 10
    inner_folds: Folds = 5
    thickness_scale: Literal["cohort", "own"] = "cohort"
    balance: bool = False
    clinical_targets: Words = Field(default=[])
    clinical_scores: Words = Field(default=["mmse"])
    epsilon: Weight = 0.1
    leave_site_out: bool = False
    permutations: Whole = 0


def predicting(method: Method, kind: str, params: Params) -> Method | None:
    """The method for this kind of outcome. The paper's regression takes its epsilon from here."""
    own = method.predicting(kind)
    if own and own.selects and kind == NUMBER:
        return own.fixing(epsilon=params.section(NestedCvSettings).epsilon)
    return own


@dataclass(frozen=True)
class FoldSplits:
    folds: int
    inner_folds: int
    repeats: int
    balance: bool
    seed: int

    def split(self, dataset: Dataset, task: str) -> list[splits.Partition]:
        needed = splits.needed_for_folds(self.folds, self.inner_folds)
        if dataset.outcome.kind == CLASS:
            splits.check_class_sizes(
                task, dataset.outcome.names, dataset.strata, needed, dataset.people
            )
        elif (groups := dataset.groups.max() + 1) < needed:
            raise StudyError(f"Task {task}: its splits need {needed} people, and it has {groups}.")
        return splits.cross_validation_splits(
            dataset.strata,
            self.folds,
            self.repeats,
            self.seed,
            balance=self.balance and dataset.outcome.kind == CLASS,
        )


@dataclass(frozen=True)
class NestedCv(Experiment):
    name = NESTED_CV
    title = "Nested cross-validation"
    experiments = (NESTED_CV,)
    section = NestedCvSettings
    usual_subjects = 396

    @classmethod
    def tasks(cls, params: Params, feature_sets: Mapping[str, FeatureSet]) -> list[Task]:
        own = params.section(NestedCvSettings)
        scale = own.thickness_scale
        designs = own.designs(cls.name, feature_sets, "all", thickness_scale=scale)
        blocks = [feature_sets[design.feature_set].block() for design in designs]
        if scale == "own" and not any(column.spread for b in blocks for column in b.columns):
            raise StudyError(
                "params.yaml: nested_cv.thickness_scale: own needs FreeSurfer's thickness, which "
                f"{blocks[0].title} lacks."
            )
        pairs = [name for name, classes in params.classes.items() if len(classes) == 2]
        numbers = [name for name, each in params.outcomes.items() if each.kind == NUMBER]
        skipped = _NOT_IN_THE_PAPER if params.cohort.standard_labels else ()
        usual = [name for name in pairs if name not in skipped] or pairs
        names = usual + numbers if own.tasks is None else own.tasks
        if unfit := ", ".join(name for name in names if name not in pairs + numbers):
            raise StudyError(
                f"params.yaml: nested_cv.tasks names {unfit}, which is no two-class or continuous "
                "task in tasks."
            )
        return [Task.of(cls.name, name, params, designs) for name in names]

    @classmethod
    def needs(cls, params: Params) -> Needs:
        own = params.section(NestedCvSettings)
        targets = frozenset(own.clinical_targets)
        return Needs(targets, targets, spreads=own.thickness_scale == "own")

    @classmethod
    def splitter(cls, params: Params) -> FoldSplits:
        own = params.section(NestedCvSettings)
        return FoldSplits(own.folds, own.inner_folds, own.repeats, own.balance, params.seed)

    @classmethod
    def plan(cls, params: Params, task: Task, method: Method) -> Work:
        own = params.section(NestedCvSettings)
        inner, targets = own.inner_folds, own.clinical_targets
        conditions = Conditions.of(params, method, inner_folds=inner, clinical=targets)
        rounds = range(own.repeats * own.folds)
        return Work(cls(), method, conditions, rounds, method.fits(inner), splits=cls.name)

    def run(self, job: Training) -> Tables:
        for number, partition in job.partitions.items():
            result = evaluate(job.method, job.dataset, partition, job.conditions, job.compute)
            yield from job.tables(number, result)
