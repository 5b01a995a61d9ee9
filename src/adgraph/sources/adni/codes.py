"""The column codes of ADNI's UCSFFSX tables: ST24CV is the left entorhinal's volume."""

from adgraph.sources.freesurfer.layout import HEAD_SIZE

# Left and right. The numbers follow the alphabet, not FreeSurfer's order.
_PARCELS = {
    "bankssts": (13, 72),
    "caudalanteriorcingulate": (14, 73),
    "caudalmiddlefrontal": (15, 74),
    "cuneus": (23, 82),
    "entorhinal": (24, 83),
    "frontalpole": (25, 84),
    "fusiform": (26, 85),
    "inferiorparietal": (31, 90),
    "inferiortemporal": (32, 91),
    "isthmuscingulate": (34, 93),
    "lateraloccipital": (35, 94),
    "lateralorbitofrontal": (36, 95),
    "lingual": (38, 97),
    "medialorbitofrontal": (39, 98),
    "middletemporal": (40, 99),
    "paracentral": (43, 102),
    "parahippocampal": (44, 103),
    "parsopercularis": (45, 104),
    "parsorbitalis": (46, 105),
    "parstriangularis": (47, 106),
    "pericalcarine": (48, 107),
    "postcentral": (49, 108),
    "posteriorcingulate": (50, 109),
    "precentral": (51, 110),
    "precuneus": (52, 111),
    "rostralanteriorcingulate": (54, 113),
    "rostralmiddlefrontal": (55, 114),
    "superiorfrontal": (56, 115),
    "superiorparietal": (57, 116),
    "superiortemporal": (58, 117),
    "supramarginal": (59, 118),
    "temporalpole": (60, 119),
    "transversetemporal": (62, 121),
    "insula": (129, 130),
}
_STRUCTURES = {
    "Accumbens-area": (11, 70),
    "Amygdala": (12, 71),
    "Caudate": (16, 75),
    "Hippocampus": (29, 88),
    "Inf-Lat-Vent": (30, 89),
    "Lateral-Ventricle": (37, 96),
    "Pallidum": (42, 101),
    "Putamen": (53, 112),
    "Thalamus": (61, 120),
}
_MEASURES = {"volume": "CV", "thickness": "TA", "thicknessstd": "TS", "area": "SA"}

CODES = {
    HEAD_SIZE: "ST10CV",
    **{
        f"{side}_{parcel}_{kind}": f"ST{number}{suffix}"
        for parcel, numbers in _PARCELS.items()
        for side, number in zip(("lh", "rh"), numbers, strict=True)
        for kind, suffix in _MEASURES.items()
    },
    **{
        f"{side}-{structure}_subcortical": f"ST{number}SV"
        for structure, numbers in _STRUCTURES.items()
        for side, number in zip(("Left", "Right"), numbers, strict=True)
    },
}
