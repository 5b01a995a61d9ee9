"""The flow of people from the inputs to the tasks."""

import textwrap

from matplotlib.figure import Figure

from adgraph.data.members import HELD_OUT
from adgraph.report.blocks import Blocks, Plot
from adgraph.report.figures.style import INK, WIDTH
from adgraph.report.primary import primaries
from adgraph.report.results import Results
from adgraph.report.wording import listed
from adgraph.rows import person_of

# In inches.
_LINE, _PADDING, _GAP, _MAIN, _SIDE = 0.155, 0.08, 0.2, 0.15, 3.1
_CHARACTERS = 64


def diagram(results: Results) -> Blocks:
    counts = results.counts
    side = [[f"{counts['not_selected']:,} not selected: in no task, or left out on purpose"]]
    side.append(
        [f"{counts['excluded']:,} excluded for a problem with their data", *_reasons(results)]
    )
    side += (
        [[f"{counts['held_out']:,} held out, to test the final models"]]
        if "held_out" in counts
        else []
    )
    visits = f", at {counts['visits']:,} visits" if "visits" in counts else ""
    boxes = [
        (_MAIN, [f"{counts['people']:,} people in the study’s inputs"]),
        *((_SIDE, lines) for lines in side),
        (_MAIN, [f"{counts['used']:,} people used{visits}"]),
        (_MAIN, _tasks(results) or ["In the rankings only"]),
    ]
    wrapped = [
        (
            x,
            [
                part
                for line in lines
                for part in textwrap.wrap(line, _CHARACTERS + 40 * (x == _MAIN))
            ],
        )
        for x, lines in boxes
    ]
    heights = [len(lines) * _LINE + 2 * _PADDING for _, lines in wrapped]
    figure = Figure(figsize=(WIDTH, total := sum(heights) + _GAP * len(boxes)))
    panel = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(total, 0))
    panel.set_axis_off()
    top, above, stem = _GAP / 2, 0.0, _MAIN + 0.5
    arrow = {"arrowstyle": "-|>", "color": INK, "lw": 0.7, "shrinkA": 0, "shrinkB": 0}
    for (x, lines), height in zip(wrapped, heights, strict=True):
        box = {"boxstyle": f"square,pad={_PADDING * 9}", "fc": "white", "ec": INK, "lw": 0.7}
        panel.text(x, top + height / 2, "\n".join(lines), va="center", linespacing=1.4, bbox=box)
        if x == _SIDE:
            panel.annotate(
                "", (x - _PADDING, top + height / 2), (stem, top + height / 2), arrowprops=arrow
            )
        else:
            if above:
                panel.annotate("", (stem, top), (stem, above), arrowprops=arrow)
            above = top + height
        top += height + _GAP
    yield Plot(
        "flow",
        "Flow of participants",
        "Someone can be in several tasks. The last box counts those in each task’s primary "
        "analysis.",
        figure,
    )


def _reasons(results: Results) -> list[str]:
    """Each person once, under their first reason."""
    rows = results.exclusions[
        results.exclusions["lost"] & (results.exclusions["category"] != HELD_OUT)
    ]
    people, used = (
        rows["participant_id"].map(person_of),
        results.subjects["participant_id"].map(person_of),
    )
    first = rows[~people.isin(used) & ~people.duplicated()]["category"]
    return [f"– {reason}: {count:,}" for reason, count in first.value_counts().items()]


def _tasks(results: Results) -> list[str]:
    lines = []
    for run in primaries(results):
        dataset = results.datasets[run.task.folder]
        sizes = [f"{count:,} {name}" for name, count in dataset.sizes().items()]
        groups = f" ({listed(sizes).replace(' event and', ' with the event and')})" * (
            len(sizes) > 1
        )
        lines.append(f"{run.task.name}: {len(set(dataset.people)):,} people{groups}")
    return lines
