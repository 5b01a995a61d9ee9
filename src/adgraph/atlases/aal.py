"""The 90 cerebral regions of the original AAL (Tzourio-Mazoyer et al. 2002), in its order."""

from typing import Any

from adgraph.atlases.atlas import Atlas, Region

STRUCTURES = {
    "Precentral": "precentral gyrus",
    "Frontal_Sup": "superior frontal gyrus",
    "Frontal_Sup_Orb": "orbital superior frontal gyrus",
    "Frontal_Mid": "middle frontal gyrus",
    "Frontal_Mid_Orb": "orbital middle frontal gyrus",
    "Frontal_Inf_Oper": "opercular inferior frontal gyrus",
    "Frontal_Inf_Tri": "triangular inferior frontal gyrus",
    "Frontal_Inf_Orb": "orbital inferior frontal gyrus",
    "Rolandic_Oper": "Rolandic operculum",
    "Supp_Motor_Area": "supplementary motor area",
    "Olfactory": "olfactory cortex",
    "Frontal_Sup_Medial": "medial superior frontal gyrus",
    "Frontal_Med_Orb": "medial orbitofrontal cortex",
    "Rectus": "gyrus rectus",
    "Insula": "insula",
    "Cingulum_Ant": "anterior cingulate",
    "Cingulum_Mid": "middle cingulate",
    "Cingulum_Post": "posterior cingulate",
    "Hippocampus": "hippocampus",
    "ParaHippocampal": "parahippocampal gyrus",
    "Amygdala": "amygdala",
    "Calcarine": "calcarine cortex",
    "Cuneus": "cuneus",
    "Lingual": "lingual gyrus",
    "Occipital_Sup": "superior occipital gyrus",
    "Occipital_Mid": "middle occipital gyrus",
    "Occipital_Inf": "inferior occipital gyrus",
    "Fusiform": "fusiform gyrus",
    "Postcentral": "postcentral gyrus",
    "Parietal_Sup": "superior parietal lobule",
    "Parietal_Inf": "inferior parietal lobule",
    "SupraMarginal": "supramarginal gyrus",
    "Angular": "angular gyrus",
    "Precuneus": "precuneus",
    "Paracentral_Lobule": "paracentral lobule",
    "Caudate": "caudate",
    "Putamen": "putamen",
    "Pallidum": "pallidum",
    "Thalamus": "thalamus",
    "Heschl": "Heschl’s gyrus",
    "Temporal_Sup": "superior temporal gyrus",
    "Temporal_Pole_Sup": "superior temporal pole",
    "Temporal_Mid": "middle temporal gyrus",
    "Temporal_Pole_Mid": "middle temporal pole",
    "Temporal_Inf": "inferior temporal gyrus",
}

REGIONS = tuple(f"{structure}_{side}" for structure in STRUCTURES for side in "LR")


def _region(name: str, number: int) -> Region:
    structure, side = name[:-2], name[-1]
    word, other = ("Left", "R") if side == "L" else ("Right", "L")
    return Region(f"{word} {STRUCTURES[structure]}", f"{structure}_{other}", number)


def _image() -> Any:
    from adgraph.atlases.aal_image import label_image  # nibabel is slow to import

    return label_image()


ATLAS = Atlas("aal90", "AAL-90", {r: _region(r, n) for n, r in enumerate(REGIONS, 1)}, _image)
