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


def origin(path: Path) -> Path:
    """The input under the user's own names, since its folders may name the person or the visit.

    A study's link, data/raw/<set>/<last parts of the path>, is followed, unless it leads to other
    names: those of a store such as git-annex, which mean nothing.
    """
    if path.parts[:2] == ("data", "raw"):
        own, target = path.parts[3:], path.resolve()
        return target if not own or target.parts[-len(own) :] == own else Path(*own)
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
