from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from adgraph.analyses.fitting.coefficients import coefficients
from adgraph.errors import StudyError
from adgraph.prediction.adaptation import adapted, named_controls
from benchmarks.one_person import evidence_row, scanner_rows
from tests.data.people import followed, random_task, with_block, with_values
from tests.prediction.models import accounted, fitted, subjects_of


def with_shared_noise(n, seed):
    """Four features carry the label. All share a noise, which the others serve to cancel."""
    task = random_task(n, 1.2, seed, parcels=10)
    noise = np.random.default_rng([seed, 1]).normal(0, 1, n)
    features = task.features.add(noise, axis=0)
    return replace(
        task, features=features, covariates=task.covariates.assign(label=np.resize(["AD", "NC"], n))
    )


def test_a_feature_that_only_cancels_noise_is_no_evidence():
    said, own = accounted(fitted("logistic", with_shared_noise(400, 0)), with_shared_noise(300, 1))
    called = said.table["prediction"] == "AD"
    planted = own.evidence.columns[[0, 1, 20, 21]]
    assert own.contributions[called].drop(columns=planted).abs().max(axis=1).median() > 0.2
    assert set(own.evidence.columns[own.evidence[called].any()]) == set(planted)
    assert (own.deviations.where(own.evidence & (own.contributions > 0))[called].max() < -1.64)[
        planted
    ].all()
    np.testing.assert_allclose(own.contributions.sum(axis=1), own.totals)


@pytest.mark.parametrize("method", ["fusion", "gm-com"])
def test_the_regions_listed_for_planted_atrophy_in_ixi_are_planted(real_data, method):
    row = evidence_row(method, 0)
    assert row["listed"] > 2 * row["people"]
    assert row["listed, planted"] >= 0.95 * row["listed"]


@pytest.mark.parametrize("gap", [10, 30])
def test_patients_who_are_older_than_the_controls_turn_no_effect_around(gap):
    task = random_task(200, 0, parcels=20)
    ages = np.random.default_rng(0).uniform(40, 60, 200) + gap * (task.outcome.labels == 0)
    shrunk = task.features.sub(0.03 * ages, axis=0)
    shrunk.iloc[:, :4] -= 1.5 * (task.outcome.labels == 0)[:, None]
    found = fitted(
        "logistic", replace(task, features=shrunk, covariates=task.covariates.assign(age=ages))
    ).frozen.directions
    assert (found <= 0).all()
    assert (found[:4] == -1).all()
    assert gap > 20 or np.count_nonzero(found) <= 6


def test_coefficients_give_the_models_probabilities():
    task, new = random_task(100, 0.8), random_task(20, seed=1)
    model = fitted("fusion", task)
    rows = coefficients(model.frozen, task).set_index("feature")
    odds = rows["coefficient"].iloc[0] + (
        (new.features - rows["mean"]) / rows["sd"] * rows["coefficient"]
    ).sum(axis=1)
    np.testing.assert_allclose(expit(odds), accounted(model, new)[0].table["p_AD"], atol=1e-6)


def only(task, values):
    """With one feature, so that the truth given a model's score is known."""
    return with_block(task, "own", x=values).select(["x"])


def test_a_probabilitys_interval_covers_the_truth():
    new, covered = only(random_task(3), [-1.0, 0.2, 1.0]), []
    for seed in range(100):
        task = random_task(120, 0, seed)
        x = np.random.default_rng(seed).normal(0.75 - 1.5 * task.outcome.labels)
        low, high = accounted(fitted("fusion", only(task, x)), new)[0].values[1:, :, 0]
        truth = expit(1.5 * new.features["x"].to_numpy())
        covered.append((low < truth) & (truth < high))
    assert 0.91 < np.mean(covered) < 0.99


def test_a_risks_interval_covers_the_truth():
    new, covered = only(random_task(3), [38.0, 40.0, 42.0]), []
    for seed in range(100):
        task = followed(200, seed)[0]
        model = fitted("fusion", only(task, task.features.iloc[:, [0, 1, 10, 11]].sum(axis=1)))
        low, high = accounted(model, new)[0].values[1:, :, 0]
        truth = -np.expm1(-3 * 0.15 * np.exp(0.5 * (new.features["x"].to_numpy() - 40)))
        covered.append((low < truth) & (truth < high))
    assert 0.9 < np.mean(covered) < 0.99


def test_a_numbers_interval_holds_95_in_100_new_people():
    def cohort(n, seed):
        task = random_task(n, 0, seed)
        return with_values(
            task, values=task.features.iloc[:, 0] + np.random.default_rng([seed, 1]).normal(size=n)
        )

    new = cohort(2000, 1)
    low, high = accounted(fitted("fusion", cohort(400, 0)), new)[0].values[1:, :, 0]
    assert np.mean((low < new.outcome.values) & (new.outcome.values < high)) == pytest.approx(
        0.95, abs=0.02
    )


def test_each_new_site_is_brought_back_by_its_own_controls():
    model, new = fitted("fusion", with_shared_noise(400, 0)), with_shared_noise(400, 1)
    sites = np.where(np.arange(400) < 200, "x", "y")
    scanned = new.features.mul(np.where(sites == "x", 0.8, 1.1), axis=0)
    subjects = subjects_of(
        replace(new, features=scanned, covariates=new.covariates.assign(site=sites))
    )
    ratios = (
        adapted(model, subjects, named_controls(model, subjects, "label", "NC")).features
        / new.features
    )
    np.testing.assert_allclose(ratios.mean(axis=1).groupby(sites).mean(), 1, atol=0.025)
    with pytest.raises(StudyError, match="who for this model are NC, but s000 is AD"):
        named_controls(model, subjects, "site", "x")
    with pytest.raises(
        StudyError, match="needs 5 controls with usable features, and the site y has 0"
    ):
        adapted(model, subjects, new.keys.index[1:40:2])


def test_a_scanners_factor_is_taken_off_regions_of_any_spread():
    def cohort(seed):
        task = random_task(400, 0, seed, parcels=20)
        features = 10 + (task.features - 10) * np.resize([0.3, 1.5], 80)
        return replace(task, features=features, covariates=task.covariates.assign(site=str(seed)))

    model, new = fitted("fusion", cohort(0)), cohort(1)
    subjects = subjects_of(replace(new, features=0.9 * new.features))
    ratios = (adapted(model, subjects, new.keys.index[:20]).features / new.features).mean()
    np.testing.assert_allclose([ratios[::2].mean(), ratios[1::2].mean()], 1, atol=0.012)


def test_twenty_young_people_of_iop_improve_a_model_of_the_other_sites(real_data):
    found = pd.DataFrame(scanner_rows("fusion", "IOP")).groupby("when").mean(numeric_only=True)
    gain = found.loc["after"] - found.loc["before"]
    assert gain["balanced_accuracy"] > 0 > gain["calibration_error"]
