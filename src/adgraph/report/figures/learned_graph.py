"""IDGCN's graph before and after learning."""

import numpy as np
from matplotlib.figure import Figure

from adgraph.report.blocks import Blocks, Plot
from adgraph.report.figures.style import GREY, INK, WIDTH, legend_above, look, wrapped
from adgraph.report.results import Results

_PANELS = {
    "within_class": "Weight between test subjects\nthat stays within a class (%)",
    "self_weight": "Weight on a subject's\nedge to themselves (%)",
}


def before_and_after(results: Results) -> Blocks:
    method = results.proposed("label-ratio")
    rows = results.graph_changes[results.graph_changes["method"] == method.name]
    if rows.empty:
        return
    figure = Figure(figsize=(WIDTH, 1.2 + 0.3 * len(rows)), layout="constrained")
    axes, places = figure.subplots(1, 2, sharey=True), np.arange(len(rows))
    colour = look(results, method.name)["color"]
    for panel, (name, label) in zip(axes, _PANELS.items(), strict=True):
        before, after = (100 * rows[f"{name}_{when}"] for when in ("before", "after"))
        panel.hlines(places, before, after, GREY)
        panel.plot(before, places, "o", ms=7, color=INK, mfc="white", label="Before learning")
        panel.plot(after, places, "o", ms=4.5, color=colour, label="After learning")
        panel.set(xlabel=label, xlim=(0, 100))
        panel.grid(axis="x")
        panel.tick_params(axis="y", length=0)
    chance = 100 * rows["within_class_chance"]
    axes[0].plot(chance, places, "|", ms=12, color=GREY, label="A random graph", zorder=1)
    axes[0].set_yticks(places, [wrapped(task) for task in rows["task"]])
    axes[0].set_ylim(len(rows) - 0.4, -0.6)
    legend_above(figure)
    yield Plot(
        "learned_graph",
        f"{method.label}'s graph before and after learning",
        "Means over the splits. On the left are the edges between two test subjects, whose labels "
        "the model never saw: a better graph has more of their weight within a class. On the "
        "right is the weight that a subject's own features keep: the larger it is, the less the "
        "model listens to their neighbours.",
        figure,
    )
