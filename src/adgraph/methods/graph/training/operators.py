"""The operations that graph models are written in. Each works on many fits, along the first axis.

The body of each function is its definition in plain torch, which is what a GPU runs. On a CPU, the
kernel named in its decorator runs instead.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

from adgraph.methods.graph.training import fused
from adgraph.methods.graph.training.edges import Edges
from adgraph.methods.graph.training.kernels import BETAS, EPSILON, HASH_MULTIPLIERS, HASH_STRIDE

Operator = TypeVar("Operator", bound=Callable[..., Any])


def has_kernels(tensor: Tensor) -> bool:
    return tensor.is_cpu


def _on_cpu(kernel: Callable[..., Any]) -> Callable[[Operator], Operator]:
    def decorate(plain: Operator) -> Operator:
        @wraps(plain)
        def choose(*args: Any) -> Any:
            return (kernel if has_kernels(args[0]) else plain)(*args)

        return cast(Operator, choose)

    return decorate


@_on_cpu(fused.Matmul.apply)
def matmul(left: Tensor, right: Tensor, /) -> Tensor:
    """(fits, n, k) times (fits, k, m). An (n, k) `left` is shared by all fits."""
    return left.expand(len(right), -1, -1).bmm(right)


@_on_cpu(fused.Propagate.apply)
def propagate(weights: Tensor, values: Tensor, edges: Edges, /) -> Tensor:
    """Row i is the sum over j of weights_ij values_j.

    `weights` is (fits, edges), or (1, edges) if shared; `values` is (fits, subjects, width).
    """
    if edges.dense:
        return edges.matrix(weights) @ values
    return edges.row_sums(weights[..., None] * values.index_select(1, edges.columns))


@_on_cpu(fused.EdgeDot.apply)
def edge_dot(values: Tensor, edges: Edges, /) -> Tensor:
    """(fits, edges): values_i . values_j."""
    if edges.dense:
        return edges.entries(values @ values.mT)
    return (values.index_select(1, edges.rows) * values.index_select(1, edges.columns)).sum(-1)


def edge_squared_distance(values: Tensor, edges: Edges) -> Tensor:
    """(fits, edges): |values_i - values_j|^2."""
    dots = edge_dot(values, edges)
    squares = dots.index_select(1, edges.loops)
    return squares.index_select(1, edges.rows) + squares.index_select(1, edges.columns) - 2 * dots


@_on_cpu(fused.EdgeDistance.apply)
def edge_distance(values: Tensor, alpha: Tensor, edges: Edges, /) -> Tensor:
    """(fits, edges): |values_i - values_j| . alpha, where `alpha` is (fits, width)."""
    first, second, pair_of_edge = edges.pairs
    if edges.dense:
        gaps = edges.incidence.expand(len(values), -1, -1).bmm(values)
    else:
        gaps = values.index_select(1, first) - values.index_select(1, second)
    return (gaps.abs() @ alpha[..., None])[..., 0].index_select(1, pair_of_edge)


@_on_cpu(fused.EdgeSoftmax.apply)
def edge_softmax(logits: Tensor, edges: Edges, /) -> Tensor:
    """(fits, edges): the softmax over each subject's edges."""
    if edges.dense:
        return edges.entries(edges.matrix(logits, -torch.inf).softmax(-1))
    largest = logits.new_full((len(logits), edges.n), -torch.inf)
    largest.scatter_reduce_(1, edges.rows.expand_as(logits), logits.detach(), "amax")
    weights = (logits - largest.index_select(1, edges.rows)).exp()
    return weights / edges.row_sums(weights).index_select(1, edges.rows)


@_on_cpu(fused.CrossEntropy.apply)
def cross_entropy(logits: Tensor, labels: Tensor, weights: Tensor, /) -> Tensor:
    """(fits,): the weighted sum over subjects. `labels` and `weights` are (fits, subjects)."""
    return -(logits.log_softmax(-1).gather(-1, labels[..., None])[..., 0] * weights).sum(-1)


@_on_cpu(fused.SquaredError.apply)
def squared_error(values: Tensor, target: Tensor, /) -> Tensor:
    """(fits,): the sum of squared differences from a constant `target` that all fits share."""
    return (values - target).square().flatten(1).sum(1)


@_on_cpu(fused.GraphLoss.apply)
def graph_loss(graph: Tensor, distances: Tensor, gamma: Tensor, /) -> Tensor:
    """(fits,): the sum over the edges of graph_ij distances_ij + gamma graph_ij^2.

    `distances` is (fits, edges), or (1, edges) if it is a constant that all fits share.
    """
    return (graph * distances.addcmul(graph, gamma[:, None])).sum(1)


def random_bits(keys: Tensor, stream: Tensor | int, size: int) -> Tensor:
    """(fits, size) integers below 2^24 that depend only on the fit's key, `stream` and place."""
    counters = torch.arange(size, device=keys.device)
    return _hash(_hash(keys, stream)[:, None], counters) >> 8


def _hash(key: Tensor, counter: Tensor | int) -> Tensor:
    x = (key + counter * HASH_STRIDE) & 0xFFFFFFFF
    x = ((x ^ (x >> 16)) * HASH_MULTIPLIERS[0]) & 0xFFFFFFFF
    x = ((x ^ (x >> 15)) * HASH_MULTIPLIERS[1]) & 0xFFFFFFFF
    return x ^ (x >> 15)


@_on_cpu(fused.Dropout.apply)
def dropout(values: Tensor, keys: Tensor, epochs: Tensor, rates: Tensor, /) -> Tensor:
    """Each value is zero with probability `rates`, and otherwise divided by 1 - rates."""
    kept = random_bits(keys, epochs, values[0].numel()) >= (rates[:, None] * 2**24).long()
    return values * (kept / (1 - rates[:, None])).view(values.shape)


@_on_cpu(fused.adam_step)
def adam_step(
    values: Tensor,
    gradient: Tensor,
    mean: Tensor,
    square: Tensor,
    steps: Tensor,
    rates: Tensor,
    decays: Tensor,
    /,
) -> None:
    """Adam, in place. Each fit has its own step count (from 1), learning rate and L2 decay."""
    unbias = [per_fit(1 - beta ** steps.double(), values).to(values) for beta in BETAS]
    gradient = gradient.addcmul(per_fit(decays, values), values)
    mean.lerp_(gradient, 1 - BETAS[0])
    square.lerp_(gradient.square(), 1 - BETAS[1])
    scale = (square / unbias[1]).sqrt_().add_(EPSILON)
    values.addcdiv_(mean * (per_fit(rates, values) / unbias[0]), scale, value=-1)


@_on_cpu(fused.copy_where)
def copy_where(chosen: Tensor, source: Tensor, target: Tensor, /) -> None:
    """Copy the chosen fits from `source` to `target`."""
    torch.where(per_fit(chosen, source), source, target, out=target)


@_on_cpu(fused.shrink_rows)
def shrink_rows(matrices: Tensor, thresholds: Tensor, /) -> None:
    """The proximal step of the L2,1 norm, in place: each row loses `thresholds` of its length."""
    norms = torch.linalg.vector_norm(matrices, dim=-1, keepdim=True)
    matrices *= (1 - per_fit(thresholds, matrices) / norms).nan_to_num_(nan=0.0).clamp_(min=0)


def per_fit(numbers: Tensor, like: Tensor) -> Tensor:
    """(fits,) shaped to broadcast against `like`."""
    return numbers.view(-1, *[1] * (like.ndim - 1))
