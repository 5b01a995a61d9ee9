"""Predictions beside what happened, for numbers and for events. Only groups are drawn."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from adgraph.params import NUMBER
from adgraph.report.blocks import Blocks, Plot
from adgraph.report.figures.style import GREY, WIDTH, diagonal, look, panels, wrapped
from adgraph.report.primary import primaries
from adgraph.report.results import Results
from adgraph.scoring.agreement import EVERYONE, RISK_GROUPS

_GROUP_LOOKS = dict(
    zip(RISK_GROUPS, [("#0072b2", ":"), ("#222222", "--"), ("#d55e00", "-")], strict=True)
)
_MOST_TICKS = 10


def risk_groups(results: Results) -> Blocks:
    for run in primaries(results):
        task, method, rows = run.task.name, run.method.name, results.rows_of(run, "risk_groups")
        if rows.empty:
            continue
        figure = Figure(figsize=(0.8 * WIDTH, 3.7), layout="constrained")
        curves, counts = figure.subplots(2, sharex=True, height_ratios=[4, 1])
        longest = rows["years"].max()
        step = np.ceil(longest / _MOST_TICKS) if longest >= 2 else 0.25
        ticks, names = np.arange(int(longest / step) + 1) * step, list(rows["group"].unique())[::-1]
        for place, name in enumerate(names):
            own, (colour, line) = rows[rows["group"] == name], _GROUP_LOOKS[name]
            years, (risk, low, high) = (
                own["years"],
                (100 * own[k] for k in ("risk", "ci_low", "ci_high")),
            )
            label = f"{name.capitalize()} predicted risk"
            curves.step(years, risk, where="post", color=colour, linestyle=line, label=label)
            curves.fill_between(years, low, high, step="post", color=colour, alpha=0.13, lw=0)
            at_risk = own.set_index("years")["at_risk"].reindex(ticks)
            for year, people in at_risk.items():
                text = "<5" if pd.isna(people) else f"{people:.0f}"
                counts.text(year, place, text, color=colour, ha="center", va="center", size=7)
        curves.axvline(results.horizon(str(task)), color=GREY, linewidth=0.6, zorder=0)
        curves.set(ylabel="Have had the event (%)", ylim=(0, 100), xticks=ticks, xlabel="Years")
        curves.tick_params(labelbottom=True)
        curves.legend(loc="upper left")
        counts.set_title("People at risk", loc="left", size=8)
        counts.set_yticks(range(len(names)), [name.capitalize() for name in names])
        counts.set(ylim=(len(names) - 0.5, -0.5), xlim=(-0.04 * longest, 1.03 * longest))
        counts.tick_params(length=0, labelbottom=False)
        counts.spines[:].set_visible(False)
        yield Plot(
            f"risk_groups_{task}",
            f"{task}: Kaplan-Meier curves of {results.label(method)}'s risk groups",
            "People are in thirds by the risk that models which had not seen them predicted, at "
            "their first visit. Bands are 95% confidence intervals, and the grey line is the "
            "horizon. A curve ends where fewer than 5 people are still followed.",
            figure,
            [task],
        )


def predicted_against_observed(results: Results) -> Blocks:
    primary = {(run.task.name, run.method.name) for run in primaries(results)}
    shown = {
        f"{wrapped(task.name)}\n{results.label(method)}": (method, own)
        for task in results.all_tasks
        for method, own in _groups(results, task.experiment, task.name)
        if task.kind == NUMBER
        if (task.name, method) in primary or method == results.proposed(task.experiment).name
    }
    if not shown:
        return
    figure, axes = panels(list(shown), 3.3 if len(shown) in (1, 2, 4) else 2.4, 0.5)
    for panel, (title, (method, own)) in zip(axes, shown.items(), strict=True):
        y, x, sd = (own[name] for name in ("predicted", "observed", "observed_sd"))
        style = look(results, method)
        style["linestyle"] = ""
        panel.hlines(y, x - sd, x + sd, style["color"], lw=0.8, alpha=0.45)
        panel.hlines(y, own["ci_low"], own["ci_high"], style["color"], lw=2)
        panel.plot(x, y, markersize=5, **style)
        panel.set_title(title, y=1.0)
        ends = [*panel.get_xlim(), *panel.get_ylim()]
        diagonal(panel, min(ends), max(ends))
    figure.supxlabel("Observed")
    figure.supylabel("Predicted")
    yield Plot(
        "predicted_against_observed",
        "Predicted against observed",
        "Each point is the mean of a group of people with like predictions, from models that had "
        "not seen them. Its thick line is the 95% confidence interval of the observed mean, and "
        "its thin line is one SD of the observed values on each side. No single person is drawn.",
        figure,
    )


def _groups(results: Results, experiment: str, task: str) -> Iterator[tuple[str, pd.DataFrame]]:
    rows = results.rows("calibration", experiment=experiment, task=task)
    for method, own in rows[rows["group"] != EVERYONE].groupby("method", sort=False):
        yield str(method), own
