"""Prediction of clinical scores, on the folds of nested cross-validation."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from adgraph.analyses.analysis import Analysis, Summary, Tables, Task, Work
from adgraph.analyses.fitting.inductive import evaluate
from adgraph.analyses.nested_cv import NestedCv, NestedCvSettings, predicting
from adgraph.analyses.training import Training
from adgraph.data.dataset import Dataset
from adgraph.data.outcome import Numbers
from adgraph.data.visits import row_weights
from adgraph.errors import NotApplicable
from adgraph.methods.method import Method
from adgraph.params import NUMBER, Needs, Params

if TYPE_CHECKING:
    from adgraph.scoring.finished_runs import FinishedRun, Rows


@dataclass(frozen=True)
class Regression(Analysis):
    name = "regression"
    title = "Regression"
    experiments = NestedCv.experiments
    tables: ClassVar = {name: "task method score metric mean sd n ci_low ci_high score_sd"}

    scores: list[str]

    @classmethod
    def needs(cls, params: Params) -> Needs:
        return Needs(numbers=frozenset(params.section(NestedCvSettings).clinical_scores))

    @classmethod
    def plan(cls, params: Params, task: Task, method: Method) -> Work | None:
        own = params.section(NestedCvSettings)
        regressor = predicting(method, NUMBER, params)
        if not (own.clinical_scores and task.classes and method.selects and regressor):
            return None
        work, scores = NestedCv.plan(params, task, regressor), own.clinical_scores
        return replace(work, analysis=cls(scores), fits=work.fits * len(scores))

    def why_not(self, dataset: Dataset) -> str | None:
        given = dataset.covariates.filter(self.scores).notna().any(axis=None)
        return None if given else f"the participants table has no {' or '.join(self.scores)}"

    def run(self, job: Training) -> Tables:
        given = job.dataset.covariates.filter(self.scores).dropna(axis=1, how="all")
        for score, values in given.items():
            dataset = replace(job.dataset, outcome=Numbers.of(values))
            known = values.notna().to_numpy()
            for number, whole in job.partitions.items():
                partition = replace(whole, train=whole.train & known, test=whole.test & known)
                if min(job.dataset.outcome.take(partition.train).sizes().values()) < 2:
                    raise NotApplicable(f"too few subjects of one class have a value of {score}")
                result = evaluate(job.method, dataset, partition, job.conditions, job.compute)
                yield "splits", job.split_row(number, partition, result.cost, result)
                truth = values[partition.test]
                rows = {"split": number, "score": score, "participant_id": truth.index}
                rows |= {"truth": truth.to_numpy(), "prediction": result.scores[:, 0]}
                yield "predictions", pd.DataFrame(rows)

    @classmethod
    def summarise(cls, run: "FinishedRun", top: int) -> Summary:
        return {cls.name: _errors(run)}


def _errors(run: "FinishedRun") -> "Rows":
    """RMSE and Pearson's r on each test fold, and the SD of the score for scale."""
    predictions = run.tables["predictions"].astype({"truth": float, "prediction": float})
    for score, rows in predictions.dropna(subset="truth").groupby("score"):
        split, pair = rows["split"], rows[["truth", "prediction"]]
        weights = rows.groupby("split")["participant_id"].transform(row_weights).astype(float)
        shares = weights / weights.groupby(split).transform("sum")
        rmse = (shares * (rows["truth"] - rows["prediction"]) ** 2).groupby(split).sum().pow(0.5)
        centred = pair - pair.mul(shares, axis=0).groupby(split).transform("sum")
        centred = centred.mul(shares**0.5, axis=0)
        spread = centred.pow(2).groupby(split).sum().prod(axis=1).pow(0.5)
        varies = pair.groupby(split).nunique().min(axis=1) > 1
        r = centred.prod(axis=1).groupby(split).sum() / spread.where(varies)
        key = run.key | {"score": score}
        key["score_sd"] = rows.drop_duplicates("participant_id")["truth"].std()
        yield key | {"metric": "rmse"} | run.summarise(rmse, high=np.inf)
        yield key | {"metric": "r"} | run.summarise(r, low=-1)
