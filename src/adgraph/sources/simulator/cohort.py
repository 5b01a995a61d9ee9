"""The simulated cohort and the files that it writes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from adgraph.sources.simulator import anatomy
from adgraph.sources.simulator.freesurfer import write_subject
from adgraph.sources.simulator.people import draw_people


@dataclass(frozen=True)
class Simulation:
    """The truth behind the files, indexed by `participant_id`.

    Attributes:
        atrophy: The feature columns (`region`) that the disease changes, and Cohen's d of NC
            against AD (`effect_sd`), which is negative for the ventricles as they grow.
    """

    participants: pd.DataFrame
    aal90: pd.DataFrame
    desikan68: pd.DataFrame
    atrophy: pd.DataFrame

    def write_participants(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.participants.to_csv(path, sep="\t", lineterminator="\n")

    def write_maps(self, folder: Path) -> None:
        # Only this writer needs nibabel and scipy, which are slow to import.
        from adgraph.sources.simulator.maps import write_maps

        write_maps(self.aal90, folder)

    def write_freesurfer(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        columns = list(self.desikan68)
        for name, row in zip(self.desikan68.index, self.desikan68.to_numpy(), strict=True):
            write_subject(folder / name, dict(zip(map(str, columns), row.tolist(), strict=True)))


def simulate(seed: int, maps: Mapping[str, int], freesurfer: Mapping[str, int]) -> Simulation:
    """A cohort with so many maps and FreeSurfer folders in each class. Either may be empty."""
    random = np.random.default_rng(seed)
    people = draw_people(random, maps, freesurfer)
    measures = [anatomy.AAL] if people["has_map"].any() else []
    measures += anatomy.FREESURFER if people["has_freesurfer"].any() else []
    effects = pd.concat([measure.effects() for measure in measures]).round(3)
    return Simulation(
        participants=people[["diagnosis", "age", "sex", "site", "mmse"]],
        aal90=anatomy.draw_aal(random, people)[people["has_map"]],
        desikan68=anatomy.draw_freesurfer(random, people)[people["has_freesurfer"]],
        atrophy=effects[effects != 0].rename_axis("region").reset_index(name="effect_sd"),
    )
