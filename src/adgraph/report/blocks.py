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

    @property
    def words(self) -> str:
        return f"{self.lead} {self.text}"


@dataclass(frozen=True)
class Items:
    lead: str
    items: list[str]

    @property
    def words(self) -> str:
        return " ".join([self.lead, *self.items])


@dataclass(frozen=True)
class Table:
    """`name` is the stem of its files. `cells` are text.

    The `caption` can go into a paper as it is, and the `remark` is for the page alone. A table that
    holds others' results is not `of_study`, and so is not marked as simulated as a whole.
    """

    name: str
    title: str
    caption: str
    cells: pd.DataFrame
    remark: str = ""
    of_study: bool = True

    @classmethod
    def of(
        cls,
        name: str,
        title: str,
        caption: str,
        rows: Sequence[Mapping[str, object]],
        remark: str = "",
        *,
        of_study: bool = True,
    ) -> Iterator[Self]:
        """The table of these rows, or nothing if there are none."""
        if rows:
            cells = pd.DataFrame(rows, dtype=object).fillna(GAP).astype(str)
            yield cls(name, title, caption, cells, remark, of_study)

    @property
    def words(self) -> str:
        cells = dict.fromkeys([*self.cells.columns, *self.cells.to_numpy().ravel()])
        return " ".join([self.title, self.caption, self.remark, *cells])

    @property
    def is_grouped(self) -> bool:
        """Whether its first column names groups of rows, and its second the rows."""
        return not self.cells.iloc[:, 0].is_unique and not self.numeric()[1]

    def body(self) -> Iterator[list[str]]:
        """The rows as shown: the first cell is blank where it repeats the one above."""
        above = None
        for first, *others in self.cells.to_numpy().tolist():
            yield ["" if first == above else first, *others]
            above = first

    def numeric(self) -> list[bool]:
        """Which columns hold figures, and so align to the right."""
        figure = r"[<+−]?[\d.,]+(e[+−]\d+)?( ± \S+| \(\S+ to \S+\))?|–|"
        return [False, *self.cells.apply(lambda cells: cells.str.fullmatch(figure).all()).iloc[1:]]


@dataclass(frozen=True)
class Plot:
    """`name` is the stem of its files. It shows the `tasks`, or else all those of its section."""

    name: str
    title: str
    caption: str
    figure: Figure
    tasks: Sequence[str] = ()

    @property
    def words(self) -> str:
        return f"{self.title} {self.caption}"


Block = Text | Items | Table | Plot
Blocks = Iterator[Block]
