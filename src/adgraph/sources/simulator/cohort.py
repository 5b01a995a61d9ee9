"""The simulated cohort and the files that it writes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from adgraph.sources.simulator import anatomy, markers
from adgraph.sources.simulator.follow_up import draw_follow_up
from adgraph.sources.simulator.freesurfer import write_subject
from adgraph.sources.simulator.people import draw_people


@dataclass(frozen=True)
class Simulation:
    """The truth behind the files, indexed by `participant_id`.

    Attributes:
        atrophy: The feature columns (`region`) that the disease changes, and Cohen's d of NC
            against AD (`effect_sd`), which is negative for the ventricles as they grow.
        tables: The other measures, by block, as a study would record them.
    """

    participants: pd.DataFrame
    aal90: pd.DataFrame
    desikan68: pd.DataFrame
    atrophy: pd.DataFrame
    tables: Mapping[str, pd.DataFrame]

    def write(self, path: Path) -> None:
        """The input that the path is named for."""
        if path.stem in self.tables:
            self.tables[path.stem].to_csv(path, sep="\t", lineterminator="\n", na_rep="n/a")
        else:
            getattr(self, f"write_{path.stem}")(path)

    def write_participants(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.participants.to_csv(path, sep="\t", lineterminator="\n", na_rep="n/a")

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
    effects = [measure.effects() for measure in measures]
    effects += [anatomy.HORN.effects(), anatomy.area_effects()] * people[
        "has_freesurfer"
    ].any().item()
    planted = pd.concat([*effects, markers.effects()]).round(3)
    aal90, desikan68 = anatomy.draw_aal(random, people), anatomy.draw_freesurfer(random, people)
    horns = anatomy.draw_horns(random, people, desikan68)
    tables, followed = markers.draw_tables(random, people), draw_follow_up(random, people)
    return Simulation(
        participants=people[["diagnosis", "age", "sex", "site", "mmse"]].join(followed),
        aal90=aal90[people["has_map"]],
        desikan68=desikan68.join(horns)[people["has_freesurfer"]],
        atrophy=planted[planted != 0].rename_axis("region").reset_index(name="effect_sd"),
        tables=tables,
    )
