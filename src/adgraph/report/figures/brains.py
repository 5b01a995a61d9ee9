"""Values of regions drawn on the brain."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure

from adgraph.data.block import Column
from adgraph.methods.interface import Floats, Ints, Mask
from adgraph.report import anatomy
from adgraph.report.blocks import Blocks, Plot
from adgraph.report.figures.frequency import chosen_regions
from adgraph.report.figures.style import WIDTH, wrapped
from adgraph.report.results import Results

# In inches.
_TITLE, _CAPTIONS, _COLOUR_BAR = 0.22, 0.16, 0.55


def top_regions(results: Results, experiment: str, method: str) -> Blocks:
    rows = [
        (f"{wrapped(task, 60)}: {results.block_label(measure.block_name, experiment)}", values)
        for task, chosen in chosen_regions(results, experiment, method).items()
        for measure, values in anatomy.by_measure(chosen)
    ]
    if not rows:
        return
    colours = ListedColormap(colormaps["YlOrRd"](np.linspace(0.12, 0.88, 128)))
    label, meaning, most = "Share of splits", "the share of splits that chose the region", 1.0
    if results.methods[method].selects:
        label, meaning = "Separation", "the region's separation, as in the table below"
        most = max(max(values.values()) for _, values in rows) or 1
    scale = ScalarMappable(Normalize(0, most), colours)
    drawn = [next(iter(values)) for _, values in rows]
    notes = dict.fromkeys(map(anatomy.note_on, drawn))
    source = " After Fig. 5 of Zhu et al." * (method == results.proposed("label-ratio").name)
    yield Plot(
        f"brain_{experiment}_{method}",
        f"The top {results.top} regions of {results.label(method)}",
        f"Colour is {meaning}. {' '.join(notes)}{source}",
        brain_rows(rows, scale, label),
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
        pictures.append((np.nan_to_num(mean), _borders(labels)))
    grey, borders = (np.hstack(layers) for layers in zip(*pictures, strict=True))
    picture = 0.9 * np.clip(grey / (np.percentile(grey, 99.5) or 1), 0, 1)[..., None].repeat(
        3, axis=2
    )
    picture[borders | np.roll(borders, (1, 1), (0, 1))] = 0.9, 0.45, 0
    height = WIDTH * picture.shape[0] / picture.shape[1]
    figure = Figure(figsize=(WIDTH, height + 2 * _CAPTIONS))
    panel = _show(figure, picture, 2 * _CAPTIONS, height)
    _caption(panel, [f"z = {level}".replace("-", "−") for level in levels])
    yield Plot(
        "atlas_over_mean_map",
        "The atlas over the mean grey-matter map",
        "The orange borders should follow the grey matter. If they do not, the maps are not in "
        "MNI space and the regional volumes are wrong. The left is on the left.",
        figure,
    )


def brain_rows(
    rows: Sequence[tuple[str, Mapping[Column, float]]], scale: ScalarMappable, label: str
) -> Figure:
    """A titled row of views for each set of values, which are of one measure."""
    views = [anatomy.views_of(next(iter(values))) for _, values in rows]
    pictures = [_coloured(row, values, scale) for row, (_, values) in zip(views, rows, strict=True)]
    heights = [WIDTH * picture.shape[0] / picture.shape[1] for picture in pictures]
    total = sum(heights) + len(rows) * (_TITLE + _CAPTIONS) + _COLOUR_BAR
    figure, bottom = Figure(figsize=(WIDTH, total)), total
    for (title, _), row, picture, height in zip(rows, views, pictures, heights, strict=True):
        panel = _show(figure, picture, bottom - _TITLE - height, height)
        panel.set_title(f" {title}", loc="left", pad=3)
        _caption(panel, [view.caption for view in row])
        bottom -= _TITLE + height + _CAPTIONS
    bar = figure.add_axes((0.33, 0.38 / total, 0.34, 0.09 / total))
    figure.colorbar(scale, bar, orientation="horizontal", label=label)
    return figure


def _coloured(
    views: Sequence[anatomy.View], values: Mapping[Column, float], scale: ScalarMappable
) -> Floats:
    table = anatomy.label_values(values)
    colours = np.where(np.isnan(table)[:, None], 1, scale.to_rgba(np.nan_to_num(table))[:, :3])
    height, width = np.max([view.labels.shape for view in views], axis=0)
    picture = np.ones((height, width * len(views), 3), np.float32)
    for place, view in enumerate(views):
        labels = np.where(np.isnan(table[view.labels]), 0, view.labels)
        # Coloured regions are shaded lightly, so that they can still be read against the scale.
        light = np.where(labels > 0, 0.7 + 0.3 * view.light, view.light)
        light[_borders(labels)] *= 0.3
        rows, columns = labels.shape
        picture[:rows, place * width :][:, :columns] = colours[labels] * light[..., None]
    return picture


def _borders(labels: Ints) -> Mask:
    return np.asarray((labels != np.roll(labels, 1, 0)) | (labels != np.roll(labels, 1, 1)))


def _show(figure: Figure, picture: Floats, bottom: float, height: float) -> Axes:
    """Fill the figure's width with a picture; `bottom` and `height` are in inches."""
    panel = figure.add_axes(
        (0, bottom / figure.get_figheight(), 1, height / figure.get_figheight())
    )
    panel.imshow(
        (255 * picture.clip(0, 1)).astype(np.uint8), aspect="auto", interpolation="hanning"
    )
    panel.set_axis_off()
    return panel


def _caption(panel: Axes, captions: Sequence[str]) -> None:
    for place, caption in enumerate(captions):
        x = (place + 0.5) / len(captions)
        panel.text(x, -0.01, caption, transform=panel.transAxes, ha="center", va="top", size=6.5)
