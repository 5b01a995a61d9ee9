"""Signed values of regions as a picture. The report and the sheets share its colours."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from adgraph.data.block import Column
from adgraph.methods.interface import Ints, Mask
from adgraph.report import anatomy

# ColorBrewer's RdBu, from the lowest value to the highest.
COLOURS = ("#b2182b", "#ef8a62", "#fddbc7", "#f7f7f7", "#d1e5f0", "#67a9cf", "#2166ac")
CONVENTION = "Red is lower and blue is higher, so atrophy shows as red tissue and blue ventricles."
_CHANNELS = np.array([list(bytes.fromhex(colour[1:])) for colour in COLOURS]).T


def painted(
    views: Sequence[anatomy.View], values: Mapping[Column, float], limit: float
) -> NDArray[np.uint8]:
    """The views side by side. The colours run from minus `limit` to `limit`."""
    table = anatomy.label_values(values)
    known, stops = ~np.isnan(table), np.linspace(-limit, limit, len(COLOURS))
    colours = np.full((3, len(table)), 255, np.float32)
    colours[:, known] = [np.interp(table[known], stops, own) for own in _CHANNELS]
    height, width = cell_size(views)
    picture = np.full((height, width * len(views), 3), 255, np.uint8)
    for place, view in enumerate(views):
        labels = view.labels * known.take(view.labels)
        # Coloured regions are shaded lightly, so that they can still be read against the scale.
        light = np.where(labels > 0, 0.7 + 0.3 * view.light, view.light).clip(0, 1)
        light[borders(labels)] *= 0.45
        rows, columns = labels.shape
        for channel, shades in enumerate(colours):
            picture[:rows, place * width :][:, :columns, channel] = shades.take(labels) * light
    return picture


def place_of(column: Column, views: Sequence[anatomy.View]) -> tuple[int, int]:
    """The x and y of a pixel in the middle of the region, in the view that shows most of it."""
    found = [np.argwhere(view.labels == anatomy.label_of(column)) for view in views]
    pixels = found[place := int(np.argmax(list(map(len, found))))]
    y, x = pixels[np.square(pixels - pixels.mean(axis=0)).sum(axis=1).argmin()]
    return x + place * cell_size(views)[1], y


def cell_size(views: Sequence[anatomy.View]) -> tuple[int, int]:
    return max(len(view.labels) for view in views), max(view.labels.shape[1] for view in views)


def borders(labels: Ints) -> Mask:
    return np.asarray((labels != np.roll(labels, 1, 0)) | (labels != np.roll(labels, 1, 1)))
