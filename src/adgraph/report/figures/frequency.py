"""Which regions the methods choose, and how often."""

import numpy as np
from matplotlib.figure import Figure

from adgraph.report.blocks import Blocks, Plot
from adgraph.report.figures.style import WIDTH, look, wrapped
from adgraph.report.results import Results


def over_tasks(results: Results) -> Blocks:
    """The number of tasks whose top regions hold each region, for the few-label rankers."""
    rows = results.rows("regions_over_tasks", experiment="label-ratio")
    wanted = results.tabulated_rankers("label-ratio")
    rows = rows[rows["method"].isin(wanted) & (rows["tasks"] > 0)]
    n_tasks = len(results.tasks("label-ratio"))
    if rows.empty or n_tasks < 2:
        return
    counts = rows.pivot(index="region", columns="method", values="tasks").fillna(0)
    counts = counts.loc[counts.sum(axis=1).sort_values(ascending=False, kind="stable").index]
    methods = [method for method in wanted if method in counts]
    size = (min(WIDTH, 3 + 1.2 * len(methods)), min(1 + 0.115 * len(counts), 9.4))
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots(1, len(methods), squeeze=False)[0]
    for panel, method in zip(axes, methods, strict=True):
        colour = look(results, method)["color"]
        panel.hlines(np.arange(len(counts)), 0, counts[method], colour, linewidth=5)
        title = f"{wrapped(results.label(method), 14)}\n{(counts[method] > 0).sum()} regions"
        panel.set_title(title, fontsize=7)
        panel.set(xlim=(0, n_tasks), ylim=(len(counts), -1), yticks=[])
        panel.set_xticks(range(0, n_tasks + 1, -(-n_tasks // 6)))
        panel.grid(axis="x")
    names = [results.columns("label-ratio")[region].label for region in counts.index]
    axes[0].set_yticks(range(len(counts)), names, fontsize=6.5)
    axes[0].tick_params(axis="y", length=0)
    figure.supxlabel(f"Tasks with the region in their top {results.top}")
    yield Plot(
        "region_frequency_over_tasks",
        "How often each region is chosen across tasks",
        "A method that keeps to fewer regions is more consistent from task to task. Regions that "
        "no method chose are left out. After Fig. 3 of Zhu et al.",
        figure,
    )
