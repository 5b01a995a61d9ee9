# For `snakemake --sdm conda`. adgraph adds the Python version and its own dependencies, pinned to
# the versions beside Snakemake. List here whatever a classifier of your own needs.
channels:
  - conda-forge
dependencies:
  - pip
