"""One brain under several IDs. docs/results.md quotes what the tests on IXI print."""

import numpy as np
import pandas as pd
import pytest

from adgraph.data.assembly import build_dataset
from adgraph.data.cohort import build_cohort
from adgraph.data.design import Design
from adgraph.data.extraction import Extraction
from adgraph.data.lookalikes import joined, look_alikes, same_scans
from adgraph.data.members import Rules
from adgraph.params import Selection
from adgraph.sources.simulator.cohort import simulate
from tests.analyses.methods import built_in, run_experiment
from tests.data.people import block_of, relabel
from tests.sources.reading import read_desikan68


@pytest.fixture(scope="module")
def brains():
    measures = simulate(3, {}, {"AD": 60, "NC": 60}).desikan68
    return measures.filter(regex="_volume$|_thickness$|eTIV").round(3)


@pytest.fixture(scope="module")
def ixi(real_data):
    measures = read_desikan68([real_data / "ixi"]).features
    return measures[measures.gt(0).all(axis=1) & measures["eTIV"].between(0.8e6, 2.4e6)]


def cohort_of(measures, labels):
    found, blocks = Extraction(measures), {"desikan68": block_of(measures)}
    people, classes = pd.DataFrame({"label": labels}, measures.index), ["AD", "NC"]
    cohort = build_cohort(
        people, {"desikan68": found}, blocks, Rules(Selection(), {"desikan68": [classes]})
    )
    design = Design("desikan68", "all", head_size_correction=True)
    return cohort, build_dataset(
        cohort.subjects, {"desikan68": found}, blocks, classes, [design], True
    )


def rescanned(measures, people, noise, random):
    """Two or three scans of each person, under unrelated IDs and with one random label."""
    whose = np.repeat(
        random.choice(len(measures), people, replace=False), random.integers(2, 4, people)
    )
    scans = measures.iloc[whose] * random.normal(1, noise, (len(whose), measures.shape[1]))
    ids = pd.Index([f"x{n:04}" for n in random.permutation(len(whose))], name="participant_id")
    labels = random.choice(["AD", "NC"], len(measures))[whose]
    return cohort_of(scans.set_axis(ids), labels)[1], pd.Series(whose, ids).sort_index().to_numpy()


@pytest.mark.parametrize("noise", [0.01, 0.05])
def test_a_persons_scans_are_one_group(brains, noise):
    dataset, whose = rescanned(brains, 60, noise, np.random.default_rng(0))
    groups = pd.Series(dataset.strata.groups)
    assert groups.groupby(whose).nunique().max() == 1
    assert groups.nunique() > 50


def test_one_repeat_is_found_among_strangers_and_so_are_many_of_one_person(brains):
    random = np.random.default_rng(0)
    for count in (1, 20):
        again = brains.iloc[[7] * count] * random.normal(1, 0.02, (count, brains.shape[1]))
        assert [7, *range(120, 120 + count)] in look_alikes(np.vstack([brains, again]))


@pytest.mark.parametrize("noise", [0.02, 0.05])
@pytest.mark.parametrize("scans", [[15] * 10, [8] * 10, [15] * 6], ids=str)
def test_many_scans_of_a_few_people_are_grouped_by_person(ixi, scans, noise):
    random = np.random.default_rng(0)
    whose = random.choice(len(ixi), len(scans), replace=False).repeat(scans)
    values = ixi.to_numpy()[whose] * random.normal(1, noise, (len(whose), ixi.shape[1]))
    groups = joined(len(values), look_alikes(values))
    np.testing.assert_array_equal(pd.factorize(groups)[0], pd.factorize(whose)[0])


def test_the_strangers_of_a_few_unlike_sites_are_not_grouped(ixi):
    sites = np.random.default_rng(0).normal(1, 0.05, (8, ixi.shape[1]))
    groups = look_alikes(ixi.to_numpy()[:160] * sites.repeat(20, axis=0))
    assert sum(map(len, groups)) <= 8


def test_groups_do_not_chain(brains):
    """Each scan of a slow drift is like its neighbours, but the ends are strangers."""
    steps = np.linspace(0, 1, 6)[1:-1, None]
    values = brains.to_numpy()
    between = np.vstack([values[n] * (1 - steps) + values[n + 1] * steps for n in range(12)])
    labels = joined(120 + len(between), look_alikes(np.vstack([values, between])))
    assert len(set(labels[:13])) > 6


@pytest.mark.parametrize("digits", [3, 5])
def test_a_scan_rounded_differently_is_a_duplicate_and_a_second_scan_is_not(brains, digits):
    rounded = brains.iloc[[3]].map(lambda value: float(f"{value:.{digits}g}"))
    second = (brains.iloc[[5]] * np.random.default_rng(0).normal(1, 0.005, brains.shape[1])).round(
        3
    )
    assert same_scans(np.vstack([brains, rounded, second])) == [[3, 120]]
    cohort, _ = cohort_of(pd.concat([brains, rounded.set_axis(["z"])]), "AD")
    assert list(cohort.exclusions["reason"]) == [f"same features as {brains.index[3]}"]


def test_someone_in_another_unit_is_excluded(brains):
    measures = brains.copy()
    measures.loc[measures.index[:3], measures.columns.str.endswith("volume")] /= 1000
    cohort, _ = cohort_of(measures, "AD")
    assert list(cohort.exclusions["category"]) == ["another unit"] * 3


def test_few_strangers_in_ixi_are_grouped(ixi):
    share = cohort_of(ixi, "AD")[1].keys["group"].duplicated(keep=False).mean()
    print(f"\ngrouped with a stranger: {share:.3f}")
    assert share <= 0.02


@pytest.mark.slow
@pytest.mark.parametrize("noise", [0.01, 0.03, 0.05])
@pytest.mark.parametrize(("experiment", "name"), [("nested-cv", "svm"), ("label-ratio", "gcn")])
def test_random_labels_on_repeated_scans_score_at_chance(ixi, experiment, name, noise):
    grouped, apart = [], []
    for seed in range(100, 110):
        dataset, _ = rescanned(ixi, 80, noise, np.random.default_rng(seed))
        grouped.append(run_experiment(experiment, built_in(name), dataset, seed)[0])
        blind = relabel(dataset, dataset.outcome.labels)
        blind.keys["group"] = blind.keys.index
        apart.append(run_experiment(experiment, built_in(name), blind, seed)[0])
    print(f"\n{experiment} {name} {noise}: {np.mean(grouped):.3f}, and {np.mean(apart):.3f} apart")
    assert np.mean(grouped) <= 0.55 < np.mean(apart)
