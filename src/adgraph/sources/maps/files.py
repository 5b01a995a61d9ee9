"""Which files give AAL-90 features. Standard library only: this runs whenever a study starts."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from adgraph.sources.maps.kinds import (
    CLINICA,
    CLINICA_SEGMENTATION,
    IMAGE_SUFFIX,
    UNNAMED,
    UNUSABLE,
    USABLE,
    Kind,
    kind_of,
)

_OWN_TABLE = "aal90.tsv"


@dataclass(frozen=True)
class Source:
    """A folder, a table, or (with no `path`) all the images that were named one by one."""

    path: Path | None
    images: dict[Kind, list[Path]] = field(default_factory=dict)
    table: Path | None = None


def input_files(paths: Iterable[Path | str]) -> list[Path]:
    """Every file whose content or presence can change the features, apart from the atlas."""
    files = []
    for source in find_sources(paths):
        files += [source.table] if source.table else []
        files += [image for images in source.images.values() for image in images]
    return sorted(set(files))


def find_sources(paths: Iterable[Path | str]) -> list[Source]:
    sources, named = [], []
    for path in dict.fromkeys(map(Path, paths)):
        if path.is_dir():
            images = _best_kinds(images_under(path))
            if images.keys() <= {UNNAMED} and (path / _OWN_TABLE).exists():
                sources.append(Source(path, table=path / _OWN_TABLE))
            else:
                sources.append(Source(path, images))
        elif IMAGE_SUFFIX.search(path.name):
            named.append(path)
        else:
            sources.append(Source(path, table=path))
    return [*sources, Source(None, _best_kinds(named))] if named else sources


def _best_kinds(images: Iterable[Path]) -> dict[Kind, list[Path]]:
    """The modulated maps; failing that, the near misses; failing that, any images."""
    by_kind = defaultdict(list)
    for image in images:
        by_kind[kind_of(image)].append(image)
    if CLINICA in by_kind:
        by_kind.pop(CLINICA_SEGMENTATION, None)
    for kinds in ((*USABLE, CLINICA_SEGMENTATION), UNUSABLE, (UNNAMED,)):
        if found := {kind: sorted(by_kind[kind]) for kind in kinds if kind in by_kind}:
            return found
    return {}


def images_under(folder: Path) -> Iterator[Path]:
    """Follows links, except back into a folder that holds them. Leaves out hidden names."""
    for parent, folders, files in os.walk(folder, followlinks=True):
        here = Path(parent)
        if here.is_symlink() and _loops(here, folder):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (here / name for name in files if name[0] != "." and IMAGE_SUFFIX.search(name))


def _loops(link: Path, root: Path) -> bool:
    passed = link.parents[: len(link.parts) - len(root.parts)]
    return any(folder.resolve().is_relative_to(link.resolve()) for folder in passed)
