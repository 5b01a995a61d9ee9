"""Writes the report: one page that needs nothing else, and its figures and tables as files."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from adgraph.cores import side_by_side
from adgraph.report import table_files
from adgraph.report.blocks import Block, Plot, Table, Text
from adgraph.report.checklist import checklist
from adgraph.report.contents import SECTIONS
from adgraph.report.figures.export import finish, image_bytes
from adgraph.report.figures.style import WIDTH, own_style
from adgraph.report.rendering import TEMPLATES, data_uri
from adgraph.report.results import Results
from adgraph.report.terms import terms_in
from adgraph.report.volumes import write_volumes

_WORDS, _FOLDERS = {"Plot": "Figure", "Table": "Table"}, {"Plot": "figures", "Table": "tables"}
_LINE = 100
# A block, and the content of its files by their ending.
_Exported = tuple[Block, dict[str, bytes]]


@dataclass
class _Page:
    """`places` has what each section, table and figure is called, and `anchors` where that is."""

    simulated: bool
    out: Path
    sections: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)
    anchors: dict[str, str] = field(default_factory=dict)
    numbers: Counter[str] = field(default_factory=Counter)

    def add(self, title: str, blocks: Iterable[_Exported]) -> None:
        for block, files in blocks:
            shown: dict[str, Any] = {"kind": (kind := type(block).__name__), "block": block}
            self.sections.setdefault(title, []).append(shown)
            self.places[title] = title
            self.anchors[title] = f"section-{len(self.sections)}"
            if isinstance(block, Table | Plot):
                self.numbers[kind] += 1
                shown["called"] = self.places[block.name] = f"{_WORDS[kind]} {self.numbers[kind]}"
                self.anchors[shown["called"]] = f"{_WORDS[kind].lower()}-{block.name}"
                for ending, content in files.items():
                    (self.out / _FOLDERS[kind] / f"{block.name}.{ending}").write_bytes(content)
            if isinstance(block, Plot):
                shown["image"] = data_uri(files["png"], "png")
                shown["share"] = block.figure.get_figwidth() / WIDTH


def write_report(results: Results, out: Path) -> None:
    for folder in _FOLDERS.values():
        (out / folder).mkdir(exist_ok=True)
    page = _Page(results.procedure.simulated, out)
    calls: list[Callable[[], Any]] = [partial(_section, title, results) for title in SECTIONS]
    calls.append(partial(write_volumes, results, out / "maps"))
    # The last take longest, and would leave the other cores idle at the end.
    made = side_by_side(reversed(calls))[:0:-1]
    for title, blocks in zip(SECTIONS, made, strict=True):
        page.add(title, blocks)
    page.add("Checklist", [_export(block, page.simulated) for block in checklist(page.places)])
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


def _section(title: str, results: Results) -> list[_Exported]:
    with own_style():
        return [_export(block, results.procedure.simulated) for block in SECTIONS[title](results)]


def _export(block: Block, simulated: bool) -> _Exported:
    if isinstance(block, Table):
        formats = {"tsv": table_files.tsv, "tex": table_files.latex}
        marked = simulated and block.of_study
        return block, {kind: write(block, marked).encode() for kind, write in formats.items()}
    if not isinstance(block, Plot):
        return block, {}
    finish(block.figure, simulated)
    images = {kind: image_bytes(block.figure, kind) for kind in ("png", "pdf")}
    # Only its size is needed from here, and a drawn figure is slow to pass between processes.
    return replace(block, figure=Figure(tuple(block.figure.get_size_inches()))), images
