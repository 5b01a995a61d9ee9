"""`adgraph run`: Snakemake, with one progress display in place of its log."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import dropwhile, takewhile
from pathlib import Path

from tqdm import tqdm

from adgraph.errors import StudyError
from adgraph.pipeline.folder import require_study
from adgraph.pipeline.plan import Plan, make_plan
from adgraph.pipeline.settings import load_settings
from adgraph.pipeline.stages.report import FINDINGS
from adgraph.pipeline.step import REPORT, Step
from adgraph.progress import duration
from adgraph.workflow.dates import is_in_doubt
from adgraph.workflow.start import NOTE

_LOGS = Path("logs/runs")
_DISPLAY = "{desc} {percentage:3.0f}%|{bar:24}| {elapsed} gone{postfix}"
_SECONDS_BETWEEN_LOOKS, _SECONDS_WITHOUT_TERMINAL, _LINES_SHOWN = 0.5, 30, 20
# Until this many seconds of work are done, the usual pace counts for more than the measured one.
_TRUST = 60
_OWN = "adgraph: "


def run_study(folder: Path, cores: int | None) -> int:
    """Returns Snakemake's exit status."""
    require_study(folder)
    os.chdir(folder)
    _LOGS.mkdir(parents=True, exist_ok=True)
    log, start = _LOGS / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}.log", time.time_ns()
    with log.open("w") as file:
        command = [sys.executable, "-m", "snakemake", "--cores", str(cores or "all")]
        snakemake = subprocess.Popen(command, stdout=file, stderr=subprocess.STDOUT)
    stopped = []

    def stop(number: int, frame: object) -> None:
        """A terminal interrupts Snakemake itself, and a second interrupt would derail it."""
        stopped.append(number)
        snakemake.terminate()

    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, stop)
    with suppress(StudyError):  # Snakemake names it, and sets the old report aside
        _show_progress(snakemake, make_plan(load_settings()), start, cores or os.cpu_count() or 1)
    status, lines = snakemake.wait(), log.read_text(errors="replace").splitlines()
    if stopped:
        sys.exit(f"{_OWN}Stopped. The same command goes on from here.")
    if status:
        print(*_cause(lines), f"Snakemake's log: {folder / log}", sep="\n", file=sys.stderr)
    else:
        notes = (line for line in lines if line.startswith(NOTE))
        print(*notes, Path(FINDINGS).read_text(encoding="utf-8"), sep="\n")
        print(f"The report is {folder / REPORT / 'report.html'}")
    return status


def _show_progress(snakemake: subprocess.Popen[bytes], plan: Plan, start: int, cores: int) -> None:
    """It is read off the dates of the steps' files, and weighed by how long each usually takes."""
    pause, end = (
        (_SECONDS_BETWEEN_LOOKS, "") if sys.stderr.isatty() else (_SECONDS_WITHOUT_TERMINAL, "\n")
    )
    with tqdm(
        total=1,
        bar_format=_DISPLAY + end,
        mininterval=pause,
        miniters=0,
        delay=2,
        leave=False,
    ) as bar:
        while snakemake.poll() is None:
            waiting = [step for step in plan.steps if is_in_doubt(step)]
            done = sum(step.seconds for step in plan.steps if _is_made_since(step, start))
            left, gone = sum(step.seconds for step in waiting), (time.time_ns() - start) / 1e9
            bar.total, pace = done + left or 1, (gone + _TRUST / cores) / (done + _TRUST)
            time_left = f"about {duration(left * pace)} left" if waiting else ""
            bar.set_postfix_str(time_left, refresh=False)
            bar.set_description_str(stage_under_way(plan, waiting), refresh=False)
            bar.update(done - bar.n)
            with suppress(subprocess.TimeoutExpired):
                snakemake.wait(_SECONDS_BETWEEN_LOOKS)


def stage_under_way(plan: Plan, waiting: list[Step]) -> str:
    """The latest that can run: Snakemake leaves some short, early steps until the long fits end."""
    unmade = set(map(id, waiting))
    ready = (step for step in reversed(waiting) if unmade.isdisjoint(map(id, plan.needed_by(step))))
    return next((step.stage for step in ready), "check")


def _is_made_since(step: Step, start: int) -> bool:
    with suppress(OSError):
        return Path(step.outputs[0]).lstat().st_mtime_ns > start
    return False


def _cause(lines: list[str]) -> list[str]:
    """adgraph's own last words, without what Snakemake adds after them."""
    own = dropwhile(lambda line: not line.startswith(_OWN), lines)
    cause = list(takewhile(lambda line: not line.startswith("Complete log"), own))
    return cause or lines[-_LINES_SHOWN:]
