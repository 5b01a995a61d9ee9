"""How time and memory grow from a usual cohort to ten times as many people."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from adgraph.sources.simulator.cohort import simulate
from benchmarks.commands import cost, show_time
from tests.pipeline.studies import Study, init

PEOPLE = (300, 3000)
# In the order in which they can run. Under Snakemake, a worker would hide their memory.
JOBS = {
    "The stage `extract`": "results/features/",
    "The stages `subset` and `graph`": "results/(cohort|graphs)/",
    "`multimodal`, classes": "fits/multimodal/AD-NC/",
    "`multimodal`, a time to an event": "fits/multimodal/conversion/",
    "`multimodal`, a number": "fits/multimodal/mmse/",
    "What each block adds": "fits/blocks/",
    "`label-ratio`, `idgcn` and `logistic`": "fits/(label-ratio|sensitivity)/",
    "`nested-cv`, `gm-com` and `logistic`": "fits/(nested-cv|regression)/",
    "Final models": "fits/frozen/",
    "Their test on a held-out site": "fits/(hold-out/|runs)",
    "The stage `rank`": "results/summary/",
    "The stage `report`": "results/report/",
}
RUN_JOBS = """
import re, sys
from adgraph.pipeline.plan import make_plan
from adgraph.pipeline.settings import load_settings
from adgraph.workflow.runner import run_job
steps = [s for s in make_plan(load_settings()).steps if re.search(sys.argv[1], s.outputs[0])]
sys.exit(not steps or any(run_job(step.outputs[0], "job.log", step) for step in steps))
"""
ESTIMATORS = """
import sys, numpy as np, adgraph
random, people = np.random.default_rng(0), int(sys.argv[1])
x, y = random.normal(size=(people, 90)), np.arange(people) % 2
x[:, :15] += 0.5 * y[:, None]
for name in sys.argv[2:]:
    targets = np.column_stack([random.exponential(1 + y), y]) if "Survival" in name else y
    getattr(adgraph, name)().fit(x, targets)
"""
FAMILIES = {
    "The five graph estimators": ("IDGCN", "IDGCNPlus", "GCN", "GLCN", "AGNN"),
    "`RFSLDA`, `GraphMatchingSelector` and `MultiKernelSVC`": (
        "RFSLDA",
        "GraphMatchingSelector",
        "MultiKernelSVC",
    ),
    "The three fusion estimators": ("FusionClassifier", "FusionRegressor", "FusionSurvival"),
}


def make_study(folder: Path, people: int) -> Study:
    """A third of the people have a grey-matter map too."""
    folder.mkdir()
    classes = ("AD", "MCI", "NC")
    cohort = simulate(7, dict.fromkeys(classes, people // 9), dict.fromkeys(classes, people // 3))
    cohort.write_participants(folder / "people.tsv")
    cohort.write_maps(folder / "maps")
    cohort.write_freesurfer(folder / "freesurfer")
    return init(
        folder / "study",
        *("--participants", folder / "people.tsv", "--protocol=quick"),
        *("--desikan68", folder / "freesurfer", "--aal90", folder / "maps"),
        *("--task=AD:NC", "--continuous=mmse", "--time-to-event=years_followed:conversion"),
        *(f"--method={name}" for name in ("fusion", "logistic", "idgcn", "gm-com")),
        "--hold-out=site=simulated-C",
    )


def commands(people: int) -> Iterator[tuple[str, tuple[object, ...]]]:
    yield "`adgraph check`", ("adgraph", "check", ".")
    for kind, source in (("desikan68", "../freesurfer"), ("aal90", "../maps")):
        yield f"`adgraph extract {kind}`", ("adgraph", "extract", kind, source, "-o", f"{kind}.tsv")
    for work, pattern in JOBS.items():
        yield work, (sys.executable, "-c", RUN_JOBS, pattern)
    new = ("--desikan68=../freesurfer", "--participants=../people.tsv", "-o", "out.tsv")
    yield "`adgraph predict`, everyone", ("adgraph", "predict", ".", "--task=AD-NC", *new)
    for work, names in FAMILIES.items():
        yield work, (sys.executable, "-c", ESTIMATORS, people, *names)


def rows() -> Iterator[tuple[str, ...]]:
    yield "Work", *(f"{people:,} people" for people in PEOPLE), "Ratio of the times"
    with TemporaryDirectory() as folder:
        first = make_study(Path(folder, "to compile the kernels"), PEOPLE[0])
        for _, command in commands(PEOPLE[0]):
            first.call(*command)
        studies = [make_study(Path(folder, str(people)), people) for people in PEOPLE]
        for both in zip(*map(commands, PEOPLE), strict=True):
            costs = [cost(study, *own[1]) for study, own in zip(studies, both, strict=True)]
            shown = (
                f"{show_time(seconds)}, {gigabytes:.2f} GB" + ", over 4 GB" * (gigabytes > 4)
                for seconds, gigabytes in costs
            )
            yield both[0][0], *shown, f"{costs[1][0] / costs[0][0]:.1f}×"
