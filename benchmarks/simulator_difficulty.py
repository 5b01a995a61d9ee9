"""How hard the simulated cohort is: `python -m benchmarks.simulator_difficulty [FIRST LAST]`.

The model is scikit-learn's, so the measure does not depend on any method of this package.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from adgraph.sources.simulator.source import Simulator

TASKS = {
    "AD-NC": (["AD"], ["NC"]),
    "MCI-NC": (["MCI", "MCIp", "MCIn"], ["NC"]),
    "MCIp-MCIn": (["MCIp"], ["MCIn"]),
}


def difficulty(seed, tasks=TASKS):
    """Balanced accuracy in nested 5 x 3-fold cross-validation, by feature set and task."""
    cohort = Simulator(seed=seed).simulate()
    volumes = cohort.desikan68.filter(regex="_volume$").div(cohort.desikan68["eTIV"], axis=0)
    desikan68 = volumes.join(cohort.desikan68.filter(regex="_thickness$"))
    scores = {}
    for name, features in (("aal90", cohort.aal90), ("desikan68", desikan68)):
        labels = cohort.participants["diagnosis"][features.index]
        for task, (positive, negative) in tasks.items():
            chosen = labels.isin(positive + negative)
            truth = labels[chosen].isin(positive).to_numpy()
            tuned = GridSearchCV(
                LogisticRegression(class_weight="balanced", max_iter=1000),
                {"C": [0.001, 0.01, 0.1, 1]},
                scoring="balanced_accuracy",
                cv=3,
            )
            model = make_pipeline(StandardScaler(), tuned)
            rows = np.asarray(features[chosen])
            predictions = cross_val_predict(model, rows, truth, cv=StratifiedKFold(5))
            scores[name, task] = balanced_accuracy_score(truth, predictions)
    return pd.Series(scores)


if __name__ == "__main__":
    first, last = map(int, sys.argv[1:] or (0, 19))
    table = pd.DataFrame([difficulty(seed) for seed in range(first, last + 1)])
    print(table.agg(["mean", "std"]).T.round(3))
