"""What a model's scores say of each subject, for each kind of outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from adgraph.analyses.fitting.model_files import Description
from adgraph.analyses.fitting.probabilities import most_probable
from adgraph.methods.hazards import risk
from adgraph.methods.interface import Floats
from adgraph.params import CLASS, NUMBER


@dataclass(frozen=True)
class Answers:
    """All have a row for each subject.

    Attributes:
        table: The first columns of the output, starting with `prediction`.
        judged: What is held against the truth: the probabilities, the number or the risk.
        chances: The probabilities of the classes, or the risks by each year, under their names.
        classes: The number of each one's predicted class, where there are classes.
    """

    table: pd.DataFrame
    judged: pd.DataFrame
    chances: pd.DataFrame
    classes: list[int | None]


def answers(model: Description, scores: Floats, ids: pd.Index) -> Answers:
    if model.kind == CLASS:
        shares = pd.DataFrame(softmax(scores, axis=1), ids, model.classes)
        best, table = most_probable(shares.to_numpy()), shares.add_prefix("p_")
        table.insert(0, "prediction", np.array(model.classes)[best])
        return Answers(table, shares, shares, best.tolist())
    if model.kind == NUMBER:
        table = pd.DataFrame(scores, ids, ["prediction"])
        return Answers(table, table, table[[]], [None] * len(ids))
    (horizon, *years), risks = model.horizons, risk(scores)
    first = pd.DataFrame({"prediction": risks[:, 0]}, ids)
    yearly = pd.DataFrame(risks[:, 1:], ids, [f"{year:g}" for year in years])
    table = first.assign(horizon_years=horizon).join(yearly.add_prefix("risk_year_"))
    return Answers(table, first, yearly.add_prefix("By year "), [None] * len(ids))
