"""The feature set `desikan68`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from adgraph.atlases import desikan
from adgraph.data.block import Block
from adgraph.data.identity import Conventions
from adgraph.params import Positive
from adgraph.sources.freesurfer.layout import Layout
from adgraph.sources.source import FeatureSet, Source

if TYPE_CHECKING:
    from adgraph.data.extraction import Extraction


@dataclass(frozen=True)
class FreeSurfer(Source["Extraction"]):
    layout: Layout
    conventions: Conventions

    def files(self) -> list[Path]:
        from adgraph.sources.freesurfer.files import input_files

        return input_files(self.locations)

    def read(self, threads: int = 1) -> "Extraction":
        from adgraph.sources.freesurfer.reader import read_freesurfer

        return read_freesurfer(self.locations, self.layout, self.conventions)


class Desikan68(FeatureSet):
    key = desikan.ATLAS.name
    help = "A FreeSurfer folder or table."
    experiment = "nested-cv"
    divide_by_head_size = True

    parcellation: Literal["desikan", "dkt"] = "desikan"
    subcortical: bool = False
    head_size_litres: tuple[Positive, Positive] = (0.8, 2.4)

    def layout(self, spreads: bool) -> Layout:
        return Layout(self.parcellation, self.subcortical, spreads)

    def source(self, paths: list[str], conventions: Conventions, spreads: bool) -> FreeSurfer:
        return FreeSurfer(self.key, paths, self.layout(spreads), conventions)

    def block(self) -> Block:
        title = "DKT-62" if self.parcellation == "dkt" else desikan.ATLAS.title
        return Block(self.key, title, tuple(self.layout(True).columns(self.head_size_litres)))
