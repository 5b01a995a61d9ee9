"""The participants table, and tables of the regional volumes of any atlas."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from adgraph.atlases.catalog import ATLASES
from adgraph.data.block import Block
from adgraph.sources.source import FeatureSet, Source

if TYPE_CHECKING:
    import pandas as pd

    from adgraph.data.extraction import Extraction

USUAL_COLUMNS = frozenset(("label", "age", "sex", "site", "mmse", "head_size"))


@dataclass(frozen=True)
class Participants(Source["pd.DataFrame"]):
    """The fields are the arguments of `read_participants`."""

    label: str
    columns: dict[str, str]
    numeric: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    visit: str | None = None
    label_optional: bool = False

    def read(self, threads: int = 1) -> "pd.DataFrame":
        from adgraph.sources.tables.participants import read_participants

        wanted = (self.label, self.columns, self.numeric, self.text, self.visit)
        return read_participants(self.locations[0], *wanted, label_optional=self.label_optional)


@dataclass(frozen=True)
class Tables(Source["Extraction"]):
    """Tables with an ID and each of the `columns`."""

    columns: list[str]
    visit: str | None

    def read(self, threads: int = 1) -> "Extraction":
        from adgraph.sources.tables.features import read_features

        return read_features(self.locations, self.columns, self.visit)


class AtlasTable(FeatureSet):
    """The volumes of the regions of the atlas that has the name `key`."""

    help = "A table with a column for each region."

    def source(self, paths: list[str], visit: str | None, spreads: bool) -> Tables:
        return Tables(self.key, paths, list(self.block().by_name), visit)

    def block(self) -> Block:
        return ATLASES[self.key].volumes()
