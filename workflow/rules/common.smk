import fnmatch
import re

from adgraph.analyses.catalog import TABLES
from adgraph.pipeline.code import PACKAGE
from adgraph.workflow.dates import force
from adgraph.workflow.environment import job_environment, uses_local_gpu
from adgraph.workflow.job import offer_workers
from adgraph.workflow.outdated import clear_replaced
from adgraph.workflow.start import set_outdated_aside, show_failures, start

# Every step that params.yaml asks for. A receipt beside each step's files says if they are current.
PLAN = start(workflow.is_main_process, config, workflow.output_settings.dryrun)
ENVIRONMENT, PYTHON = job_environment(workflow)
JOB = f"{PYTHON} -m adgraph.workflow.job"

# Every rule reads these. Outputs are marked `update`, so they stay until new ones are whole.
SETTINGS_AND_CODE = ["params.yaml", PACKAGE]


def one_of(names):
    return "|".join(map(re.escape, sorted(set(names)))) or "(?!)"


wildcard_constraints:
    feature_set=one_of(PLAN.settings.feature_sets),
    experiment=one_of(task.experiment for task in PLAN.settings.tasks),
    task=one_of(task.name for task in PLAN.settings.tasks),
    analysis=one_of(analysis.name for analysis in PLAN.settings.analyses),
    part="[^/]+",
    cohort="[^/]+",


onstart:
    set_outdated_aside(PLAN)
    if workflow.local_exec:
        offer_workers(PLAN)
        # No option turns this off, and it polls once a second for each job that has ever ended.
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    clear_replaced()


onerror:
    show_failures()


def methods(graph):
    return one_of(
        name for name, each in PLAN.settings.methods.items() if each.graph == graph
    )


def every(pattern):
    """All such files that params.yaml asks for, whatever else the folders hold."""
    return fnmatch.filter(
        [path for step in PLAN.steps for path in step.outputs], pattern
    )


def is_forced(target):
    asked = workflow.dag_settings
    return target in asked.forcerun or (asked.forcetargets and target in asked.targets)


def whole_stage(name, pattern):
    """The files behind the rule that is named for a stage. Forcing that rule forces them too."""

    def files(wildcards):
        force(step for step in PLAN.steps if step.stage == name and is_forced(name))
        return every(pattern)

    return files


def needed(pattern):
    """The file of this kind that a fit reads, if any: a method may need no graph."""
    folder = "results/fits/{analysis}/{task}/{method}/{part}"
    return lambda names: fnmatch.filter(
        PLAN.maker(folder.format(**names)).inputs, pattern
    )


def tested(pattern):
    """The file of this kind that a test of a final model follows."""

    def files(names):
        step = PLAN.maker(
            "results/fits/hold-out/{task}/{method}/{part}".format(**names)
        )
        return fnmatch.filter(
            [each.outputs[0] for each in PLAN.needed_by(step)], pattern
        )

    return files


def threads_to_read(names):
    return PLAN.settings.feature_sets[names.feature_set].threads


def main_outputs(names):
    step = PLAN.maker(path := f"results/{names.path}")
    force([step] if is_forced(path) else [])
    return step.outputs


def gpu_turns(names):
    return int(uses_local_gpu(workflow, PLAN.settings.params.device))
