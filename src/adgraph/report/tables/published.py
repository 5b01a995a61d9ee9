"""The papers' published numbers, beside this study's."""

import numpy as np

from adgraph.report.blocks import Blocks, Table
from adgraph.report.results import Results
from adgraph.report.wording import GAP, number, percent

# Zhu et al., sections 3.2 and 3.3.
_IDGCN_LEADS = {"glcn": 1.16, "agnn": 1.42, "rfslda": 4.10}
_REGIONS_SPANNED = {"idgcn": 27, "rfslda": 36, "anova": 44}
# Liu et al., Table 1: accuracy, sensitivity, specificity and AUC, in %.
_METRICS = ("accuracy", "sensitivity", "specificity", "auc")
_GRAPH_MATCHING = {
    ("AD", "NC"): {
        "lasso-ct": (82.42, 81.46, 83.38, 89.03),
        "lasso-gmv": (86.57, 85.00, 88.13, 92.20),
        "gm-ct": (85.10, 82.32, 87.88, 92.78),
        "gm-gmv": (88.89, 85.35, 92.42, 94.44),
        "lasso-com": (88.69, 88.23, 89.14, 93.93),
        "gm-concat": (90.59, 88.42, 92.76, 95.79),
        "gm-com": (92.17, 89.39, 94.95, 96.83),
    },
    ("MCI", "NC"): {
        "lasso-ct": (72.23, 67.20, 77.25, 76.78),
        "lasso-gmv": (75.65, 71.70, 79.60, 79.30),
        "gm-ct": (75.25, 74.75, 75.76, 81.94),
        "gm-gmv": (77.76, 75.25, 80.30, 84.83),
        "lasso-com": (77.22, 73.45, 81.00, 80.82),
        "gm-concat": (80.15, 76.12, 84.18, 86.88),
        "gm-com": (81.57, 77.78, 85.35, 88.16),
    },
}
_ELSEWHERE = "Published (another cohort)"


def idgcn(results: Results) -> Blocks:
    scores = results.rows("overall", experiment="label-ratio")
    accuracy = scores.pivot(index="task", columns="method", values="accuracy")
    rows = [
        {
            "Result": f"Lead of IDGCN over {results.label(method)}, points of accuracy",
            "This study": number(100 * (accuracy["idgcn"] - accuracy[method]).mean(), sign="+"),
            _ELSEWHERE: number(lead, sign="+"),
        }
        for method, lead in _IDGCN_LEADS.items()
        if {"idgcn", method} <= set(accuracy.columns)
    ]
    for method, spanned in _REGIONS_SPANNED.items():
        regions = results.rows("regions_over_tasks", experiment="label-ratio", method=method)
        if not regions.empty:
            result = f"Regions in any task's top {results.top}, {results.label(method)}"
            here = str((regions["tasks"] > 0).sum())
            rows.append({"Result": result, "This study": here, _ELSEWHERE: str(spanned)})
    yield from Table.of(
        "published_idgcn",
        "Beside the results of Zhu et al.",
        "The published figures are from another cohort: 202 ADNI subjects, on six tasks at four "
        f"label ratios. This study's are over its own tasks ({len(results.tasks('label-ratio'))}) "
        "and ratios.",
        rows,
    )


def graph_matching(results: Results) -> Blocks:
    rows = []
    ran = {run["method"] for run in results.runs("nested-cv")}
    names = {tuple(task["classes"]): task["name"] for task in results.tasks("nested-cv")}
    for classes, methods in _GRAPH_MATCHING.items():
        task = names.get(classes)
        for method in filter(ran.__contains__, methods):
            scores = results.rows("scores", experiment="nested-cv", task=task, method=method)
            means = dict(zip(scores["metric"], scores["mean"], strict=True))
            here = " / ".join(percent(means.get(metric, np.nan)) for metric in _METRICS)
            rows.append(
                {
                    "Task": " against ".join(classes),
                    "Method": results.label(method),
                    "This study": here if means else GAP,
                    _ELSEWHERE: " / ".join(number(value) for value in methods[method]),
                }
            )
    yield from Table.of(
        "published_graph_matching",
        "Beside the results of Liu et al.",
        "Accuracy / sensitivity / specificity / AUC, in %. The published figures are from another "
        "cohort: 198 ADNI subjects in each group. They give a scale, and no more.",
        rows,
    )
