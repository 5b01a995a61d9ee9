"""`adgraph run`."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from adgraph.pipeline.folder import require_study


def run_study(folder: Path, cores: int | None) -> NoReturn:
    """Become Snakemake, so that signals and the exit status are its own."""
    require_study(folder)
    os.chdir(folder)
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", "--cores", str(cores or "all")])
