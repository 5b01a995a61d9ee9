rule rank:
    """Scores, statistics and region rankings."""
    input:
        order=order("rank"),
        fits=stamp("train"),
    output:
        done=touch(stamp("rank")),
        scores=report("results/summary/scores.tsv", category="Summary"),
        regions=report("results/summary/regions.tsv", category="Summary"),
        cost=report("results/summary/cost.tsv", category="Summary"),
    log:
        "logs/rank.log",
    conda:
        ENVIRONMENT
    params:
        python=PYTHON,
    shell:
        "{params.python} -m adgraph.workflow.runner {input.order:q} {log:q}"
