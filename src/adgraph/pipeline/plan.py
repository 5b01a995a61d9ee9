"""The jobs that params.yaml asks for. Each step is handed only the settings that it uses."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from adgraph.atlases.aal_labels import atlas_files
from adgraph.errors import StudyError
from adgraph.methods.catalog import LABEL_RATIO, NESTED_CV
from adgraph.params import Params
from adgraph.pipeline.settings import Settings
from adgraph.pipeline.step import Job, Step
from adgraph.sources.paths import expand
from adgraph.workflow.training import Run, Task, training_jobs, training_runs

FEATURES, COHORT, SUMMARY = "results/features", "results/cohort", "results/summary"
_PARTICIPANTS = [f"{FEATURES}/participants.tsv", f"{FEATURES}/participants.json"]
_SIMULATED = {"participants": "participants.tsv", "aal90": "maps", "desikan68": "freesurfer"}
_LISTINGS = {"aal90": "adgraph.sources.maps.files", "desikan68": "adgraph.sources.freesurfer.files"}


@dataclass(frozen=True)
class Plan:
    """`jobs` come in an order in which they can run."""

    settings: Settings
    jobs: list[Job]
    runs: list[Run]

    def of(self, *rules: str) -> list[Job]:
        return [job for job in self.jobs if job.rule in rules]


def make_plan(settings: Settings) -> Plan:
    params = settings.params
    tasks = _tasks(settings)
    runs = [run for task in tasks for run in training_runs(task, settings)]
    if not runs:
        raise StudyError(
            "params.yaml: its methods are for nested-cv, which needs a two-class task."
        )
    sources = [_extraction(name, params) for name in ("participants", *settings.feature_sets)]
    subsets = [_cohort(tasks, settings), *(_task(task, params) for task in tasks)]
    needed = {step.spec["graph"] for run in runs for step in run.steps}
    graphs = [
        Step(
            "graph",
            task.graph,
            {"task": task.folder, "neighbours": params.label_ratio.neighbours},
            task.files,
        )
        for task in tasks
        if task.graph in needed
    ]
    study = _study(tasks, runs, settings)
    fits = [step.folder for run in runs for step in run.steps]
    jobs = [
        Job("extract", "all", sources),
        Job("subset", "all", subsets),
        Job("graph", "all", graphs),
        *training_jobs(runs, params.compute.minutes_per_job),
        Job("train", "all", []),
        Job(
            "rank", "all", [Step("rank", SUMMARY, study, [*(task.folder for task in tasks), *fits])]
        ),
        Job(
            "report", "all", [Step("report", "results/report", study, [FEATURES, COHORT, SUMMARY])]
        ),
    ]
    return Plan(settings, jobs, runs)


def _tasks(settings: Settings) -> list[Task]:
    params = settings.params
    ratio, nested = params.label_ratio, params.nested_cv
    used = {name for preset, _ in settings.methods.values() for name in preset.experiments}
    designs = {
        LABEL_RATIO: ratio.model_dump(include={"feature_set", "head_size_correction"})
        | {"feature_type": ratio.feature_type or "first"},
        NESTED_CV: nested.model_dump(
            include={"feature_set", "head_size_correction", "thickness_scale"}
        )
        | {"feature_type": "all"},
    }
    names = {LABEL_RATIO: list(params.tasks), NESTED_CV: nested.tasks or []}
    return [
        Task(experiment, name, params.tasks[name], design)
        for experiment, design in designs.items()
        if experiment in used
        for name in names[experiment]
    ]


def _extraction(name: str, params: Params) -> Step:
    data = params.data
    spec: dict[str, Any] = {"source": name, "options": _reader_options(name, params)}
    if data.simulated:
        spec |= {
            "simulation": params.simulation.model_dump(),
            "paths": [f"data/simulated/{_SIMULATED[name]}"],
        }
        return Step("extract", FEATURES, spec)
    if data.adni and name != "aal90":
        options = {
            key: spec["options"][key]
            for key in ("subcortical", "thickness_sd")
            if key in spec["options"]
        }
        # Maps are taken at entry, so the diagnosis must be too.
        adni = params.adni.model_dump() | {"at_entry": bool(data.aal90)}
        spec |= {"adni": adni, "options": options, "paths": [data.adni]}
    else:
        spec["paths"] = [data.participants] if name == "participants" else getattr(data, name)
    return Step("extract", FEATURES, spec, sources=_source_files(spec))


def _reader_options(name: str, params: Params) -> dict[str, Any]:
    data, nested = params.data, params.nested_cv
    if name == "aal90":
        return params.aal90.model_dump() | {"visit": data.visit}
    if name == "desikan68":
        own = nested.thickness_scale == "own"
        return params.desikan68.model_dump(exclude={"head_size_litres"}) | {
            "thickness_sd": own,
            "visit": data.visit,
        }
    usual = {"age", "sex", "site", "mmse", "head_size", "label"}
    numeric = {*params.confounds.regress, *nested.clinical_targets, *nested.clinical_scores}
    numeric -= usual
    return {
        "label": "diagnosis" if data.simulated else data.label,
        "columns": data.columns,
        "numeric": sorted(numeric),
        "text": sorted(set(params.cohort.where) - usual - numeric),
        "visit": data.visit,
    }


def _source_files(spec: dict[str, Any]) -> list[str] | None:
    """Every file that can change what a source gives, or None if it is not on this machine."""
    paths = expand(spec["paths"])
    missing = [str(path) for path in paths if not path.exists()]
    if len(missing) == len(paths):
        return None
    if missing:
        raise StudyError(*(f"{path} is in params.yaml, but does not exist." for path in missing))
    if "adni" in spec:
        paths = sorted(path for path in paths[0].rglob("*") if path.is_file())
    elif spec["source"] in _LISTINGS:
        paths = import_module(_LISTINGS[spec["source"]]).input_files(paths)
    if atlas := spec["options"].get("atlas"):
        paths += atlas_files(Path(atlas))
    return [str(path) for path in paths]


def _cohort(tasks: list[Task], settings: Settings) -> Step:
    params = settings.params
    by_site = params.confounds.harmonise or params.nested_cv.leave_site_out
    needed = {*params.confounds.regress, *params.nested_cv.clinical_targets, *["site"] * by_site}
    use_head_size = {
        task.design["feature_set"]
        for task in tasks
        if task.design["head_size_correction"] or "head_size" in needed
    }
    spec = params.cohort.model_dump() | {
        "head_size_litres": params.desikan68.head_size_litres,
        "needed": sorted(needed - {"head_size"}),
        "use_head_size": sorted(use_head_size),
        "registry": bool(params.data.adni),
        "classes": {
            name: [task.classes for task in tasks if task.design["feature_set"] == name]
            for name in settings.feature_sets
        },
    }
    kinds = ("", "_excluded", "_similarity", "_visits")
    tables = [f"{FEATURES}/{name}{kind}.tsv" for name in settings.feature_sets for kind in kinds]
    return Step("subset", COHORT, spec, [*_PARTICIPANTS, *tables])


def _task(task: Task, params: Params) -> Step:
    spec = {
        "name": task.name,
        "classes": task.classes,
        "design": task.design,
        "standard_labels": params.cohort.standard_labels,
        "seed": params.seed,
        "confounds": params.confounds.model_dump(),
    }
    if task.experiment == LABEL_RATIO:
        spec["splits"] = {"ratios": params.label_ratio.ratios, "repeats": params.label_ratio.splits}
    else:
        spec["splits"] = params.nested_cv.model_dump(include={"folds", "repeats", "balance"})
        spec |= params.nested_cv.model_dump(include={"inner_folds", "leave_site_out"})
    inputs = [
        f"{COHORT}/subjects.tsv",
        f"{FEATURES}/{task.design['feature_set']}.tsv",
        f"{FEATURES}/{task.design['feature_set']}_provenance.json",
        *_PARTICIPANTS,
    ]
    return Step("subset_task", task.folder, spec, inputs)


def _study(tasks: list[Task], runs: list[Run], settings: Settings) -> dict[str, Any]:
    """What rank and report are told. They fan in from this, and never from the folders."""
    params = settings.params
    return {
        "simulated": params.data.simulated,
        "protocol": params.protocol,
        "seed": params.seed,
        "top": params.top_regions,
        "feature_sets": settings.feature_sets,
        "labels": {name: preset.label for name, (preset, _) in settings.methods.items()},
        "tasks": [
            {
                "experiment": task.experiment,
                "name": task.name,
                "classes": task.classes,
                "feature_set": task.design["feature_set"],
                "folder": task.folder,
            }
            for task in tasks
        ],
        "runs": [
            {
                "analysis": run.analysis,
                "task": run.task.name,
                "method": run.method,
                "folders": [step.folder for step in run.steps],
                "selects": run.preset.selects,
                "grid": run.steps[0].spec["method"]["grid"],
            }
            for run in runs
        ],
        "settings": params.model_dump(
            exclude={
                "data": True,
                "methods": True,
                "compute": True,
                "cohort": {"leave_out", "where"},
            }
        ),
    }
