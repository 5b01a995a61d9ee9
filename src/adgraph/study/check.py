"""`adgraph check`: the first two stages, run in a scratch folder and going on past each problem."""

import logging
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from logging.handlers import BufferingHandler
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from adgraph.analyses.analysis import Task
from adgraph.analyses.catalog import EXPERIMENTS
from adgraph.data.cohort import GROUP, Cohort
from adgraph.data.matching import any_known
from adgraph.data.outcome_columns import NO_TIME_AT_RISK, describe_outcome
from adgraph.data.stored import read_dataset, read_extraction
from adgraph.errors import NotApplicable, Problems, StudyError
from adgraph.files import read_json, read_tsv
from adgraph.pipeline.folder import require_study
from adgraph.pipeline.plan import Plan, make_plan
from adgraph.pipeline.receipts import read_receipt
from adgraph.pipeline.settings import Settings, load_settings
from adgraph.pipeline.stages.extract import Describe, Read, read_blocks, read_people
from adgraph.pipeline.stages.held_out import ReadCohort
from adgraph.pipeline.stages.subset import LACKING, SUBJECTS, Join, Prepare
from adgraph.pipeline.stages.train import Fit
from adgraph.pipeline.step import COHORT, FEATURES, Step
from adgraph.progress import duration
from adgraph.rows import person_of
from adgraph.sources.source import PARTICIPANTS
from adgraph.sources.tables.table import some_of
from adgraph.workflow.start import check_absent, say_if_absent

_EXCLUSIONS_SHOWN, _LINES_SHOWN = 40, 16
_SECONDS_PER_JOB, _SECONDS_BESIDE_TRAINING = 0.3, 35


def check_study(folder: Path) -> Iterator[str]:
    """Lines to show. Ends in a StudyError with every problem, if there is one."""
    require_study(folder)
    logging.getLogger("adgraph.subset").setLevel(logging.WARNING)  # its lines are among these
    problems = Problems()
    study = folder.resolve()
    with chdir(study), TemporaryDirectory() as scratch:
        plan, read = make_plan(load_settings()), []
        Path(scratch, FEATURES).mkdir(parents=True)
        for step in plan.of(Read):
            yield from _path_lines(step)
            with _decisions() as decided, problems.gathered():
                _read(step, Path(scratch, FEATURES))
                read.append(step.source.name)
            yield from _some_lines([f"  {record.getMessage()}" for record in decided.buffer])
        with problems.gathered():
            _check_classifiers(plan.settings)
        os.chdir(scratch)
        if plan.settings.params.data.simulated:
            yield "The data are simulated."
        if PARTICIPANTS in read and len(read) > 1:
            yield from _subset(plan.settings, read, problems)
            yield from _other_cohorts(plan, study, problems) if not problems else ()
            problems += _advice(plan, read, study)
        problems.stop_if_any()
        for name in plan.settings.feature_sets:
            notes = read_json(f"{FEATURES}/{name}_provenance.json").get("notes", [])
            yield from (f"{name}: {note}" for note in notes)
        yield from _former_defaults(plan.settings)
        yield from _work_lines(plan)


def _path_lines(step: Read) -> Iterator[str]:
    return _some_lines([f"{step.source.name}: {path.resolve()}" for path in step.source.locations])


def _some_lines(lines: list[str]) -> Iterator[str]:
    yield from lines[:_LINES_SHOWN]
    if len(lines) > _LINES_SHOWN:
        yield f"  ... and {len(lines) - _LINES_SHOWN} more"


@contextmanager
def _decisions() -> Iterator[BufferingHandler]:
    """What the readers decide meanwhile."""
    logger, handler = logging.getLogger("adgraph.decisions"), BufferingHandler(sys.maxsize)
    logger.setLevel(logging.DEBUG)
    logger.handlers, logger.propagate = [handler], False
    yield handler
    logger.handlers = []


def _advice(plan: Plan, read: list[str], study: Path) -> list[str]:
    """For each feature set of which no ID is among the participants'."""
    people, advice = read_people(), []
    for name in read[1:]:
        found = read_extraction(FEATURES, name)
        if not any_known(found, people):
            with chdir(study):
                advice += plan.of(Read)[0].source.advice(found.ids)
    return advice


def _read(step: Read, out: Path) -> None:
    if step.sources is not None:
        step.write(step.source.check(), out)
        return
    check_absent(step)
    say_if_absent(step)
    for name in read_receipt(step)["outputs"]:
        shutil.copy(Path(step.folder, name), out)


def _subset(settings: Settings, read: list[str], problems: Problems) -> Iterator[str]:
    """With the feature sets that could be read. If one could not, nobody is counted as lost."""

    def run(step: Step) -> None:
        Path(step.folder).mkdir(parents=True, exist_ok=True)
        with problems.gathered():
            step.run(Path(step.folder))

    sets = {name: each for name, each in settings.feature_sets.items() if name in read}
    tasks = [task for task in settings.tasks if set(task.feature_sets) <= sets.keys()]
    plan = make_plan(replace(settings, feature_sets=sets, tasks=tasks))
    [join], whole = plan.of(Join), len(sets) == len(settings.feature_sets)
    lenient = replace(join.rules, selection=join.rules.selection.model_copy(update={"max_loss": 1}))
    run(*plan.of(Describe))
    run(join if whole else Join(lenient))
    if not Path(SUBJECTS).exists():
        return
    if whole:
        yield from _cohort_lines(
            Cohort(read_people(SUBJECTS), read_tsv(f"{COHORT}/exclusions.tsv"))
        )
    for step in plan.of(Prepare):
        run(step)
        if Path(step.outputs[0]).exists():
            yield from _task_lines(step.task)


