"""Figures and templates as bytes and text. Equal content gives equal bytes."""

import base64
import io
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from adgraph.report.figures.style import GREY

_NO_DATES = {"png": {"Software": None}, "pdf": {"CreationDate": None}}

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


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


def data_uri(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
