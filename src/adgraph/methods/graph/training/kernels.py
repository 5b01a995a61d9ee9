"""CPU loops that replace several passes over memory by one. `operators` says what each computes."""

import numpy as np

from adgraph.methods.interface import Floats, Ints, Mask
from adgraph.methods.jit import jit

BETAS = (0.9, 0.999)
EPSILON = 1e-8
# An invertible 32-bit hash: shift and multiply twice, then shift.
HASH_MULTIPLIERS = (0x21F0AAAD, 0x735A2D97)
HASH_STRIDE = 0x61C88647

_kernel = jit(error_model="numpy", fastmath={"contract", "reassoc", "nsz"})


@_kernel
def _hash(key: int, counter: int) -> np.uint32:
    x = np.uint32(key + counter * HASH_STRIDE)
    x = np.uint32((x ^ (x >> 16)) * HASH_MULTIPLIERS[0])
    x = np.uint32((x ^ (x >> 15)) * HASH_MULTIPLIERS[1])
    return np.uint32(x ^ (x >> 15))


@_kernel
def dropout(keys: Ints, epochs: Ints, rates: Floats, values: Floats, out: Floats) -> None:
    for fit in range(len(out)):
        stream = np.int64(_hash(keys[fit], epochs[fit]))
        threshold = np.uint32(rates[fit] * 2**24)
        kept, dropped = out.dtype.type(1 / (1 - rates[fit])), out.dtype.type(0)
        for k in range(out.shape[1]):
            scale = kept if np.uint32(_hash(stream, k) >> 8) >= threshold else dropped
            out[fit, k] = scale * values[fit, k]


@_kernel
def reverse_edges(reverse: Ints, weights: Floats, out: Floats) -> None:
    for fit in range(len(weights)):
        for edge in range(len(reverse)):
            out[fit, edge] = weights[fit, reverse[edge]]


@_kernel
def subtract_row_maxima(indptr: Ints, logits: Floats, out: Floats) -> None:
    for fit in range(len(logits)):
        for i in range(len(indptr) - 1):
            largest = logits[fit, indptr[i]]
            for edge in range(indptr[i], indptr[i + 1]):
                largest = max(largest, logits[fit, edge])
            for edge in range(indptr[i], indptr[i + 1]):
                out[fit, edge] = logits[fit, edge] - largest


@_kernel
def normalise_rows(indptr: Ints, weights: Floats) -> None:
    for fit in range(len(weights)):
        for i in range(len(indptr) - 1):
            total = weights.dtype.type(0)
            for edge in range(indptr[i], indptr[i + 1]):
                total += weights[fit, edge]
            scale = weights.dtype.type(1) / total
            for edge in range(indptr[i], indptr[i + 1]):
                weights[fit, edge] *= scale


@_kernel
def softmax_gradient(indptr: Ints, weights: Floats, gradient: Floats, out: Floats) -> None:
    for fit in range(len(weights)):
        for i in range(len(indptr) - 1):
            mean = weights.dtype.type(0)
            for edge in range(indptr[i], indptr[i + 1]):
                mean += weights[fit, edge] * gradient[fit, edge]
            for edge in range(indptr[i], indptr[i + 1]):
                out[fit, edge] = weights[fit, edge] * (gradient[fit, edge] - mean)


@_kernel
def cross_entropy(
    logits: Floats, labels: Ints, weights: Floats, out: Floats, gradient: Floats
) -> None:
    """`out` and `gradient` start at zero."""
    fits, subjects, classes = logits.shape
    for fit in range(fits):
        for i in range(subjects):
            weight = weights[fit, i]
            if weight == 0:
                continue
            largest, total = logits[fit, i, 0], logits.dtype.type(0)
            for c in range(classes):
                largest = max(largest, logits[fit, i, c])
            for c in range(classes):
                gradient[fit, i, c] = np.exp(logits[fit, i, c] - largest)
                total += gradient[fit, i, c]
            for c in range(classes):
                gradient[fit, i, c] *= weight / total
            gradient[fit, i, labels[fit, i]] -= weight
            out[fit] += weight * (np.log(total) - (logits[fit, i, labels[fit, i]] - largest))


@_kernel
def squared_error(values: Floats, target: Floats, out: Floats) -> None:
    for fit in range(len(values)):
        total = values.dtype.type(0)
        for k in range(len(target)):
            total += (values[fit, k] - target[k]) * (values[fit, k] - target[k])
        out[fit] = total


@_kernel
def squared_error_gradient(values: Floats, target: Floats, gradient: Floats, out: Floats) -> None:
    for fit in range(len(values)):
        scale = gradient[fit] + gradient[fit]
        for k in range(len(target)):
            out[fit, k] = scale * (values[fit, k] - target[k])


@_kernel
def graph_loss(graph: Floats, distances: Floats, gamma: Floats, out: Floats) -> None:
    for fit in range(len(graph)):
        own, weight, total = distances[fit % len(distances)], gamma[fit], graph.dtype.type(0)
        for edge in range(len(own)):
            total += graph[fit, edge] * (own[edge] + weight * graph[fit, edge])
        out[fit] = total


@_kernel
def graph_loss_gradient(
    graph: Floats, distances: Floats, gamma: Floats, gradient: Floats, out: Floats
) -> None:
    for fit in range(len(graph)):
        own, weight, scale = distances[fit % len(distances)], gamma[fit] + gamma[fit], gradient[fit]
        for edge in range(len(own)):
            out[fit, edge] = scale * (own[edge] + weight * graph[fit, edge])


@_kernel
def shrink_rows(matrices: Floats, thresholds: Floats) -> None:
    real = matrices.dtype.type
    for fit in range(len(matrices)):
        for i in range(matrices.shape[1]):
            squares = real(0)
            for k in range(matrices.shape[2]):
                squares += matrices[fit, i, k] * matrices[fit, i, k]
            norm = np.sqrt(squares)
            scale = real(1) - thresholds[fit] / norm if norm > thresholds[fit] else real(0)
            for k in range(matrices.shape[2]):
                matrices[fit, i, k] *= scale


@_kernel
def adam_step(
    values: Floats,
    gradient: Floats,
    mean: Floats,
    square: Floats,
    steps: Ints,
    rates: Floats,
    decays: Floats,
) -> None:
    real = values.dtype.type
    for fit in range(len(values)):
        rate = real(rates[fit] / (1 - BETAS[0] ** steps[fit]))
        unbias = real(1 / np.sqrt(1 - BETAS[1] ** steps[fit]))
        decay = decays[fit]
        for k in range(values.shape[1]):
            g = gradient[fit, k] + decay * values[fit, k]
            m = mean[fit, k] + real(1 - BETAS[0]) * (g - mean[fit, k])
            v = square[fit, k] + real(1 - BETAS[1]) * (g * g - square[fit, k])
            mean[fit, k], square[fit, k] = m, v
            values[fit, k] -= rate * m / (np.sqrt(v) * unbias + real(EPSILON))


@_kernel
def copy_where(chosen: Mask, source: Floats, target: Floats) -> None:
    for fit in range(len(source)):
        if chosen[fit]:
            for k in range(source.shape[1]):
                target[fit, k] = source[fit, k]
