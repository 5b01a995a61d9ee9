"""Who is in the simulated cohort."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from adgraph.errors import StudyError
from adgraph.sources.simulator.disease import CONVERTERS, SEVERITY_SD, STAGE

LABELS = (*STAGE, "MCI")
SITES = ("simulated-A", "simulated-B", "simulated-C")


def draw_people(
    random: np.random.Generator, maps: Mapping[str, int], freesurfer: Mapping[str, int]
) -> pd.DataFrame:
    """One row a person. Age, sex, site and head size are independent of the diagnosis."""
    people = _enrol(random, maps, freesurfer)
    count = len(people)
    converts = np.where(random.random(count) < CONVERTERS, "MCIp", "MCIn")
    stage = people["diagnosis"].where(people["diagnosis"] != "MCI", converts).map(STAGE)
    severity = random.normal(stage.to_numpy(float), SEVERITY_SD)
    male = random.random(count) < 0.5
    return people.assign(
        age=random.normal(75, 6.5, count).clip(55, 92).round(1),
        sex=np.where(male, "M", "F"),
        site=random.choice(SITES, count),
        mmse=random.normal(29 - 5.5 * severity, 1.2).clip(0, 30).round().astype(int),
        head_size=np.where(male, 1.66e6, 1.44e6) * random.lognormal(0, 0.08, count).clip(0.7, 1.3),
        severity=severity,
        stage=stage,
    )


def _enrol(
    random: np.random.Generator, maps: Mapping[str, int], freesurfer: Mapping[str, int]
) -> pd.DataFrame:
    """People with maps take the FreeSurfer places of their class first."""
    for name, counts in (("maps", maps), ("freesurfer", freesurfer)):
        for label, count in counts.items():
            if label not in LABELS or count < 0:
                raise StudyError(
                    f"simulation.{name}: cannot simulate {count} people labelled {label!r}. "
                    f"Give counts of 0 or more for any of {', '.join(LABELS)}."
                )
    places = Counter({label: freesurfer.get(label, 0) for label in LABELS})
    rows = []
    with_maps = np.repeat(LABELS, [maps.get(label, 0) for label in LABELS])
    for label in random.permutation(with_maps):
        place = label if places[label] else label[:3]
        rows.append((str(label), True, places[place] > 0))
        places -= Counter([place])
    rows += [(label, False, True) for label in places.elements()]
    if not rows:
        raise StudyError("simulation: there is nobody to simulate. Give maps or freesurfer counts.")
    width = max(3, len(str(len(rows))))
    ids = [f"sub-simulated{number + 1:0{width}}" for number in range(len(rows))]
    return pd.DataFrame(
        [rows[i] for i in random.permutation(len(rows))],
        index=pd.Index(ids, name="participant_id"),
        columns=["diagnosis", "has_map", "has_freesurfer"],
    )
