"""The participants table, and tables of the regional volumes of any atlas."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from adgraph.atlases.catalog import ATLASES
from adgraph.data.block import Block
from adgraph.data.identity import USUAL, Conventions
from adgraph.params import Measured
from adgraph.sources.source import FeatureSet, Source

if TYPE_CHECKING:
    import pandas as pd

    from adgraph.data.extraction import Extraction

USUAL_HEADERS = {
    "age": ("age",),
    "sex": ("sex", "gender", "ptgender"),
    "site": ("site",),
    "mmse": ("mmse",),
    "head_size": ("headsize",),
    "family": ("family", "familyid", "famid"),
    "tool": ("tool",),
    "software": (
        "software",
        "softwareversion",
        "freesurferversion",
        "fsversion",
        "fsver",
        "version",
    ),
    "field_strength": ("fieldstrength", "magneticfieldstrength", "fldstreng"),
}


@dataclass(frozen=True)
class Participants(Source["pd.DataFrame"]):
    """The fields are the arguments of `read_participants`."""

    label: str
    columns: dict[str, str]
    numeric: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    conventions: Conventions = USUAL
    usual: tuple[str, ...] = tuple(USUAL_HEADERS)
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    missing_values: list[str] = field(default_factory=list)
    label_optional: bool = False
    dated: bool = False
    outcomes: dict[str, Measured] = field(default_factory=dict)

    def read(self, threads: int = 1) -> "pd.DataFrame":
        from adgraph.sources.tables.participants import read_participants

        arguments = {
            key: value for key, value in vars(self).items() if key not in ("name", "paths")
        }
        return read_participants(self.locations[0], **arguments)

    def advice(self, ids: Collection[str]) -> list[str]:
        from adgraph.sources.tables.participants import column_with, open_table

        headers = [self.label, *self.columns.values()]
        header, count = column_with(open_table(self.locations[0], headers, self.conventions), ids)
        if count > len(ids) / 4:
            return [
                f"The column {header!r} of the participants table holds {count} of those IDs. If "
                f"it is the ID, write data.columns: {{participant_id: {header}}} in params.yaml."
            ]
        return []


@dataclass(frozen=True)
class Tables(Source["Extraction"]):
    """Tables with an ID and each of the `columns`."""

    columns: list[str]
    conventions: Conventions

    def read(self, threads: int = 1) -> "Extraction":
        from adgraph.sources.tables.features import read_features

        return read_features(self.locations, self.columns, self.conventions)


class AtlasTable(FeatureSet):
    """The volumes of the regions of the atlas that has the name `key`."""

    help = "A table with a column for each region."

    def source(self, paths: list[str], conventions: Conventions, spreads: bool) -> Tables:
        return Tables(self.key, paths, list(self.block().by_name), conventions)

    def block(self) -> Block:
        return ATLASES[self.key].volumes()