def _other_cohorts(plan: Plan, study: Path, problems: Problems) -> Iterator[str]:
    blocks = read_blocks()
    for step in plan.of(ReadCohort):
        with chdir(study), problems.gathered():
            check_absent(step)
            if step.sources is not None:
                inputs = step.read(blocks)
                sizes = (f"{len(each.features)} with {name}" for name, each in inputs.found.items())
                yield (
                    f"The cohort {step.name}: {len(inputs.people)} participants, {', '.join(sizes)}"
                )


def _task_lines(task: Task) -> Iterator[str]:
    dataset = read_dataset(task.folder)
    visits = f", at {len(dataset)} visits" * (len(set(dataset.people)) < len(dataset))
    yield f"{task.experiment}, {task.name}: {describe_outcome(dataset)}{visits}"
    if any(column.optional for column in dataset.columns):
        people = {
            p.name: len(set(dataset.people[dataset.features[p.features].notna().any(axis=1)]))
            for p in dataset.parts
        }
        yield f"  people by block: {', '.join(f'{n} {count}' for n, count in people.items())}"
    if lacking := len(read_tsv(f"{task.folder}/{LACKING}")):
        yield f"  left out, as they have none of these: {lacking} people"
    if withheld := read_json(f"{task.folder}/task.json")["withheld"]:
        yield f"  left out, as the diagnosis is made from it: {', '.join(withheld)}"


def _check_classifiers(settings: Settings) -> None:
    sys.path.insert(0, str(Path.cwd()))  # as it is in a job
    for method in settings.methods.values():
        if method.estimators:
            _ = method.has_probabilities  # it builds the classifier of every setting


def _cohort_lines(cohort: Cohort) -> Iterator[str]:
    yield cohort.describe()
    lost = cohort.exclusions[cohort.exclusions["lost"].astype(bool)]
    for row in lost.head(_EXCLUSIONS_SHOWN).itertuples():
        where = "" if row.feature_set == "all" else f" from {row.feature_set}"
        yield f"  excluded{where}: {row.participant_id}: {row.reason}"
    if len(lost) > _EXCLUSIONS_SHOWN:
        more = len(lost) - _EXCLUSIONS_SHOWN
        yield f"  ... and {more} more. A run lists them in results/cohort/exclusions.tsv"
    idle = cohort.exclusions[cohort.exclusions["category"] == NO_TIME_AT_RISK]
    for task, rows in idle.groupby("feature_set")["participant_id"]:
        yield f"  {task}: {len(rows)} with no time at risk: {some_of(rows, _EXCLUSIONS_SHOWN)}"
    people = cohort.subjects.rename(index=person_of).loc[lambda rows: ~rows.index.duplicated()]
    groups = [rows for _, rows in people.groupby(GROUP) if len(rows) > 1]
    yield f"Families and look-alikes, each of which stays on one side of every split: {len(groups)}"
    families = [
        ("family" in rows and rows["family"].nunique(dropna=False) == rows["family"].nunique() == 1)
        for rows in groups
    ]
    yield from _some_lines(
        [
            f"  {'one family' if family else 'look alike'}: {', '.join(rows.index)}"
            for family, rows in sorted(zip(families, groups, strict=True), key=itemgetter(0))
        ]
    )


def _former_defaults(settings: Settings) -> Iterator[str]:
    grid = settings.methods["idgcn"].grid if "idgcn" in settings.methods else {}
    if [grid.get(key) for key in ("edge_sign", "gamma", "weight_decay")] == [[-1], [0.01], [1e-4]]:
        yield (
            "methods.idgcn has the gamma and weight_decay of adgraph 0.1.0, with which today's "
            "IDGCN does worse. Delete those two values in params.yaml, unless you chose them."
        )


def _work_lines(plan: Plan) -> Iterator[str]:
    fits, seconds, left_out = 0, 0.0, {}
    datasets = {task.folder: read_dataset(task.folder) for task in plan.settings.tasks}
    for step in plan.of(Fit):
        try:
            dataset = step.view(datasets[step.task.folder])
        except NotApplicable as reason:
            if step.analysis.name == step.task.experiment:
                left_out[step.method.name] = f"{step.method.name} will be left out: {reason}"
        else:
            growth = (len(dataset) / EXPERIMENTS[step.task.experiment].usual_subjects) ** 1.3
            fits += step.fits
            seconds += growth * step.fits * step.method.seconds_per_fit
    if not fits:
        raise StudyError("None of the methods in params.yaml can run.", *left_out.values())
    yield from left_out.values()
    idle = plan.settings.params.outcomes.keys() - {task.name for task in plan.settings.tasks}
    yield from (f"The task {name} will be left out: no method predicts it" for name in sorted(idle))
    cores = os.cpu_count() or 1
    seconds = (seconds + _SECONDS_PER_JOB * len(plan.steps)) / cores + _SECONDS_BESIDE_TRAINING
    yield f"No problems. A run is {fits:,} fits: roughly {duration(seconds)} on {cores} cores."
