"""What a model's scores say of each subject, for each kind of outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri, softmax

from adgraph.analyses.fitting.uncertainty import error_of
from adgraph.methods.hazards import risk
from adgraph.methods.interface import Floats
from adgraph.params import CLASS, NUMBER
from adgraph.prediction.saved import SavedModel
from adgraph.scoring.metrics import most_probable
from adgraph.scoring.statistics import ALPHA


@dataclass(frozen=True)
class Answers:
    """All have a row for each subject.

    Attributes:
        table: The first columns of the output, starting with `prediction`.
        judged: What is held against the truth: the probabilities, the number or the risk.
        values: (3, subjects, scores): the probabilities, the number, or the risks by the model's
            horizons; and then the low and the high ends of their 95% intervals.
        classes: The number of each one's predicted class, where there are classes.
    """

    table: pd.DataFrame
    judged: pd.DataFrame
    values: Floats
    classes: list[int | None]

    @property
    def intervals(self) -> dict[str, Floats]:
        """Of the prediction, or of its probability."""
        own = self.values[:, np.arange(len(self.classes)), [k or 0 for k in self.classes]]
        return {"ci_low": own[1], "ci_high": own[2]}


def answers(model: SavedModel, scores: Floats, ids: pd.Index) -> Answers:
    own, no_classes = model.description, [None] * len(ids)
    if own.kind == CLASS:
        shares = pd.DataFrame(softmax(scores, axis=1), ids, own.classes)
        best, table = most_probable(shares.to_numpy()), shares.add_prefix("p_")
        table.insert(0, "prediction", np.array(own.classes)[best])
        return Answers(table, shares, expit(_with_intervals(model, scores)), best.tolist())
    if own.kind == NUMBER:
        table = pd.DataFrame(scores, ids, ["prediction"])
        return Answers(table, table, _with_intervals(model, scores), list(no_classes))
    (horizon, *years), risks = own.horizons, risk(_with_intervals(model, scores))
    first = pd.DataFrame({"prediction": risks[0, :, 0]}, ids)
    yearly = pd.DataFrame(risks[0, :, 1:], ids, [f"risk_year_{year:g}" for year in years])
    return Answers(first.assign(horizon_years=horizon).join(yearly), first, risks, list(no_classes))


def _with_intervals(model: SavedModel, scores: Floats) -> Floats:
    """Of each score or, with classes, of its log-odds against all others."""
    frozen, found = model.frozen, []
    for own in np.eye(scores.shape[1], dtype=bool):
        centre, direction = scores[:, own][:, 0], np.tile(own * 1.0, (len(scores), 1))
        if model.description.kind == CLASS:
            centre = centre - np.logaddexp.reduce(scores[:, ~own], axis=1)
            direction[:, ~own] = -softmax(scores[:, ~own], axis=1)
        error = np.full(len(scores), np.nan)
        if frozen.covariance is not None:
            error = error_of(direction, scores - frozen.calibration.offsets, frozen.covariance)
        margin = ndtri(1 - ALPHA / 2) * error
        found.append([centre, centre - margin, centre + margin])
    return np.moveaxis(np.array(found), 0, -1)
