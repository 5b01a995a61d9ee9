"""When people with MCI convert, and when they are last seen.

Given someone's severity, the time to conversion is exponential. Its rate makes the risk by three
years that of being MCIp, so the labels stay true. Leaving has nothing to do with either.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from adgraph.sources.simulator.disease import CONVERTERS, SEVERITY_SD, STAGE

HORIZON = 3
_STUDY_ENDS = (3.5, 8)
# Only those who are labelled plain MCI leave early: half of them do so within the horizon.
_LEAVING_A_YEAR = np.log(2) / HORIZON


def draw_follow_up(random: np.random.Generator, people: pd.DataFrame) -> pd.DataFrame:
    """Those with MCI have `years_followed`, `conversion`, and their `true_risk` by the horizon."""
    people = people[people["diagnosis"].str.startswith("MCI")]
    shares = people["diagnosis"].map({"MCIp": 1.0, "MCIn": 0.0, "MCI": CONVERTERS})
    gap, middle = STAGE["MCIp"] - STAGE["MCIn"], (STAGE["MCIp"] + STAGE["MCIn"]) / 2
    odds = logit(np.clip(shares.mean(), 0.01, 0.99))
    risk = expit(odds + gap * (people["severity"].to_numpy() - middle) / SEVERITY_SD**2)
    rate, draw = -np.log1p(-risk) / HORIZON, random.random(len(people))
    converts = people["stage"] == STAGE["MCIp"]
    onset = -np.log1p(-np.where(converts, draw * risk, risk + draw * (1 - risk))) / rate
    leaves = random.exponential(1 / _LEAVING_A_YEAR, len(people))
    last = random.uniform(*_STUDY_ENDS, len(people))
    last = np.where(people["diagnosis"] == "MCI", np.minimum(last, leaves), last)
    columns = {
        "years_followed": np.ceil(100 * np.minimum(onset, last)) / 100,
        "conversion": pd.array(onset <= last, "Int64"),
        "true_risk": risk.round(4),
    }
    return pd.DataFrame(columns, people.index)
