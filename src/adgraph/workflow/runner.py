"""Runs one job: `python -m adgraph.workflow.runner ORDER LOG`."""

import fcntl
import json
import logging
import os
import shutil
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from adgraph.errors import StudyError
from adgraph.pipeline import receipts
from adgraph.pipeline.hashes import Hashes
from adgraph.pipeline.step import Step

logger = logging.getLogger("adgraph")


def main(order: Path, log: Path) -> int:
    # Snakemake gives the job's threads in these. Only the reading of maps may use more than one,
    # because a threaded matrix product rounds differently for each number of cores.
    os.environ["ADGRAPH_THREADS"] = os.environ.get("OMP_NUM_THREADS", "1")
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    logging.basicConfig(filename=log, filemode="w", format="%(asctime)s %(message)s")
    logging.captureWarnings(True)
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.StreamHandler())
    try:
        run_order(order)
    except Exception as error:
        cause = str(error)
        if not isinstance(error, StudyError | OSError):
            logging.getLogger().exception("The job failed")
            cause = f"{type(error).__name__}: {error}"
        logger.error(cause)
        # Snakemake's own process shows this last, also when the job ran on another machine.
        order.with_suffix(".failed").write_text(f"{cause}\nLog: {log}\n")
        return 1
    return 0


def run_order(order: Path) -> None:
    with order.with_suffix(".lock").open("w") as lock:
        # A job outlives a Snakemake that was killed, and may still be writing.
        fcntl.flock(lock, fcntl.LOCK_EX)
        content = json.loads(order.read_bytes())
        hashes = Hashes()
        code = receipts.code_snapshot(hashes)
        for step in (Step(**fields) for fields in content["steps"]):
            # Snakemake runs a current job only if the user forces it.
            forced = content["current"] and step.sources is not None
            if reason := "it was forced" if forced else receipts.why_outdated(step, hashes):
                logging.getLogger().warning(f"Running {step.receipt}: {reason}")
                run_step(step, order.with_suffix(".partial"), hashes, code)
        hashes.save()


def run_step(step: Step, draft: Path, hashes: Hashes, code: dict[str, str | None]) -> None:
    """Work in `draft`, and replace the step's files only when all of the new ones are whole."""
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    inputs = receipts.inputs_hash(step, hashes)
    import_module(f"adgraph.pipeline.stages.{step.stage}").run(step.spec, draft)
    if receipts.inputs_hash(step, hashes) != inputs:
        raise StudyError(f"The inputs of {step.folder} changed while it was being made. Run again.")

    names = [Path(file).relative_to(draft).as_posix() for file in receipts.files_under(draft)]
    receipt = {
        "spec": json.dumps(step.spec),
        "inputs": inputs,
        "outputs": {name: hashes.of_file(draft / name) for name in names},
        "code": receipts.code_in_use(code) | receipts.own_code_in_use(step, hashes),
        "libraries": receipts.libraries_in_use(step),
    }
    (draft / step.receipt.name).write_text(json.dumps(receipt, indent=1) + "\n")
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


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
