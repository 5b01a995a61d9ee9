"""ROC curves, and IDGCN's sensitivity to its parameters."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from adgraph.report.blocks import Blocks, Plot
from adgraph.report.figures.style import GREY, PALETTE, legend_above, look, panels, wrapped
from adgraph.report.results import Results
from adgraph.report.wording import PARAMETERS, percent

_AUCS_IN_A_COLUMN = 5


def roc(results: Results, experiment: str) -> Blocks:
    rows = results.rows("roc", experiment=experiment)
    rows = rows[~rows["method"].isin(results.ablations)]
    if rows.empty:
        return
    tasks = list(rows["task"].unique())
    figure, axes = panels(
        tasks, 3.1 if len(tasks) in (1, 2, 4) else 2.2, 1, sharex=True, sharey=True
    )
    for panel, (task, task_rows) in zip(axes, rows.groupby("task", sort=False), strict=True):
        lines, aucs = [], []
        for place, (method, curve) in enumerate(task_rows.groupby("method", sort=False)):
            lines.append(draw_roc(panel, curve, place, look(results, str(method))))
            aucs.append(
                auc_of(results.rows("scores", experiment=experiment, task=task, method=method))
            )
        columns = 1 + (len(lines) > _AUCS_IN_A_COLUMN)
        panel.legend(
            lines,
            aucs,
            title="AUC (%)",
            loc="lower right",
            ncols=columns,
            fontsize=6.5,
            title_fontsize=6.5,
            columnspacing=0.8,
            labelspacing=0.25,
        )
    figure.supxlabel("1 − specificity")
    figure.supylabel("Sensitivity")
    legend_above(figure)
    source = {
        "label-ratio": "splits of the largest label ratio.",
        "nested-cv": "test folds. After Fig. 3 of Liu et al.",
        "multimodal": "test folds.",
    }
    yield Plot(
        f"roc_{experiment}",
        "ROC curves",
        f"Sensitivity at each specificity, averaged over the {source[experiment]}",
        figure,
        tasks,
    )


def draw_roc(panel: Axes, curve: pd.DataFrame, place: int, style: dict[str, Any]) -> Line2D:
    """`place` staggers the markers of a panel's curves."""
    if not place:
        panel.plot([0, 1], [0, 1], color=GREY, linewidth=0.5)
        panel.set(xlim=(-0.01, 1), ylim=(0, 1.01))
    x, y = (np.r_[0, curve[f"{kind}_positive_rate"]] for kind in ("false", "true"))
    return panel.plot(x, y, markevery=(3 + 2 * place, 25), **style)[0]


def auc_of(scores: pd.DataFrame) -> str:
    """From one run's rows of scores.tsv: at its largest label ratio, as its curve is."""
    return percent(scores[scores["metric"] == "auc"].sort_values("label_ratio")["mean"].iloc[-1])


def sensitivity(results: Results) -> Blocks:
    rows = results.rows("sensitivity", metric="accuracy")
    if rows.empty:
        return
    titles = [PARAMETERS.get(name, name) for name in rows["parameter"].unique()]
    figure, axes = panels(titles, 2.1, 0.7, sharey=True)
    for panel, (_, lines) in zip(axes, rows.groupby("parameter", sort=False), strict=True):
        values = np.sort(lines["value"].unique())
        for place, (task, line) in enumerate(lines.groupby("task", sort=False)):
            colour, marker = PALETTE[place % len(PALETTE)]
            x = np.searchsorted(values, line["value"])
            panel.plot(x, 100 * line["mean"], color=colour, marker=marker, label=wrapped(str(task)))
        panel.set_xticks(range(len(values)), [f"{value:g}" for value in values], rotation=45)
        panel.grid(axis="y")
    figure.supxlabel("Value of the parameter")
    figure.supylabel("Accuracy (%)")
    legend_above(figure)
    yield Plot(
        "sensitivity",
        "IDGCN's sensitivity to its parameters",
        "Mean test accuracy as one parameter varies: λ weighs the L2,1 norm, λ1 the sparse loss "
        "and λ2 the pre-classification. These scores played no part in tuning. After Fig. 7 of "
        "Zhu et al.",
        figure,
    )
