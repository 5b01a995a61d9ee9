"""Runs a step if it is outdated, and writes its receipt."""

import fcntl
import hashlib
import logging
import shutil
import warnings
from contextlib import suppress
from pathlib import Path

from adgraph.errors import StudyError
from adgraph.files import write_json
from adgraph.pipeline import code, receipts
from adgraph.pipeline.hashes import Hashes, files_under
from adgraph.pipeline.plan import make_plan
from adgraph.pipeline.settings import load_settings
from adgraph.pipeline.step import STATE, Step
from adgraph.workflow.dates import is_forced, renew
from adgraph.workflow.start import FAILURES

logger = logging.getLogger("adgraph")
logger.setLevel(logging.INFO)
logger.addHandler(logging.StreamHandler())
logging.captureWarnings(True)
_SNAPSHOT = code.snapshot(Hashes())


def run_job(output: str, log: str, step: Step | None = None) -> int:
    """Make a result file, with all others of its `step`. Returns the job's exit status."""
    logging.basicConfig(filename=log, filemode="w", format="%(asctime)s %(message)s", force=True)
    try:
        with warnings.catch_warnings():  # so that each job's log has its own
            step = step or _planned(output)
            if output in step.outputs:
                _make(step)
            else:
                _confirm(output, step)
    except Exception as error:
        cause = str(error)
        if not isinstance(error, StudyError | OSError):
            logging.getLogger().exception("The job failed")
            cause = f"{type(error).__name__}: {error}"
        logger.error(cause)
        # Snakemake's own process shows this last, also when the job ran on another machine.
        name = hashlib.sha256(cause.encode()).hexdigest()
        (FAILURES / name).write_text(f"{cause}\nLog: {log}\n")
        return 1
    return 0


def _planned(path: str) -> Step:
    plan = make_plan(load_settings())
    earlier = plan.needed_by(step := plan.maker(path))
    waiting = {each.prefix for each in earlier}
    for each in reversed(plan.steps):
        if each.prefix in waiting:
            waiting |= {other.prefix for other in plan.needed_by(each)}
            if not receipts.has_settings(each, receipts.read_receipt(each)):
                raise StudyError(
                    f"params.yaml has changed since {each.folder} was made. Run again."
                )
    return step


def _confirm(path: str, step: Step) -> None:
    """A file that its step's receipt does not list is a mistake, or is left from other settings."""
    listed = (f"{step.folder}/{name}" for name in receipts.read_receipt(step).get("outputs", ()))
    if path not in (str(step.receipt), *listed):
        raise StudyError(f"Nothing in params.yaml asks for {path}, or the data do not call for it.")


def _make(step: Step) -> None:
    draft = STATE / step.receipt.with_suffix("")
    draft.parent.mkdir(parents=True, exist_ok=True)
    with Path(f"{draft}.lock").open("w") as lock:
        # A job outlives a Snakemake that was killed, and may still be writing.
        fcntl.flock(lock, fcntl.LOCK_EX)
        hashes = Hashes()
        if reason := receipts.why_outdated(step, hashes) or "it was forced" * is_forced(step):
            logging.getLogger().warning(f"Running {step.receipt}: {reason}")
            _run(step, draft, hashes)
        else:
            renew(step)
        hashes.save()


def _run(step: Step, draft: Path, hashes: Hashes) -> None:
    """Work in `draft`, and replace the step's files only when all of the new ones are whole."""
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    inputs = receipts.inputs_hash(step.inputs, step.sources, hashes)
    step.run(draft)
    if receipts.inputs_hash(step.inputs, step.sources, hashes) != inputs:
        raise StudyError(f"The inputs of {step.folder} changed while it was being made. Run again.")

    names = [Path(file).relative_to(draft).as_posix() for file in files_under(draft)]
    receipt = {
        "settings": receipts.settings_of(step),
        "inputs": inputs,
        "outputs": {name: hashes.of_file(draft / name) for name in names},
        "code": code.package_code(step, _SNAPSHOT) | code.users_code(step, hashes),
        "libraries": code.libraries(step),
    }
    write_json(receipt, draft / step.receipt.name)
    for name in receipts.read_receipt(step).get("outputs", {}):
        Path(step.folder, name).unlink(missing_ok=True)
        for subfolder in Path(name).parents[:-1]:
            with suppress(OSError):  # it goes with its last file
                Path(step.folder, subfolder).rmdir()
    # The receipt goes first: it holds only once all its files are there, and it lists them for
    # the next run to clear away if this one is killed.
    for name in (step.receipt.name, *names):
        Path(step.folder, name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(draft / name, Path(step.folder, name))
    shutil.rmtree(draft)
