rule knn_graph:
    """One task's graph, which joins each subject to those most like them."""
    input:
        SETTINGS_AND_CODE,
        subjects="results/cohort/tasks/{experiment}/{task}/subjects.tsv",
    output:
        graph=update("results/graphs/{experiment}/{task}/graph.npz"),
    log:
        "logs/graph/{experiment}/{task}.log",
    conda:
        ENVIRONMENT
    params:
        job=JOB,
    shell:
        "{params.job} {output.graph:q} {log:q}"


rule graph:
    """The size of each graph."""
    input:
        SETTINGS_AND_CODE,
        stage_before="results/cohort/tasks.tsv",
        graphs=whole_stage("graph", "results/graphs/*/*/graph.npz"),
    output:
        sizes=update("results/graphs/graphs.tsv"),
    log:
        "logs/graph.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=JOB,
    shell:
        "{params.job} {output.sizes:q} {log:q}"
