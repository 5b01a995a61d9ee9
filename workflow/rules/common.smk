from adgraph.workflow.environment import job_environment, uses_local_gpu
from adgraph.workflow.schedule import show_failures, start
from adgraph.workflow.steps import STATE
from adgraph.workflow.training import FIT_RULES

# On a cluster's node, Snakemake reads this file again to run one job whose order is written.
PLAN = start(config) if workflow.is_main_process else None
JOBS = PLAN.jobs if PLAN else []
ENVIRONMENT, PYTHON = job_environment(workflow)
FEATURE_TABLES = [
    f"{step.folder}/{step.spec['source']}.tsv" for job in JOBS[:1] for step in job.steps
]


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
    if rules.train.rule in workflow.dag.forcerules:
        workflow.dag.forcerules.update(map(workflow.get_rule, FIT_RULES))
    return [str(job.stamp) for job in JOBS if job.rule in FIT_RULES]
