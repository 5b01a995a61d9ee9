rule graph:
    """Each task's kNN graph."""
    input:
        order=order("graph"),
        tasks=stamp("subset"),
    output:
        done=touch(stamp("graph")),
    log:
        "logs/graph.log",
    conda:
        ENVIRONMENT
    params:
        python=PYTHON,
    shell:
        "{params.python} -m adgraph.workflow.runner {input.order:q} {log:q}"
