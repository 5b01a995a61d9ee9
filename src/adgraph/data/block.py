"""A block: a named set of features, and what each of its columns means."""

from collections.abc import Collection, Iterable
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
        block: The name of the block that its columns make up, if that is not `name`.
        in_papers: Whether the papers' experiments may choose it as their `main` measure, take it
            `beside` that, or take it only when it is `named`.
    """

    name: str
    words: str
    unit: str = ""
    above: float | None = None
    at_most: float | None = None
    head_size: Literal["unrelated", "proportional", "itself"] = "unrelated"
    is_feature: bool = True
    block: str = ""
    in_papers: Literal["main", "beside", "named"] = "main"

    @property
    def block_name(self) -> str:
        return self.block or self.name


VOLUME = Measure("volume", "volume", "mm3", above=0, head_size="proportional")


@dataclass(frozen=True)
class Origin:
    """The column of a user's table from which a feature comes.

    The feature is its number; or marks the `level` among a category's `levels`; or, with a `level`
    alone, counts that allele of APOE.
    """

    header: str
    level: str | None = None
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Column:
    """One column of a block's table.

    Attributes:
        label: Its name in figures, such as "Left entorhinal (thickness)".
        atlas, region: Where in the brain it lies.
        homologue: The column of the same measure on the other side.
        spread: The column with its standard deviation within the region.
        optional: Whether someone may lack it. Otherwise they are excluded from its whole table.
        written_as: Its name in its own table, if a dataset had to rename it.
    """

    name: str
    label: str
    measure: Measure
    atlas: str | None = None
    region: str | None = None
    homologue: str | None = None
    spread: str | None = None
    optional: bool = False
    origin: Origin | None = None
    written_as: str | None = None

    @property
    def is_category(self) -> bool:
        return bool(self.origin and self.origin.level is not None)


@dataclass(frozen=True)
class Block:
    """`name` is the block's key in params.yaml, and `title` its name in the report.

    A source gives one block, whose `parts` are the blocks that methods weigh. A `fingerprint`
    stands for the label image in which it was measured.
    """

    name: str
    title: str
    columns: tuple[Column, ...]
    mri: bool = True
    fingerprint: str = ""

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

    @property
    def essential(self) -> list[str]:
        """The features that everyone in its table has."""
        return [name for name in self.features if not self.by_name[name].optional]

    @cached_property
    def parts(self) -> list[Self]:
        """One for each measure of its features."""
        groups: dict[Measure, list[Column]] = {}
        for name in self.features:
            groups.setdefault(self.by_name[name].measure, []).append(self.by_name[name])
        return [
            replace(self, name=measure.block_name, title=measure.words, columns=tuple(columns))
            for measure, columns in groups.items()
        ]

    def apart_from(self, taken: Collection[str]) -> Self:
        """With its own name before that of each column whose name is taken."""
        new = {name: f"{self.name}.{name}" for name in self.by_name if name in taken}
        columns = (
            replace(c, name=new[c.name], written_as=c.name) if c.name in new else c
            for c in self.columns
        )
        paired = (replace(c, homologue=new.get(c.homologue or "", c.homologue)) for c in columns)
        return replace(self, columns=tuple(paired))

    def select(self, names: Iterable[str]) -> Self:
        return replace(self, columns=tuple(self.by_name[name] for name in names))
