rule report:
    """Figures, tables and one HTML page."""
    input:
        order=order("report"),
        summary=stamp("rank"),
    output:
        done=touch(stamp("report")),
        page=report("results/report/report.html", category="Report"),
    log:
        "logs/report.log",
    conda:
        ENVIRONMENT
    params:
        python=PYTHON,
    shell:
        "{params.python} -m adgraph.workflow.runner {input.order:q} {log:q}"
