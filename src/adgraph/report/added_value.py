"""What each block adds, and what MRI adds: in words, as a figure and as a table."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from adgraph.analyses.added_value import MRI
from adgraph.analyses.analysis import Task
from adgraph.methods.fusion.declared import FUSION
from adgraph.report import wording
from adgraph.report.blocks import Blocks, Items, Plot, Table
from adgraph.report.figures.style import ACCENT, GREY, INK, WIDTH, wrapped
from adgraph.report.results import Results
from adgraph.report.wording import percent, records

_WHO = "Each row is for the people who have that block."


def finding(results: Results) -> Blocks:
    """Of MRI or, in a study without any, of each block."""
    rows, items = results.rows("blocks").dropna(subset="alone"), []
    has_mri, metric = (rows["block"] == MRI).any(), results.yardstick.added
    for row in records(rows[rows["block"] == MRI] if has_mri else rows):
        task, gains = _task(results, row.task), []
        if np.isfinite(row.demographics):
            gains.append(_gain(_beyond(row), results.demographics(task), row.demographics, results))
        blocks = results.used[task.folder]
        if not all(block.mri for block in blocks) and (has_mri or len(blocks) > 1):
            gains.append(_gain(row, "all the other blocks", row.without, results))
        name = "MRI" if has_mri else results.block_label(row.block, "multimodal")
        items.append(
            " ".join(
                [f"{row.task}: {name} alone has {wording.a_score(metric, row.alone)}.", *gains]
            )
        )
    if items:
        what, unit = "MRI" if has_mri else "each block", wording.metric_words(metric)
        yield Items(f"What {what} adds, in points of {unit} with 95% confidence intervals", items)


def clauses(results: Results, task: str) -> list[str]:
    """What MRI adds, for the task's opening sentence."""
    metric = wording.metric_words(results.yardstick.added)
    for row in records(results.rows("blocks", task=task, block=MRI).dropna(subset="alone")):
        own, gains = _task(results, task), []
        if np.isfinite(row.demographics):
            gains.append((_beyond(row), results.demographics(own)))
        if not all(block.mri for block in results.used[own.folder]):
            gains.append((row, "all the other measures"))
        added = (
            f"{wording.with_interval(gain.added, gain)} to {others}"
            + ", which is no clear gain" * (not gain.ci_low > 0)
            for gain, others in gains
        )
        return [
            f"in points of {results.label(FUSION.name)}’s {metric}, MRI added "
            f"{', and '.join(added)}"
        ] * bool(gains)
    return []


def figure(results: Results) -> Blocks:
    tasks = [rows for _, rows in results.rows("blocks").groupby("task", sort=False)]
    if not tasks:
        return
    heights = [0.35 + 0.125 * len(rows) for rows in tasks]
    plot = Figure(figsize=(WIDTH, 0.6 + sum(heights)), layout="constrained")
    axes = plot.subplots(
        len(tasks), 2, squeeze=False, sharex="col", sharey="row", height_ratios=heights
    )
    for (alone, added), rows in zip(axes, tasks, strict=True):
        places, colours = np.arange(len(rows)), np.where(rows["block"] == MRI, ACCENT, INK)
        alone.scatter(100 * rows["alone"], places, 14, colours)
        added.hlines(places, 100 * rows["ci_low"], 100 * rows["ci_high"], colours)
        added.scatter(100 * rows["added"], places, 14, colours)
        for panel, nothing in ((alone, 100 * results.yardstick.nothing), (added, 0)):
            panel.axvline(nothing, color=GREY, linewidth=0.8, linestyle="--", zorder=0)
            panel.grid(axis="both")
            panel.set_axisbelow(True)
            panel.tick_params(axis="y", length=0)
        alone.set_title(wrapped(rows["task"].iloc[0], 60), loc="left")
        alone.set_yticks(places, [_label(results, name) for name in rows["block"]], fontsize=6.5)
        alone.set_ylim(len(rows) - 0.4, -0.6)
    least = min(100 * results.yardstick.nothing - 5, axes[-1, 0].get_xlim()[0])
    name = wording.METRIC_NAMES[results.yardstick.added]
    axes[-1, 0].set(xlabel=f"{name} of the block alone (%)", xlim=(least, 100))
    axes[-1, 1].set_xlabel("Points that it adds")
    yield Plot(
        "blocks",
        "Each block alone, and what it adds to the rest",
        f"{_WHO} Lines are paired 95% confidence intervals. A block that is good alone can add "
        "nothing, if the others say the same.",
        plot,
    )


def table(results: Results) -> Blocks:
    rows, yardstick = results.rows("blocks"), results.yardstick
    known = dict.fromkeys(map(results.demographics, results.tasks("multimodal")))
    baseline = "demographics" if len(known) > 1 else "".join(known)
    beyond = f" The last column is what the block adds to {baseline} alone." if baseline else ""
    yield from Table.of(
        "blocks",
        "What each block adds",
        f"Fusion's {wording.METRIC_NAMES[yardstick.added]} in %, with 95% confidence "
        f"intervals, which are paired for what is added. {_WHO} Its weight is its share of the "
        "kernel in the model of all blocks. A model without the block counts as no worse than "
        f"{100 * yardstick.nothing:g}.{beyond}",
        [
            {
                "Task": row.task,
                "Block": _label(results, row.block),
                "People": wording.cell_count(row.people),
                "Weight (%)": wording.number(100 * row.weight, 0),
                "Alone": wording.with_interval(row.alone, wording.interval_of(row, "alone")),
                "All others": wording.with_interval(
                    row.without, wording.interval_of(row, "without")
                ),
                "Added to them": wording.with_interval(row.added, row),
            }
            | (
                {
                    "Beyond demographics": wording.with_interval(
                        row.beyond_demographics, _beyond(row)
                    )
                }
                if baseline
                else {}
            )
            for row in records(rows)
        ],
    )


def _label(results: Results, block: str) -> str:
    return wrapped(results.block_label(block, "multimodal"), 40)


def _task(results: Results, name: str) -> Task:
    return next(task for task in results.tasks("multimodal") if task.name == name)


def _beyond(row: Any) -> SimpleNamespace:
    return SimpleNamespace(
        added=row.beyond_demographics, ci_low=row.beyond_ci_low, ci_high=row.beyond_ci_high
    )


def _gain(row: Any, others: str, theirs: float, results: Results) -> str:
    verdict = "" if row.ci_low > 0 else ", which is no clear gain"
    added = wording.with_interval(row.added, row)
    score = (
        "no better than chance" if theirs == results.yardstick.nothing else f"{percent(theirs)}%"
    )
    return f"To {others} ({score}) it adds {added}{verdict}."
