"""The list that names the voxel values of a copy of the AAL."""

import re
from collections.abc import Collection
from pathlib import Path

from adgraph.atlases.aal import REGIONS
from adgraph.errors import StudyError

_LATER_VERSION = re.compile(r"Frontal_(?:Sup|Mid)_2_[LR]|OFC(?:med|ant|post|lat)_[LR]")
_NAMES = {name.lower(): name for name in REGIONS}


def atlas_files(image: Path) -> list[Path]:
    """The image, then every place where its label list is looked for, the preferred first."""
    lists = []
    for place in dict.fromkeys((image, image.resolve() if image.is_symlink() else image)):
        stem = re.sub(r"\.(nii(\.gz)?|img|hdr)$", "", place.name)
        names = [stem + suffix for suffix in (".xml", ".txt", ".nii.txt", ".tsv", ".csv")]
        lists += [place.with_name(name) for name in (*names, "ROI_MNI_V4.txt")]
    return list(dict.fromkeys([image, *lists]))


def is_later_version(text: str) -> bool:
    """Whether `text` names a region that only AAL2 and AAL3 have."""
    return _LATER_VERSION.search(text) is not None


def voxel_values(image: Path, present: Collection[int]) -> list[int]:
    """The value of each of `REGIONS` in an image that holds the values `present`."""
    path = next((path for path in atlas_files(image)[1:] if path.is_file()), None)
    if path is None:
        raise StudyError(
            f"{image}: there is no label list beside this atlas, so its regions have no names. "
            f"Put the list that came with it there, as {atlas_files(image)[1].name} or "
            f"{atlas_files(image)[2].name}."
        )
    text = path.read_text(encoding="latin-1")
    if is_later_version(text):
        raise StudyError(
            f"{path}: this is AAL2 or AAL3, whose first 90 regions are not those of AAL-90. "
            "Name the original 116-region AAL, or leave aal90.atlas empty for the built-in copy."
        )
    numbers = _numbers_by_name(text.split("<label") if path.suffix == ".xml" else text.splitlines())
    if missing := [name for name in REGIONS if name not in numbers]:
        raise StudyError(
            f"{path}: {len(missing)} of the 90 AAL regions are not listed, such as {missing[0]}. "
            "Use the list that came with the original AAL."
        )
    # Some lists give both numberings, 1-116 and 2001-9170.
    for values in zip(*(numbers[name] for name in REGIONS), strict=False):
        if len(set(values) - {0}) == len(REGIONS) and all(value in present for value in values):
            return list(values)
    raise StudyError(
        f"{image}: some of the voxel values that {path.name} lists are not in this image. "
        "Use the original 116-region AAL together with its own list."
    )


def _numbers_by_name(entries: list[str]) -> dict[str, list[int]]:
    numbers: dict[str, list[int]] = {}
    for entry in entries:
        words = re.findall(r"\w+", entry, re.ASCII)
        name = next((_NAMES[word.lower()] for word in words if word.lower() in _NAMES), None)
        if name in numbers:
            # Early lists call both the lateral and the medial orbital region Frontal_Mid_Orb.
            name = name.replace("Mid_Orb", "Med_Orb")
        if name:
            numbers[name] = [int(word) for word in words if word.isdigit()]
    return numbers
