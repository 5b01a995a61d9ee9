"""Tells Snakemake which results are outdated, by their dates.

Snakemake judges by modification times, and DVC swaps files behind its back. So at every start the
dates of the result files are set from their receipts. No file's content is touched.
"""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from adgraph.pipeline.code import PACKAGE
from adgraph.pipeline.hashes import Hashes
from adgraph.pipeline.plan import Plan
from adgraph.pipeline.receipts import read_receipt, why_outdated
from adgraph.pipeline.step import Step

# An outdated file is dated just before the settings. The date is a round one if its step is only in
# doubt, and its job then does no work if its receipt holds after all.
_SECOND, _ROUND = 10**9, 10**12


def set_dates(plan: Plan) -> None:
    if _date(params := Path("params.yaml")) > time.time_ns():
        params.touch()  # or no output could ever be newer
    hashes, start, now = Hashes(), _newest_input(), time.time_ns()
    current: dict[str, int] = {}
    for step in plan.steps:
        before = [each.prefix for each in plan.needed_by(step)]
        if all(name in current for name in before) and not why_outdated(step, hashes):
            files = _files(step)
            own = min(max(map(_date, files)), now)
            current[step.prefix] = max(start, own, *(current[name] for name in before))
            _set(files, current[step.prefix])
    # These come last, since DVC may have linked one of their files to a current step's.
    for step in plan.steps:
        if step.prefix not in current:
            _set(_files(step), _in_doubt())
    hashes.save()


def force(steps: Iterable[Step]) -> None:
    for step in steps:
        _set(_files(step), _in_doubt() - 2 * _SECOND)


def renew(step: Step) -> None:
    _set(_files(step), time.time_ns())


def is_in_doubt(step: Step) -> bool:
    path = Path(step.outputs[0])
    return not (path.exists() and path.lstat().st_mtime_ns % _ROUND)


def is_forced(step: Step) -> bool:
    """Snakemake runs a step that is not in doubt only if the user forces it."""
    return not is_in_doubt(step) and step.sources is not None


def _in_doubt() -> int:
    return (_newest_input() - _SECOND) // _ROUND * _ROUND


def _newest_input() -> int:
    return max(_date(Path("params.yaml")), _date(PACKAGE))


def _files(step: Step) -> list[Path]:
    further = (f"{step.folder}/{name}" for name in read_receipt(step).get("outputs", ()))
    return [path for path in map(Path, {*step.outputs, *further}) if path.exists()]


def _date(path: Path) -> int:
    return max(path.stat().st_mtime_ns, path.lstat().st_mtime_ns)


def _set(files: list[Path], date: int) -> None:
    for path in files:
        if path.lstat().st_mtime_ns != date:
            os.utime(path, ns=(date, date), follow_symlinks=False)
