"""The IDGCN paper's experiment: few labels, and every subject's features in view."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from adgraph.analyses.analysis import (
    Conditions,
    Experiment,
    OnFeatures,
    Tables,
    Task,
    Work,
)
from adgraph.analyses.fitting import transductive
from adgraph.analyses.training import Training
from adgraph.data import splits
from adgraph.data.dataset import Dataset
from adgraph.methods.method import LABEL_RATIO, Method
from adgraph.params import Count, Params, Section, Weight, as_list, distinct
from adgraph.sources.source import FeatureSet

Weights = Annotated[list[Weight], BeforeValidator(as_list), AfterValidator(distinct)]
Ratios = Annotated[
    list[Annotated[float, Field(gt=0, le=0.9)]],
    BeforeValidator(as_list),
    Field(min_length=1),
    AfterValidator(distinct),
    AfterValidator(sorted),
]


class Varied(Section):
    lambda0: Weights | None = None
    lambda1: Weights | None = None
    lambda2: Weights | None = None


class LabelRatioSettings(OnFeatures):
    key = "label_ratio"
    quick: ClassVar = {"ratios": [0.1, 0.4], "splits": 3}

    ratios: Ratios = Field(default=[0.1, 0.2, 0.3, 0.4])
    splits: Count = 20
    feature_type: Literal["volume", "thickness", "subcortical", "area", "all"] | None = None
    neighbours: Count | None = None
    sensitivity: Varied = Varied()


@dataclass(frozen=True)
class RatioSplits:
    ratios: list[float]
    repeats: int
    seed: int

    def split(self, dataset: Dataset, task: str) -> list[splits.Partition]:
        needed = splits.needed_for_ratios(self.ratios)
        splits.check_class_sizes(task, dataset.outcome.names, dataset.strata, needed)
        return splits.label_ratio_splits(dataset.strata, self.ratios, self.repeats, self.seed, task)


@dataclass(frozen=True)
class LabelRatio(Experiment):
    name = LABEL_RATIO
    title = "Few labels"
    experiments = (LABEL_RATIO,)
    section = LabelRatioSettings
    usual_subjects = 150
    takes_visits = False  # a person's visits would be each other's neighbours in the graph

    top: int
    ranker: bool

    @classmethod
    def tasks(cls, params: Params, feature_sets: Mapping[str, FeatureSet]) -> list[Task]:
        own = params.section(LabelRatioSettings)
        designs = own.designs(cls.name, feature_sets, own.feature_type or "first")
        return [Task.of(cls.name, name, params, designs) for name in params.classes]

    @classmethod
    def splitter(cls, params: Params) -> RatioSplits:
        own = params.section(LabelRatioSettings)
        return RatioSplits(own.ratios, own.splits, params.seed)

    @classmethod
    def plan(cls, params: Params, task: Task, method: Method) -> Work:
        own = params.section(LabelRatioSettings)
        every = range(len(own.ratios) * own.splits)
        return Work(
            cls(params.top_regions, method.ranker),
            method,
            Conditions.of(params, method, neighbours=own.neighbours),
            every[-own.splits :] if method.ablation_of else every,
            method.size,
            splits=cls.name,
            graph=method.graph and not params.confounds,
        )

    def run(self, job: Training) -> Tables:
        labels = job.dataset.outcome.labels
        for number, fitted in transductive.fit_job(job, job.method.settings):
            result = transductive.choose(job.method, fitted, self.top)
            result = transductive.with_graph_change(result, fitted, labels)
            ranking = result.importance if self.ranker else None
            if ranking is not None and (
                svm := transductive.on_top_regions(ranking, fitted, self.top)
            ):
                result = replace(result, cost=result.cost + svm.cost)
                yield "top_predictions", job.predictions(number, svm.scores, logits=False)
            yield from job.tables(number, result)
