# Snakemake applies this profile by itself, also when DVC calls it.
cores: all
scheduler: greedy
# Jobs that may use this machine's GPU at once.
resources: [local_turns=1]
# Receipts decide what is outdated, and adgraph passes that on as modification times.
rerun-triggers: [mtime]
max-checksum-file-size: 0
rerun-incomplete: true
# adgraph takes a kernel lock, which a killed run cannot leave behind.
nolock: true
