"""Whole experiments on cohorts whose truth is known. docs/results.md quotes what these print."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from adgraph.analyses.analysis import Conditions
from adgraph.data.checks import implausible
from adgraph.data.design import Design, with_scan_facts
from adgraph.data.extraction import Extraction
from adgraph.params import Confounds
from adgraph.sources.tables.participants import read_participants
from tests.analyses.methods import built_in, names_in, run_experiment, standard_run, top_of
from tests.data.people import block_of, dataset_of, random_task, relabel, volumes
from tests.sources.reading import read_desikan68

pytestmark = pytest.mark.slow
HARMONISED = Conditions(confounds=Confounds(harmonise=True))


@pytest.fixture(scope="module")
def ixi(real_data):
    """Everyone in IXI with a plausible scan, all in one class."""
    measures = read_desikan68([real_data / "ixi"]).features
    people = read_participants(real_data / "ixi/participants.tsv", None, {})
    block = block_of(measures.columns)
    people = people.drop(index=list(implausible(measures, block)), errors="ignore")
    measures = measures.loc[people.index]
    people, design = (
        with_scan_facts(people, Extraction(measures), block),
        Design("desikan68", "all", True),
    )
    features = design.features(measures, people, design.narrow(block))
    return dataset_of("ab", np.zeros(len(people), int), features, people)


def relabelled(task, n, rng):
    sample = task.take(np.sort(rng.choice(len(task), n, replace=False)))
    return relabel(sample, rng.permutation(np.arange(n) % 2))


@pytest.mark.parametrize(
    ("name", "needed"), [("idgcn", 10), ("gm-gmv", 9), ("idgcn-plus", 10), ("anova", 10)]
)
def test_the_top_15_holds_the_regions_with_planted_atrophy(ixi, name, needed):
    """In each cohort. Chance is 2.6."""
    found = []
    for seed in range(100, 105):
        rng = np.random.default_rng(seed)
        task, effects = volumes(relabelled(ixi, 104, rng)), np.zeros(68)
        effects[rng.choice(68, 12, replace=False)] = np.linspace(0.6, 1.2, 12)
        atrophy = np.outer(task.outcome.labels == 0, effects * task.features.std())
        task = replace(task, features=task.features - atrophy)
        top = top_of(standard_run(built_in(name, "standard"), task, seed))
        found.append(int(task.features.columns[effects > 0].isin(top).sum()))
    print(f"\nplanted {name}: {found}")
    assert min(found) >= needed


@pytest.mark.parametrize(
    ("experiment", "name"),
    [(e, name) for e in ("label-ratio", "nested-cv") for name in names_in(e) if name != "anova"],
)
def test_meaningless_labels_score_at_chance(ixi, experiment, name):
    cohort = volumes(ixi) if experiment == "label-ratio" else ixi
    scores = [
        run_experiment(
            experiment, built_in(name), relabelled(cohort, 300, np.random.default_rng(seed)), seed
        )[0]
        for seed in range(10)
    ]
    print(f"\nnull {experiment} {name}: {np.mean(scores):.3f}")
    assert np.mean(scores) == pytest.approx(0.5, abs=0.03)


def two_sites(seed, agreement, effect):
    """200 people. Each feature's mean and spread depend on the site."""
    rng = np.random.default_rng(seed)
    task = random_task(200, effect, seed, parcels=34)
    agrees = np.arange(200) // 2 < 100 * agreement
    second = (task.outcome.labels == 1) == agrees
    scale, shift = rng.uniform(0.8, 1.25, 136), rng.normal(0, 0.5, 136)
    features = task.features.mask(
        pd.Series(second, task.features.index), (task.features - 10) * scale + 10 + shift, axis=0
    )
    return replace(
        task, features=features, covariates=task.covariates.assign(site=np.where(second, "b", "a"))
    )


def site_score(experiment, name, agreement, effect, conditions):
    cohorts = [two_sites(seed, agreement, effect) for seed in range(10)]
    score = np.mean(
        [run_experiment(experiment, built_in(name), t, 0, conditions)[0] for t in cohorts]
    )
    print(f"\n{experiment} {name} {agreement} {effect} {conditions == HARMONISED}: {score:.3f}")
    return score


@pytest.mark.parametrize(
    ("experiment", "name"),
    [("nested-cv", "logistic"), ("nested-cv", "gm-com"), ("label-ratio", "logistic")],
)
def test_harmonisation_removes_a_signal_that_is_only_site(experiment, name):
    assert site_score(experiment, name, 0.8, 0, Conditions()) > 0.7
    assert site_score(experiment, name, 0.8, 0, HARMONISED) == pytest.approx(0.5, abs=0.03)


def test_a_real_effect_survives_harmonisation():
    plain = site_score("nested-cv", "gm-com", 0.5, 1, Conditions())
    balanced = site_score("nested-cv", "gm-com", 0.5, 1, HARMONISED)
    assert balanced > plain - 0.02
    assert 0.6 < site_score("nested-cv", "gm-com", 0.8, 1, HARMONISED) < balanced
