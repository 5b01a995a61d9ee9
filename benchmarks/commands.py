"""Wall time and peak memory of what users call, each in a process of its own."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.pipeline.studies import Study, init

HEADER = ("Work", "Time", "Peak memory of a process", "Target")
Rows = Iterator[tuple[str, ...]]

# A child inherits its parent's peak memory, so a small process starts the command.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
LARGE_FIT = """
import numpy as np, adgraph
from tests.methods.graph_cases import cohort
data, labels = cohort(subjects=20_000, features=90)
model = adgraph.IDGCN(max_epochs=20, device="cpu", random_state=0)
model.fit(data.features, np.where(np.arange(20_000) < 4_000, labels, -1))
"""


def show_time(seconds: float) -> str:
    for unit, size in (("min", 60), ("s", 1), ("ms", 1e-3)):
        if seconds >= size * (3 if unit == "min" else 1):
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def cost(study: Study, *command: object) -> tuple[float, float]:
    """Its seconds, and the gigabytes of its largest process."""
    launch = [sys.executable, "-c", LAUNCHER, *study.command(*command)]
    done = subprocess.run(launch, cwd=study.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    seconds, kilobytes = map(float, done.stdout.split()[-2:])
    return seconds, kilobytes / 1e6


def measure(
    work: str, target: str, study: Study, *command: object, times: int = 1
) -> tuple[str, ...]:
    """`times` scales up a run that does only a share of the work."""
    seconds, gigabytes = cost(study, *command)
    return work, show_time(seconds * times), f"{gigabytes:.2f} GB", target


def everyday() -> Rows:
    yield HEADER
    with TemporaryDirectory() as folder:
        here, demo = Study(folder), Study(Path(folder, "demo"))
        yield measure("`adgraph --help`", "0.3 s", here, "adgraph", "--help")
        yield measure(
            "`adgraph init --demo`",
            "",
            here,
            "adgraph",
            "init",
            "demo",
            "--demo",
            "--protocol=quick",
        )
        first = init(Path(folder, "first"), "--demo", "--protocol=quick", "--experiment=multimodal")
        yield measure("The README's first result", "5 min", first, "adgraph", "run", ".")
        yield measure("`adgraph check`", "", demo, "adgraph", "check", ".")
        yield measure("The whole `quick` demo", "3 min", demo, "snakemake", "--cores=2")
        time.sleep(2)  # files younger than this are hashed at every start
        yield measure("`snakemake` with nothing to do", "3 s", demo, "snakemake", "--cores=2")
        yield measure("The first `dvc repro` after that", "", demo, "dvc", "repro")
        for stage in ("extract", "subset", "graph", "rank", "report"):
            target = "40 s" if stage == "report" else ""
            yield measure(
                f"The stage `{stage}`", target, demo, "snakemake", "--cores=2", "-f", stage
            )
        predict = ("adgraph", "predict", ".", "--task=AD-NC", "-o", "new.tsv")
        scans = sorted(demo.folder.glob("data/simulated/freesurfer/sub-*"))[:150]
        yield measure(
            "`adgraph predict`, 1 FreeSurfer folder, with its sheet",
            "",
            demo,
            *predict,
            "--desikan68",
            scans[0],
            "--sheets=sheet",
        )
        given = (f"--desikan68={scan}" for scan in scans)
        work, *figures = measure(
            "150 sheets", "13 s, 15 MB", demo, *predict, *given, "--sheets=all"
        )
        size = sum(path.stat().st_size for path in demo.folder.glob("all/*")) / 1e6
        yield f"The same, for {work} of {size:.1f} MB in all", *figures
        yield measure(
            "`adgraph predict`, 202 maps, `idgcn`",
            "",
            demo,
            *predict,
            "--aal90=data/simulated/maps",
            "--method=idgcn",
        )


def long_runs() -> Rows:
    yield HEADER
    with TemporaryDirectory() as folder:
        paper = init(Path(folder, "paper"), "--demo", "--protocol=paper", "--method=idgcn")
        paper.set(label_ratio__splits=2, final_models__freeze=False)
        paper.snakemake("graph")
        work = (
            "`idgcn` under `paper`: ten times the time of 2 of its 20 splits, without final models"
        )
        yield measure(work, "2 h", paper, "snakemake", "--cores=2", "train", times=10)
        code = f"import sys; sys.path.append({str(Path.cwd())!r})\n{LARGE_FIT}"
        work = "20 epochs of IDGCN, 20,000 subjects, 1 core"
        yield measure(work, "4 GB", paper, sys.executable, "-c", code)
