"""Names in FreeSurfer's Desikan-Killiany parcellation and its subcortical segmentation."""

import re
from pathlib import Path
from typing import Any

from adgraph.atlases.atlas import Atlas, Region

HEMISPHERES = ("lh", "rh")

# In the order of the rows of ?h.aparc.stats.
PARCELS = (
    "bankssts",
    "caudalanteriorcingulate",
    "caudalmiddlefrontal",
    "cuneus",
    "entorhinal",
    "fusiform",
    "inferiorparietal",
    "inferiortemporal",
    "isthmuscingulate",
    "lateraloccipital",
    "lateralorbitofrontal",
    "lingual",
    "medialorbitofrontal",
    "middletemporal",
    "parahippocampal",
    "paracentral",
    "parsopercularis",
    "parsorbitalis",
    "parstriangularis",
    "pericalcarine",
    "postcentral",
    "posteriorcingulate",
    "precentral",
    "precuneus",
    "rostralanteriorcingulate",
    "rostralmiddlefrontal",
    "superiorfrontal",
    "superiorparietal",
    "superiortemporal",
    "supramarginal",
    "frontalpole",
    "temporalpole",
    "transversetemporal",
    "insula",
)

REGIONS = tuple(f"{hemisphere}_{parcel}" for hemisphere in HEMISPHERES for parcel in PARCELS)

# The DKT protocol shares these among their neighbours, which keep their names but not their size.
NOT_IN_DKT = ("bankssts", "frontalpole", "temporalpole")

# The grey nuclei and ventricles. ENIGMA's tables lack the last. FreeSurfer 6 and earlier call the
# thalamus Thalamus-Proper.
STRUCTURES = (
    "Lateral-Ventricle",
    "Thalamus",
    "Caudate",
    "Putamen",
    "Pallidum",
    "Hippocampus",
    "Amygdala",
    "Accumbens-area",
    "Inf-Lat-Vent",
)
SUBCORTICAL = tuple(f"{side}-{name}" for side in ("Left", "Right") for name in STRUCTURES)

_DATA = Path(__file__).parent / "data"
# In the images, each side's parcels are followed by these.
_DRAWN = ("Thalamus", "Caudate", "Putamen", "Pallidum", "Accumbens-area", "Hippocampus", "Amygdala")
# FreeSurfer runs words together; a space follows each of these unless it ends the name.
_WORD = re.compile(
    "(caudal|rostral|anterior|posterior|inferior|superior|middle|lateral|medial|transverse"
    "|isthmus|^pars|^frontal|^temporal)(?=.)"
)
_IRREGULAR = {
    "bankssts": "banks of the superior temporal sulcus",
    "Accumbens-area": "accumbens",
    "Lateral-Ventricle": "lateral ventricle",
    "Inf-Lat-Vent": "inferior lateral ventricle",
}


def _regions() -> dict[str, Region]:
    regions: dict[str, Region] = {}
    drawn = (*PARCELS, *_DRAWN)
    for half, side in enumerate(("Left", "Right")):
        for name in (*PARCELS, *STRUCTURES):
            starts = ("lh_", "rh_") if name in PARCELS else ("Left-", "Right-")
            words = _IRREGULAR.get(name) or _WORD.sub(r"\1 ", name.lower())
            number = half * len(drawn) + drawn.index(name) + 1 if name in drawn else None
            sketched = None if number else 2 * len(drawn) + len(regions)
            own = (starts[1 - half] + name, number, name in PARCELS, sketched)
            regions[starts[half] + name] = Region(f"{side} {words}", *own)
    return regions


def _image() -> Any:
    from nibabel import load  # slow to import

    return load(_DATA / "desikan.nii.gz")


ATLAS = Atlas(
    "desikan68",
    "Desikan-68",
    _regions(),
    _image,
    levels=tuple(range(-24, 20, 6)),
    surfaces=tuple(_DATA / f"desikan_{side}.label.gii.gz" for side in HEMISPHERES),
    slice_note="Nuclei and ventricles are on the MNI template, with the left on the left. The "
    "inferior lateral ventricle is a sketch, as a strip beside the hippocampus.",
    surface_note="Parcels have Desikan's borders, on the inflated fsaverage5 surface.",
)
