rule fit:
    """A few minutes' work of one method."""
    input:
        order=order("fit", "{batch}"),
        tasks=stamp("subset"),
    output:
        done=touch(stamp("fit", "{batch}")),
    log:
        "logs/train/{batch}.log",
    conda:
        ENVIRONMENT
    params:
        python=PYTHON,
    shell:
        "{params.python} -m adgraph.workflow.runner {input.order:q} {log:q}"


# A rule of its own, so that a cluster can give it a GPU. These jobs are the longest, so go first.
use rule fit as fit_graph_model with:
    input:
        order=order("fit_graph_model", "{batch}"),
        graphs=stamp("graph"),
    output:
        done=touch(stamp("fit_graph_model", "{batch}")),
    priority: 1
    resources:
        local_turns=gpu_turns,


# Predictions, region weights and final models, for every method and task.
rule train:
    input:
        training_stamps,
        graphs=stamp("graph"),
    output:
        done=touch(stamp("train")),
    log:
        "logs/train.log",
    localrule: True
