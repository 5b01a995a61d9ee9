"""The feature set `aal90`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from adgraph.atlases import aal
from adgraph.data.block import Block
from adgraph.data.identity import Conventions
from adgraph.params import Data, Share
from adgraph.sources.source import FeatureSet, Source

if TYPE_CHECKING:
    from adgraph.data.extraction import Extraction


@dataclass(frozen=True)
class Maps(Source["Extraction"]):
    atlas: str | None
    max_nan_share: float
    conventions: Conventions

    def files(self) -> list[Path]:
        from adgraph.atlases.aal_labels import atlas_files
        from adgraph.sources.maps.files import input_files

        return input_files(self.locations) + (atlas_files(Path(self.atlas)) if self.atlas else [])

    def read(self, threads: int = 1) -> "Extraction":
        from adgraph.sources.maps.reader import read_maps

        return read_maps(self.locations, self._atlas, self.max_nan_share, self.conventions, threads)

    def check(self) -> "Extraction":
        from adgraph.sources.maps.reader import read_headers

        return read_headers(self.locations, self._atlas, self.max_nan_share, self.conventions)

    @property
    def _atlas(self) -> Path | None:
        return Path(self.atlas) if self.atlas else None


class Aal90(FeatureSet):
    key = aal.ATLAS.name
    help = "A folder of grey-matter maps, or a table."
    experiment = "label-ratio"
    threads = 8

    atlas: str | None = None
    max_nan_share: Share = 0.05

    def source(self, paths: list[str], conventions: Conventions, spreads: bool) -> Maps:
        return Maps(self.key, paths, self.atlas, self.max_nan_share, conventions)

    def block(self) -> Block:
        return aal.ATLAS.volumes()

    def for_new_subjects(self, study: Path, data: Data, block: Block) -> Self:
        return self.model_copy(update={"atlas": self.atlas and str(study / self.atlas)})
