rule subset:
    """The cohort after checks and exclusions, and each task's subjects and splits."""
    input:
        order=order("subset"),
        features=stamp("extract"),
    output:
        done=touch(stamp("subset")),
        exclusions="results/cohort/exclusions.tsv",
    log:
        "logs/subset.log",
    conda:
        ENVIRONMENT
    params:
        python=PYTHON,
    shell:
        "{params.python} -m adgraph.workflow.runner {input.order:q} {log:q}"
