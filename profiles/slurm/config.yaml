# snakemake --profile profiles/slurm
# Add your cluster's slurm_account and slurm_partition under default-resources.
executor: slurm
jobs: 100
latency-wait: 60
default-resources:
  mem_mb: 4000
  runtime: 60
set-threads:
  read_features: 2
set-resources:
  cohort:
    mem_mb: 2000
    runtime: 15
  task:
    mem_mb: 2000
    runtime: 15
  knn_graph:
    mem_mb: 2000
    runtime: 15
  fit:
    mem_mb: 4000
    runtime: 240
  fit_graph_model:
    mem_mb: 4000
    runtime: 240
    # Remove this line on a cluster without GPUs.
    gpu: 1
  rank:
    mem_mb: 4000
    runtime: 30
  report:
    mem_mb: 4000
    runtime: 30
