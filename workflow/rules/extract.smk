rule extract:
    """One table for the participants, and one for each feature set."""
    input:
        order=order("extract"),
    output:
        done=touch(stamp("extract")),
        tables=[update(f"results/features/{name}.tsv") for name in FEATURE_SETS],
    log:
        "logs/extract.log",
    conda:
        ENVIRONMENT
    threads: 8
    params:
        python=PYTHON,
    shell:
        "{params.python} -m adgraph.workflow.runner {input.order:q} {log:q}"
