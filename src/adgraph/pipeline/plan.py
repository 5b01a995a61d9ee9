"""The steps that the settings ask for. Each is handed only the settings that it uses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import ceil
from typing import TypeVar

from adgraph.analyses.analysis import Run, Task, Work
from adgraph.analyses.catalog import EXPERIMENTS
from adgraph.analyses.final import Final, FinalSettings
from adgraph.analyses.nested_cv import predicting
from adgraph.data.members import Rules
from adgraph.errors import StudyError
from adgraph.params import HOLD_OUT, NUMBER, Params
from adgraph.pipeline.settings import Settings
from adgraph.pipeline.stages.extract import Describe, OfUsersFiles, Read
from adgraph.pipeline.stages.graph import Connect, CountEdges
from adgraph.pipeline.stages.held_out import HeldOut, ReadCohort, SetAside
from adgraph.pipeline.stages.rank import Rank
from adgraph.pipeline.stages.report import Report
from adgraph.pipeline.stages.subset import CountClasses, Join, Prepare
from adgraph.pipeline.stages.test_model import TestModel
from adgraph.pipeline.stages.train import Fit, ListRuns
from adgraph.pipeline.stages.truth import Truth
from adgraph.pipeline.step import Step
from adgraph.prediction.reading import Reading
from adgraph.report.results import Procedure
from adgraph.sources.adni.measures import made_alike
from adgraph.sources.adni.source import Adni
from adgraph.sources.catalog import ADAPTED, OWN_HELD_OUT, UNADAPTED, HoldOut, study_sources
from adgraph.sources.simulator.source import Simulator

S = TypeVar("S", bound=Step)


@dataclass(frozen=True)
class Plan:
    """`steps` come in an order in which they can run."""

    settings: Settings
    steps: list[Step]

    def of(self, kind: type[S]) -> list[S]:
        return [step for step in self.steps if isinstance(step, kind)]

    @property
    def readers(self) -> list[OfUsersFiles]:
        return [step for step in self.steps if isinstance(step, OfUsersFiles)]

    def maker(self, path: str) -> Step:
        """The step that writes a result file, or the files of a result folder."""
        for length in range(len(path) + 1, 0, -1):
            if step := self._by_prefix.get(f"{path}/"[:length]):
                return step
        raise StudyError(f"Nothing in params.yaml asks for {path}.")

    def needed_by(self, step: Step) -> list[Step]:
        return list({id(maker): maker for maker in map(self.maker, step.inputs)}.values())

    @cached_property
    def _by_prefix(self) -> dict[str, Step]:
        return {step.prefix: step for step in self.steps}


def make_plan(settings: Settings) -> Plan:
    params, tasks = settings.params, settings.tasks
    fits, runs = [], []
    for task, work in _all_work(settings):
        parts = list(_parts(task, work, params))
        fits += parts
        runs.append(Run(work.analysis.name, task, work.method, [part.folder for part in parts]))
    cohorts = _held_out(settings, rules := _rules(settings))
    tests = list(_tests(fits, cohorts, params))
    runs += [Run(HOLD_OUT, t.task, t.method, [t.folder], t.name) for t in tests]
    graphs = {
        fit.task.folder: Connect(fit.task, fit.conditions.neighbours) for fit in fits if fit.graph
    }
    sources = study_sources(params, settings.feature_sets, settings.needs)
    tables: list[Step] = [*map(Read, sources.values())]
    tables += [Truth(params.section(Simulator))] * params.data.simulated
    blocks = [each.block() for each in settings.feature_sets.values()]
    steps = [
        *tables,
        Describe(blocks, [step.outputs[0] for step in tables], params.predictors),
        Join(rules),
        *cohorts,
        *(_preparation(task, settings) for task in tasks),
        CountClasses(tasks, [step.outputs[0] for step in cohorts]),
        *graphs.values(),
        CountEdges([step.task for step in graphs.values()]),
        *fits,
        *tests,
        ListRuns(runs),
        Rank(
            tasks,
            runs,
            params.confounds,
            params.top_regions,
            params.seed,
            params.data.simulated,
            params.class_weights,
        ),
        Report(tasks, runs, Procedure.of(params, settings.analyses)),
    ]
    return Plan(settings, steps)


def _rules(settings: Settings) -> Rules:
    params, required = settings.params, settings.needs.required
    designs = [design for task in settings.tasks for design in task.designs]
    sized = {d.feature_set for d in designs if d.head_size_correction or "head_size" in required}
    tasks = {
        name: [task for task in settings.tasks if name in task.feature_sets]
        for name in settings.feature_sets
    }
    classes = {name: [task.classes for task in own if task.classes] for name, own in tasks.items()}
    others = {name: sorted({t.name for t in own if t.measured}) for name, own in tasks.items()}
    needed = sorted(required - {"head_size"})
    # The MMSE is asked for by default, so a cohort may lack it.
    present = sorted(settings.needs.numbers - required - {"mmse"})
    return Rules(
        params.cohort,
        classes,
        needed,
        bool(params.data.adni),
        sorted(sized),
        present,
        {name: own for name, own in others.items() if own},
        params.data.all_visits,
        params.section(HoldOut).where,
    )


def _held_out(settings: Settings, rules: Rules) -> list[HeldOut]:
    params, own, needs = settings.params, settings.params.section(HoldOut), settings.needs
    reading = Reading(
        {name: (each.key, each.model_dump()) for name, each in settings.feature_sets.items()},
        params.section(Adni),
        params.outcomes,
        needs.spreads,
        numeric=[name for name in params.confounds.regress if name not in ("sex", "head_size")],
        text=params.confounds.batch * params.confounds.harmonise,
    )
    others: list[HeldOut] = [
        ReadCohort(name, each.other_people, each.like(params.data), reading)
        for name, each in own.cohorts.items()
    ]
    return [SetAside(OWN_HELD_OUT, False, rules), *others] if own.where else others


def _preparation(task: Task, settings: Settings) -> Prepare:
    params = settings.params
    splitters = {
        analysis.name: splitter
        for analysis in settings.analyses
        if task.experiment in analysis.experiments and (splitter := analysis.splitter(params))
    }
    standard, mmse = params.cohort.standard_labels, params.data.columns.get("mmse")
    first_only = params.data.all_visits and not EXPERIMENTS[task.experiment].takes_visits
    own = task.measured.in_columns(params.data.columns).headers if task.measured else []
    own += made_alike(own[0]) if params.data.adni and task.kind == NUMBER else []
    return Prepare(
        task,
        standard,
        params.confounds,
        params.predictors,
        mmse,
        splitters,
        own,
        params.visit_window,
        first_only,
        params.section(FinalSettings).controls,
    )


def _tests(fits: list[Fit], cohorts: list[HeldOut], params: Params) -> Iterator[TestModel]:
    finals = [fit for fit in fits if isinstance(fit.analysis, Final)]
    count = params.section(HoldOut).adapt_on
    endings = ["", UNADAPTED, ADAPTED] if count else [""]
    for cohort, ending, fit in product(cohorts, endings, finals):
        drawn = (count, params.seed) if ending else (0, 0)
        yield TestModel(
            fit.task, fit.method, fit.folder, cohort.name, cohort.other_people, ending, *drawn
        )


def _all_work(settings: Settings) -> Iterator[tuple[Task, Work]]:
    for task, method, analysis in product(
        settings.tasks, settings.methods.values(), settings.analyses
    ):
        applies = task.experiment in method.experiments and task.experiment in analysis.experiments
        own = predicting(method, task.kind, settings.params) if applies else None
        if own and (work := analysis.plan(settings.params, task, own)):
            yield task, work


def _parts(task: Task, work: Work, params: Params) -> Iterator[Fit]:
    """Cuts depend on the settings alone, so results are the same however many cores run them."""
    seconds = len(work.rounds) * work.fits * work.method.seconds_per_fit
    parts = 1 if work.folder else ceil(seconds / (60 * params.compute.minutes_per_job))
    length = ceil(len(work.rounds) / parts)
    compute = {"device": params.device, "memory_gb": params.compute.memory_gb}
    for number, start in enumerate(range(0, len(work.rounds), length)):
        rounds = work.rounds[start : start + length]
        yield Fit(
            task,
            work.analysis,
            work.method,
            work.conditions,
            part=work.folder or f"part{number}",
            start=rounds.start,
            stop=None if work.folder else rounds.stop,
            fits=len(rounds) * work.fits,
            splits=work.splits,
            graph=work.graph,
            compute=compute if work.method.graph else {},
        )
