"""APOE, spinal fluid, PET and cognition, with the gaps that real studies have.

Every measure follows the severity that also takes grey matter. The sizes are round figures of the
order that ADNI reports. Who has a block has nothing to do with the diagnosis.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from adgraph.sources.simulator.disease import SEVERITY_SD


class Marker(NamedTuple):
    """It is log-normal around `usual`. At severity 1 it has moved by `rise` times its `spread`.

    Markers of one `process` share half of their remaining variance.
    """

    usual: float
    spread: float
    rise: float
    process: str
    digits: int


MARKERS = {
    "csf": {
        "abeta42": Marker(1200, 0.4, -1.4, "amyloid", 0),
        "total_tau": Marker(230, 0.35, 1.1, "tau", 1),
        "p_tau": Marker(21, 0.38, 1.2, "tau", 1),
    },
    "pet": {
        "amyloid_suvr": Marker(1.1, 0.15, 1.5, "amyloid", 3),
        "fdg_suvr": Marker(1.3, 0.1, -1.6, "metabolism", 3),
    },
    "cognition": {
        "adas13": Marker(10, 0.45, 2.0, "memory", 0),
        "word_list": Marker(44, 0.3, -1.7, "memory", 0),
    },
}
_MEASURED = {"apoe": 0.95, "csf": 0.6, "pet": 0.5, "cognition": 0.98}
_EMPTY_CELLS, _ABETA_LIMIT = 0.02, 1700
# Each allele is ε4 with a chance of 14% at severity 0 and 42% at 1, and otherwise seldom ε2.
_E4_LOGIT, _E4_RISE, _E2_SHARE = -1.8, 1.5, 0.09


def effects() -> pd.Series:
    """Cohen's d of NC against AD, of the markers' logarithms."""
    rises = pd.Series({n: m.rise for block in MARKERS.values() for n, m in block.items()})
    return -rises / np.hypot(1, SEVERITY_SD * rises)


def draw_tables(random: np.random.Generator, people: pd.DataFrame) -> dict[str, pd.DataFrame]:
    count, severity = len(people), people["severity"].to_numpy()
    e4 = random.random((2, count)) < expit(_E4_LOGIT + _E4_RISE * severity)
    alleles = np.sort(np.where(e4, 4, 3 - (random.random((2, count)) < _E2_SHARE)), axis=0)
    tables = {"apoe": pd.DataFrame({"apoe": [f"{a}/{b}" for a, b in alleles.T]}, people.index)}
    processes: dict[str, np.ndarray] = {}
    for block, markers in MARKERS.items():
        tables[block] = pd.DataFrame(index=people.index)
        for name, marker in markers.items():
            shared = processes.setdefault(marker.process, random.normal(size=count))
            noise = (np.sign(marker.rise) * shared + random.normal(size=count)) / np.sqrt(2)
            values = marker.usual * np.exp(marker.spread * (marker.rise * severity + noise))
            empty = random.random(count) < _EMPTY_CELLS
            tables[block][name] = np.where(empty, np.nan, values.round(marker.digits))
    tables["cognition"]["mmse"] = people["mmse"]
    abeta = tables["csf"]["abeta42"]
    tables["csf"]["abeta42"] = abeta.astype(object).mask(abeta > _ABETA_LIMIT, f">{_ABETA_LIMIT}")
    return {name: table[random.random(count) < _MEASURED[name]] for name, table in tables.items()}
