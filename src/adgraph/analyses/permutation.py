"""The whole of one nested cross-validation, again and again on shuffled labels."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from adgraph.analyses.analysis import Analysis, Summary, Tables, Task, Work
from adgraph.analyses.fitting.inductive import evaluate
from adgraph.analyses.fitting.result import Cost
from adgraph.analyses.multimodal import Multimodal, cross_validated
from adgraph.analyses.nested_cv import FoldSplits, NestedCv, NestedCvSettings
from adgraph.analyses.training import Training
from adgraph.data.dataset import Dataset
from adgraph.data.splits import cross_validation_splits, derive_seed
from adgraph.methods.method import Method
from adgraph.params import CLASS, Params
from adgraph.scoring.yardsticks import YARDSTICKS, as_shown, judged

if TYPE_CHECKING:
    from adgraph.scoring.finished_runs import FinishedRun


@dataclass(frozen=True)
class Permutation(Analysis):
    """Round 0 has the true labels."""

    name = "permutation"
    title = "Permutation test"
    experiments = (NestedCv.name, Multimodal.name)
    tables: ClassVar = {
        name: "task method balanced_accuracy null_mean null_95 permutations p metric score"
    }

    folds: FoldSplits

    @classmethod
    def plan(cls, params: Params, task: Task, method: Method) -> Work | None:
        shuffles = params.section(NestedCvSettings).permutations
        if not (shuffles and (experiment := cross_validated(task, method))):
            return None
        work, folds = (
            experiment.plan(params, task, method),
            replace(experiment.splitter(params), repeats=1),
        )
        return Work(
            cls(folds), method, work.conditions, range(shuffles + 1), work.fits * folds.folds
        )

    def run(self, job: Training) -> Tables:
        own, kind = self.folds, job.dataset.outcome.kind
        metric = YARDSTICKS[kind].primary
        for number in job.rounds:
            dataset = self._shuffled(job, number) if number else job.dataset
            scores, cost = [], Cost()
            for partition in cross_validation_splits(
                dataset.strata, own.folds, 1, own.seed, balance=own.balance and kind == CLASS
            ):
                result = evaluate(job.method, dataset, partition, job.conditions, job.compute)
                test = dataset.take(partition.test)
                shown = as_shown(test.outcome, result.scores)
                scores.append(judged(test.outcome, shown, test.weights)[metric])
                cost += result.cost
            yield "splits", pd.DataFrame([{"split": number, **vars(cost)}])
            row = {"permutation": number, metric: np.nanmean(scores)}
            yield "permutations", pd.DataFrame([row])

    def _shuffled(self, job: Training, number: int) -> Dataset:
        """Clinical scores are targets too, so they move with the label. A group gets one label."""
        random = np.random.default_rng(derive_seed(self.folds.seed, "permutation", number))
        covariates = job.dataset.covariates
        order = random.permutation(job.dataset.one_of_each_group())[job.dataset.groups]
        moved = {name: covariates[name].to_numpy()[order] for name in job.conditions.clinical}
        outcome = job.dataset.outcome.take(order)
        return replace(job.dataset, outcome=outcome, covariates=covariates.assign(**moved))

    @classmethod
    def summarise(cls, run: "FinishedRun", top: int) -> Summary:
        from adgraph.scoring.statistics import ALPHA, permutation_p

        metric = run.task.yardstick.primary
        scores = run.tables["permutations"].groupby("permutation")[metric].mean()
        observed, null = scores[0], scores.drop(0)
        row = {
            metric: observed,
            "metric": metric,
            "score": observed,
            "null_mean": null.mean(),
            "null_95": null.quantile(1 - ALPHA),
            "permutations": len(null),
            "p": permutation_p(observed, null.to_numpy()),
        }
        return {cls.name: [run.key | row]}
