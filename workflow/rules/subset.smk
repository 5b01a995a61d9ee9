rule cohort:
    """Who is used, and why each of the others is not."""
    input:
        SETTINGS_AND_CODE,
        participants="results/features/participants.tsv",
        features=expand("results/features/{name}.tsv", name=PLAN.settings.feature_sets),
        blocks="results/features/blocks.json",
    output:
        subjects=update("results/cohort/subjects.tsv"),
        exclusions=update("results/cohort/exclusions.tsv"),
        counts=update("results/cohort/counts.json"),
    log:
        "logs/subset/cohort.log",
    conda:
        ENVIRONMENT
    params:
        job=JOB,
    shell:
        "{params.job} {output.subjects:q} {log:q}"


rule task:
    """One task's subjects and features, and their roles in each split."""
    input:
        SETTINGS_AND_CODE,
        subjects="results/cohort/subjects.tsv",
        blocks="results/features/blocks.json",
    output:
        subjects=update("results/cohort/tasks/{experiment}/{task}/subjects.tsv"),
        layout=update("results/cohort/tasks/{experiment}/{task}/task.json"),
        groups=update("results/cohort/tasks/{experiment}/{task}/keys.tsv"),
        splits=update(
            "results/cohort/tasks/{experiment}/{task}/splits_{experiment}.tsv"
        ),
    log:
        "logs/subset/{experiment}/{task}.log",
    conda:
        ENVIRONMENT
    params:
        job=JOB,
    shell:
        "{params.job} {output.subjects:q} {log:q}"


rule held_out:
    """The tables of a cohort that only tests the final models."""
    input:
        SETTINGS_AND_CODE,
        blocks="results/features/blocks.json",
    output:
        people=update("results/cohort/held_out/{cohort}/participants.tsv"),
    log:
        "logs/subset/held_out/{cohort}.log",
    conda:
        ENVIRONMENT
    params:
        job=JOB,
    shell:
        "{params.job} {output.people:q} {log:q}"


rule subset:
    """The size of each class of each task."""
    input:
        SETTINGS_AND_CODE,
        tasks=whole_stage("subset", "results/cohort/tasks/*/*/subjects.tsv"),
        held_out=every("results/cohort/held_out/*/participants.tsv"),
    output:
        sizes=update("results/cohort/tasks.tsv"),
    log:
        "logs/subset.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=JOB,
    shell:
        "{params.job} {output.sizes:q} {log:q}"
