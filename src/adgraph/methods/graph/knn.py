"""The graph that joins each subject to those most like them."""

import numpy as np

from adgraph.methods.interface import Floats, Graph, Ints

# Distances are held for this many pairs at a time, so that memory follows the number of edges.
_PAIRS = 2**22
# Keeps an outlier's edges above zero in single precision.
_SMALLEST_LOG_WEIGHT = -60.0


def knn_graph(features: Floats, neighbours: int | None = None) -> Graph:
    """Join two subjects if either is among the other's nearest, and everyone to themselves.

    An edge of length r weighs exp(-r^2 / (2 theta^2)), where theta is the mean distance from a
    subject to their neighbours. `neighbours` defaults to round(sqrt(n)), and is at most n - 1.
    """
    points = np.asarray(features, dtype=np.float64)
    n = len(points)
    if n < 2:
        raise ValueError(f"A graph needs at least 2 subjects, but got {n}.")
    if neighbours is not None and neighbours < 1:
        raise ValueError(f"neighbours must be at least 1, but got {neighbours}.")
    if not np.isfinite(points).all():
        raise ValueError("A graph needs finite features, but got NaN or infinity.")
    k = min(neighbours or round(n**0.5), n - 1)
    nearest, squared = _nearest_others(points - points.mean(axis=0), k)
    theta = float(np.sqrt(squared).mean()) or 1.0

    own, source, target = np.arange(n), np.repeat(np.arange(n), k), nearest.ravel()
    low, high = np.minimum(source, target), np.maximum(source, target)
    _, once = np.unique(low * n + high, return_index=True)
    low, high = low[once], high[once]
    weights = np.exp(log_weight(squared.ravel()[once], theta))
    rows, columns = np.concatenate([low, high, own]), np.concatenate([high, low, own])
    order = np.argsort(rows * n + columns)
    return Graph(
        indptr=np.searchsorted(rows[order], np.arange(n + 1)),
        indices=columns[order],
        weights=np.concatenate([weights, weights, np.ones(n)])[order],
        neighbours=k,
        theta=theta,
    )


def log_weight(squared_distance: Floats, theta: float) -> Floats:
    """The logarithm of an edge's Gaussian weight."""
    logarithm: Floats = -squared_distance / (2 * theta**2)
    return logarithm.clip(min=_SMALLEST_LOG_WEIGHT)


def _nearest_others(points: Floats, k: int) -> tuple[Ints, Floats]:
    """Each point's k nearest others, and their squared distances."""
    n = len(points)
    norms = np.square(points).sum(axis=1)
    nearest, squared = [], []
    for rows in np.array_split(np.arange(n), min(n, 1 + n * n // _PAIRS)):
        block = -2 * points[rows] @ points.T
        block += norms
        block[np.arange(len(rows)), rows] = np.inf
        chosen = np.argpartition(block, k - 1, axis=1)[:, :k].copy()
        nearest.append(chosen)
        squared.append(np.take_along_axis(block, chosen, axis=1) + norms[rows, None])
    return np.concatenate(nearest), np.concatenate(squared).clip(min=0)
