"""What the benchmarks share. Each benchmark module has `comparisons()`, which yields rows."""

import os
import platform
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info


@dataclass(frozen=True)
class Comparison:
    """The same work done twice on one core. `agreement` says what was asserted of the results."""

    work: str
    baseline: str
    seconds: float
    baseline_seconds: float
    target: float
    agreement: str


def comparisons_of(module: str) -> list[Comparison]:
    """In a new process, so that one benchmark's libraries do not slow another's baseline."""
    with get_context("spawn").Pool(1) as pool:
        return pool.apply(_collect, [module])


def _collect(module: str) -> list[Comparison]:
    return list(import_module(f"benchmarks.{module}").comparisons())


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The shortest wall time of `repeats` calls, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def blas_kernels() -> str:
    return next(
        (pool["architecture"] for pool in threadpool_info() if "architecture" in pool), "no"
    )


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    processor = found[1] if found else platform.processor()
    blas, python = f"OpenBLAS's {blas_kernels()} kernels", platform.python_version()
    return f"{processor}, {os.cpu_count()} cores, {blas}, Python {python}"
