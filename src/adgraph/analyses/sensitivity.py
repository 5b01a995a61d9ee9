"""A method's scores at the largest label ratio, as one parameter at a time varies."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from adgraph.analyses.analysis import Analysis, Summary, Tables, Task, Work
from adgraph.analyses.fitting.result import cost_of
from adgraph.analyses.fitting.transductive import fit_job
from adgraph.analyses.label_ratio import LabelRatio, LabelRatioSettings
from adgraph.analyses.training import Training
from adgraph.methods.method import Method
from adgraph.params import Params

if TYPE_CHECKING:
    from adgraph.scoring.finished_runs import FinishedRun


@dataclass(frozen=True)
class Sensitivity(Analysis):
    name = "sensitivity"
    title = "Sensitivity"
    experiments = LabelRatio.experiments
    tables: ClassVar = {name: "task method parameter value metric mean sd n ci_low ci_high"}

    varied: list[tuple[str, float]]

    @classmethod
    def plan(cls, params: Params, task: Task, method: Method) -> Work | None:
        own = params.section(LabelRatioSettings)
        written = own.sensitivity.model_dump(exclude_none=True)
        varied = [
            (name, value)
            for name, parameter in method.sensitivity.items()
            for value in written.get(name, parameter.values(params.protocol))
        ]
        if not varied:
            return None
        middle = {key: [values[(len(values) - 1) // 2]] for key, values in method.grid.items()}
        work = LabelRatio.plan(params, task, method.but(grid=middle))
        rounds = work.rounds[-own.splits :]
        return replace(work, analysis=cls(varied), rounds=rounds, fits=len(varied))

    def run(self, job: Training) -> Tables:
        settings = [{**job.method.settings[0], name: value} for name, value in self.varied]
        for number, fitted in fit_job(job, settings):
            test, scores = fitted.partition.test, fitted.fits.scores[fitted.row]
            cost = cost_of(fitted.fits, fitted.row)
            yield "splits", job.split_row(number, fitted.partition, cost)
            for (name, value), own in zip(self.varied, scores, strict=True):
                rows = job.predictions(number, own[test], job.method.has_probabilities)
                yield "predictions", rows.assign(parameter=name, value=value)

    @classmethod
    def summarise(cls, run: "FinishedRun", top: int) -> Summary:
        groups = run.tables["predictions"].groupby(["parameter", "value"])
        rows = [
            run.key | {"parameter": name, "value": value, "metric": metric} | own.summarise(metric)
            for (name, value), table in groups
            for own in [run.predictions_in(table)]
            for metric in ("accuracy", "balanced_accuracy")
        ]
        return {cls.name: rows}
