"""Figures of the primary method, with a line for each set of people on whom it was tested."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adgraph.data.outcome_columns import in_years
from adgraph.params import CLASS, EVENT, NUMBER
from adgraph.report.blocks import Blocks, Plot
from adgraph.report.figures.curves import auc_of, draw_roc
from adgraph.report.figures.style import GREY, INK, PALETTE, diagonal, legend_above, panels, wrapped
from adgraph.report.primary import Trial, all_trials
from adgraph.report.results import Results
from adgraph.report.tables.primary import OWN_SHARES
from adgraph.scoring.agreement import EVERYONE

Lines = dict[str, list[tuple[Trial, pd.DataFrame]]]
_OBSERVED = {
    CLASS: (
        "probability (%)",
        "share (%)",
        f"share of the class, with Wilson’s 95% confidence interval. {OWN_SHARES}",
    ),
    EVENT: ("risk (%)", "risk (%)", "Kaplan-Meier risk, with its 95% confidence interval."),
    NUMBER: ("value", "value", "mean, with its 95% confidence interval."),
}


def roc(results: Results) -> Blocks:
    if not (lines := _lines(results, "roc")):
        return
    figure, axes = _panels(lines, sharex=True, sharey=True)
    for panel, own in zip(axes, lines.values(), strict=True):
        for place, (trial, curve) in enumerate(own):
            label = f"{wrapped(trial.title, 22)}: AUC {auc_of(trial.rows('scores'))}"
            draw_roc(panel, curve, place, _look(trial) | {"label": label})
        panel.legend(loc="lower right", fontsize=6.5)
    figure.supxlabel("1 − specificity")
    figure.supylabel("Sensitivity")
    caption = (
        "Sensitivity at each specificity, on people whom the model had not seen. The AUC is in %."
    )
    yield Plot("roc", "ROC curves of the primary method", caption, figure, _tasks(lines))


def calibration(results: Results) -> Blocks:
    lines = _lines(results, "calibration")
    if results.kind == NUMBER:  # whose own figure has the cross-validation
        lines = {title: own for title, own in lines.items() if own[1:]}
    if not lines:
        return
    figure, axes = _panels(lines)
    for panel, own in zip(axes, lines.values(), strict=True):
        for trial, rows in own:
            groups = rows.loc[
                rows["group"] != EVERYONE, ["predicted", "observed", "ci_low", "ci_high"]
            ]
            x, y, low, high = groups.to_numpy(float).T * (1 if results.kind == NUMBER else 100)
            panel.vlines(x, low, high, _look(trial)["color"], lw=0.7, alpha=0.5)
            panel.plot(x, y, **_look(trial))
        ends = [*panel.get_xlim(), *panel.get_ylim()]
        diagonal(panel, *((min(ends), max(ends)) if results.kind == NUMBER else (-2, 102)))
    predicted, observed, meaning = _OBSERVED[results.kind]
    figure.supxlabel(f"Predicted {predicted}")
    figure.supylabel(f"Observed {observed}")
    legend_above(figure)
    yield Plot(
        "calibration",
        "Calibration of the primary method",
        "Points on the diagonal are predictions that mean what they say. Each is a group of people "
        f"with like predictions, from models that had not seen them, at its observed {meaning}",
        figure,
        _tasks(lines),
    )


def decision_curve(results: Results) -> Blocks:
    if not (lines := _lines(results, "decision_curve")):
        return
    figure, axes = _panels(lines, sharex=True)
    for panel, own in zip(axes, lines.values(), strict=True):
        for trial, rows in own:
            x, style = 100 * rows["threshold"], _look(trial)
            panel.plot(x, rows["net_benefit"], markevery=10, **style)
            panel.plot(x, rows["act_on_all"], color=style["color"], linestyle=":", lw=0.8)
        panel.plot([], [], color=GREY, linestyle=":", lw=0.8, label="Act on everyone")
        panel.axhline(0, color=INK, lw=0.6, label="Act on nobody")
        top = max(rows[["net_benefit", "act_on_all"]].max().max() for _, rows in own)
        panel.set(xlim=(0, 100), ylim=(-0.15 * max(top, 0.05), 1.1 * max(top, 0.05)))
    figure.supxlabel("Threshold probability (%)")
    figure.supylabel("Net benefit")
    legend_above(figure)
    yield Plot(
        "decision_curve",
        "Decision curves of the primary method",
        "The net benefit of acting on those whose prediction reaches a threshold is the true "
        "positives for each person, less the false ones weighted by the threshold’s odds. The "
        "model is of use where its line is above both others. "
        + (OWN_SHARES if results.kind == CLASS else "People were weighted for censoring."),
        figure,
        _tasks(lines),
    )


def _lines(results: Results, table: str) -> Lines:
    """By the title of their panel."""
    lines = defaultdict(list)
    for trial in all_trials(results):
        task, rows = trial.run.task, trial.rows(table)
        rows = (
            rows if "positive" in rows else rows.assign(positive=next(iter(task.classes), np.nan))
        )
        for positive, own in rows.groupby("positive", sort=False, dropna=False):
            what = {CLASS: f": {positive}", NUMBER: ""}.get(task.kind)
            when = f", by {in_years(results.horizon(task.name))}" if what is None else what
            lines[task.name + when].append((trial, own))
    return lines


def _tasks(lines: Lines) -> list[str]:
    return [own[0][0].run.task.name for own in lines.values()]


def _panels(lines: Lines, **shared: bool) -> tuple[Figure, list[Axes]]:
    return panels(list(lines), 2.9 if len(lines) in (1, 2, 4) else 2.05, 0.8, **shared)


def _look(trial: Trial) -> dict[str, Any]:
    """The same in every figure."""
    cohorts = list(dict.fromkeys(run.cohort for run in trial.results.all_runs if run.cohort))
    own = trial.run.analysis == trial.run.task.experiment
    place = 2 + cohorts.index(trial.run.cohort) if trial.run.cohort else int(own)
    colour, marker = PALETTE[place % len(PALETTE)]
    return {
        "color": colour,
        "marker": marker,
        "linestyle": "-" if own else "--",
        "label": trial.title,
    }
