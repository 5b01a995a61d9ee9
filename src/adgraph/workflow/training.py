"""What there is to train, cut into steps and packed into jobs of a few minutes.

Cuts depend on the settings alone, so results are the same however many cores run them.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, prod
from typing import Any

from adgraph.methods.catalog import LABEL_RATIO, Preset
from adgraph.params import Params
from adgraph.pipeline.settings import Grid, Settings
from adgraph.pipeline.step import Job, Step

FIT_RULES = ("fit", "fit_graph_model")
_USUAL_SITES = 10
_REGRESSION_COST = 4


@dataclass(frozen=True)
class Task:
    experiment: str
    name: str
    classes: list[str]
    design: dict[str, Any]

    @property
    def folder(self) -> str:
        return f"results/cohort/tasks/{self.experiment}/{self.name}"

    @property
    def files(self) -> list[str]:
        return [f"{self.folder}/subjects.tsv", f"{self.folder}/task.json"]

    @property
    def graph(self) -> str:
        return f"results/graphs/{self.experiment}/{self.name}"


@dataclass(frozen=True)
class Run:
    """One method in one analysis of one task."""

    analysis: str
    task: Task
    method: str
    preset: Preset
    steps: list[Step]

    def seconds(self, step: Step) -> float:
        return float(step.spec["fits"] * _seconds_per_fit(self.analysis, self.preset))


@dataclass(frozen=True)
class _Work:
    """An analysis as numbered rounds (splits or permutations) of `fits` each.

    With `cut` off, the number of rounds depends on the data and is only a guess.
    """

    analysis: str
    rounds: range
    fits: int
    spec: dict[str, Any]
    cut: bool = True


def training_runs(task: Task, settings: Settings) -> Iterator[Run]:
    params = settings.params
    for name, (preset, grid) in settings.methods.items():
        if task.experiment not in preset.experiments:
            continue
        analyses = _label_ratio if task.experiment == LABEL_RATIO else _nested_cv
        work = list(analyses(task, name, preset, grid, params))
        if preset.frozen and params.final_models.freeze:
            work.append(_frozen(task, name, preset, grid, params))
        for each in work:
            yield Run(
                each.analysis,
                task,
                name,
                preset,
                list(_steps(each, task, name, preset, grid, params)),
            )


def training_jobs(runs: list[Run], minutes: float) -> list[Job]:
    """A method's short steps share a process, as importing torch can outlast them."""
    packs: dict[str, list[list[tuple[Step, float]]]] = defaultdict(lambda: [[]])
    for run in runs:
        own = packs[run.method]
        for step in run.steps:
            if own[-1] and sum(s for _, s in own[-1]) + run.seconds(step) > 60 * minutes:
                own.append([])
            own[-1].append((step, run.seconds(step)))
    graph_models = {run.method for run in runs if run.preset.traits.get("graph")}
    return [
        Job(
            FIT_RULES[method in graph_models],
            f"{method}-{number}",
            [step for step, _ in pack],
            sum(seconds for _, seconds in pack),
        )
        for method, own in packs.items()
        for number, pack in enumerate(own, 1)
    ]


