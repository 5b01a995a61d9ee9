"""The abbreviations and the terms that a report may use, spelled out."""

import re

from adgraph.data.labels import standard_label

# As they follow a number of people.
_DIAGNOSES = {
    "AD": "with Alzheimer’s disease",
    "NC": "normal controls",
    "MCI": "with mild cognitive impairment",
    "MCIp": "with mild cognitive impairment that progressed to dementia",
    "MCIn": "with mild cognitive impairment that did not progress",
}
TERMS = {
    "AAL": "The Automated Anatomical Labeling atlas, of which 90 regions are used.",
    "AD": "Alzheimer’s disease.",
    "ADAS": "The Alzheimer’s Disease Assessment Scale, a test of cognition.",
    "ADNI": "The Alzheimer’s Disease Neuroimaging Initiative.",
    "AGNN": "Attention-based graph neural network.",
    "ANOVA": "Analysis of variance, which here ranks each region by itself.",
    "APOE": "The gene for apolipoprotein E, whose allele ε4 raises the risk of Alzheimer’s "
    "disease.",
    "AUC": "The area under the ROC curve: the chance that a case gets a higher score than a "
    "non-case. 50% is chance.",
    "Balanced accuracy": "The mean, over the classes, of the share of each that is classified"
    " rightly. Unequal classes do not flatter it.",
    "Block": "A set of features of one kind, such as cortical thickness or spinal fluid.",
    "Brier score": "The mean squared error of a probability. Lower is better.",
    "C-index": "The share of pairs of people in which the one with the higher predicted risk "
    "had the event first. 50% is chance.",
    "CDR": "The Clinical Dementia Rating.",
    "ComBat": "A method that removes differences between sites or scanners.",
    "Cross-validation": "The people are dealt into folds, and each fold is predicted by a "
    "model that was fitted on the others. If it is nested, further folds "
    "within those choose the model’s settings.",
    "CSF": "Cerebrospinal fluid.",
    "Desikan": "FreeSurfer’s Desikan-Killiany atlas of 68 cortical regions.",
    "DKT": "The Desikan-Killiany-Tourville atlas of 62 cortical regions.",
    "FDG": "Fluorodeoxyglucose, a tracer of the brain’s use of glucose.",
    "Feature": "One measure of a person, such as the thickness of one region.",
    "Fusion": "A linear model that learns how much to trust each block of features.",
    "GCN": "Graph convolutional network: a classifier that lets like subjects inform each other.",
    "GLCN": "Graph learning-convolutional network.",
    "Graph matching": "The feature selection of Liu et al., which keeps the relations between"
    " pairs and triples of subjects.",
    "Holm": "A correction of p-values for the number of tests.",
    "IDGCN": "The interpretable dynamic graph convolutional network of Zhu et al.",
    "LASSO": "Least absolute shrinkage and selection operator: a regression that keeps few "
    "features.",
    "Log loss": "The mean of minus the log of the probability given to the true class. Lower "
    "is better.",
    "MCI": "Mild cognitive impairment. In a task, it takes in MCIp and MCIn.",
    "MCIn": "Mild cognitive impairment that did not progress to dementia.",
    "MCIp": "Mild cognitive impairment that progressed to dementia.",
    "MMSE": "The Mini-Mental State Examination.",
    "MNI": "The standard space of the Montreal Neurological Institute.",
    "MRI": "Magnetic resonance imaging.",
    "NC": "Normal controls.",
    "PET": "Positron emission tomography.",
    "Positive class": "The class that sensitivity refers to. The task’s name may list it second.",
    "R²": "The share of the outcome’s variance that the predictions explain.",
    "RFS-LDA": "Robust feature-sample linear discriminant analysis.",
    "RMSE": "The root of the mean squared error.",
    "ROC": "Receiver operating characteristic: sensitivity against false alarms, as the "
    "threshold moves.",
    "SD": "Standard deviation.",
    "Sensitivity": "The share of the positive class that is classified as such.",
    "Specificity": "The share of the others that is classified as not of the positive class.",
    "SVM": "Support vector machine. A multi-kernel one weighs each kind of feature as a whole.",
    "TRIPOD": "Transparent Reporting of a multivariable prediction model for Individual "
    "Prognosis Or Diagnosis. TRIPOD+AI is its version of 2024.",
}


def spelled_out(label: str) -> str:
    """A class, as it follows its number of people."""
    words = _DIAGNOSES.get(standard_label(label) or "")
    return f"{words} ({label})" if words else f"labelled {label}"


def terms_in(text: str) -> dict[str, str]:
    def is_used(term: str) -> bool:
        """A block may be called csf, but `ad` and `sd` would be other words."""
        return bool(re.search(rf"\b{re.escape(term)}s?(?![A-Za-z])", text, re.I * (len(term) > 2)))

    return {term: meaning for term, meaning in TERMS.items() if is_used(term)}
