# DVC versions what Snakemake makes. Each stage asks Snakemake for one target, and Snakemake runs
# only the jobs that are outdated. A stage lists the sections of params.yaml that it reads.
vars:
  # .tools links to the environment's commands, for when it is not activated.
  - tools: env PATH="$PATH:.tools"

stages:
  # DVC cannot see the scans, the package's code or its libraries. When one of them changes, this
  # changes the fingerprints of the stages that depend on it.
  fingerprint:
    cmd: ${tools} adgraph fingerprint
    always_changed: true
    outs:
      - .fingerprints: {persist: true}
  extract:
    cmd: ${tools} snakemake extract
    deps: [.fingerprints/extract]
    params: [data, simulation, aal90, desikan68, adni, cohort, predictors, tasks, experiments,
      hold_out, label_ratio, nested_cv, confounds]
    outs:
      - results/features: {persist: true}
  subset:
    cmd: ${tools} snakemake subset
    deps: [.fingerprints/subset, results/features]
    params: [seed, protocol, cohort, predictors, tasks, experiments, hold_out, multimodal,
      label_ratio, nested_cv, confounds, final_models]
    outs:
      - results/cohort: {persist: true}
  graph:
    cmd: ${tools} snakemake graph
    deps: [.fingerprints/graph, results/cohort]
    params: [label_ratio, confounds]
    outs:
      - results/graphs: {persist: true}
  train:
    cmd: ${tools} snakemake train
    deps: [.fingerprints/train, results/cohort, results/graphs]
    params: [seed, protocol, device, data, aal90, desikan68, adni, cohort, tasks, class_weights,
      hold_out, top_regions, multimodal, label_ratio, nested_cv, confounds, final_models, compute,
      methods]
    outs:
      - results/fits: {persist: true}
  rank:
    cmd: ${tools} snakemake rank
    deps: [.fingerprints/rank, results/cohort, results/fits]
    params: [seed, class_weights, top_regions, confounds]
    outs:
      - results/summary: {persist: true}
  report:
    cmd: ${tools} snakemake report
    deps: [.fingerprints/report, results/features, results/cohort, results/fits, results/summary]
    params: [seed, protocol, data, adni, cohort, primary_method, hold_out, class_weights,
      top_regions, multimodal, label_ratio, nested_cv, confounds, final_models, methods]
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