def _label_ratio(
    task: Task, name: str, preset: Preset, grid: Grid, params: Params
) -> Iterator[_Work]:
    section = params.label_ratio
    assert section.ratios
    assert section.splits
    every = range(len(section.ratios) * section.splits)
    largest_ratio = every[-section.splits :]
    spec: dict[str, Any] = {"splits_file": f"{task.folder}/splits_label-ratio.tsv"}
    if preset.traits.get("graph") and not (params.confounds.regress or params.confounds.harmonise):
        spec["graph"] = task.graph
    ranking = {"top": params.top_regions, "ranker": preset.ranker}
    yield _Work(
        LABEL_RATIO, largest_ratio if preset.ablation else every, _size(grid), spec | ranking
    )

    vary = section.sensitivity.model_dump()
    if name == "idgcn" and (fits := sum(map(len, vary.values()))):
        centre = {key: [values[(len(values) - 1) // 2]] for key, values in grid.items()}
        yield _Work(
            "sensitivity",
            largest_ratio,
            fits,
            spec | {"vary": vary, "method": _method(preset, centre)},
        )


def _nested_cv(
    task: Task, name: str, preset: Preset, grid: Grid, params: Params
) -> Iterator[_Work]:
    section = params.nested_cv
    assert section.repeats
    assert section.folds
    every = range(section.repeats * section.folds)
    fits = section.inner_folds * _size(grid) + 1
    spec: dict[str, Any] = {"splits_file": f"{task.folder}/splits_nested-cv.tsv"}
    yield _Work("nested-cv", every, fits, spec)
    if section.leave_site_out:
        by_site = {"splits_file": f"{task.folder}/splits_leave-site-out.tsv"}
        yield _Work("leave-site-out", range(_USUAL_SITES), fits, by_site, cut=False)
    if section.permutations:
        folds = {"folds": section.folds, "balance": section.balance, "seed": params.seed}
        yield _Work(
            "permutation", range(section.permutations + 1), fits * section.folds, {"folds": folds}
        )
    if section.clinical_scores and name in ("lasso-com", "gm-com"):
        method = _method(preset, grid | {"epsilon": [section.epsilon]})
        method |= {"module": "multikernel_regression", "output": "value"}
        spec = spec | {"scores": section.clinical_scores, "method": method}
        yield _Work("regression", every, fits * len(section.clinical_scores), spec)


def _frozen(task: Task, name: str, preset: Preset, grid: Grid, params: Params) -> _Work:
    folds = params.final_models.folds
    assert folds
    inner_folds = 1 if preset.traits.get("transductive") else params.nested_cv.inner_folds
    feature_set = task.design["feature_set"]
    description = {
        "method": name,
        "method_label": preset.label,
        "experiment": task.experiment,
        "task": task.name,
        "feature_set": feature_set,
        "simulated": params.data.simulated,
        "design": task.design,
        "reader": getattr(params, feature_set).model_dump(),
        "adni": params.adni.model_dump(),
        **params.data.model_dump(include={"label", "columns", "visit"}),
        **params.cohort.model_dump(include={"standard_labels", "rename"}),
    }
    spec = {"folds": {"folds": folds, "seed": params.seed}, "description": description}
    return _Work("frozen", range(1), (folds + 1) * (inner_folds * _size(grid) + 1), spec)


def _steps(
    work: _Work, task: Task, name: str, preset: Preset, grid: Grid, params: Params
) -> Iterator[Step]:
    seconds = len(work.rounds) * work.fits * _seconds_per_fit(work.analysis, preset)
    parts = ceil(seconds / (60 * params.compute.minutes_per_job)) if work.cut else 1
    length = ceil(len(work.rounds) / parts)
    for number, start in enumerate(range(0, len(work.rounds), length)):
        rounds = work.rounds[start : start + length]
        part = task.experiment if work.analysis == "frozen" else f"part{number}"
        spec = {
            "analysis": work.analysis,
            "title": f"{name}, {task.name}, {work.analysis}",
            "task": task.folder,
            "graph": None,
            "range": [rounds.start, rounds.stop if work.cut else None],
            "fits": len(rounds) * work.fits,
            "method": _method(preset, grid),
            **_conditions(work.analysis, preset, params),
            **work.spec,
        }
        inputs = task.files + [spec[key] for key in ("splits_file", "graph") if spec.get(key)]
        yield Step("train", f"results/fits/{work.analysis}/{task.name}/{name}/{part}", spec, inputs)


def _conditions(analysis: str, preset: Preset, params: Params) -> dict[str, Any]:
    imaging = preset.traits.get("inputs") != "demographics"
    conditions: dict[str, Any] = {
        "class_weights": params.class_weights,
        "confounds": params.confounds.model_dump() if imaging else {},
    }
    if analysis not in (LABEL_RATIO, "sensitivity"):
        conditions["inner_folds"] = params.nested_cv.inner_folds
    if preset.selects:
        conditions["clinical"] = params.nested_cv.clinical_targets
    if not preset.traits.get("graph"):
        return {"conditions": conditions, "compute": {}}
    conditions["neighbours"] = params.label_ratio.neighbours
    compute = {"device": params.device, "memory_gb": params.compute.memory_gb}
    return {"conditions": conditions, "compute": compute}


def _method(preset: Preset, grid: Grid) -> dict[str, Any]:
    return {"module": preset.module, "grid": grid, **preset.traits}


def _size(grid: Grid) -> int:
    return prod(map(len, grid.values()))


def _seconds_per_fit(analysis: str, preset: Preset) -> float:
    return preset.seconds_per_fit * (_REGRESSION_COST if analysis == "regression" else 1)
