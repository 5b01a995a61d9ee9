"""A figure as bytes. Equal figures give equal bytes."""

import io

from matplotlib.figure import Figure

from adgraph.report.figures.style import GREY

_NO_DATES = {"png": {"Software": None}, "pdf": {"CreationDate": None}}


def finish(figure: Figure, simulated: bool) -> None:
    """Lay the figure out once for all formats, and stamp it if its data are simulated."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    if simulated:
        margin = 0.04 / figure.get_size_inches()
        figure.text(
            1 - margin[0], margin[1], "simulated data", ha="right", va="bottom", color=GREY, size=7
        )


def image_bytes(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, metadata=_NO_DATES[kind])
    return buffer.getvalue()
