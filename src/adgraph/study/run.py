"""`adgraph run`."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from adgraph.errors import StudyError


def require_study(folder: Path) -> None:
    if not all((folder / name).is_file() for name in ("params.yaml", "Snakefile")):
        raise StudyError(f"{folder} is no study folder. Make one with `adgraph init`.")


def run_study(folder: Path, cores: int | None) -> NoReturn:
    """Become Snakemake, so that signals and the exit status are its own."""
    require_study(folder)
    os.chdir(folder)
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", "--cores", str(cores or "all")])
