# The rules come with the installed package, so that an upgrade reaches every study folder.
from adgraph.workflow.template import RULES


include: RULES / "common.smk"
include: RULES / "extract.smk"
include: RULES / "subset.smk"
include: RULES / "graph.smk"
include: RULES / "train.smk"
include: RULES / "rank.smk"
include: RULES / "report.smk"


rule all:
    default_target: True
    input:
        rules.report.output,
