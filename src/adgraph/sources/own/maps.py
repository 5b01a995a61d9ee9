"""Which images a block of maps is made from. Standard library only: every start runs this."""

from collections.abc import Iterable
from pathlib import Path

from adgraph.sources.maps.files import images_under
from adgraph.sources.maps.kinds import USABLE, kind_of


def maps_in(paths: Iterable[Path]) -> dict[Path | None, list[Path]]:
    """By folder, or under None if named one by one. Modulated grey matter hides other images."""
    found: dict[Path | None, list[Path]] = {}
    for path in paths:
        images = sorted(images_under(path)) if path.is_dir() else [path]
        grey_matter = [image for image in images if kind_of(image) in USABLE]
        found.setdefault(path if path.is_dir() else None, []).extend(grey_matter or images)
    return found
