"""numba optimises a called function once more as it caches the caller. With fastmath that can
reorder sums, so that the first run after an install would differ from all later ones."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

FIT_EVERY_METHOD = """
import hashlib
from tests.data.people import random_task
from tests.analyses.methods import built_in, names_in, run_experiment

for experiment in ("label-ratio", "nested-cv"):
    for name in names_in(experiment):
        method = built_in(name, max_epochs=15)
        _, outcomes = run_experiment(experiment, method, random_task(parcels=20), repeats=1)
        results = [(each.scores.tolist(), each.diagnostics) for each in outcomes]
        print(experiment, name, hashlib.sha256(repr(results).encode()).hexdigest())
"""


@pytest.mark.slow
def test_freshly_compiled_and_cached_kernels_give_the_same_bytes(tmp_path):
    def results():
        command = [sys.executable, "-c", FIT_EVERY_METHOD]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        checkout = Path(__file__).parents[2]
        return subprocess.check_output(command, env=environment, cwd=checkout).splitlines()

    compiled = results()
    assert list(tmp_path.rglob("*.nbc"))
    assert results() == compiled
