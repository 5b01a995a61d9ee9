"""Predictions beside the truth, as a table."""

import numpy as np
import pandas as pd

from adgraph.data.dataset import Dataset
from adgraph.data.outcome import Classes, Events
from adgraph.methods.interface import Floats, Ints
from adgraph.scoring.metrics import most_probable


def prediction_table(dataset: Dataset, shown: Floats, best: Ints | None = None) -> pd.DataFrame:
    """As in predictions.tsv, of the classes' scores, the numbers or the risks by the horizon.

    For an event, the `truth` is the years followed. The `best` class is by default the most
    probable.
    """
    outcome, rows = dataset.outcome, {"participant_id": dataset.keys.index.to_numpy()}
    if isinstance(outcome, Classes):
        classes, best = np.array(outcome.names), most_probable(shown) if best is None else best
        rows |= {"truth": classes[outcome.labels], "prediction": classes[best]}
        rows |= {f"score_{name}": own for name, own in zip(classes, shown.T, strict=True)}
    else:
        rows |= {"truth": outcome.values, "prediction": shown[:, 0]}
        rows |= {"event": outcome.happened.astype(int)} if isinstance(outcome, Events) else {}
    return pd.DataFrame(rows)
