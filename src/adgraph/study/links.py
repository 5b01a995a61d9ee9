"""The links by which a study reaches its inputs, so that no path or ID enters git."""

import os
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from adgraph.errors import StudyError

RAW = Path("data/raw")


def distinct_tails(paths: Sequence[Path]) -> dict[Path, tuple[str, ...]]:
    """The fewest last parts that tell the paths apart. They may hold a subject's ID."""
    whole = {_as_named(path): path for path in paths}
    for depth in count(1):
        tails = {given: (("_",) * depth + at.parts[1:])[-depth:] for at, given in whole.items()}
        if len(set(tails.values())) == len(tails):
            break
    # A pattern's * skips names that start with a dot.
    return {
        path: tuple(re.sub(r"^\.", "_.", part) for part in tail) for path, tail in tails.items()
    }


def check_free(study: Path, place: Path, paths: Sequence[Path]) -> bool:
    """Whether `place` is free for links. It is not needed if it is the one input itself."""
    if not os.path.lexists(study / place):
        return True
    if len(paths) == 1 and (study / place).exists() and (study / place).samefile(paths[0]):
        return False
    raise StudyError(
        f"{study / place} is there already, and is where the study links to its inputs. Rename "
        "it, or choose another folder for the study."
    )


def link(study: Path, place: Path, path: Path) -> None:
    """The link follows the user's path, and not the file that it leads to today.

    It is relative if the path is, or lies beside the study: the two then move and copy together.
    """
    (study / place).parent.mkdir(parents=True, exist_ok=True)
    target, home = _as_named(path), _as_named(study)
    if not path.is_absolute() or target.is_relative_to(home.parent):
        relative = Path(os.path.relpath(target, (home / place).parent))
        reached = (study / place).parent / relative
        # The way up leads elsewhere if the study's own folder is a link.
        target = relative if reached.exists() and reached.samefile(path) else target
    (study / place).symlink_to(target)


def _as_named(path: Path) -> Path:
    """An absolute path with its links kept, but for those that a `..` leaves again."""
    parts = path.absolute().parts
    last = max((place + 1 for place, part in enumerate(parts) if part == ".."), default=1)
    return Path(*parts[:last]).resolve().joinpath(*parts[last:])
