"""The pieces of a report. Their text is plain, and is escaped for each format that shows it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd
from matplotlib.figure import Figure

from adgraph.report.wording import GAP


@dataclass(frozen=True)
class Text:
    text: str
    lead: str = ""
    warning: bool = False


@dataclass(frozen=True)
class Items:
    lead: str
    items: list[str]


@dataclass(frozen=True)
class Table:
    """`name` is the stem of its files. `cells` are text."""

    name: str
    title: str
    caption: str
    cells: pd.DataFrame

    @classmethod
    def of(
        cls, name: str, title: str, caption: str, rows: Sequence[Mapping[str, object]]
    ) -> Iterator[Self]:
        """The table of these rows, or nothing if there are none."""
        if rows:
            yield cls(
                name, title, caption, pd.DataFrame(rows, dtype=object).fillna(GAP).astype(str)
            )

    def body(self) -> Iterator[list[str]]:
        """The rows as shown: the first cell is blank where it repeats the one above."""
        above = None
        for first, *others in self.cells.to_numpy().tolist():
            yield ["" if first == above else first, *others]
            above = first

    def numeric(self) -> list[bool]:
        """Which columns hold figures, and so align to the right."""
        figures = self.cells.apply(lambda cells: cells.str.match(r"[<+−–\d]|$").all())
        return [False, *figures.iloc[1:]]


@dataclass(frozen=True)
class Plot:
    """`name` is the stem of its files."""

    name: str
    title: str
    caption: str
    figure: Figure


Block = Text | Items | Table | Plot
Blocks = Iterator[Block]
