"""Writes the report: one page that needs nothing else, and its figures and tables as files."""

from collections import Counter
from pathlib import Path
from typing import Any

from adgraph.report import table_files
from adgraph.report.blocks import Block, Plot, Table
from adgraph.report.contents import SECTIONS
from adgraph.report.figures.style import WIDTH, own_style
from adgraph.report.rendering import TEMPLATES, data_uri, finish, image_bytes
from adgraph.report.results import Results
from adgraph.report.volumes import write_volumes


def write_report(results: Results, out: Path) -> None:
    simulated = results.procedure.simulated
    for folder in ("figures", "tables"):
        (out / folder).mkdir(exist_ok=True)
    numbers: Counter[str] = Counter()
    sections: dict[str, list[dict[str, Any]]] = {}
    with own_style():
        for title, make in SECTIONS.items():
            for block in make(results):
                kind = type(block).__name__
                numbers[kind] += 1
                shown = {"kind": kind, "number": numbers[kind], "block": block}
                sections.setdefault(title, []).append(shown | _save(block, simulated, out))
    page = TEMPLATES.get_template("report.html").render(
        sections=sections,
        simulated=simulated,
        protocol=results.procedure.protocol,
        counts=results.counts,
    )
    (out / "report.html").write_text(page, encoding="utf-8")
    write_volumes(results, out / "maps")


def _save(block: Block, simulated: bool, out: Path) -> dict[str, Any]:
    """Write the block's files, and return what the page needs of them."""
    if isinstance(block, Table):
        for kind, convert in (("tsv", table_files.tsv), ("tex", table_files.latex)):
            path = out / "tables" / f"{block.name}.{kind}"
            path.write_text(convert(block, simulated), encoding="utf-8")
    if not isinstance(block, Plot):
        return {}
    finish(block.figure, simulated)
    images = {kind: image_bytes(block.figure, kind) for kind in ("png", "pdf")}
    for kind, image in images.items():
        (out / "figures" / f"{block.name}.{kind}").write_bytes(image)
    return {"image": data_uri(images["png"]), "share": block.figure.get_figwidth() / WIDTH}
