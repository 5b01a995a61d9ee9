"""The kernels run where numba can write no cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import adgraph

FIT = """
import numpy as np
from adgraph import IDGCN, RFSLDA, MultiKernelSVC
from adgraph.methods.matching import smo

x, y = np.random.default_rng(0).normal(size=(30, 5)), np.arange(30) % 2
print(MultiKernelSVC().fit(x, y).decision_function(x).tolist())
print(smo.solve_path.stats.cache_path)
"""


def test_an_estimator_gives_the_same_scores_without_a_cache(tmp_path):
    # Root ignores permissions, but nobody can make a folder where a file is.
    package = shutil.copytree(
        Path(adgraph.__file__).parent,
        tmp_path / "adgraph",
        ignore=shutil.ignore_patterns("__pycache__", "template"),
    )
    for module in list(package.rglob("*.py")):
        (module.parent / "__pycache__").touch()
    file = package / "__pycache__"
    blocked = {name: str(file / name) for name in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")}

    def fit(**environment):
        command = [sys.executable, "-c", FIT]
        return subprocess.check_output(command, env=os.environ | environment, text=True).split("\n")

    scores, cache, _ = fit(PYTHONPATH=str(tmp_path), **blocked)
    assert cache == "None"
    usual_scores, usual_cache, _ = fit()
    assert list(Path(usual_cache).glob("smo.*.nbc"))
    assert scores == usual_scores
