"""Cross-validation of fusion's estimators, and of the usual models tuned within each fold."""

from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, RepeatedKFold, cross_val_score
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from adgraph import FusionClassifier, FusionSurvival
from benchmarks.harness import Comparison, timed

FEATURES, BLOCK = 150, 50
REPEATS = {300: 3, 5000: 1}


def cohort(people):
    """Features that share a factor, as a brain's do. Five of them set the risk."""
    random = np.random.default_rng(people)
    x = (random.normal(size=(people, FEATURES)) + random.normal(size=(people, 1))) / np.sqrt(2)
    years = random.exponential(5 * np.exp(-x[:, :5].sum(axis=1) / 3))
    last = random.uniform(1, 9, people)
    return x, years < 3, Surv.from_arrays(years <= last, np.minimum(years, last))


def comparisons():
    blocks = np.arange(FEATURES) // BLOCK
    logistic = LogisticRegressionCV(
        l1_ratios=(0,), scoring="neg_log_loss", max_iter=1000, use_legacy_attributes=False
    )
    cox = GridSearchCV(CoxPHSurvivalAnalysis(ties="efron"), {"alpha": [1, 10, 100, 1000]})
    for people, repeats in REPEATS.items():
        x, classes, times = cohort(people)
        folds = RepeatedKFold(n_splits=5, n_repeats=repeats, random_state=0)
        for ours, theirs, baseline, y, scoring in (
            (FusionClassifier, logistic, "LogisticRegressionCV, 10 penalties", classes, "roc_auc"),
            (FusionSurvival, cox, "scikit-survival's Cox model, 4 penalties", times, None),
        ):
            scored = partial(cross_val_score, X=x, y=y, cv=folds, scoring=scoring)
            runs = 3 if theirs is logistic else 1  # The Cox model takes minutes.
            seconds, scores = timed(partial(scored, ours(blocks)), runs)
            baseline_seconds, expected = timed(partial(scored, theirs), runs)
            assert scores.mean() > expected.mean() - 0.02
            yield Comparison(
                work=f"`{ours.__name__}`, {5 * repeats} folds, {people:,} people x {FEATURES}",
                baseline=baseline,
                seconds=seconds,
                baseline_seconds=baseline_seconds,
                target=5,
                agreement=f"{'AUC' if scoring else 'C-index'} no more than 2 points lower "
                f"({100 * scores.mean():.1f} against {100 * expected.mean():.1f})",
            )
