"""What happens before Snakemake or DVC looks at a study, and after a run that failed."""

import fcntl
import hashlib
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

from adgraph.errors import StudyError
from adgraph.pipeline.hashes import Hashes
from adgraph.pipeline.plan import Plan, make_plan
from adgraph.pipeline.receipts import why_outdated
from adgraph.pipeline.settings import load_settings
from adgraph.pipeline.stages.extract import OfUsersFiles
from adgraph.pipeline.step import STAGES, STATE
from adgraph.workflow.dates import is_in_doubt, set_dates
from adgraph.workflow.outdated import OUTDATED, PUBLISHED, set_aside

FAILURES = STATE / "failures"
NOTE = "adgraph note: "
_FINGERPRINTS = Path(".fingerprints")
_held_until_exit = ExitStack()


def start(is_main_process: bool, overrides: dict[str, object], dry_run: bool) -> Plan:
    """Take the study for this run of Snakemake, and make its view of the results true."""
    try:
        if overrides:
            raise StudyError(
                "adgraph takes its settings from params.yaml alone, not from --config."
            )
        # On a cluster's node, Snakemake reads the rules again to run one job.
        if not is_main_process:
            return make_plan(load_settings())
        plan = _take_study(dry_run)
        for step in plan.readers:
            say_if_absent(step)
        set_dates(plan)
    except (StudyError, OSError) as error:
        sys.exit(f"adgraph: {error}")
    return plan


def set_outdated_aside(plan: Plan) -> None:
    """Before any job, so that it holds however the run ends."""
    set_aside(step.folder for step in plan.steps if step.folder in PUBLISHED and is_in_doubt(step))


def write_fingerprints() -> None:
    """Change the fingerprint of each stage that has an outdated step, so that DVC runs it.

    Receipts see what DVC cannot: the scans, the code and the libraries.
    """
    plan, hashes = _take_study(dry_run=False), Hashes()
    for step in plan.steps:
        if reason := why_outdated(step, hashes):
            path = _FINGERPRINTS / step.stage
            path.write_text(hashlib.sha256(path.read_bytes() + reason.encode()).hexdigest())
    hashes.save()


def check_absent(step: OfUsersFiles) -> None:
    """A stored table stands in for files that are not on this machine, if it was read alike."""
    paths = ", ".join(step.paths)
    if step.sources is None and (reason := why_outdated(step, Hashes())):
        raise StudyError(
            f"{paths} is not there, and the {step.title} table cannot stand in for it, as "
            f"{reason}. Link the data there, or fetch the features with `dvc pull`."
        )


def say_if_absent(step: OfUsersFiles) -> None:
    if step.sources is None:
        paths = ", ".join(step.paths)
        print(f"{NOTE}{paths} is not there, so its stored table is used.", file=sys.stderr)


def show_failures() -> None:
    for cause in sorted(path.read_text() for path in FAILURES.iterdir()):
        print(f"\nadgraph: {cause}", file=sys.stderr)
    if OUTDATED.exists():
        print(f"The results of the last whole run are in {OUTDATED}/.", file=sys.stderr)


def _take_study(dry_run: bool) -> Plan:
    _lock()
    try:
        plan = make_plan(load_settings())
        for step in plan.readers:
            check_absent(step)
            if step.sources:
                step.seen_here.parent.mkdir(exist_ok=True)
                step.seen_here.touch()
    except (StudyError, OSError):
        set_aside(() if dry_run else PUBLISHED)
        raise
    return plan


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
    shutil.rmtree(FAILURES, ignore_errors=True)
    # DVC needs every stage's folder and fingerprint to exist.
    for folder in (FAILURES, _FINGERPRINTS, *map(Path, STAGES.values())):
        folder.mkdir(parents=True, exist_ok=True)
    for stage in STAGES:
        if not (_FINGERPRINTS / stage).exists():
            (_FINGERPRINTS / stage).write_text(stage)
