rule rank:
    """Scores, statistics and region rankings."""
    input:
        SETTINGS_AND_CODE,
        runs="results/fits/runs.tsv",
        tasks=every("results/cohort/tasks/*/*/subjects.tsv"),
        fits=every("results/fits/*/*/*/*/splits.tsv"),
    output:
        tables=[
            report(update(f"results/summary/{name}.tsv"), category="Summary")
            for name in TABLES
        ],
        metrics=update("results/summary/metrics.json"),
    log:
        "logs/rank.log",
    conda:
        ENVIRONMENT
    threads: 4
    params:
        job=JOB,
    shell:
        "{params.job} {output.metrics:q} {log:q}"
