rule fit:
    """A few minutes' work of one method on one task. Its predictions or model lie beside this."""
    input:
        SETTINGS_AND_CODE,
        subjects=needed("results/cohort/tasks/*/*/subjects.tsv"),
        splits=needed("results/cohort/tasks/*/*/splits_*.tsv"),
        graph=needed("results/graphs/*/*/graph.npz"),
    output:
        splits=update("results/fits/{analysis}/{task}/{method}/{part}/splits.tsv"),
    log:
        "logs/train/{analysis}/{task}/{method}/{part}.log",
    wildcard_constraints:
        method=methods(graph=False),
    conda:
        ENVIRONMENT
    params:
        job=JOB,
    shell:
        "{params.job} {output.splits:q} {log:q}"


# A rule of its own, so that a cluster can give it a GPU. These jobs are the longest, so go first.
use rule fit as fit_graph_model with:
    wildcard_constraints:
        method=methods(graph=True),
    priority: 1
    resources:
        local_turns=gpu_turns,


rule hold_out:
    """A final model's predictions for people who took no part in it."""
    input:
        SETTINGS_AND_CODE,
        model=tested("results/fits/frozen/*/splits.tsv"),
        people=tested("results/cohort/held_out/*/participants.tsv"),
    output:
        splits=update("results/fits/hold-out/{task}/{method}/{part}/splits.tsv"),
    log:
        "logs/train/hold-out/{task}/{method}/{part}.log",
    conda:
        ENVIRONMENT
    params:
        job=JOB,
    shell:
        "{params.job} {output.splits:q} {log:q}"


rule train:
    """What each method cost in each analysis, or why it was left out."""
    input:
        SETTINGS_AND_CODE,
        stage_before="results/graphs/graphs.tsv",
        fits=whole_stage("train", "results/fits/*/*/*/*/splits.tsv"),
    output:
        runs=update("results/fits/runs.tsv"),
    log:
        "logs/train.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=JOB,
    shell:
        "{params.job} {output.runs:q} {log:q}"
