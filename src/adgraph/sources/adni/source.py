"""ADNI's tables, which give both the participants and their FreeSurfer features."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from adgraph.params import Count, Section, Words
from adgraph.sources.freesurfer.layout import Layout
from adgraph.sources.source import Source, T

if TYPE_CHECKING:
    import pandas as pd

    from adgraph.data.extraction import Extraction


class Adni(Section):
    key = "adni"

    horizon_months: Count = 36
    window_days: Count = 90
    accepted_qc: Words = Field(default=["Pass", "Unrated"])


@dataclass(frozen=True)
class _Folder(Source[T]):
    """`at_entry` is for a study that also has maps. They are taken at entry, so all must be."""

    options: Adni
    at_entry: bool

    def files(self) -> list[Path]:
        return sorted(path for path in self.locations[0].rglob("*") if path.is_file())

    def _read(self, layout: Layout) -> "tuple[pd.DataFrame, Extraction]":
        from adgraph.sources.adni.reader import read_adni

        return read_adni(self.locations[0], layout, self.at_entry, **self.options.model_dump())


@dataclass(frozen=True)
class AdniPeople(_Folder["pd.DataFrame"]):
    def read(self, threads: int = 1) -> "pd.DataFrame":
        return self._read(Layout())[0]


@dataclass(frozen=True)
class AdniScans(_Folder["Extraction"]):
    layout: Layout

    def read(self, threads: int = 1) -> "Extraction":
        return self._read(self.layout)[1]
