"""extract, for simulated data: which features the simulator changed."""

from dataclasses import dataclass

import pandas as pd

from adgraph.pipeline.stages.extract import ATROPHY
from adgraph.pipeline.step import OneTable
from adgraph.sources.simulator.source import Simulator


@dataclass(frozen=True)
class Truth(OneTable):
    stage = "extract"
    path = ATROPHY

    simulator: Simulator

    def table(self) -> pd.DataFrame:
        return self.simulator.simulate().atrophy
