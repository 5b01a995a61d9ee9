"""One look for all figures: a journal's page width, and colour-blind-safe colours."""

import textwrap
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.style import context

from adgraph.report.results import Results

WIDTH = 7.1
INK, GREY, ACCENT = "#222222", "#8a8a8a", "#0072b2"
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 9,
    "figure.labelsize": 8,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    # A fixed place spares a search for one on every draw.
    "axes.titley": 1.0,
    # Journals ask for TrueType. Each further face, such as bold, would add to the time to embed it.
    "pdf.fonttype": 42,
    "savefig.dpi": 220,
    # A dollar sign in a user's label is not mathematics.
    "text.parse_math": False,
}

# Okabe and Ito's colours, then Tol's. A method differs from the others in its marker too.
_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#e69f00", "#56b4e9", "#cc79a7", "#332288")
_FURTHER = ("#882255", "#999933", "#44aa99", "#aa4499", "#117733")
_MARKERS = "os^vDP<>Xh*p"
PALETTE = tuple(zip(_COLOURS + _FURTHER, _MARKERS, strict=True))
# A method's `look` is its place here. The baselines count from the end.
_LOOKS = [
    *((*pair, "-") for pair in PALETTE),
    (GREY, "x", ":"),
    ("#666666", ">", "-."),
    (INK, "X", "--"),
]


def own_style(changes: dict[str, Any] | None = None) -> AbstractContextManager[None]:
    """Figures are made and saved in this context, which shuts out the user's matplotlibrc."""
    return context(["default", _STYLE, changes or {}])


def look(results: Results, method: str) -> dict[str, Any]:
    """A method's line, the same in every figure."""
    if (place := results.methods[method].look) is not None:
        colour, marker, line = _LOOKS[place]
    else:
        plain = {run.method.name for run in results.all_runs if run.method.look is None}
        place = sorted(plain).index(method)
        colour, marker, line = _FURTHER[place % len(_FURTHER)], _MARKERS[-1 - place % 12], "--"
    return {"color": colour, "marker": marker, "linestyle": line, "label": results.label(method)}


def panels(
    titles: Sequence[str], height: float, margin: float = 0.6, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Titled panels, each `height` inches high, with `margin` inches for labels and a legend."""
    columns = 2 if len(titles) == 4 else min(len(titles), 3)
    rows = -(-len(titles) // columns)
    size = (WIDTH if columns > 1 else 0.65 * WIDTH, rows * height + margin)
    figure = Figure(figsize=size, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for title, panel in zip(titles, axes, strict=False):
        panel.set_title(wrapped(title))
    for place in range(len(titles), len(axes)):
        axes[place].remove()
        axes[place - columns].tick_params(labelbottom=True)
    return figure, axes[: len(titles)]


def legend_above(figure: Figure) -> None:
    """One legend for the labelled lines of all panels."""
    entries = {
        label: handle
        for panel in figure.axes
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    # A character is about 0.06 inches wide, and a handle 0.6.
    columns = int(figure.get_figwidth() / (0.6 + 0.06 * max(map(len, entries))))
    rows = -(-len(entries) // max(columns, 1))
    figure.legend(
        entries.values(), entries, loc="outside upper center", ncols=-(-len(entries) // rows)
    )


def diagonal(panel: Axes, low: float, high: float) -> None:
    panel.plot([low, high], [low, high], color=GREY, linewidth=0.5, zorder=0)
    panel.set(xlim=(low, high), ylim=(low, high), aspect="equal")


def wrapped(text: str, width: int = 28) -> str:
    return textwrap.fill(text, width, max_lines=3, placeholder="…")
