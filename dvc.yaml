# DVC versions what Snakemake makes. Each stage asks Snakemake for one target, and Snakemake runs
# only the jobs whose receipts are outdated. Stages are always_changed because receipts also see
# what DVC cannot: the scans, the package's code and its libraries.
vars:
  # .tools links to the environment's commands, for when it is not activated.
  - snakemake: env PATH="$PATH:.tools" snakemake

stages:
  extract:
    cmd: ${snakemake} extract
    always_changed: true
    params:
      - params.yaml:
    outs:
      - results/features: {persist: true}
  subset:
    cmd: ${snakemake} subset
    always_changed: true
    deps: [results/features]
    params:
      - params.yaml:
    outs:
      - results/cohort: {persist: true}
  graph:
    cmd: ${snakemake} graph
    always_changed: true
    deps: [results/cohort]
    params:
      - params.yaml:
    outs:
      - results/graphs: {persist: true}
  train:
    cmd: ${snakemake} train
    always_changed: true
    deps: [results/cohort, results/graphs]
    params:
      - params.yaml:
    outs:
      - results/fits: {persist: true}
  rank:
    cmd: ${snakemake} rank
    always_changed: true
    deps: [results/fits]
    params:
      - params.yaml:
    outs:
      - results/summary: {persist: true}
  report:
    cmd: ${snakemake} report
    always_changed: true
    deps: [results/summary]
    params:
      - params.yaml:
    outs:
      - results/report: {persist: true}

metrics:
  - results/summary/metrics.json

plots:
  - results/summary/plot.tsv:
      template: scatter
      x: label_ratio
      y: balanced_accuracy
      title: Balanced accuracy of each method and task
