"""Repeated cross-validation of everyone who has any block, on all blocks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from adgraph.analyses.analysis import Conditions, Experiment, Tables, Task, Work
from adgraph.analyses.nested_cv import FoldSplits, NestedCv
from adgraph.analyses.training import Training
from adgraph.data.design import Design
from adgraph.methods.fusion.declared import FUSION
from adgraph.methods.method import MULTIMODAL, Method
from adgraph.params import EVENT, Count, Folds, Params, Section
from adgraph.sources.source import FeatureSet

_FEWEST_INNER_FOLDS = 2


class MultimodalSettings(Section):
    key = "multimodal"
    quick: ClassVar = {"repeats": 1}

    repeats: Count = 10
    folds: Folds = 5
    head_size_correction: bool | None = None


@dataclass(frozen=True)
class Multimodal(Experiment):
    name = MULTIMODAL
    title = "All blocks"
    experiments = (MULTIMODAL,)
    section = MultimodalSettings
    usual_subjects = 400

    @classmethod
    def tasks(cls, params: Params, feature_sets: Mapping[str, FeatureSet]) -> list[Task]:
        """Baselines alone call for it only if they would otherwise miss a block or a task."""
        data, divide = params.data, params.section(MultimodalSettings).head_size_correction
        own = data.tables or data.blocks or data.parcellations or data.maps
        wanted = own or FUSION.name in params.methods or cls.name in params.experiments
        designs = [
            Design(name, "every", each.divides(divide)) for name, each in feature_sets.items()
        ]
        tasks = (Task.of(cls.name, name, params, designs) for name in params.tasks)
        return [task for task in tasks if wanted or task.kind == EVENT]

    @classmethod
    def splitter(cls, params: Params) -> FoldSplits:
        own = params.section(MultimodalSettings)
        return FoldSplits(own.folds, _FEWEST_INNER_FOLDS, own.repeats, False, params.seed)

    @classmethod
    def plan(cls, params: Params, task: Task, method: Method) -> Work:
        own, conditions = params.section(MultimodalSettings), Conditions.of(params, method)
        rounds, fits = range(own.repeats * own.folds), method.fits(conditions.inner_folds)
        return Work(cls(), method, conditions, rounds, fits, splits=cls.name)

    def run(self, job: Training) -> Tables:
        return NestedCv().run(job)


def cross_validated(task: Task, method: Method) -> type[NestedCv | Multimodal] | None:
    """The experiment that a further test repeats. Of `multimodal`, it takes fusion alone."""
    if task.experiment == MULTIMODAL:
        return Multimodal if method.name == FUSION.name else None
    return NestedCv
