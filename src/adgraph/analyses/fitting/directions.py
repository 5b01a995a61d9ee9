"""Which features the outcome has an effect on, and which way."""

from dataclasses import replace

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.normative import Normative
from adgraph.data.controls import FEWEST_CONTROLS
from adgraph.data.dataset import Dataset
from adgraph.methods.interface import Floats
from adgraph.params import Confounds
from adgraph.scoring.effects import effects
from adgraph.scoring.statistics import ALPHA


def directions(task: Dataset, controls: Dataset, norms: Normative, confounds: Confounds) -> Floats:
    """The sign of the report's effect, where the deviations from the norms clearly have it too.

    Beyond the controls' ages the norms err alike for everyone, which would pass for an effect. If
    few of a class are within them, age cannot be told from the class, and the plain effect decides.
    """
    plain = found = effects(task, confounds)
    ages, usual = (each.covariates.reindex(columns=["age"])["age"] for each in (task, controls))
    within = task.take(~(ages.lt(usual.min()) | ages.gt(usual.max())).to_numpy())
    sizes, whole = list(within.sizes().values()), list(task.sizes().values())
    if all(sizes[end] >= min(FEWEST_CONTROLS, whole[end] / 2) for end in (0, -1)):
        z_scores = norms.z_scores(within.features, within.covariates)
        deviations = pd.DataFrame(z_scores, within.features.index, within.features.columns)
        found = effects(replace(within, features=deviations), Confounds())
    agree = plain["effect_size"] * found["effect_size"] > 0
    return np.where(agree & (found["p_fdr"] < ALPHA), np.sign(plain["effect_size"]), 0)
