"""The simulator as a source: it writes files, and the usual readers read them."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from adgraph.params import Section, Whole
from adgraph.sources.freesurfer.source import Desikan68
from adgraph.sources.maps.source import Aal90
from adgraph.sources.source import PARTICIPANTS, Source, T

if TYPE_CHECKING:
    from adgraph.sources.simulator.cohort import Simulation

Sizes = dict[Literal["AD", "NC", "MCI", "MCIp", "MCIn"], Whole]
TABLES = ("apoe", "csf", "pet", "cognition")
PATHS = {
    PARTICIPANTS: "data/simulated/participants.tsv",
    Aal90.key: "data/simulated/maps",
    Desikan68.key: "data/simulated/freesurfer",
    **{name: f"data/simulated/{name}.tsv" for name in TABLES},
}


class Simulator(Section):
    """By default, the cohorts of the IDGCN paper and of the graph-matching paper."""

    key = "simulation"

    seed: Whole = 0
    maps: Sizes = Field(default={"AD": 51, "NC": 52, "MCIp": 43, "MCIn": 56})
    freesurfer: Sizes = Field(default={"AD": 198, "MCI": 198, "NC": 198})

    def feature_sets(self) -> list[str]:
        sizes = {Aal90.key: self.maps, Desikan68.key: self.freesurfer}
        return [name for name in sizes if any(sizes[name].values())]

    def simulate(self) -> "Simulation":
        from adgraph.sources.simulator.cohort import simulate

        return simulate(**self.model_dump())


@dataclass(frozen=True)
class Simulated(Source[T]):
    """It has no `paths`, as it reads no file of the user's."""

    simulator: Simulator
    reader: Source[T]

    def read(self, threads: int = 1) -> T:
        return self._written(Path(self.reader.paths[0])).read(threads)

    def check(self) -> T:
        with TemporaryDirectory() as scratch:
            return self._written(Path(scratch, Path(self.reader.paths[0]).name)).check()

    def _written(self, path: Path) -> Source[T]:
        shutil.rmtree(path, ignore_errors=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        self.simulator.simulate().write(path)
        return replace(self.reader, paths=[str(path)])
