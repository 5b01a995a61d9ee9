"""Names in FreeSurfer's Desikan-Killiany parcellation and its subcortical segmentation."""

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
DKT_REGIONS = tuple(region for region in REGIONS if region[3:] not in NOT_IN_DKT)

# The grey nuclei and ventricles that FreeSurfer, ENIGMA and ADNI all report. FreeSurfer 6 and
# earlier call the thalamus Thalamus-Proper.
STRUCTURES = (
    "Lateral-Ventricle",
    "Thalamus",
    "Caudate",
    "Putamen",
    "Pallidum",
    "Hippocampus",
    "Amygdala",
    "Accumbens-area",
)
SUBCORTICAL = tuple(f"{side}-{name}" for side in ("Left", "Right") for name in STRUCTURES)
