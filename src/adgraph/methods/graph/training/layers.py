"""The layers that several graph models have in common."""

from collections.abc import Callable

from torch import Tensor

from adgraph.methods.graph.training.edges import Edges
from adgraph.methods.graph.training.network import Batch, Network, Tensors
from adgraph.methods.graph.training.operators import edge_distance, edge_softmax, matmul, propagate


def start_layers(network: Network, batch: Batch) -> Tensors:
    """The weights from the features to the hidden layer, and from there to the classes."""
    hidden = network.setting["hidden"]
    return {
        "input": batch.glorot(0, network.features.shape[1], hidden),
        "output": batch.glorot(1, hidden, network.data.n_classes),
    }


def convolution(graph: Tensor, weights: Tensor, edges: Edges) -> Callable[[Tensor], Tensor]:
    """The layer that takes H to graph @ H @ weights."""
    return lambda values: propagate(graph, matmul(values, weights), edges)


def learned_graph(values: Tensor, alpha: Tensor, edges: Edges, sign: Tensor | int = 1) -> Tensor:
    """(fits, edges): a_ij exp(sign ReLU(|v_i - v_j| . alpha)), each row scaled to sum to 1."""
    distances = edge_distance(values, alpha, edges).relu()
    return edge_softmax(sign * distances + edges.log_weights, edges)
