"""ADNI's tables, which give the participants, their FreeSurfer features and other measures."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from adgraph.data.block import Block
from adgraph.data.identity import Conventions
from adgraph.params import EVENT, Count, Data, Measured, Section, TimeToEvent, Words
from adgraph.sources.adni.measures import NAME, marker_block
from adgraph.sources.freesurfer.layout import Layout
from adgraph.sources.source import FeatureSet, Source, T

if TYPE_CHECKING:
    import pandas as pd

    from adgraph.data.extraction import Extraction


CONVERSION = TimeToEvent(time="years_to_conversion", event="conversion")
# `conversion` is each person's first scan, and their first with MCI if that came later.
WhichRows = Literal["first", "conversion", "all"]


def which_rows(all_visits: bool, outcomes: Iterable[Measured]) -> WhichRows:
    if all_visits:
        return "all"
    return "conversion" if any(each.kind == EVENT for each in outcomes) else "first"


class Adni(Section):
    key = "adni"

    horizon_months: Count = 36
    window_days: Count = 90
    accepted_qc: Words = Field(default=["Pass", "Unrated"])


@dataclass(frozen=True)
class _Folder(Source[T]):
    """`at_entry` is for a study with other inputs too. They are taken at entry, so all must be."""

    options: Adni
    at_entry: bool
    rows: WhichRows

    def files(self) -> list[Path]:
        return sorted(path for path in self.locations[0].rglob("*") if path.is_file())

    def _read(
        self, layout: Layout, markers: bool = False, outcomes: Mapping[str, Measured] | None = None
    ) -> "tuple[pd.DataFrame, Extraction]":
        from adgraph.sources.adni.reader import read_adni

        options = self.options.model_dump()
        return read_adni(
            self.locations[0],
            layout,
            self.at_entry,
            self.rows,
            outcomes or {},
            **options,
            markers=markers,
        )


@dataclass(frozen=True)
class AdniPeople(_Folder["pd.DataFrame"]):
    outcomes: dict[str, Measured]

    def read(self, threads: int = 1) -> "pd.DataFrame":
        return self._read(Layout(), outcomes=self.outcomes)[0]


@dataclass(frozen=True)
class AdniScans(_Folder["Extraction"]):
    layout: Layout

    def read(self, threads: int = 1) -> "Extraction":
        return self._read(self.layout)[1]


@dataclass(frozen=True)
class AdniMarkers(_Folder["Extraction"]):
    def read(self, threads: int = 1) -> "Extraction":
        return self._read(Layout(), markers=True)[1]


class AdniMeasures(FeatureSet):
    key = NAME

    options: Adni
    at_entry: bool

    def paths(self, data: Data) -> list[str]:
        return [data.adni] if data.adni else []

    def source(self, paths: list[str], conventions: Conventions, spreads: bool) -> AdniMarkers:
        return AdniMarkers(self.key, paths, self.options, self.at_entry, "first")

    def block(self) -> Block:
        return marker_block()
