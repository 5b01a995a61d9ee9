"""Writes the report: one page that needs nothing else, and its figures and tables as files."""

import textwrap
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adgraph.report import table_files
from adgraph.report.blocks import Block, Blocks, Plot, Table, Text
from adgraph.report.checklist import checklist
from adgraph.report.contents import SECTIONS
from adgraph.report.figures.export import finish, image_bytes
from adgraph.report.figures.style import WIDTH, own_style
from adgraph.report.rendering import TEMPLATES, data_uri
from adgraph.report.results import Results
from adgraph.report.terms import terms_in
from adgraph.report.volumes import write_volumes

_WORDS = {"Plot": "Figure", "Table": "Table"}
_LINE = 100


@dataclass
class _Page:
    """`places` has what each section, table and figure is called, and `anchors` where that is."""

    simulated: bool
    out: Path
    sections: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)
    anchors: dict[str, str] = field(default_factory=dict)
    numbers: Counter[str] = field(default_factory=Counter)

    def add(self, title: str, blocks: Blocks) -> None:
        for block in blocks:
            shown: dict[str, Any] = {"kind": (kind := type(block).__name__), "block": block}
            self.sections.setdefault(title, []).append(shown)
            self.places[title] = title
            self.anchors[title] = f"section-{len(self.sections)}"
            if isinstance(block, Table | Plot):
                self.numbers[kind] += 1
                shown["called"] = self.places[block.name] = f"{_WORDS[kind]} {self.numbers[kind]}"
                self.anchors[shown["called"]] = f"{_WORDS[kind].lower()}-{block.name}"
                shown |= _save(block, self.simulated, self.out)


def write_report(results: Results, out: Path) -> None:
    for folder in ("figures", "tables"):
        (out / folder).mkdir(exist_ok=True)
    page = _Page(results.procedure.simulated, out)
    with own_style():
        for title, make in SECTIONS.items():
            page.add(title, make(results))
    page.add("Checklist", checklist(page.places))
    words = " ".join(item["block"].words for items in page.sections.values() for item in items)
    markup = TEMPLATES.get_template("report.html").render(
        **vars(page),
        terms=terms_in(words),
        protocol=results.procedure.protocol,
        counts=results.counts,
    )
    (out / "report.html").write_text(markup, encoding="utf-8")
    opening = (item["block"] for item in page.sections.get("Findings", ()))
    findings = ["These data are simulated."] * page.simulated
    findings += [block.words for block in opening if isinstance(block, Text)]
    text = "".join(f"{textwrap.fill(each, _LINE, break_on_hyphens=False)}\n\n" for each in findings)
    (out / "findings.txt").write_text(text.removesuffix("\n"), encoding="utf-8")
    write_volumes(results, out / "maps")


def _save(block: Block, simulated: bool, out: Path) -> dict[str, Any]:
    """Write the block's files, and return what the page needs of them."""
    if isinstance(block, Table):
        for kind, convert in (("tsv", table_files.tsv), ("tex", table_files.latex)):
            path = out / "tables" / f"{block.name}.{kind}"
            path.write_text(convert(block, simulated and block.of_study), encoding="utf-8")
    if not isinstance(block, Plot):
        return {}
    finish(block.figure, simulated)
    images = {kind: image_bytes(block.figure, kind) for kind in ("png", "pdf")}
    for kind, image in images.items():
        (out / "figures" / f"{block.name}.{kind}").write_bytes(image)
    return {"image": data_uri(images["png"], "png"), "share": block.figure.get_figwidth() / WIDTH}
