"""What makes a folder a study."""

from pathlib import Path

from adgraph.errors import StudyError


def require_study(folder: Path) -> None:
    if not all((folder / name).is_file() for name in ("params.yaml", "Snakefile")):
        raise StudyError(f"{folder} is no study folder. Make one with `adgraph init`.")
