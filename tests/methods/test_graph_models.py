"""The four networks against independent forms of their equations."""

import numpy as np
import pytest
import torch
from safetensors.numpy import load, save
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from adgraph.methods.graph import gcn, idgcn
from adgraph.methods.graph.training import new_subjects
from adgraph.methods.graph.training.batches import Grid
from adgraph.methods.graph.training.trainer import fit_grid
from adgraph.methods.interface import Compute
from tests.methods import graph_reference
from tests.methods.graph_cases import NETWORKS, SETTINGS, cohort, grid, split

DATA, LABELS = cohort(subjects=41, classes=3, effect=3.0)
SPLIT = split(LABELS)
ADJACENCY = csr_array((DATA.graph.weights, DATA.graph.indices, DATA.graph.indptr)).toarray()
NEW = np.random.default_rng(1).normal(size=(9, 19))


def fit(name, dtype=torch.float32, **changes):
    setting = SETTINGS[name] | {"max_epochs": 60, "patience": 10} | changes
    compute = Compute(keep_state=True)
    return fit_grid(NETWORKS[name], DATA, [SPLIT], [setting], compute, dtype), setting


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("gcn", {}),
        ("agnn", {"steps": 1}),
        ("agnn", {"steps": 3, "hidden": 3}),  # So few units give rows of zeros.
        ("glcn", {"gamma": 2.0}),
        ("idgcn", {}),
        ("idgcn", {"edge_sign": 1, "alpha_start": 0.3}),
        ("idgcn", {"gcn_input": "xw", "lambda0": 3.0, "lambda1": 1.0, "gamma": 2.0}),
        ("idgcn", {"penalty": "l2", "lambda0": 0.1, "lambda1": 0.5}),
    ],
)
def test_a_whole_fit_follows_pytorch_geometric(name, changes):
    fits, setting = fit(name, torch.float64, **changes)
    reference = graph_reference.build(name, DATA, SPLIT, setting, torch.float64)
    logits, best_epoch, epochs = graph_reference.fit(reference, SPLIT)

    assert best_epoch > 3
    assert (fits.best_epoch.item(), fits.epochs.item()) == (best_epoch, epochs)
    np.testing.assert_allclose(fits.scores[0, 0], logits, atol=1e-9)
    if name == "idgcn":
        row_norms = reference.project.weight.detach().norm(dim=0)
        np.testing.assert_allclose(fits.importance[0, 0], row_norms, atol=1e-9)


def test_idgcns_objective_gradients_and_report_match_the_dense_equations():
    setting = SETTINGS["idgcn"] | {"lambda1": 0.7, "lambda2": 1.3, "gamma": 0.4}
    network = NETWORKS["idgcn"](DATA, setting, torch.device("cpu"), torch.float64)
    batch = Grid(network, [SPLIT], [setting]).batch(torch.tensor([0]))
    rng = np.random.default_rng(0)
    parameters = {
        name: torch.tensor(rng.normal(scale=0.3, size=value.shape), requires_grad=True)
        for name, value in network.start(batch).items()
    }
    forward = network.forward(parameters, batch)
    objective = batch.training_loss(forward.head(forward.hidden)) + forward.penalty()

    def cross_entropy(logits, rows):
        chosen = logits.softmax(1)[rows, LABELS[rows]]
        return -(torch.tensor(SPLIT.weights[rows]) * chosen.log()).mean()

    p = {name: value[0] for name, value in parameters.items()}
    x, a, (n, d) = torch.tensor(DATA.features), torch.tensor(ADJACENCY), DATA.features.shape
    xw = x @ p["w"]
    s = a / ((xw[:, None] - xw).abs() @ p["alpha"]).relu().exp()
    s = s / s.sum(1, keepdim=True)
    expected = (
        cross_entropy(s @ (s @ x @ p["input"]).relu() @ p["output"], SPLIT.train)
        + ((s * (x[:, None] - x).square().sum(2)).sum() / d + 0.4 * s.square().sum()) / n
        + 0.7 * (x - xw).square().mean()
        + 1.3 * cross_entropy(xw @ p["pre_classifier"], SPLIT.train)
    )

    torch.testing.assert_close(objective[0], expected)
    gradients = torch.autograd.grad(expected, list(parameters.values()))
    assert all(gradient.abs().max() > 1e-3 for gradient in gradients)
    torch.testing.assert_close(torch.autograd.grad(objective, list(parameters.values())), gradients)
    report = {
        "importance": p["w"].norm(dim=1),
        "ranking_loss": cross_entropy(xw @ p["pre_classifier"], SPLIT.validation),
        "edge_weights": s[a > 0],
    }
    torch.testing.assert_close({name: value[0] for name, value in forward.report().items()}, report)


def test_without_a_pre_classifier_the_gcns_validation_loss_chooses_the_ranking():
    fits, _ = fit("idgcn", lambda2=0.0)
    rows = SPLIT.validation
    losses = -torch.tensor(fits.scores[0, 0]).log_softmax(1)[rows, LABELS[rows]].numpy()
    assert fits.ranking_loss.item() == pytest.approx(np.mean(losses * SPLIT.weights[rows]))


def test_a_stronger_l21_penalty_drops_more_features():
    settings = grid(SETTINGS["idgcn"], lambda0=[0.1, 1000.0], lambda1=[1.0], max_epochs=[30])
    fits = idgcn.fit_grid(DATA, [SPLIT], settings, Compute())
    assert (fits.importance[0] > 0).sum(axis=1).tolist() == [19, 0]
    assert np.isfinite(fits.scores).all()


def test_a_new_subject_listens_to_their_nearest_stored_subjects_and_themselves():
    fits, setting = fit("gcn")
    state, n = fits.states[0][0], len(LABELS)
    distances = cdist(NEW[:1], DATA.features)[0]
    nearest = distances.argsort()[: DATA.graph.neighbours]
    a = np.pad(ADJACENCY, (0, 1))
    a[n, nearest], a[n, n] = np.exp(-(distances[nearest] ** 2) / (2 * DATA.graph.theta**2)), 1
    s = a / np.sqrt(np.outer(a.sum(axis=1), a.sum(axis=1)))
    hidden = (s @ np.vstack([DATA.features, NEW[:1]]) @ state["parameter_input"]).clip(min=0)
    expected = s @ hidden @ state["parameter_output"]

    np.testing.assert_allclose(expected[:n], fits.scores[0, 0], atol=1e-5)
    np.testing.assert_allclose(gcn.score_new(state, setting, NEW[:1]), expected[n:], atol=1e-12)


@pytest.mark.parametrize("name", NETWORKS)
def test_new_subjects_score_as_in_pytorch_geometric_whether_alone_or_together(name, monkeypatch):
    fits, setting = fit(name)
    state = load(save(fits.states[0][0]))
    monkeypatch.setattr(new_subjects, "_ROWS_AT_ONCE", 5)

    together = new_subjects.score_new(NETWORKS[name], state, setting, NEW)
    alone = [new_subjects.score_new(NETWORKS[name], state, setting, [row])[0] for row in NEW]

    np.testing.assert_allclose(together, alone, atol=1e-12, rtol=0)
    logits = graph_reference.rescore(name, state, setting, NEW)
    np.testing.assert_allclose(logits[: len(LABELS)], fits.scores[0, 0], atol=1e-5)
    np.testing.assert_allclose(logits[len(LABELS) :], together, atol=1e-9)
