"""Values of regions drawn on the brain."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from numpy.typing import NDArray

from adgraph.data.block import Column
from adgraph.params import CLASS, EVENT, NUMBER
from adgraph.report import anatomy, painting
from adgraph.report.blocks import Blocks, Plot
from adgraph.report.figures.style import WIDTH, wrapped
from adgraph.report.results import Results
from adgraph.report.wording import records
from adgraph.scoring.ranking import in_top

# In inches.
_TITLE, _CAPTIONS, _NAME, _COLOUR_BAR = 0.22, 0.16, 0.115, 0.55
_NAMES_A_LINE = 3
_EFFECTS = {
    CLASS: ("Hedges’ g", "Hedges’ g of the positive class against the reference"),
    NUMBER: ("Correlation", "the correlation with the outcome"),
    EVENT: (
        "Log hazard ratio",
        "the log of the hazard ratio for one SD, and so says whether those with an early event "
        "have lower or higher values",
    ),
}
_BADGE = {"boxstyle": "circle,pad=0.12", "fc": "white", "ec": "none", "alpha": 0.85}


class Row(NamedTuple):
    """The regions of one measure in one task."""

    title: str
    effects: Mapping[Column, float]
    ranks: Mapping[Column, int]


def top_regions(results: Results, experiment: str, method: str, *, apart: bool = False) -> Blocks:
    """With `apart`, each task has a figure of its own."""
    ranking = results.rows("regions", experiment=experiment, method=method)
    columns, rows = results.columns(experiment), {}
    for task, own in ranking[in_top(ranking, results.top)].groupby("task", sort=False):
        top = {columns[row.region]: row for row in records(own)}
        effects = {column: np.nan_to_num(row.effect_size) for column, row in top.items()}
        first = next(iter(top.values()))
        title = f"{task}" + f" ({first.positive} against {first.reference})" * (
            results.kind == CLASS
        )
        rows[str(task)] = [
            Row(
                f"{wrapped(title, 80)}: {results.block_label(measure.block_name, experiment)}",
                values,
                {column: top[column].rank for column in values},
            )
            for measure, values in anatomy.by_measure(effects)
        ]
    label, meaning = _EFFECTS[results.kind]
    source = " After Fig. 5 of Zhu et al." * (method == results.proposed("label-ratio").name)
    for tasks in [[task] for task in rows] if apart else [list(rows)]:
        if shown := [row for task in tasks for row in rows[task]]:
            notes = dict.fromkeys(anatomy.note_on(next(iter(row.effects))) for row in shown)
            yield Plot(
                f"brain_{experiment}_{method}" + f"_{tasks[0]}" * apart,
                f"The regions among the top {results.top} features of {results.label(method)}"
                + f" in {tasks[0]}" * apart,
                f"Numbers are ranks, and colour is {meaning}. {painting.CONVENTION} "
                f"{' '.join(notes)}{source}",
                _brain_rows(shown, label),
                tasks,
            )


def atlas_over_mean_map(results: Results) -> Blocks:
    if results.maps is None:
        return
    pictures, levels = [], (-20, 0, 24, 50)
    for level in levels:
        mean, labels = (
            anatomy.axial_slice(image, level).repeat(3, axis=0).repeat(3, axis=1)
            for image in (results.maps.mean, results.maps.atlas)
        )
        pictures.append((np.nan_to_num(mean), painting.borders(labels)))
    grey, borders = (np.hstack(layers) for layers in zip(*pictures, strict=True))
    picture = 0.9 * np.clip(grey / (np.percentile(grey, 99.5) or 1), 0, 1)[..., None].repeat(
        3, axis=2
    )
    picture[borders | np.roll(borders, (1, 1), (0, 1))] = 0.9, 0.45, 0
    height = WIDTH * picture.shape[0] / picture.shape[1]
    figure = Figure(figsize=(WIDTH, height + 2 * _CAPTIONS))
    panel = _show(figure, (255 * picture).astype(np.uint8), 2 * _CAPTIONS, height)
    _caption(panel, [f"z = {level}".replace("-", "−") for level in levels])
    yield Plot(
        "atlas_over_mean_map",
        "The atlas over the mean grey-matter map",
        "The orange borders should follow the grey matter. If they do not, the maps are not in "
        "MNI space and the regional volumes are wrong. The left is on the left.",
        figure,
    )


def _brain_rows(rows: Sequence[Row], label: str) -> Figure:
    limit = max(abs(effect) for row in rows for effect in row.effects.values()) or 1
    views = [anatomy.views_of(next(iter(row.effects))) for row in rows]
    pictures = [
        painting.painted(own, row.effects, limit) for own, row in zip(views, rows, strict=True)
    ]
    heights = [WIDTH * picture.shape[0] / picture.shape[1] for picture in pictures]
    lines = [-(-len(row.ranks) // _NAMES_A_LINE) for row in rows]
    total = sum(heights) + len(rows) * (_TITLE + _CAPTIONS) + _NAME * sum(lines) + _COLOUR_BAR
    figure, bottom = Figure(figsize=(WIDTH, total)), total
    for row, own, picture, height, count in zip(rows, views, pictures, heights, lines, strict=True):
        panel = _show(figure, picture, bottom - _TITLE - height, height)
        panel.set_title(f" {row.title}", loc="left", pad=3)
        _caption(panel, [view.caption for view in own])
        bottom -= _TITLE + height + _CAPTIONS
        for column, rank in row.ranks.items():
            panel.text(
                *painting.place_of(column, own),
                str(rank),
                size=5,
                ha="center",
                va="center_baseline",
                bbox=_BADGE,
            )
        names = [
            f"{rank}  {column.label.removesuffix(f' ({column.measure.words})')}"
            for column, rank in row.ranks.items()
        ]
        for place in range(_NAMES_A_LINE):
            text = "\n".join(names[place * count :][:count])
            figure.text(0.01 + place / _NAMES_A_LINE, bottom / total, text, size=6.5, va="top")
        bottom -= _NAME * count
    bar = figure.add_axes((0.33, 0.38 / total, 0.34, 0.09 / total))
    colours = LinearSegmentedColormap.from_list("signed", painting.COLOURS)
    scale = ScalarMappable(Normalize(-limit, limit), colours)
    figure.colorbar(scale, bar, orientation="horizontal", label=f"{label} (red is lower)")
    return figure


def _show(figure: Figure, picture: NDArray[np.uint8], bottom: float, height: float) -> Axes:
    """Fill the figure's width with a picture; `bottom` and `height` are in inches."""
    panel = figure.add_axes(
        (0, bottom / figure.get_figheight(), 1, height / figure.get_figheight())
    )
    panel.imshow(picture, aspect="auto", interpolation="hanning")
    panel.set_axis_off()
    return panel


def _caption(panel: Axes, captions: Sequence[str]) -> None:
    for place, caption in enumerate(captions):
        x = (place + 0.5) / len(captions)
        panel.text(x, -0.01, caption, transform=panel.transAxes, ha="center", va="top", size=6.5)
