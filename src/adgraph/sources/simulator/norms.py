"""Typical regions of a healthy 70-year-old with a head of 1.5 litres.

FreeSurfer's measures come from a regression of their logarithms in 231 people aged 55 and over
of the IXI data set (brain-development.org/ixi-dataset, CC BY-SA 3.0). AAL volumes are the grey
matter of the ICBM 152 2009a template (Fonov et al. 2011) in each region, times 0.72 for a smaller
and older brain; their spreads and slopes are assumptions.
"""

from typing import NamedTuple


class Norm(NamedTuple):
    """Medians in mm^3 or mm. The rest is on the log scale, so 0.05 is about 5%."""

    lobe: str
    left: float
    right: float
    spread: float
    head_size_slope: float
    per_decade: float


VOLUME = {
    "bankssts": Norm("temporal", 2088, 1898, 0.141, 0.62, -0.052),
    "caudalanteriorcingulate": Norm("limbic", 1421, 1632, 0.244, 0.84, -0.047),
    "caudalmiddlefrontal": Norm("frontal", 5276, 5017, 0.136, 0.97, -0.055),
    "cuneus": Norm("occipital", 2463, 2667, 0.158, 0.67, -0.036),
    "entorhinal": Norm("limbic", 1925, 1768, 0.148, 0.46, -0.037),
    "fusiform": Norm("temporal", 8172, 7903, 0.100, 0.63, -0.043),
    "inferiorparietal": Norm("parietal", 10025, 12073, 0.119, 0.72, -0.049),
    "inferiortemporal": Norm("temporal", 9810, 9332, 0.115, 0.86, -0.032),
    "isthmuscingulate": Norm("limbic", 2110, 1930, 0.133, 0.79, -0.068),
    "lateraloccipital": Norm("occipital", 10218, 10579, 0.115, 0.65, -0.050),
    "lateralorbitofrontal": Norm("frontal", 6624, 6500, 0.079, 0.75, -0.047),
    "lingual": Norm("occipital", 5133, 5523, 0.136, 0.53, -0.058),
    "medialorbitofrontal": Norm("frontal", 4505, 4750, 0.092, 0.68, -0.036),
    "middletemporal": Norm("temporal", 9387, 10273, 0.087, 0.76, -0.047),
    "parahippocampal": Norm("limbic", 1829, 1741, 0.137, 0.29, -0.041),
    "paracentral": Norm("frontal", 2897, 3163, 0.123, 0.74, -0.059),
    "parsopercularis": Norm("frontal", 3775, 3169, 0.130, 0.78, -0.064),
    "parsorbitalis": Norm("frontal", 2055, 2384, 0.116, 0.67, -0.062),
    "parstriangularis": Norm("frontal", 3005, 3489, 0.142, 0.69, -0.051),
    "pericalcarine": Norm("occipital", 1605, 1809, 0.200, 0.49, -0.037),
    "postcentral": Norm("parietal", 8062, 7688, 0.104, 0.77, -0.045),
    "posteriorcingulate": Norm("limbic", 2486, 2573, 0.137, 0.76, -0.068),
    "precentral": Norm("frontal", 10963, 10736, 0.093, 0.65, -0.062),
    "precuneus": Norm("parietal", 7772, 8149, 0.094, 0.84, -0.065),
    "rostralanteriorcingulate": Norm("limbic", 2157, 1629, 0.209, 1.07, -0.052),
    "rostralmiddlefrontal": Norm("frontal", 12842, 13168, 0.088, 0.84, -0.046),
    "superiorfrontal": Norm("frontal", 18978, 18292, 0.090, 0.78, -0.048),
    "superiorparietal": Norm("parietal", 11091, 10868, 0.101, 0.85, -0.052),
    "superiortemporal": Norm("temporal", 10668, 10074, 0.099, 0.66, -0.047),
    "supramarginal": Norm("parietal", 9536, 8695, 0.111, 0.83, -0.043),
    "frontalpole": Norm("frontal", 835, 1013, 0.138, 0.41, -0.035),
    "temporalpole": Norm("temporal", 2319, 2310, 0.140, 0.43, -0.042),
    "transversetemporal": Norm("temporal", 933, 733, 0.172, 0.90, -0.075),
    "insula": Norm("limbic", 6234, 6190, 0.093, 0.74, -0.042),
}

