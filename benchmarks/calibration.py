"""Whether intervals and tests keep their promises: `python -m benchmarks.calibration [N [DESIGN]]`.

It gives the table of docs/statistics.md. Cohorts are Gaussian, with the correlations of IXI's 68
volumes, and go through the pipeline's own splits and summaries. The classifier is ridge regression,
which is fast enough for thousands of cohorts. A design's true score is the mean over its cohorts.
"""

import sys
from functools import cache, partial
from multiprocessing import get_context

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from adgraph.analyses.fitting.tuning import subject_weights
from adgraph.data import splits
from adgraph.scoring import scores
from adgraph.scoring.finished_runs import FinishedRun, TaskCohort
from benchmarks.tasks import cohort, method
from tests.data.people import dataset_of

EFFECTS = (0, 0.25, 0.5)  # in SDs, in every sixth feature
# Class sizes, and the number of sites or those of each class.
DESIGNS = {
    "label-ratio": ((50, 50), 1),
    "nested-cv": ((50, 50), 1),
    "label-ratio, 1:3": ((40, 120), 1),
    "nested-cv, 1:3": ((40, 120), 1),
    "leave-site-out, 3 sites": ((100, 100), 3),
    "leave-site-out, 25 sites": ((100, 100), 25),
    "leave-site-out, 3 and 10 one-class sites": ((100, 100), (3, 10)),
}
SITE_SD = 0.3


@cache
def correlations():
    volumes = cohort("ixi", "volume")[1]
    return volumes.columns, np.linalg.cholesky(volumes.corr().to_numpy())


def simulate(sizes, n_sites, effect, random):
    """A dataset, and four equally good views of it: two unrelated, and two much alike."""
    names, root = correlations()
    labels = np.repeat([0, 1], sizes)
    if isinstance(n_sites, tuple):
        shares, n_sites = np.repeat(np.eye(2) / n_sites, n_sites, axis=1), sum(n_sites)
    else:
        shares = random.dirichlet(np.full(n_sites, 2), size=2)  # each class has its own mix
    sites = np.concatenate([random.choice(n_sites, n, p=shares[c]) for c, n in enumerate(sizes)])
    noise = random.normal(size=(4, len(labels), len(names))) @ root.T
    noise += SITE_SD * random.normal(size=(4, n_sites, len(names)))[:, sites]
    noise[3] = 0.9 * noise[2] + np.sqrt(1 - 0.9**2) * noise[3]
    noise[..., ::6] += effect * labels[:, None]
    people = pd.DataFrame({"site": sites.astype(str)})
    return dataset_of("ab", labels, pd.DataFrame(noise[0], columns=names), people), noise


def partitions_of(design, dataset, seed):
    if design.startswith("label-ratio"):
        return splits.label_ratio_splits(dataset.strata, (0.1, 0.2, 0.3, 0.4), 20, seed, "")
    if design.startswith("nested-cv"):
        return splits.cross_validation_splits(dataset.strata, 10, 10, seed)
    return splits.site_splits(dataset.strata, dataset.covariates["site"], seed, "")


def ridge(features, dataset, train):
    """Everyone's evidence for the first class, with classes of equal weight."""
    labels = dataset.outcome.labels
    weights, target = subject_weights(dataset, True, train), 1 - 2.0 * labels[train]
    centred = features - np.average(features[train], 0, weights)
    weighted = centred[train].T * weights
    penalty = features.shape[1] * np.eye(features.shape[1])
    return centred @ np.linalg.solve(weighted @ centred[train] + penalty, weighted @ target)


def run_of(name, features, task, partitions):
    tested = [np.flatnonzero(each.test) for each in partitions]
    predictions = {
        "split": np.repeat(range(len(tested)), list(map(len, tested))),
        "participant_id": np.concatenate(tested),
        "score_a": np.concatenate(
            [ridge(features, task.dataset, p.train)[p.test] for p in partitions]
        ),
        "score_b": 0,
    }
    details = [
        (number, each.label_ratio, each.held_out_site, each.train.sum(), each.test.sum())
        for number, each in enumerate(partitions)
    ]
    columns = ["split", "label_ratio", "held_out_site", "n_train", "n_test"]
    tables = {"predictions": pd.DataFrame(predictions)}
    tables["splits"] = pd.DataFrame(details, columns=columns).astype({"label_ratio": float})
    return FinishedRun("", task, method("logistic").but(name=name), tables)


@threadpool_limits.wrap(limits=1)
def one_cohort(design, effect, seed):
    """Intervals of the first view's scores, and the tests' p-values."""
    dataset, views = simulate(*DESIGNS[design], effect, np.random.default_rng(seed))
    task, partitions = TaskCohort("", "", dataset), partitions_of(design, dataset, seed)
    runs = [run_of(name, view, task, partitions) for name, view in zip("abcd", views, strict=True)]
    [overall], [best] = scores.overall_rows(runs[:1]), scores.best_rows(runs)
    by_split = runs[0].predictions.score("balanced_accuracy").by_split
    intervals = {
        (row["metric"], str(row["label_ratio"])): row for row in scores.score_rows(runs[0])
    } | {("overall", ""): overall, ("by splits", ""): runs[0].summarise(by_split)}
    intervals["corrected", ""] = best | {"mean": best["corrected"]}
    gaps = [
        first.estimate(first.score("balanced_accuracy") - second.score("balanced_accuracy"))
        for first, second in np.reshape([run.predictions for run in runs], (2, 2))
    ]
    figures = {"chance": overall["p_chance"], "best": best["mean"]}
    figures |= {"unrelated": gaps[0].p_not_zero(), "alike": gaps[1].p_not_zero()}
    return pd.DataFrame(intervals).loc[["mean", "ci_low", "ci_high"]].astype(float), figures


def calibration(design, effect, cohorts, each=map):
    """The figures of one design and effect, in %."""
    first = 10**6 * (1 + EFFECTS.index(effect))
    intervals, figures = zip(
        *each(partial(one_cohort, design, effect), range(first, first + cohorts)), strict=True
    )
    mean, low, high = (
        pd.DataFrame([table.loc[row] for table in intervals], range(cohorts)).sort_index(axis=1)
        for row in intervals[0].index
    )
    truth = mean.mean()
    truth["corrected"] = truth["overall"].item()
    covered, figures = ((low <= truth) & (truth <= high)).mean(), pd.DataFrame(figures)
    others = covered.drop(["overall", "by splits", "corrected"])
    return 100 * pd.Series(
        {
            "true score": truth["overall"].item(),
            "covered": covered["overall"].item(),
            "each ratio, least": covered["balanced_accuracy"].min(),
            "most": covered["balanced_accuracy"].max(),
            "any metric, least": others.min(),
            "any, most": others.max(),
            "Nadeau-Bengio": np.nan if "site" in design else covered["by splits"].item(),
            "above chance": (figures["chance"] < 0.05).mean(),
            "unrelated differ": (figures["unrelated"] < 0.05).mean(),
            "alike differ": (figures["alike"] < 0.05).mean(),
            "best of 4": figures["best"].mean(),
            "corrected": mean["corrected"].mean().item(),
            "its interval": covered["corrected"].item(),
        }
    )


if __name__ == "__main__":
    cohorts = int(sys.argv[1]) if sys.argv[1:] else 1000
    with get_context("spawn").Pool() as pool:
        table = {
            (design, effect): calibration(design, effect, cohorts, pool.map)
            for design in DESIGNS
            if design.startswith(tuple(sys.argv[2:]) or "")
            for effect in EFFECTS
        }
    print(pd.DataFrame(table).T.round(1).to_string())
