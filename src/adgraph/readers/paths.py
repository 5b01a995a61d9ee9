"""The paths under `data` in params.yaml, which may be patterns."""

from collections.abc import Iterable
from glob import glob
from pathlib import Path


def expand(patterns: Iterable[str]) -> list[Path]:
    """A pattern that matches nothing stays as it is, so that it is reported as missing."""
    paths = []
    for pattern in patterns:
        matches = [] if Path(pattern).exists() else sorted(glob(pattern))  # noqa: PTH207
        paths += [Path(path) for path in matches or [pattern]]
    return paths
