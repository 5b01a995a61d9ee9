"""The command of every rule: `python -m adgraph.workflow.job OUTPUT LOG`.

Importing torch takes longer than most jobs. So on Snakemake's own machine this command only hands
its job to a worker that stays alive between jobs. On a cluster's node it does the work itself.
"""

import os
import signal
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from multiprocessing.connection import Client, Connection, Listener, Pipe
from threading import Thread
from typing import TYPE_CHECKING, Any

from adgraph.cores import collect_less_often

if TYPE_CHECKING:
    from adgraph.pipeline.plan import Plan

_ADDRESS = "ADGRAPH_WORKERS"


def main(output: str, log: str) -> int:
    # Snakemake gives the job's threads in these. The libraries get one, because a threaded
    # matrix product rounds differently for each number of cores.
    os.environ["ADGRAPH_THREADS"] = os.environ.get("OMP_NUM_THREADS", "1")
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")})
    if _ADDRESS not in os.environ:
        from adgraph.workflow.runner import run_job

        return run_job(output, log)
    with Client(os.environ[_ADDRESS]) as snakemake, suppress(EOFError):
        snakemake.send((output, log, sys.executable, dict(os.environ)))
        return int(snakemake.recv())
    sys.exit(f"adgraph: the process that was making {output} died. It may have run out of memory.")


def offer_workers(plan: "Plan") -> None:
    """From now on, this process's jobs run in workers. Snakemake still decides what runs when."""
    try:
        listener = Listener(backlog=128)
    except OSError:  # TMPDIR is too long a path for a socket
        return
    os.environ[_ADDRESS] = str(listener.address)
    idle: dict[bool, list[Any]] = defaultdict(list)

    def hand_over(job: Any) -> None:
        with job, suppress(EOFError, OSError):
            output, log, python, environment = job.recv()
            step = plan.maker(output)
            # Few workers then hold torch and the GPU. What a user's classifier imports stays apart.
            pool = [] if step.estimators else idle[step.uses_gpu]
            try:
                worker = pool.pop()
            except IndexError:
                worker = _start_worker(python, environment)
            worker.send((environment, (output, log, step)))
            status = worker.recv()
            pool.append(worker)
            job.send(status)

    def accept() -> None:
        while True:
            Thread(target=hand_over, args=[listener.accept()], daemon=True).start()

    Thread(target=accept, daemon=True).start()


def _start_worker(python: str, environment: dict[str, str]) -> Any:
    ours, theirs = Pipe()
    with theirs:
        command = [python, "-m", "adgraph.workflow.job", str(theirs.fileno())]
        subprocess.Popen(command, env=environment, pass_fds=[theirs.fileno()])
    return ours


def _work(descriptor: int) -> None:
    from adgraph.workflow.runner import run_job

    with Connection(descriptor) as snakemake, suppress(EOFError, OSError):
        while True:
            environment, job = snakemake.recv()
            os.environ.update(environment)
            snakemake.send(run_job(*job))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    collect_less_often()
    if len(sys.argv) > 2:
        sys.exit(main(*sys.argv[1:]))
    _work(int(sys.argv[1]))
