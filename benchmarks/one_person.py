"""The figures of docs/one-person.md and docs/validation.md.

`python -m benchmarks.one_person evidence|norms|scanners`
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.normative import Normative
from adgraph.analyses.fitting.probabilities import probability_metrics
from adgraph.data.outcome import Classes
from adgraph.prediction.adaptation import adapted, drawn_controls
from adgraph.sources.freesurfer.source import Desikan68
from benchmarks.tasks import DATA, PLANTED_EFFECTS, show
from tests.data.people import dataset_of
from tests.prediction.models import accounted, fitted, subjects_of
from tests.sources.reading import read_desikan68


def ixi():
    """Everyone's cortex and nuclei, with sizes over head size, and their covariates."""
    people = pd.read_csv(DATA / "ixi/participants.tsv", sep="\t", index_col=0)
    measures = read_desikan68([DATA / "ixi"]).features.loc[people.index]
    features = measures[[name for name in Desikan68().block().features if name in measures]].copy()
    sizes = features.columns[~features.columns.str.endswith("thickness")]
    features[sizes] = features[sizes].div(measures["eTIV"], axis=0)
    return features, people.assign(head_size=measures["eTIV"])


def task_of(features, people, column, classes):
    own = people[people[column].isin(classes)]
    labels = Classes.of(own[column], classes).labels
    return dataset_of(classes, labels, features.loc[own.index], own.assign(label=own[column]))


def evidence_row(method, seed):
    """Half of IXI loses 0.6 to 1.2 SD in 12 regions. 300 people train, and the rest are new."""
    (features, people), random = ixi(), np.random.default_rng(seed)
    features = features.filter(regex="_(volume|thickness)$").copy()
    planted = random.choice(features.columns, len(PLANTED_EFFECTS), replace=False)
    people["diagnosis"] = random.choice(["AD", "NC"], len(people))
    features[planted] -= np.outer(
        people["diagnosis"] == "AD", PLANTED_EFFECTS * features[planted].std()
    )
    task, order = (
        task_of(features, people, "diagnosis", ("AD", "NC")),
        random.permutation(len(people)),
    )
    said, own = accounted(
        fitted(method, task.take(np.sort(order[:300]))), task.take(np.sort(order[300:]))
    )
    called = said.table["prediction"] == "AD"
    row = {"method": method, "people": called.sum()}
    for name, values in {
        "listed": own.contributions.where(own.evidence),
        "largest": own.contributions,
    }.items():
        top = values[called].abs().rank(axis=1, ascending=False) <= 8
        row |= {name: top.sum().sum(), f"{name}, planted": top[planted].sum().sum()}
    return row


def norms_row(seed, size=200):
    features, people = ixi()
    task = task_of(features, people.assign(group="NC"), "group", ("NC",))
    order = np.random.default_rng(seed).permutation(len(task))
    new = task.take(order[size:])
    z = pd.DataFrame(Normative.of(task.take(order[:size])).z_scores(new.features, new.covariates))
    with_age = z.corrwith(new.covariates["age"].reset_index(drop=True)).abs().median()
    return {
        "controls": size,
        "SD": z.stack().std(),
        "with age": with_age,
        "% beyond 1.96": 100 * (z.abs() > 1.96).mean(axis=None),
    }


def scanner_rows(method, site, draws=20):
    """Old against young, trained at the other sites, on the site's people but for 20 young ones."""
    task = task_of(*ixi(), "age_group", ("old", "young"))
    there = (task.covariates["site"] == site).to_numpy()
    model, new = fitted(method, task.take(~there)), task.take(there)
    subjects = subjects_of(new)
    for seed in range(draws):
        controls = drawn_controls(model, subjects, 20, seed)
        others = ~new.keys.index.isin(controls)
        for name, own in (("before", subjects), ("after", adapted(model, subjects, controls))):
            shares = accounted(model, replace(new, features=own.features).take(others))[
                0
            ].judged.to_numpy()
            truth = new.outcome.labels[others]
            metrics = probability_metrics(truth, shares, 1 / np.bincount(truth)[truth])
            row = {
                key: 100 * metrics[key]
                for key in ("balanced_accuracy", "specificity", "calibration_error")
            }
            own_shares = 100 * probability_metrics(truth, shares)["calibration_error"]
            yield (
                {"site": site, "method": method, "when": name} | row | {"at own shares": own_shares}
            )


if __name__ == "__main__":
    if "evidence" in sys.argv:
        methods = ("fusion", "logistic", "gm-com", "idgcn")
        rows = pd.DataFrame(evidence_row(method, seed) for method in methods for seed in range(5))
        sums = rows.groupby("method").sum()
        shares = {
            name: 100 * sums[f"{name}, planted"] / sums[name] for name in ("listed", "largest")
        }
        show(
            "% planted, among the features of those called AD",
            pd.DataFrame(shares | {"listed a person": sums["listed"] / sums["people"]}),
        )
    if "norms" in sys.argv:
        rows = pd.DataFrame(norms_row(seed, size) for size in (25, 50, 200) for seed in range(20))
        show("Unseen controls", rows.groupby("controls").agg(["mean", "min", "max"]))
    if "scanners" in sys.argv:
        cases = [(m, site) for site in ("Guys", "HH", "IOP") for m in ("fusion", "logistic")]
        rows = pd.DataFrame(row for case in cases for row in scanner_rows(*case))
        show(
            "Adapted on 20 young people",
            rows.groupby(["site", "method", "when"], sort=False).mean(),
        )
