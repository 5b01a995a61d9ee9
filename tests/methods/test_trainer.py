import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from adgraph.methods.graph.training import batches, edges, operators, trainer
from adgraph.methods.interface import Compute
from tests.methods.graph_cases import NETWORKS, SETTINGS, cohort, grid, split

DATA, LABELS = cohort(effect=2.0)
SPLITS = [split(LABELS, ratio, seed) for seed, ratio in enumerate([0.1, 0.4])]
SHORT = {"max_epochs": 40, "patience": 5}
every_model = pytest.mark.parametrize("name", NETWORKS)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def fit(name, splits, settings, **options):
    return trainer.fit_grid(
        NETWORKS[name], DATA, splits, settings, Compute(**options), torch.float64
    )


def varied(name):
    return grid(SETTINGS[name] | SHORT, hidden=[8, 17], learning_rate=[0.004, 0.05])


def assert_same(actual, expected, at=(), tolerance=1e-9):
    for field in ("scores", "importance", "ranking_loss", "epochs", "best_epoch"):
        if getattr(expected, field) is not None:
            np.testing.assert_allclose(
                getattr(actual, field)[at].squeeze(),
                getattr(expected, field).squeeze(),
                atol=tolerance,
                rtol=0,
                equal_nan=False,
            )


@every_model
def test_a_fit_is_the_same_in_a_changing_batch_and_alone(name, monkeypatch):
    monkeypatch.setattr(trainer, "batch_size", lambda *_: 3)
    settings, finished = varied(name), []
    fits = fit(name, SPLITS, settings, progress=finished.append)

    assert sum(finished) == 8
    assert len(np.unique(fits.epochs)) > 2
    for i, j in np.ndindex(2, 4):
        assert_same(fits, fit(name, [SPLITS[i]], [settings[j]]), at=(i, j))


@every_model
@pytest.mark.parametrize("dense_up_to", [0, 400])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_the_plain_forms_train_as_the_kernels_do(name, dense_up_to, device, monkeypatch):
    settings = varied(name)[:2]
    expected = fit(name, SPLITS, settings)
    monkeypatch.setattr(operators, "has_kernels", lambda _: False)
    monkeypatch.setattr(edges, "DENSE_UP_TO", dense_up_to)
    fits = fit(name, SPLITS, settings, device=device, keep_state=True)
    assert_same(fits, expected)
    assert (fits.diagnostics["gpu"] == (device == "cuda")).all()


@every_model
def test_labels_outside_training_and_validation_change_nothing(name):
    chosen, settings = SPLITS[1], varied(name)[:1]
    hidden = ~(chosen.train | chosen.validation)
    exposed = replace(chosen, labels=LABELS, weights=np.where(hidden, 9.0, chosen.weights))
    assert_same(fit(name, [exposed], settings), fit(name, [chosen], settings), tolerance=0)


@every_model
def test_a_refit_without_validation_reaches_the_best_epoch_again(name):
    setting = SETTINGS[name] | SHORT
    stopped = fit(name, SPLITS[1:], [setting])
    best = stopped.best_epoch.item()
    unvalidated = replace(SPLITS[1], validation=np.zeros(len(LABELS), dtype=bool))

    refit = fit(name, [unvalidated], [setting | {"max_epochs": best, "patience": 1}])

    assert 1 < best == refit.epochs.item() == refit.best_epoch.item()
    np.testing.assert_array_equal(refit.scores, stopped.scores)


def test_randomness_follows_the_seed_and_the_settings_values():
    setting = SETTINGS["gcn"] | SHORT | {"weight_decay": 0}
    respelled = dict(reversed(setting.items())) | {"weight_decay": np.float64(0.0)}
    scores = fit("gcn", [SPLITS[1], replace(SPLITS[1], seed=2**63)], [setting, respelled]).scores
    np.testing.assert_array_equal(scores[:, 0], scores[:, 1])
    assert np.abs(scores[0] - scores[1]).max() > 0.01


@pytest.mark.parametrize("kernels", [True, False])
@pytest.mark.parametrize("validated", [True, False])
@every_model
def test_a_diverged_fit_has_no_result_and_spares_its_batch(name, validated, kernels, monkeypatch):
    monkeypatch.setattr(operators, "has_kernels", lambda _: kernels)
    settings = grid(SETTINGS[name] | SHORT | {"max_epochs": 9}, learning_rate=[1e300, 0.01])
    splits = [replace(SPLITS[1], validation=SPLITS[1].validation & validated)]
    fits = fit(name, splits, settings)

    assert np.isnan(fits.scores[0, 0]).all()
    if name == "idgcn":
        assert fits.ranking_loss[0, 0] == np.inf
        assert not fits.importance[0, 0].any()
    assert_same(fits, fit(name, splits, settings[1:]), at=(0, 1))


def test_the_memory_budget_limits_the_batch():
    network = NETWORKS["idgcn"](DATA, SETTINGS["idgcn"], torch.device("cpu"), torch.float32)
    tiny, small, ample, huge = (batches.batch_size(network, gb) for gb in (1e-9, 1e-3, 2, 64))
    assert 1 == tiny < small < ample == huge


def test_training_leaves_the_processors_settings_as_they_were():
    fit("gcn", SPLITS, varied("gcn")[:1])
    assert np.float32(1e-30) * np.float32(1e-10) > 0
    assert torch.is_grad_enabled()


def test_a_missing_gpu_is_an_error_only_if_it_was_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert trainer.choose_device("auto").type == "cpu"
    with pytest.raises(ValueError, match="PyTorch finds no GPU"):
        trainer.choose_device("cuda")
    with pytest.raises(ValueError, match="'auto', 'cpu' or 'cuda', but got 'gpu'"):
        trainer.choose_device("gpu")


def test_an_unlabelled_training_subject_is_refused():
    everyone = replace(SPLITS[0], train=np.ones(len(LABELS), dtype=bool))
    with pytest.raises(ValueError, match="need labels from 0 to n_classes - 1"):
        fit("gcn", [everyone], varied("gcn"))


@pytest.mark.slow
def test_a_fit_on_20000_subjects_stays_within_2_gb_and_imports_no_compiler(pytestconfig):
    script = """
import resource, sys
from adgraph.methods.graph import idgcn
from adgraph.methods.interface import Compute
from tests.methods.graph_cases import SETTINGS, cohort, split
data, labels = cohort(20_000, 90)
idgcn.fit_grid(data, [split(labels)], [SETTINGS["idgcn"] | {"max_epochs": 2}], Compute())
assert "torch._dynamo" not in sys.modules and "sympy" not in sys.modules
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit)
"""
    peak = subprocess.check_output([sys.executable, "-c", script], cwd=pytestconfig.rootpath)
    assert int(peak) < 2e9
