"""What the name of a feature column says: its type, its region and its side."""

import re
from collections.abc import Sequence

from adgraph.atlases import aal

HEAD_SIZE = "eTIV"

_SUFFIXES = {
    "volume": "volume",
    "thickness": "thickness",
    "thicknessstd": "thickness SD",
    "subcortical": "subcortical volume",
}
_SIDES = {"lh": "Left", "rh": "Right", "L": "Left", "R": "Right"}
_OTHER_SIDE = {"lh": "rh", "rh": "lh", "L": "R", "R": "L", "Left": "Right", "Right": "Left"}
_SIDE = re.compile(r"^[lr]h(?=_)|^(?:Left|Right)(?=-)|(?<=_)[LR]$")

# FreeSurfer runs words together; a space follows each of these unless it ends the name.
_WORD = re.compile(
    "(caudal|rostral|anterior|posterior|inferior|superior|middle|lateral|medial|transverse"
    "|isthmus|^pars|^frontal|^temporal)(?=.)"
)
_IRREGULAR = {
    "bankssts": "banks of the superior temporal sulcus",
    "Thalamus-Proper": "thalamus",
    "Accumbens-area": "accumbens",
    "Inf-Lat-Vent": "inferior lateral ventricle",
    "VentralDC": "ventral diencephalon",
}


def feature_type(column: str) -> str:
    """`volume` (AAL names too), `thickness`, `thicknessstd`, `subcortical` or `head_size`."""
    if column == HEAD_SIZE:
        return "head_size"
    suffix = column.rpartition("_")[2]
    return suffix if suffix in _SUFFIXES else "volume"


def region(column: str) -> str:
    """The atlas's name for the region: `lh_bankssts`, `Left-Hippocampus` or `Precentral_L`."""
    name, _, suffix = column.rpartition("_")
    return name if suffix in _SUFFIXES else column


def readable_name(column: str) -> str:
    """A name for figures, such as "Left entorhinal (thickness)" or "Left hippocampus"."""
    if column == HEAD_SIZE:
        return "Head size"
    if column in aal.REGIONS:
        return f"{_SIDES[column[-1]]} {aal.STRUCTURES[column[:-2]]}"
    name = region(column)
    measure = "" if name == column else f" ({_SUFFIXES[feature_type(column)]})"
    if name.startswith(("lh_", "rh_")):
        words = _IRREGULAR.get(name[3:]) or _WORD.sub(r"\1 ", name[3:])
        return f"{_SIDES[name[:2]]} {words}{measure}"
    if name.startswith(("Left-", "Right-")):
        side, _, structure = name.partition("-")
        return f"{side} {_IRREGULAR.get(structure) or structure.replace('-', ' ').lower()}"
    return name.replace("-", " ") + measure


def homologues(columns: Sequence[str]) -> list[int]:
    """For each column, the position of the same measure on the other side, or else its own."""
    position = {column: index for index, column in enumerate(columns)}
    mirrored = (_SIDE.sub(lambda side: _OTHER_SIDE[side[0]], column) for column in columns)
    return [position.get(column, index) for index, column in enumerate(mirrored)]
