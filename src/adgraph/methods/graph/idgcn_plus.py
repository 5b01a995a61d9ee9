"""IDGCN's three modules, arranged so that a subject's own signal reaches the output.

    Z = X W + b                      feature learning, in closed form (see `discriminant`)
    S = the kNN graph of [X E, Z]    rebuilt in the learned space, with rows that sum to 1
    logits = exp(tau) (Z + beta S Z) + log(the classes' shares of the training loss)

The trainer learns tau and beta by cross-entropy.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from adgraph.methods.graph import discriminant
from adgraph.methods.graph.knn import knn_graph
from adgraph.methods.graph.training import new_subjects, trainer
from adgraph.methods.graph.training.network import Batch, Forward, Network, Tensors
from adgraph.methods.interface import Compute, Data, Fits, Floats, Graph, Setting, Split, State

# Confidence starts low and grows in training, so the stopping epoch calibrates the probabilities.
_TAU_START = -2.0
_UNSEEN_CLASS_SHARE = 1e-30
_FEATURE_SETTINGS = ("shrinkage", "focus", "symmetry", "self_training")


class IDGCNPlusNetwork(Network):
    structure = ()

    @cached_property
    def cohort(self) -> discriminant.Cohort:
        return discriminant.describe(self.data.features, self.data.homologues)

    def start(self, batch: Batch) -> Tensors:
        fits = [self._learn_features(batch, fit) for fit in range(len(batch))]
        fixed = {name: np.stack([fit[name] for fit in fits]) for name in fits[0]}
        return {name: self.features.new_tensor(values) for name, values in fixed.items()} | {
            "tau": self.features.new_full((len(batch), 1, 1), _TAU_START),
            "beta": self.features.new_zeros(len(batch), 1, 1),
        }

    def _learn_features(self, batch: Batch, fit: int) -> dict[str, Floats]:
        """All that is found before the first epoch."""
        x, n_classes = self.cohort.features, self.data.n_classes
        loss_weights = batch.train[fit].numpy(force=True)[:, None]
        weighted = np.eye(n_classes)[batch.labels[fit].numpy(force=True)] * loss_weights
        seen = weighted.any(axis=0)
        setting = {name: batch[name][fit].item() for name in _FEATURE_SETTINGS}
        learned = discriminant.learn(self.cohort, np.sign(weighted[:, seen]), setting)
        to_all_classes = np.eye(n_classes)[seen]
        weights, bias = learned.weights @ to_all_classes, learned.bias @ to_all_classes
        space = np.column_stack([_unit(learned.embedding, x), _unit(weights, x)])
        own = x @ weights + bias
        assert self.data.graph is not None
        graph = knn_graph(x @ space, self.data.graph.neighbours)
        return {
            "weights": weights,
            "bias": bias,
            "space": space,
            "own": own,
            "neighbourhood": _average(graph, own),
            "log_shares": np.log(weighted.sum(axis=0, keepdims=True) + _UNSEEN_CLASS_SHARE),
            "importance": learned.importance,
        }

    def optimiser(self, name: str, batch: Batch) -> tuple[Tensor, Tensor] | None:
        rate = {"tau": batch["learning_rate"], "beta": batch["graph_learning_rate"]}.get(name)
        return None if rate is None else (rate, torch.zeros_like(rate))

    def forward(self, parameters: Tensors, batch: Batch) -> Forward:
        report = {
            "importance": parameters["importance"],
            "graph_weight": parameters["beta"][:, 0, 0],
        }
        return Forward(_logits(parameters), head=lambda logits: logits, report=report.copy)

    def width(self) -> int:
        n, d = self.features.shape
        return self.data.n_classes + d * d // (n + d)


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    for setting in settings:
        _check(setting)
    without_dropout = [{**setting, "dropout": 0.0} for setting in settings]
    return trainer.fit_grid(IDGCNPlusNetwork, data, splits, without_dropout, compute)


def score_new(state: State, setting: Setting, features: Floats) -> Floats:
    """Each new subject listens to their nearest stored subjects in the learned space."""
    fitted: dict[str, Floats] = {
        name.removeprefix(new_subjects.PARAMETER): np.asarray(value, dtype=np.float64)
        for name, value in state.items()
        if name.startswith(new_subjects.PARAMETER)
    }
    centre = state["features"].mean(axis=0)
    stored, new = state["features"] - centre, features - centre
    points = stored @ fitted["space"]
    graph = knn_graph(points, state["graph_neighbours"].item())
    learned = new_subjects.stored_cohort(Data(points, state["n_classes"].item(), graph))
    attached = new_subjects.attach(learned, new @ fitted["space"])
    own = new @ fitted["weights"] + fitted["bias"]
    neighbourhood = _average(attached, np.concatenate([fitted["own"], own]))[len(stored) :]
    fitted |= {"own": own, "neighbourhood": neighbourhood}
    return _logits({name: torch.tensor(value) for name, value in fitted.items()}).numpy()


def _logits(parameters: Tensors) -> Tensor:
    convolved = parameters["own"] + parameters["beta"] * parameters["neighbourhood"]
    return parameters["tau"].exp() * convolved + parameters["log_shares"]


def _unit(projection: Floats, x: Floats) -> Floats:
    """Scaled so that `x @ projection` has a total variance of 1."""
    return projection / (float(np.linalg.norm(x @ projection)) / len(x) ** 0.5 or 1.0)


def _average(graph: Graph, values: Floats) -> Floats:
    adjacency = csr_array((graph.weights, graph.indices, graph.indptr), shape=(len(values),) * 2)
    return np.asarray(adjacency @ values / adjacency.sum(axis=1)[:, None])


def _check(setting: Setting) -> None:
    if not setting["shrinkage"] > 0:
        raise ValueError(f"shrinkage must be above 0, but got {setting['shrinkage']}.")
    for name in ("focus", "symmetry", "self_training"):
        if not 0 <= setting[name] <= 1:
            raise ValueError(f"{name} must be from 0 to 1, but got {setting[name]}.")