THICKNESS = {
    "bankssts": Norm("temporal", 2.34, 2.42, 0.074, 0.05, -0.042),
    "caudalanteriorcingulate": Norm("limbic", 2.56, 2.44, 0.088, -0.13, -0.025),
    "caudalmiddlefrontal": Norm("frontal", 2.41, 2.38, 0.055, 0.03, -0.037),
    "cuneus": Norm("occipital", 1.70, 1.71, 0.081, 0.02, -0.025),
    "entorhinal": Norm("limbic", 3.30, 3.32, 0.080, -0.08, -0.044),
    "fusiform": Norm("temporal", 2.56, 2.55, 0.063, 0.01, -0.039),
    "inferiorparietal": Norm("parietal", 2.32, 2.34, 0.051, 0.00, -0.035),
    "inferiortemporal": Norm("temporal", 2.72, 2.72, 0.045, 0.04, -0.028),
    "isthmuscingulate": Norm("limbic", 2.25, 2.28, 0.076, -0.06, -0.035),
    "lateraloccipital": Norm("occipital", 2.04, 2.11, 0.052, 0.06, -0.031),
    "lateralorbitofrontal": Norm("frontal", 2.60, 2.54, 0.050, -0.04, -0.032),
    "lingual": Norm("occipital", 1.80, 1.83, 0.062, -0.01, -0.026),
    "medialorbitofrontal": Norm("frontal", 2.30, 2.35, 0.058, -0.07, -0.038),
    "middletemporal": Norm("temporal", 2.74, 2.78, 0.048, 0.05, -0.033),
    "parahippocampal": Norm("limbic", 2.68, 2.63, 0.107, -0.13, -0.028),
    "paracentral": Norm("frontal", 2.15, 2.12, 0.086, -0.02, -0.050),
    "parsopercularis": Norm("frontal", 2.42, 2.39, 0.057, 0.02, -0.042),
    "parsorbitalis": Norm("frontal", 2.61, 2.60, 0.066, -0.03, -0.041),
    "parstriangularis": Norm("frontal", 2.34, 2.34, 0.062, 0.00, -0.038),
    "pericalcarine": Norm("occipital", 1.43, 1.44, 0.075, 0.00, -0.018),
    "postcentral": Norm("parietal", 1.92, 1.90, 0.062, 0.08, -0.040),
    "posteriorcingulate": Norm("limbic", 2.36, 2.36, 0.070, 0.01, -0.035),
    "precentral": Norm("frontal", 2.27, 2.24, 0.074, 0.01, -0.059),
    "precuneus": Norm("parietal", 2.18, 2.19, 0.061, 0.03, -0.050),
    "rostralanteriorcingulate": Norm("limbic", 2.65, 2.76, 0.083, -0.14, -0.034),
    "rostralmiddlefrontal": Norm("frontal", 2.30, 2.28, 0.047, -0.05, -0.031),
    "superiorfrontal": Norm("frontal", 2.57, 2.57, 0.046, -0.05, -0.041),
    "superiorparietal": Norm("parietal", 2.07, 2.05, 0.051, 0.02, -0.028),
    "superiortemporal": Norm("temporal", 2.60, 2.63, 0.056, 0.04, -0.040),
    "supramarginal": Norm("parietal", 2.39, 2.38, 0.050, 0.01, -0.038),
    "frontalpole": Norm("frontal", 2.65, 2.66, 0.097, -0.11, -0.016),
    "temporalpole": Norm("temporal", 3.61, 3.63, 0.075, -0.01, -0.030),
    "transversetemporal": Norm("temporal", 2.09, 2.12, 0.121, 0.11, -0.063),
    "insula": Norm("limbic", 2.75, 2.76, 0.066, -0.01, -0.045),
}

