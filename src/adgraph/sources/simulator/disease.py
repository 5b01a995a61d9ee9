"""Where the simulated disease takes grey matter, and how far each class has progressed.

The pattern follows the usual course of Alzheimer's disease: the medial temporal lobe, then the
lateral temporal and the parietal cortex. `STAGE` and the two gains were set so that logistic
regression scores about what linear models do on ADNI (see docs/simulator.md).
"""

# A person's severity is normal around the stage of their class.
STAGE = {"NC": 0.0, "MCIn": 0.2, "MCIp": 0.76, "AD": 1.0}
SEVERITY_SD = 0.3

# The share of converters among people who are labelled only MCI.
CONVERTERS = 43 / 99

# The loss at severity 1 where the pattern is 1, in units of a region's spread.
AAL_GAIN = 1.65
FREESURFER_GAIN = 1.35

AAL_PATTERN = {
    "Hippocampus": 1.0,
    "Amygdala": 0.9,
    "ParaHippocampal": 0.8,
    "Temporal_Inf": 0.6,
    "Temporal_Mid": 0.6,
    "Fusiform": 0.5,
    "Temporal_Pole_Mid": 0.4,
    "Angular": 0.4,
    "Precuneus": 0.4,
    "Cingulum_Post": 0.4,
}
THICKNESS_PATTERN = {
    "entorhinal": 1.0,
    "inferiortemporal": 0.6,
    "middletemporal": 0.6,
    "parahippocampal": 0.5,
    "fusiform": 0.5,
    "temporalpole": 0.5,
    "inferiorparietal": 0.4,
    "precuneus": 0.4,
    "isthmuscingulate": 0.4,
}
# Volume also varies with surface area, which hides part of the same thinning.
VOLUME_PATTERN = {parcel: 0.8 * loss for parcel, loss in THICKNESS_PATTERN.items()}
SUBCORTICAL_PATTERN = {"Hippocampus": 1.2, "Amygdala": 1.0, "Lateral-Ventricle": -0.5}
HORN_PATTERN = {"Inf-Lat-Vent": -0.9}
