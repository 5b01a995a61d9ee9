"""Scores subjects that a fitted network has not seen.

Each listens to their nearest stored subjects and to themselves, and nobody listens to them. So the
stored subjects' representations stay as they were, and new subjects cannot affect one another.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from adgraph.methods.graph.knn import log_weight
from adgraph.methods.graph.training.batches import Grid
from adgraph.methods.graph.training.network import Network
from adgraph.methods.interface import Data, Floats, Graph, Setting, Split, State

PARAMETER = "parameter_"
_GRAPH = "graph_"
_ROWS_AT_ONCE = 2000


def stored_cohort(data: Data) -> dict[str, NDArray[Any]]:
    """The part of a state that all fits on these data share."""
    graph = {_GRAPH + name: np.array(value) for name, value in vars(data.graph).items()}
    features = np.array(data.features, dtype=np.float64, order="C")
    return {"features": features, "n_classes": np.array(data.n_classes), **graph}


@torch.no_grad()
def score_new(kind: type[Network], state: State, setting: Setting, features: Floats) -> Floats:
    """(subjects, classes) logits, in double precision."""
    features = np.asarray(features, dtype=np.float64)
    stored, n_classes = len(state["features"]), state["n_classes"].item()
    parameters = {
        name.removeprefix(PARAMETER): torch.tensor(value, dtype=torch.float64)[None]
        for name, value in state.items()
        if name.startswith(PARAMETER)
    }
    scores = np.empty((len(features), n_classes))
    for start in range(0, len(features), _ROWS_AT_ONCE):
        new = features[start : start + _ROWS_AT_ONCE]
        data = Data(np.concatenate([state["features"], new]), n_classes, attach(state, new))
        network = kind(data, setting, torch.device("cpu"), torch.float64)
        nobody = np.zeros(len(data.features), dtype=bool)
        unlabelled = Split(nobody.astype(int), nobody, nobody, nobody.astype(float), seed=0)
        batch = Grid(network, [unlabelled], [setting]).batch(torch.tensor([0]))
        forward = network.forward(parameters, batch)
        scores[start : start + len(new)] = forward.head(forward.hidden)[0, stored:].numpy()
    return scores


def attach(state: State, new: Floats) -> Graph:
    """The stored graph, with a further row for each new subject."""
    indptr, indices, weights = (state[_GRAPH + name] for name in ("indptr", "indices", "weights"))
    k, theta = state[_GRAPH + "neighbours"].item(), state[_GRAPH + "theta"].item()
    # A matrix product would round differently in batches of different sizes, and so break ties.
    distances = torch.cdist(
        torch.tensor(new.copy()),
        torch.tensor(state["features"]),
        compute_mode="donot_use_mm_for_euclid_dist",
    )
    nearest = distances.topk(k, largest=False).indices.sort().values
    closeness = np.exp(log_weight(distances.gather(1, nearest).square().numpy(), theta))
    added = np.arange(len(new))
    return Graph(
        indptr=np.append(indptr, indptr[-1] + (k + 1) * (added + 1)),
        indices=np.append(indices, np.column_stack([nearest.numpy(), len(indptr) - 1 + added])),
        weights=np.append(weights, np.column_stack([closeness, np.ones(len(new))])),
        neighbours=k,
        theta=theta,
    )