SUBCORTICAL = {
    "Lateral-Ventricle": Norm("ventricle", 12979, 12018, 0.354, 2.08, 0.339),
    "Thalamus": Norm("deep", 6806, 6394, 0.073, 0.63, -0.050),
    "Caudate": Norm("deep", 3019, 3181, 0.100, 0.67, 0.016),
    "Putamen": Norm("deep", 4018, 4109, 0.086, 0.57, -0.021),
    "Pallidum": Norm("deep", 1835, 1796, 0.092, 0.48, -0.018),
    "Hippocampus": Norm("limbic", 3699, 3782, 0.079, 0.59, -0.068),
    "Amygdala": Norm("limbic", 1328, 1570, 0.101, 0.57, -0.049),
    "Accumbens-area": Norm("deep", 312, 426, 0.189, 0.52, -0.073),
}

HORN = {"Inf-Lat-Vent": Norm("ventricle", 407, 409, 0.523, 1.59, 0.349)}

AAL = {
    name: Norm(lobe, left, right, spread=0.09, head_size_slope=0.7, per_decade=-0.05)
    for name, (lobe, left, right) in {
        "Precentral": ("frontal", 9040, 8580),
        "Frontal_Sup": ("frontal", 9440, 10530),
        "Frontal_Sup_Orb": ("frontal", 2770, 2990),
        "Frontal_Mid": ("frontal", 14690, 14920),
        "Frontal_Mid_Orb": ("frontal", 2810, 3490),
        "Frontal_Inf_Oper": ("frontal", 3160, 4250),
        "Frontal_Inf_Tri": ("frontal", 7550, 5300),
        "Frontal_Inf_Orb": ("frontal", 5910, 5870),
        "Rolandic_Oper": ("frontal", 3510, 4280),
        "Supp_Motor_Area": ("frontal", 6340, 6950),
        "Olfactory": ("frontal", 1180, 1120),
        "Frontal_Sup_Medial": ("frontal", 8560, 6610),
        "Frontal_Med_Orb": ("frontal", 2630, 3240),
        "Rectus": ("frontal", 2940, 2580),
        "Insula": ("limbic", 7730, 7590),
        "Cingulum_Ant": ("limbic", 5730, 4870),
        "Cingulum_Mid": ("limbic", 7490, 8310),
        "Cingulum_Post": ("limbic", 1360, 670),
        "Hippocampus": ("limbic", 3720, 3320),
        "ParaHippocampal": ("limbic", 3790, 4660),
        "Amygdala": ("limbic", 1030, 1130),
        "Calcarine": ("occipital", 8120, 5740),
        "Cuneus": ("occipital", 4790, 4210),
        "Lingual": ("occipital", 7320, 7720),
        "Occipital_Sup": ("occipital", 3280, 3460),
        "Occipital_Mid": ("occipital", 9020, 6470),
        "Occipital_Inf": ("occipital", 2750, 2720),
        "Fusiform": ("temporal", 9140, 9920),
        "Postcentral": ("parietal", 9960, 9380),
        "Parietal_Sup": ("parietal", 5110, 5370),
        "Parietal_Inf": ("parietal", 7810, 4520),
        "SupraMarginal": ("parietal", 3940, 6440),
        "Angular": ("parietal", 3430, 5470),
        "Precuneus": ("parietal", 11120, 9820),
        "Paracentral_Lobule": ("frontal", 3020, 1990),
        "Caudate": ("deep", 3910, 3890),
        "Putamen": ("deep", 3170, 3250),
        "Pallidum": ("deep", 440, 530),
        "Thalamus": ("deep", 3820, 3680),
        "Heschl": ("temporal", 900, 1000),
        "Temporal_Sup": ("temporal", 8140, 10310),
        "Temporal_Pole_Sup": ("temporal", 4180, 3810),
        "Temporal_Mid": ("temporal", 17960, 16530),
        "Temporal_Pole_Mid": ("temporal", 2970, 3720),
        "Temporal_Inf": ("temporal", 11580, 13680),
    }.items()
}
