rule report:
    """One HTML page, with its figures, tables and maps in folders beside it."""
    input:
        SETTINGS_AND_CODE,
        blocks="results/features/blocks.json",
        subjects="results/cohort/subjects.tsv",
        classes="results/cohort/tasks.tsv",
        runs="results/fits/runs.tsv",
        summary=rules.rank.output,
    output:
        page=report(update("results/report/report.html"), category="Report"),
    log:
        "logs/report.log",
    conda:
        ENVIRONMENT
    threads: 4
    params:
        job=JOB,
    shell:
        "{params.job} {output.page:q} {log:q}"


rule further_file:
    """Any other result, such as a figure. The rule beside it writes it if the data call for it."""
    input:
        main_outputs,
    output:
        update("results/{path}"),
    log:
        "logs/further/{path}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=JOB,
    shell:
        "{params.job} {output:q} {log:q}"


ruleorder:
    read_participants
    > read_features
    > simulated_atrophy
    > extract
    > cohort
    > task
    > held_out
    > subset
    > knn_graph
    > graph
    > fit
    > fit_graph_model
    > hold_out
    > train
    > rank
    > report
    > further_file
