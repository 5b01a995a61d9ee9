"""The CPU forms of `operators`: the kernels, joined to torch's automatic differentiation."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.autograd import Function

from adgraph.methods.graph.training import edge_kernels, kernels
from adgraph.methods.graph.training.edges import Edges

Array = NDArray[Any]


def _array(tensor: Tensor) -> Array:
    return np.ascontiguousarray(tensor.numpy(force=True))


def _flat(tensor: Tensor) -> Array:
    """(fits, everything else). It shares a contiguous tensor's memory."""
    array = _array(tensor)
    return array.reshape(len(array), -1)


def _propagate(weights: Array, values: Array, edges: Edges) -> Tensor:
    out = np.empty_like(values)
    edge_kernels.propagate(*edges.arrays[:2], weights, values, out)
    return torch.from_numpy(out)


def _dot(left: Array, right: Array, edges: Edges) -> Tensor:
    out = np.zeros((len(left), len(edges)), left.dtype)
    edge_kernels.dot(*edges.arrays[:2], left, right, out)
    return torch.from_numpy(out)


def _reversed(weights: Array, edges: Edges) -> Array:
    kernels.reverse_edges(edges.arrays[2], weights, out := np.empty_like(weights))
    return out


class Matmul(Function):
    """numpy's BLAS has paths for small and narrow matrices, up to four times faster here."""

    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        a, b = ctx.saved = _array(left), _array(right)
        return torch.from_numpy(a @ b)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (a, b), g = ctx.saved, _array(gradient)
        return (
            torch.from_numpy(g @ b.mT.copy()) if ctx.needs_input_grad[0] else None,
            torch.from_numpy(a.mT @ g) if ctx.needs_input_grad[1] else None,
        )


class Propagate(Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, values: Tensor, edges: Edges) -> Tensor:
        ctx.saved = _array(weights), _array(values), edges
        return _propagate(*ctx.saved)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (weights, values, edges), g = ctx.saved, _array(gradient)
        return (
            _dot(g, values, edges) if ctx.needs_input_grad[0] else None,
            _propagate(_reversed(weights, edges), g, edges) if ctx.needs_input_grad[1] else None,
            None,
        )


class EdgeDot(Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, edges: Edges) -> Tensor:
        rows = _array(values)
        ctx.saved = rows, edges
        return _dot(rows, rows, edges)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (rows, edges), g = ctx.saved, _array(gradient)
        return _propagate(g + _reversed(g, edges), rows, edges), None


class EdgeDistance(Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, alpha: Tensor, edges: Edges) -> Tensor:
        rows = _array(values)
        ctx.saved = *edges.arrays, rows, _array(alpha)[:, None]
        out = np.zeros((len(rows), len(edges)), rows.dtype)
        edge_kernels.distance(*ctx.saved, out)
        return torch.from_numpy(out)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        of_values, of_alpha = map(np.empty_like, ctx.saved[-2:])
        edge_kernels.distance_gradient(*ctx.saved, _array(gradient), of_values, of_alpha)
        return torch.from_numpy(of_values), torch.from_numpy(of_alpha[:, 0]), None


class EdgeSoftmax(Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, edges: Edges) -> Tensor:
        indptr, values = edges.arrays[0], _array(logits)
        out = np.empty_like(values)
        kernels.subtract_row_maxima(indptr, values, out)
        kernels.normalise_rows(indptr, np.exp(out, out=out))
        ctx.saved = indptr, out
        return torch.from_numpy(out)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        out = np.empty_like(ctx.saved[1])
        kernels.softmax_gradient(*ctx.saved, _array(gradient), out)
        return torch.from_numpy(out), None


class CrossEntropy(Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        values = _array(logits)
        out, ctx.saved = np.zeros(len(values), values.dtype), np.zeros_like(values)
        kernels.cross_entropy(values, _array(labels), _array(weights), out, ctx.saved)
        return torch.from_numpy(out)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return torch.from_numpy(ctx.saved * _array(gradient)[:, None, None]), None, None


class SquaredError(Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, target: Tensor) -> Tensor:
        ctx.saved, ctx.shape = (_flat(values), _array(target).ravel()), values.shape
        out = values.new_empty(len(values))
        kernels.squared_error(*ctx.saved, out.numpy())
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        out = gradient.new_empty(ctx.shape)
        kernels.squared_error_gradient(*ctx.saved, _array(gradient), _flat(out))
        return out, None


class GraphLoss(Function):
    @staticmethod
    def forward(ctx: Any, graph: Tensor, distances: Tensor, gamma: Tensor) -> Tensor:
        ctx.saved = _array(graph), _array(distances), _array(gamma)
        out = np.empty_like(ctx.saved[2])
        kernels.graph_loss(*ctx.saved, out)
        return torch.from_numpy(out)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        graph, g = ctx.saved[0], _array(gradient)
        kernels.graph_loss_gradient(*ctx.saved, g, out := np.empty_like(graph))
        of_distances = torch.from_numpy(graph * g[:, None]) if ctx.needs_input_grad[1] else None
        return torch.from_numpy(out), of_distances, None


class Dropout(Function):
    """The mask is made again for the gradient, which is quicker than reading it from memory."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, keys: Tensor, epochs: Tensor, rates: Tensor) -> Tensor:
        ctx.saved = _array(keys), _array(epochs), _array(rates)
        return _dropped(ctx.saved, values)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return _dropped(ctx.saved, gradient), None, None, None


def _dropped(draw: tuple[Array, ...], values: Tensor) -> Tensor:
    flat = _flat(values)
    kernels.dropout(*draw, flat, out := np.empty_like(flat))
    return torch.from_numpy(out.reshape(values.shape))


def shrink_rows(matrices: Tensor, thresholds: Tensor) -> None:
    kernels.shrink_rows(_array(matrices), _array(thresholds))


def adam_step(*tensors: Tensor) -> None:
    kernels.adam_step(*map(_flat, tensors[:4]), *map(_array, tensors[4:]))


def copy_where(chosen: Tensor, source: Tensor, target: Tensor) -> None:
    kernels.copy_where(_array(chosen), _flat(source), _flat(target))
