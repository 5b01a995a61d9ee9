"""Where each item of TRIPOD+AI (Collins et al. 2024) is answered, or that the author must."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from adgraph.report.blocks import Blocks, Table

# The item and its topic; the places that may answer it; and what no program can know of it.
_ITEMS = [
    ("1", "Title", "", "All"),
    ("2", "Abstract", "Findings", "The abstract itself"),
    ("3a–c", "Background", "", "The setting, the intended users, and known inequalities"),
    ("4", "Objectives", "tasks", "The aims"),
    ("5a–b", "Sources and dates of the data", "software", "The cohorts’ design, and their dates"),
    (
        "6a–c",
        "Setting, eligibility and treatments",
        "sites exclusions",
        "Eligibility and treatments",
    ),
    ("7", "Preparation of the data", "Quality*", "The preprocessing of the scans"),
    ("8a–c", "Outcome", "tasks", "Its definition, its assessors, and blinding"),
    ("9a–c", "Predictors", "inputs Methods", "Why these, how they were measured, and blinding"),
    ("10", "Sample size", "flow Methods", "Why it is enough"),
    ("11", "Missing data", "missing held_out_inputs Methods", ""),
    (
        "12a–c",
        "Use of the data, handling of predictors, and the model",
        "settings Methods",
        "Whether the primary method was chosen beforehand",
    ),
    ("12d", "Differences between sites", "confounds Methods", ""),
    ("12e–g", "Measures of performance, updating, and predictions", "Methods", ""),
    ("13", "Class imbalance", "Methods", ""),
    ("14", "Fairness", "*subgroups_*", "Groups other than age, sex and site"),
    ("15", "The model’s output and thresholds", "Methods", ""),
    ("16", "Training against evaluation data", "cohorts", "Differences in setting and measurement"),
    ("17", "Ethical approval", "", "All"),
    (
        "18a–f",
        "Open science",
        "Methods",
        "Funding, interests, protocol, registration, data and code",
    ),
    ("19", "Patient and public involvement", "", "All"),
    ("20a", "Flow of participants", "flow exclusions", ""),
    ("20b", "Their characteristics", "cohort missing", ""),
    ("20c", "Comparison with the evaluation data", "cohorts cohort_outcomes held_out_inputs", ""),
    ("21", "People and events in each analysis", "tasks main_results", ""),
    ("22", "The full model", "*coefficients", "Where others can get the saved model"),
    (
        "23a",
        "Performance, with confidence intervals",
        "*primary_scores *calibration *calibration_fit *decision_curve confusion predictive_values",
        "",
    ),
    ("23b", "Performance across sites", "*scores_leave-site-out *subgroups_*", ""),
    ("24", "Results of updating the model", "*scores_adapted", ""),
    ("25", "Interpretation", "", "All"),
    ("26", "Limitations", "Findings", "Their discussion"),
    ("27a–c", "Use of the model, and next steps", "", "All"),
]


def checklist(places: Mapping[str, str]) -> Blocks:
    """`places` has what the page calls each section, table and figure, by its title or name."""
    rows = []
    for item, topic, patterns, authors in _ITEMS:
        found = [places[n] for each in patterns.split() for n in places if fnmatchcase(n, each)]
        left = authors if found or not patterns else "All, if it applies"
        rows.append(
            {"Item": item, "Topic": topic, "Where": "; ".join(found) or None}
            | {"Left to the author": left or None}
        )
    yield from Table.of(
        "tripod_checklist",
        "TRIPOD+AI checklist",
        "The items are those of Collins et al. (2024), in brief.",
        rows,
        "The numbers are this page’s. Copy them to the journal’s own form.",
    )
