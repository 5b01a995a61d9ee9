"""Figures of how well the methods classify."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from adgraph.report import wording
from adgraph.report.blocks import Blocks, Plot
from adgraph.report.figures.style import GREY, legend_above, look, panels, wrapped
from adgraph.report.results import Results


def overview(results: Results, experiment: str) -> Blocks:
    rows = results.rows("overall", experiment=experiment)
    if rows.empty:
        return
    best_first = rows.groupby("method", sort=False)["mean"].mean().sort_values(ascending=False)
    figure = _dots(results, rows, list(best_first.index), "Balanced accuracy (%)")
    for panel, chance in zip(figure.axes, rows.drop_duplicates("task")["chance"], strict=True):
        panel.axvline(100 * chance, color=GREY, linewidth=0.8, linestyle="--", zorder=1)
    pooled = ", over all label ratios" if experiment == "label-ratio" else ""
    yield Plot(
        f"balanced_accuracy_{experiment}",
        f"{wording.ANALYSES[experiment]}: balanced accuracy of each method",
        f"Mean on the test subjects{pooled}, with its 95% confidence interval corrected for "
        "overlapping splits. The dashed line is chance.",
        figure,
    )


def by_label_ratio(results: Results) -> Blocks:
    rows = results.rows("scores", experiment="label-ratio", metric="accuracy")
    rows = rows[~rows["method"].isin(results.ablations)]
    if rows.empty:
        return
    methods, ratios = rows["method"].unique(), np.sort(rows["label_ratio"].unique())
    figure, axes = panels(list(rows["task"].unique()), 2.1, margin=0.9, sharex=True)
    for panel, (_, task_rows) in zip(axes, rows.groupby("task", sort=False), strict=True):
        for place, method in enumerate(methods):
            line = task_rows[task_rows["method"] == method]
            shift = 0.45 * ((place + 0.5) / len(methods) - 0.5)
            x, y = np.searchsorted(ratios, line["label_ratio"]) + shift, 100 * line["mean"]
            style, sd = look(results, method), 100 * line["sd"]
            panel.vlines(x, y - sd, (y + sd).clip(upper=100), style["color"], lw=0.6, alpha=0.45)
            panel.plot(x, y, **style)
        panel.set_xticks(range(len(ratios)), [wording.ratio(ratio) for ratio in ratios])
        panel.set_xlim(-0.4, len(ratios) - 0.6)
        panel.grid(axis="y")
    figure.supxlabel("Subjects labelled for training")
    figure.supylabel("Accuracy (%)")
    legend_above(figure)
    yield Plot(
        "accuracy_by_label_ratio",
        "Accuracy at each label ratio",
        "Mean and standard deviation over the splits; each panel has its own scale. Where classes "
        "differ in size, accuracy flatters a method that favours the largest. After Fig. 2 of Zhu "
        "et al.",
        figure,
    )


def ablations(results: Results) -> Blocks:
    whole = results.proposed("label-ratio")
    order = [whole.name, *whole.paper.stripped]
    rows = results.rows("scores", experiment="label-ratio", metric="accuracy", method=order)
    if not rows["method"].isin(results.ablations).any():
        return
    largest = rows["label_ratio"].max()
    rows = rows[rows["label_ratio"] == largest]
    rows = rows.assign(ci_low=rows["mean"] - rows["sd"], ci_high=rows["mean"] + rows["sd"])
    yield Plot(
        "ablations",
        f"{whole.label} without each of its parts",
        f"Mean accuracy and its standard deviation over the splits, with {wording.ratio(largest)} "
        "of subjects labelled. After Fig. 6 of Zhu et al.",
        _dots(results, rows, order, "Accuracy (%)"),
    )


def top_region_accuracy(results: Results) -> Blocks:
    rows = results.rows("diagnostics", experiment="label-ratio", metric="top_accuracy")
    rows = rows[~rows["method"].isin(results.ablations)]
    if not rows.empty:
        yield Plot(
            "accuracy_of_top_regions",
            f"Accuracy from each method's top {results.top} regions",
            "A linear SVM was trained on the regions that the method chose in that split, without "
            "its test labels. Mean over splits and label ratios, with the corrected 95% confidence "
            "interval. After Fig. 4 of Zhu et al.",
            _dots(results, rows, list(rows["method"].unique()), "Accuracy (%)"),
        )


def _dots(results: Results, rows: pd.DataFrame, order: list[str], label: str) -> Figure:
    """A panel for each task, with a row for each method: `mean`, from `ci_low` to `ci_high`."""
    methods = [method for method in order if method in set(rows["method"])]
    height = 0.45 + 0.17 * max(len(methods), 3)
    figure, axes = panels(list(rows["task"].unique()), height, 0.45, sharex=True, sharey=True)
    for panel, (_, task_rows) in zip(axes, rows.groupby("task", sort=False), strict=True):
        for row in wording.records(task_rows):
            place, style = methods.index(row.method), look(results, row.method)
            span = np.clip([100 * row.ci_low, 100 * row.ci_high], 0, 100)
            panel.plot(span, [place, place], color=style["color"])
            panel.plot(100 * row.mean, place, markersize=4.5, **style)
        panel.grid(axis="x")
        panel.tick_params(axis="y", length=0)
    axes[0].set_yticks(range(len(methods)), [wrapped(results.label(name), 44) for name in methods])
    axes[0].set_ylim(len(methods) - 0.4, -0.6)
    figure.supxlabel(label)
    return figure
