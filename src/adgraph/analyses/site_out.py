"""Nested cross-validation with each site in turn as the test set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from adgraph.analyses.analysis import Analysis, Summary, Tables, Task, Work
from adgraph.analyses.multimodal import Multimodal, cross_validated
from adgraph.analyses.nested_cv import NestedCv, NestedCvSettings
from adgraph.analyses.training import Training
from adgraph.data.dataset import Dataset
from adgraph.data.splits import Partition, Strata, site_splits
from adgraph.methods.method import Method
from adgraph.params import Needs, Params

if TYPE_CHECKING:
    from adgraph.scoring.finished_runs import FinishedRun

_USUAL_SITES = range(10)


@dataclass(frozen=True)
class SiteSplits:
    seed: int

    def split(self, dataset: Dataset, task: str) -> list[Partition]:
        strata = Strata(dataset.outcome.labels, dataset.groups)
        return site_splits(strata, dataset.covariates["site"], self.seed, task)


@dataclass(frozen=True)
class SiteOut(Analysis):
    name = "leave-site-out"
    title = "Leave one site out"
    experiments = (NestedCv.name, Multimodal.name)

    @classmethod
    def needs(cls, params: Params) -> Needs:
        return Needs(frozenset(["site"] if cls.splitter(params) else []))

    @classmethod
    def splitter(cls, params: Params) -> SiteSplits | None:
        return SiteSplits(params.seed) if params.section(NestedCvSettings).leave_site_out else None

    @classmethod
    def plan(cls, params: Params, task: Task, method: Method) -> Work | None:
        if not (cls.splitter(params) and (experiment := cross_validated(task, method))):
            return None
        work = experiment.plan(params, task, method)
        return replace(work, analysis=cls(), rounds=_USUAL_SITES, splits=cls.name, folder="part0")

    def run(self, job: Training) -> Tables:
        return NestedCv().run(job)

    @classmethod
    def summarise(cls, run: "FinishedRun", top: int) -> Summary:
        from adgraph.scoring.summary import of_predictions

        return of_predictions(run)

    @classmethod
    def compare(cls, rivals: Sequence["FinishedRun"]) -> Summary:
        return NestedCv.compare(rivals)
