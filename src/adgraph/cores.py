"""How a job uses the cores that Snakemake gives it. No result may depend on their number."""

import gc
import os
from collections.abc import Callable, Iterable
from typing import TypeVar

Result = TypeVar("Result")


def cores_given() -> int:
    return int(os.environ.get("ADGRAPH_THREADS", "1"))


def side_by_side(calls: Iterable[Callable[[], Result]]) -> list[Result]:
    """In processes of their own, if there are several cores."""
    from joblib import Parallel, delayed  # slow to import

    parallel = Parallel(cores_given(), batch_size=1, initializer=collect_less_often)
    return list(parallel(delayed(call)() for call in calls))


def collect_less_often() -> None:
    """At Python's own threshold, a tenth of a short job goes to looking for garbage."""
    gc.set_threshold(50_000)
