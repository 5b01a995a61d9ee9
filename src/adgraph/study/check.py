"""`adgraph check`: the first two stages' checks, in memory, going on past each problem."""

import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from adgraph.analyses.fitting.tuning import Method, NotApplicable
from adgraph.data.cohort import Cohort, Rules, build_cohort, check_loss
from adgraph.data.dataset import Task
from adgraph.data.extraction import Extraction
from adgraph.errors import StudyError
from adgraph.pipeline.plan import Plan, make_plan
from adgraph.pipeline.settings import load_settings
from adgraph.pipeline.stages import sources
from adgraph.pipeline.stages.extract import read_extracted, read_people_table
from adgraph.pipeline.stages.subset_task import partitions_of, task_of
from adgraph.pipeline.step import Step
from adgraph.progress import duration
from adgraph.study.run import require_study
from adgraph.workflow.schedule import check_absent_sources

_EXCLUSIONS_SHOWN = 40
# The cohorts at which the methods' seconds per fit were measured.
_USUAL_SUBJECTS = {"label-ratio": 150, "nested-cv": 396}
_SECONDS_PER_JOB, _SECONDS_BESIDE_TRAINING = 3, 30


class _Problems(list[str]):
    @contextmanager
    def gathered(self) -> Iterator[None]:
        try:
            yield
        except StudyError as error:
            self.extend(problem for problem in error.problems if problem not in self)

    def stop_if_any(self) -> None:
        if self:
            raise StudyError(*self)


def check_study(folder: Path) -> Iterator[str]:
    """Lines to show. Ends in a StudyError with every problem, if there is one."""
    require_study(folder)
    problems = _Problems()
    with chdir(folder):
        plan = make_plan(load_settings())
        read = {}
        for step in plan.of("extract")[0].steps:
            with problems.gathered():
                read[step.spec["source"]] = _read(step)
        with problems.gathered():
            _check_classifiers(plan)
    if plan.settings.params.data.simulated:
        yield "The data are simulated."

    tasks: dict[str, Task] = {}
    if (people := read.pop("participants", None)) is not None:
        cohort_step, *task_steps = plan.of("subset")[0].steps
        rules = Rules(**cohort_step.spec)
        with problems.gathered():
            cohort = build_cohort(people, read, rules)
            if len(read) == len(rules.classes):
                yield from _cohort_lines(cohort)
                with problems.gathered():
                    check_loss(cohort, list(read), rules.max_loss)
            for step in task_steps:
                if extraction := read.get(step.spec["design"]["feature_set"]):
                    with problems.gathered():
                        task = tasks[step.folder] = task_of(step.spec, cohort.subjects, extraction)
                        sizes = ", ".join(f"{n} {name}" for name, n in task.class_sizes().items())
                        yield f"{Path(step.folder).parent.name}, {step.spec['name']}: {sizes}"
                        partitions_of(step.spec, task)
    problems.stop_if_any()
    for name, extraction in read.items():
        yield from (f"{name}: {note}" for note in extraction.provenance.get("notes", []))
    yield from _work_lines(plan, tasks)


def _read(step: Step) -> Any:
    spec, name = step.spec, step.spec["source"]
    if step.sources is None:
        check_absent_sources([step])
        return read_people_table() if name == "participants" else read_extracted(name)
    with TemporaryDirectory() as scratch:
        if "simulation" in spec:
            spec = spec | {"paths": [f"{scratch}/{Path(spec['paths'][0]).name}"]}
        if name == "participants":
            return sources.read_people(spec)
        return _map_headers(spec) if name == "aal90" else sources.read_features(spec)


def _map_headers(spec: dict[str, Any]) -> Extraction:
    """Reading every voxel is the run's work, so distinct numbers stand in for the volumes."""
    from adgraph.atlases.aal import REGIONS
    from adgraph.sources.maps.reader import check_aal90

    ids, excluded, visits = check_aal90(sources.source_paths(spec), **sources.map_options(spec))
    index = pd.Index(ids, name="participant_id")
    stand_ins = pd.DataFrame({REGIONS[0]: range(1, len(ids) + 1)}, index, dtype=float)
    note = "only headers were read, so a run may still exclude a map for its voxels."
    return Extraction(stand_ins, excluded, {"notes": [note]}, visits)


def _check_classifiers(plan: Plan) -> None:
    sys.path.insert(0, str(Path.cwd()))  # as it is in a job
    for preset, grid in plan.settings.methods.values():
        if preset.module == "classifier":
            from adgraph.methods.baselines.classifier import build

            for setting in Method(preset.module, grid).settings:
                build(setting)


def _cohort_lines(cohort: Cohort) -> Iterator[str]:
    yield cohort.describe()
    lost = cohort.exclusions[cohort.exclusions["lost"]]
    for row in lost.head(_EXCLUSIONS_SHOWN).itertuples():
        where = "" if row.feature_set == "all" else f" from {row.feature_set}"
        yield f"  excluded{where}: {row.participant_id}: {row.reason}"
    if len(lost) > _EXCLUSIONS_SHOWN:
        more = len(lost) - _EXCLUSIONS_SHOWN
        yield f"  ... and {more} more. A run lists them in results/cohort/exclusions.tsv"


def _work_lines(plan: Plan, tasks: dict[str, Task]) -> Iterator[str]:
    fits, seconds, left_out = 0, 0.0, {}
    for run in plan.runs:
        task = tasks[run.task.folder]
        try:
            Method(**run.steps[0].spec["method"]).view(task)
        except NotApplicable as reason:
            left_out[run.method] = f"{run.method} will be left out: {reason}"
            continue
        if run.analysis != "regression" or set(run.steps[0].spec["scores"]) & set(task.covariates):
            growth = (len(task.labels) / _USUAL_SUBJECTS[run.task.experiment]) ** 1.3
            fits += sum(step.spec["fits"] for step in run.steps)
            seconds += growth * sum(map(run.seconds, run.steps))
    if not fits:
        raise StudyError("None of the methods in params.yaml can run.", *left_out.values())
    yield from left_out.values()
    cores = os.cpu_count() or 1
    seconds = (seconds + _SECONDS_PER_JOB * len(plan.jobs)) / cores + _SECONDS_BESIDE_TRAINING
    yield f"No problems. A run is {fits:,} fits: roughly {duration(seconds)} on {cores} cores."
