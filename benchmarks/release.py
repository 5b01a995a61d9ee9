"""The same commands under release 0.1.0 and under this code, with the same libraries and cores."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import show_time
from benchmarks.harness import timed
from tests.pipeline.studies import Study

RELEASE = "f94d120"
PAPERS = ("--experiment=label-ratio", "--experiment=nested-cv")
TARGETS = {
    "The papers' two experiments on the demo under `standard`, to the report": 2,
    "The stage `report` of that study": 1,
    "150 sheets": 5,
    "The size of those sheets": 5,
}
WORK = ("fits", "epochs")


def figures(folder: Path, *options: str, **environment: str) -> list[float]:
    """Those of `TARGETS`, then of `WORK`. A small study goes first, to compile the kernels."""
    folder.mkdir()
    here = Study(folder, **environment)
    here.call("adgraph", "init", "small", "--demo", "--protocol=quick", *options)
    small = Study(folder / "small", **environment)
    small.set(tasks={"AD-NC": ["AD", "NC"]}, final_models__freeze=False)
    small.call("snakemake", "--cores=2", "train")

    here.call("adgraph", "init", "demo", "--demo", *options)
    demo = Study(folder / "demo", **environment)

    def seconds(*command: object) -> float:
        return timed(lambda: demo.call(*command))[0]

    whole = seconds("snakemake", "--cores=2")
    report = seconds("snakemake", "--cores=2", "--force", "report")
    scans = sorted(demo.folder.glob("data/simulated/freesurfer/sub-*"))[:150]
    predict = ("adgraph", "predict", ".", "--task=AD-NC", "--method=gm-com", "-o", "new.tsv")
    sheets = seconds(*predict, *(f"--desikan68={scan}" for scan in scans), "--sheets=sheets")
    size = sum(path.stat().st_size for path in demo.folder.glob("sheets/*"))
    return [whole, report, sheets, size, *demo.table("summary/cost")[list(WORK)].sum()]


def rows() -> Iterator[tuple[str, ...]]:
    yield "Work", "Now", "Release 0.1.0", "Ratio", "Target"
    with TemporaryDirectory() as name:
        source = Path(name, "source")
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ".", source], check=True)
        subprocess.run(["git", "-C", source, "checkout", "--quiet", RELEASE], check=True)
        then = figures(Path(name, "then"), PYTHONPATH=str(source / "src"))
        now = figures(Path(name, "now"), *PAPERS)
    for (work, target), *pair in zip(TARGETS.items(), now, then, strict=False):
        ratio = pair[1] / pair[0]
        shown = (f"{each / 1e6:.1f} MB" if "size" in work else show_time(each) for each in pair)
        yield work, *shown, f"{ratio:.2f}×", f"{target}×" + ", missed" * (ratio < target)
    for unit, *pair in zip(WORK, now[len(TARGETS) :], then[len(TARGETS) :], strict=True):
        yield f"The {unit} of that study", *(f"{each:,.0f}" for each in pair), "", ""
