"""The papers' published numbers, beside this study's."""

from adgraph.report.blocks import Blocks, Table
from adgraph.report.results import Results
from adgraph.report.wording import METRIC_NAMES, number, percent

_METRICS = ("accuracy", "sensitivity", "specificity", "auc")
_ELSEWHERE = "Published (another cohort)"


def few_labels(results: Results) -> Blocks:
    scores, own = results.rows("overall", experiment="label-ratio"), results.proposed("label-ratio")
    accuracy = scores.pivot(index="task", columns="method", values="accuracy")
    rows = [
        {
            "Result": f"Lead of {own.label} over {method.label}, points of accuracy",
            _here(results): number(100 * (accuracy[own.name] - accuracy[name]).mean(), sign="+"),
            _ELSEWHERE: number(method.paper.behind, sign="+"),
        }
        for name, method in results.methods.items()
        if method.paper.behind and {own.name, name} <= set(accuracy.columns)
    ]
    for name, method in results.methods.items():
        regions = results.rows("regions_over_tasks", experiment="label-ratio", method=name)
        if (spanned := method.paper.regions) and not regions.empty:
            result = f"Regions in any task's top {results.top}, {method.label}"
            here = str((regions["tasks"] > 0).sum())
            rows.append({"Result": result, _here(results): here, _ELSEWHERE: str(spanned)})
    yield from Table.of(
        f"published_{own.name}",
        "Beside the results of Zhu et al. (2022)",
        "The published figures are from another cohort: 202 ADNI subjects, on six tasks at four "
        f"label ratios. This study's are over its own tasks ({len(results.tasks('label-ratio'))}) "
        "and ratios. The methods have the names that the paper gives them.",
        rows,
        of_study=False,
    )


def nested_cv(results: Results) -> Blocks:
    rows = []
    ran = {run.method.name for run in results.runs("nested-cv")}
    names = {tuple(task.classes): task.name for task in results.tasks("nested-cv")}
    for classes in results.proposed("nested-cv").paper.scores:
        task = names.get(classes)
        for method in (m for m in results.methods.values() if m.name in ran and m.paper.scores):
            scores = results.rows("scores", experiment="nested-cv", task=task, method=method.name)
            means = dict(zip(scores["metric"], scores["mean"], strict=True))
            sources = {
                _here(results): [percent(means[metric]) for metric in _METRICS if means],
                _ELSEWHERE: list(map(number, method.paper.scores[classes])),
            }
            rows += [
                {"Task": " against ".join(classes), "Method": method.label}
                | {"Name in the paper": method.paper.name, "Source": source}
                | {f"{METRIC_NAMES[m]} (%)": x for m, x in zip(_METRICS, values, strict=True)}
                for source, values in sources.items()
                if values
            ]
    yield from Table.of(
        "published_graph_matching",
        "Beside the results of Liu et al. (2013)",
        "The published figures are from another cohort: 198 ADNI subjects in each group.",
        rows,
        "They give a scale, and no more.",
        of_study=False,
    )


def _here(results: Results) -> str:
    return "This study" + " (simulated data)" * results.procedure.simulated
