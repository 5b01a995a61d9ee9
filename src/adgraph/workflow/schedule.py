"""Tells Snakemake which jobs are outdated.

Snakemake judges by modification times, and DVC swaps files behind its back. So its rules are tied
together by orders and stamps, whose times are set here from the receipts at every start. No result
is touched, and a dry run destroys nothing.
"""

import fcntl
import json
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from adgraph.errors import StudyError
from adgraph.pipeline.hashes import Hashes
from adgraph.pipeline.plan import Plan, make_plan
from adgraph.pipeline.receipts import why_outdated
from adgraph.pipeline.settings import load_settings
from adgraph.pipeline.step import STATE, Job, Step
from adgraph.workflow.training import FIT_RULES

_LONG_AGO = 10**9
_STAGE_FOLDERS = ("features", "cohort", "graphs", "fits", "summary", "report")
_held_until_exit = ExitStack()


def start(overrides: dict[str, object]) -> Plan:
    """Take the study for this process, and make Snakemake's view of it true."""
    try:
        if overrides:
            raise StudyError(
                "adgraph takes its settings from params.yaml alone, not from --config."
            )
        _lock()
        plan = make_plan(load_settings())
        _write_orders(plan)
    except (StudyError, OSError) as error:
        sys.exit(f"adgraph: {error}")
    return plan


def show_failures() -> None:
    causes = {path.read_text() for path in STATE.glob("*/*.failed")}
    for cause in sorted(causes):
        print(f"\nadgraph: {cause}", file=sys.stderr)


def _lock() -> None:
    """The kernel drops this lock when the process dies, so nothing is ever left to unlock."""
    STATE.mkdir(parents=True, exist_ok=True)
    lock = _held_until_exit.enter_context((STATE / "lock").open("w"))
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise StudyError(
            "Another run is at work in this folder. Wait for it, or stop it."
        ) from None


def _write_orders(plan: Plan) -> None:
    for name in _STAGE_FOLDERS:
        Path("results", name).mkdir(parents=True, exist_ok=True)  # DVC needs each to exist
    for failure in STATE.glob("*/*.failed"):
        failure.unlink()
    hashes = Hashes()
    check_absent_sources(plan.of("extract")[0].steps)
    outdated: set[str] = set()
    for job in plan.jobs:
        own = any(why_outdated(step, hashes) for step in job.steps)
        # Training jobs run side by side. Every other job follows all that come before it.
        upstream = outdated - set(FIT_RULES) if job.rule in FIT_RULES else outdated
        _write_order(job, own=own, current=not (own or upstream))
        outdated |= {job.rule} if own else set()
    hashes.save()


def _write_order(job: Job, *, own: bool, current: bool) -> None:
    """An outdated job's order is newer than its stamp, and differs from every earlier order."""
    order = {"current": current, "issued": time.time() * own, "steps": [vars(s) for s in job.steps]}
    job.order.parent.mkdir(exist_ok=True)
    job.order.write_text(json.dumps(order))
    job.stamp.touch()
    os.utime(job.stamp, (_LONG_AGO, _LONG_AGO))
    os.utime(job.order, (_LONG_AGO + own, _LONG_AGO + own))


def check_absent_sources(steps: list[Step]) -> None:
    problems = []
    for step in steps:
        paths = ", ".join(step.spec["paths"])
        if step.sources is None and (reason := why_outdated(step, Hashes())):
            problems.append(
                f"{paths} is not there, and the {step.spec['source']} table cannot stand in for "
                f"it, as {reason}. Link the data there, or fetch the features with `dvc pull`."
            )
        elif step.sources is None:
            print(f"adgraph: {paths} is not there, so its stored table is used.", file=sys.stderr)
    if problems:
        raise StudyError(*problems)
