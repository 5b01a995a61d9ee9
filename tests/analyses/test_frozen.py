import numpy as np
import pytest
import torch
from sklearn.calibration import _sigmoid_calibration
from sklearn.metrics import brier_score_loss, log_loss

from adgraph.analyses.analysis import Conditions
from adgraph.analyses.fitting.frozen import freeze
from adgraph.analyses.fitting.probabilities import probability_metrics
from adgraph.methods.calibration import fit_calibration
from adgraph.methods.catalog import METHODS
from adgraph.methods.interface import Compute
from adgraph.prediction.account import losses
from tests.analyses.methods import built_in
from tests.data.people import random_task

GRAPH_MODELS = [name for name, method in METHODS.items() if method.graph]


def frozen_on(name, task, device="cpu", **settings):
    return freeze(built_in(name, **settings), task, 3, 0, Conditions(), Compute(device))[:2]


def probabilities(frozen, task):
    return np.exp(
        frozen.log_probabilities(frozen.preparation.apply(task.features, task.covariates))
    )


def test_calibration_is_scikit_learns_platt_scaling():
    rng = np.random.default_rng(0)
    labels = (rng.random(80) < 0.3).astype(int)
    margins = 5 * (labels + rng.normal(size=80))
    scores = np.column_stack([-margins, margins])
    ours = np.exp(fit_calibration(scores, labels, np.ones(80)).log_probabilities(scores))
    slope, offset = _sigmoid_calibration(margins, labels)
    np.testing.assert_allclose(ours[:, 1], 1 / (1 + np.exp(slope * margins + offset)), atol=1e-4)

    metrics = probability_metrics(labels, ours)
    assert metrics["brier"] == pytest.approx(brier_score_loss(labels, ours[:, 1]))
    assert metrics["log_loss"] == pytest.approx(log_loss(labels, ours))


def test_scores_that_point_the_wrong_way_give_the_class_shares():
    labels = np.array([0] * 30 + [1] * 10)
    scores = 1 - np.eye(2)[labels]
    logs = fit_calibration(scores, labels, np.ones(40)).log_probabilities(scores)
    np.testing.assert_allclose(np.exp(logs[:, 0]), 0.75, atol=0.01)


@pytest.mark.parametrize("classes", [("AD", "NC"), ("AD", "MCI", "NC")], ids=len)
@pytest.mark.parametrize("name", ["logistic", "svm", "gm-com"])
def test_probabilities_are_calibrated_and_validation_holds_for_new_subjects(name, classes):
    frozen, validation = frozen_on(name, random_task(300, 0.8, classes=classes))
    new = random_task(3000, 0.8, seed=1, classes=classes)
    metrics = probability_metrics(new.outcome.labels, probabilities(frozen, new))
    assert metrics["calibration_error"] < 0.07
    assert metrics["balanced_accuracy"] == pytest.approx(validation["balanced_accuracy"], abs=0.07)
    unlike = frozen.unlike_training(frozen.preparation.apply(new.features, new.covariates))
    assert unlike.mean() < 0.03


@pytest.mark.parametrize("name", ["logistic", pytest.param("svm", marks=pytest.mark.slow)])
def test_a_model_of_noise_gives_the_class_shares(name):
    new = random_task(200, 0, seed=1000, parcels=20)
    farthest = [
        np.abs(
            probabilities(frozen_on(name, random_task(40, 0, seed, parcels=20))[0], new) - 0.5
        ).max()
        for seed in range(100)
    ]
    print(f"\n{name}: {np.count_nonzero(np.greater(farthest, 0.05))} of 100 leave the shares")
    assert np.count_nonzero(np.greater(farthest, 0.05)) <= 2


def test_a_linear_models_contributions_are_its_weights_times_the_features():
    frozen, _ = frozen_on("logistic", random_task())
    subject = np.random.default_rng(0).normal(size=20)
    unit_steps = frozen.log_probabilities(np.vstack([np.zeros(20), np.eye(20)])) @ [1, -1]
    weights = unit_steps[1:] - unit_steps[0]
    assert set(np.argsort(weights)[:4]) == {0, 1, 10, 11}
    np.testing.assert_allclose(losses(frozen, subject, 0)[0, 1:], weights * subject, atol=1e-9)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", GRAPH_MODELS)
def test_a_model_frozen_on_a_gpu_predicts_as_one_frozen_on_the_cpu(name):
    new = random_task(seed=1)
    cpu, gpu = (
        probabilities(frozen_on(name, random_task(), device, max_epochs=40)[0], new)
        for device in ("cpu", "cuda")
    )
    assert cpu[:, 0].std() > 0.05
    np.testing.assert_allclose(gpu, cpu, atol=0.01)
