rule read_participants:
    """Each person's label and covariates, from the table that params.yaml names."""
    input:
        SETTINGS_AND_CODE,
    output:
        table=update("results/features/participants.tsv"),
        columns=update("results/features/participants.json"),
    log:
        "logs/extract/participants.log",
    conda:
        ENVIRONMENT
    params:
        job=JOB,
    shell:
        "{params.job} {output.table:q} {log:q}"


rule read_features:
    """One feature set, from the folders or tables that params.yaml names."""
    input:
        SETTINGS_AND_CODE,
    output:
        table=update("results/features/{feature_set}.tsv"),
        excluded=update("results/features/{feature_set}_excluded.tsv"),
        visits=update("results/features/{feature_set}_visits.tsv"),
        provenance=update("results/features/{feature_set}_provenance.json"),
    log:
        "logs/extract/{feature_set}.log",
    conda:
        ENVIRONMENT
    threads: threads_to_read
    params:
        job=JOB,
    shell:
        "{params.job} {output.table:q} {log:q}"


rule simulated_atrophy:
    """For simulated data: the features that the simulator changed."""
    input:
        SETTINGS_AND_CODE,
    output:
        table=update("results/features/simulated_atrophy.tsv"),
    log:
        "logs/extract/simulated_atrophy.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=JOB,
    shell:
        "{params.job} {output.table:q} {log:q}"


rule extract:
    """What each column of each feature table means."""
    input:
        SETTINGS_AND_CODE,
        tables=whole_stage("extract", "results/features/*.tsv"),
    output:
        blocks=update("results/features/blocks.json"),
    log:
        "logs/extract.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=JOB,
    shell:
        "{params.job} {output.blocks:q} {log:q}"
