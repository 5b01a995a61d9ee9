"""A block: a named set of features, and what each of its columns means."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self


@dataclass(frozen=True)
class Measure:
    """A kind of value. Methods weigh each kind as a whole, by its `name`.

    Attributes:
        words: Its name in the report.
        above, at_most: The valid range. A value outside it shows that processing has failed.
        head_size: Whether it is `proportional` to head size, or is head size `itself`.
        is_feature: False if it only serves to scale others.
    """

    name: str
    words: str
    unit: str = ""
    above: float | None = None
    at_most: float | None = None
    head_size: Literal["unrelated", "proportional", "itself"] = "unrelated"
    is_feature: bool = True


VOLUME = Measure("volume", "volume", "mm3", above=0, head_size="proportional")


@dataclass(frozen=True)
class Column:
    """One column of a block's table.

    Attributes:
        label: Its name in figures, such as "Left entorhinal (thickness)".
        atlas, region: Where in the brain it lies.
        homologue: The column of the same measure on the other side.
        spread: The column with its standard deviation within the region.
    """

    name: str
    label: str
    measure: Measure
    atlas: str | None = None
    region: str | None = None
    homologue: str | None = None
    spread: str | None = None


@dataclass(frozen=True)
class Block:
    """`name` is the block's key in params.yaml, and `title` its name in the report."""

    name: str
    title: str
    columns: tuple[Column, ...]

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def head_size(self) -> str | None:
        """The column with its own estimate of head size, if it has one."""
        return next((c.name for c in self.columns if c.measure.head_size == "itself"), None)

    @property
    def features(self) -> list[str]:
        return [column.name for column in self.columns if column.measure.is_feature]

    def select(self, names: Iterable[str]) -> Self:
        return replace(self, columns=tuple(self.by_name[name] for name in names))
