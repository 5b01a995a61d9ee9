from adgraph.workflow.environment import job_environment, uses_local_gpu
from adgraph.workflow.schedule import show_failures, start
from adgraph.pipeline.step import STATE
from adgraph.workflow.training import FIT_RULES

# On a cluster's node, Snakemake reads this file again to run one job whose order is written.
PLAN = start(config) if workflow.is_main_process else None
ENVIRONMENT, PYTHON = job_environment(workflow)
FEATURE_SETS = PLAN.settings.feature_sets if PLAN else []


onerror:
    show_failures()


def order(rule, name="all"):
    return f"{STATE}/{rule}/{name}.json"


def stamp(rule, name="all"):
    return f"{STATE}/{rule}/{name}.done"


def gpu_turns(wildcards):
    return int(bool(PLAN) and uses_local_gpu(workflow, PLAN.settings.params.device))


def training_stamps(wildcards):
    # So that `-R train` reaches the rules that do the training.
    forced = workflow.dag.forcerules
    if workflow.get_rule("train") in forced:
        forced.update(map(workflow.get_rule, FIT_RULES))
    return [str(job.stamp) for job in PLAN.of(*FIT_RULES)] if PLAN else []
