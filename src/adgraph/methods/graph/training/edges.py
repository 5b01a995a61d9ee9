"""A graph's edges, indexed in the ways that the operators need."""

from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from adgraph.methods.interface import Graph

# Up to this many subjects, a GPU multiplies whole matrices faster than it gathers rows.
DENSE_UP_TO = 400


class Edges:
    """The edges (i, j) of a graph, in the order of its rows. Row i lists those whom i listens to.

    An edge with j > i must have its reverse in the graph, and gradients need every reverse.

    Attributes:
        rows, columns, weights: (edges,) i, j and the graph's own weight.
        arrays: For the CPU kernels: the row pointers, the columns, and each edge's reverse (itself
            if it has none).
    """

    def __init__(self, graph: Graph, device: torch.device, dtype: torch.dtype) -> None:
        self.n = n = len(graph.indptr) - 1
        self.dense = n <= DENSE_UP_TO
        rows = np.repeat(np.arange(n), np.diff(graph.indptr))
        columns = graph.indices.astype(np.int64)
        keys, reverse_keys = rows * n + columns, columns * n + rows
        reverse = np.arange(len(keys))
        _, edges, reverses = np.intersect1d(
            keys, reverse_keys, assume_unique=True, return_indices=True
        )
        reverse[edges] = reverses
        # Unsigned indices spare numba its check for negative ones.
        self.arrays: tuple[NDArray[np.uint32], ...] = tuple(
            index.astype(np.uint32) for index in (graph.indptr, columns, reverse)
        )
        self.rows = torch.tensor(rows, device=device)
        self.columns = torch.tensor(columns, device=device)
        self.weights = torch.tensor(graph.weights, device=device, dtype=dtype)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def log_weights(self) -> Tensor:
        return self.weights.log()

    @cached_property
    def cells(self) -> Tensor:
        """(edges,) each edge's place in the flattened adjacency matrix."""
        return self.rows * self.n + self.columns

    @cached_property
    def loops(self) -> Tensor:
        """(subjects,) each subject's edge to themselves."""
        return (self.rows == self.columns).nonzero()[:, 0]

    @cached_property
    def pairs(self) -> tuple[Tensor, Tensor, Tensor]:
        """The two ends of each pair that is joined, listed once, and each edge's pair."""
        keys = self.rows.maximum(self.columns) * self.n + self.rows.minimum(self.columns)
        keys, pair_of_edge = torch.unique(keys, return_inverse=True)
        return keys // self.n, keys % self.n, pair_of_edge

    @cached_property
    def incidence(self) -> Tensor:
        """(pairs, subjects): the matrix that takes the difference across each pair."""
        first, second, _ = self.pairs
        identity = torch.eye(self.n).to(self.weights)
        return identity[first] - identity[second]

    def matrix(self, values: Tensor, fill: float = 0.0) -> Tensor:
        """(fits, edges) as (fits, subjects, subjects)."""
        flat = values.new_full((len(values), self.n**2), fill)
        return flat.index_copy_(1, self.cells, values).view(-1, self.n, self.n)

    def entries(self, matrix: Tensor) -> Tensor:
        """(fits, subjects, subjects) as (fits, edges)."""
        return matrix.flatten(1).index_select(1, self.cells)

    def row_sums(self, values: Tensor) -> Tensor:
        """(fits, edges, ...) summed to (fits, subjects, ...)."""
        sums = values.new_zeros(len(values), self.n, *values.shape[2:])
        return sums.index_add(1, self.rows, values)
