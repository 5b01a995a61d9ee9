"""File hashes, cached so that scans are not read at every start."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from adgraph.pipeline.step import STATE

_CACHE = STATE / "hashes.json"
# A file written this recently could change again within the same tick of its clock.
_SETTLED_NS = 2 * 10**9


def files_under(path: str | Path) -> list[str]:
    """The files in a folder, or the path itself if it is no folder."""
    walk = list(os.walk(path))
    found = [f"{folder}/{name}" for folder, _, names in walk for name in names if name[0] != "."]
    return sorted(found) if walk else [os.fspath(path)]


class Hashes:
    """The cache is keyed on the inode's change time too, which no copy or `touch` can set back."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[str, str]] = {}
        self._changed = False
        with suppress(OSError, ValueError):
            self._known = json.loads(_CACHE.read_bytes())

    def of_file(self, path: str | Path) -> str | None:
        """None if it cannot be read."""
        name = os.fspath(path)
        try:
            stat = os.stat(name)  # noqa: PTH116  (Path objects would double the time of a start)
            identity = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"
            if name in self._known and self._known[name][0] == identity:
                return self._known[name][1]
            with Path(name).open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError:
            return None
        if time.time_ns() - stat.st_ctime_ns > _SETTLED_NS:
            self._known[name] = (identity, digest)
            self._changed = True
        return digest

    def of_files(self, paths: Iterable[str]) -> str:
        """One hash of these files' names and contents."""
        listing = json.dumps([(path, self.of_file(path)) for path in paths])
        return hashlib.sha256(listing.encode()).hexdigest()

    def save(self) -> None:
        if self._changed:
            draft = _CACHE.with_suffix(f".{os.getpid()}")
            with suppress(OSError):
                draft.write_text(json.dumps(self._known))
                draft.replace(_CACHE)
