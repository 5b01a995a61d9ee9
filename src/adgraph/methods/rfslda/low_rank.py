"""Shrinking singular values: the proximal step of the nuclear norm, and most of RFS-LDA's time.

Only the eigenpairs of the small Gram matrix that lie above the threshold are needed. LAPACK finds
eigenpairs one after another; here each step runs over all of them at once, in vector registers.
"""

import numpy as np

from adgraph.methods.interface import Floats
from adgraph.methods.jit import jit
from adgraph.methods.padding import LANES, padded_zeros

_TINY_PIVOT = 1e-100
_ROUNDING = float(np.finfo(float).eps)
_ACCURACY = 1e-10  # relative to the largest singular value


class Shrinker:
    """Replaces each singular value s of a matrix by max(s - threshold, 0), reusing its memory."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        n = min(shape)
        self._memory = padded_zeros(4 * n + 7, n)

    def __call__(self, matrix: Floats, threshold: float) -> Floats:
        if len(matrix) < matrix.shape[1]:
            return np.ascontiguousarray(self(matrix.T, threshold).T)
        n, memory = matrix.shape[1], self._memory
        memory[: 2 * n + 7] = 0
        (diagonal, beside, squares), work = memory[:3], memory[3:7]
        gram, vectors = memory[7 : n + 7], memory[n + 7 :].reshape(3, n, -1)
        np.matmul(matrix.T, matrix, out=gram[:, :n])
        _tridiagonalise(gram, diagonal, beside, work)
        rank = _eigenvalues_above(threshold**2, n, diagonal, beside, squares, work)
        if not _well_apart(squares, rank, threshold):
            left, values, right = np.linalg.svd(matrix, full_matrices=False)
            return np.asarray(left * np.maximum(values - threshold, 0) @ right)
        _eigenvectors(gram, diagonal, beside, squares, vectors, work)
        _weigh(vectors[0], squares, threshold, work[0])
        right = vectors[0, :, :rank]
        return np.asarray(matrix @ (right @ right.T))


@jit(error_model="numpy")
def _well_apart(squares: Floats, rank: int, threshold: float) -> bool:
    """Vectors that are found independently overlap where two values all but coincide."""
    apart = True
    for k in range(rank - 1):
        overlap = _ROUNDING * np.sqrt(squares[0]) * (np.sqrt(squares[k]) - threshold)
        apart &= overlap <= _ACCURACY * (squares[k] - squares[k + 1])
    return apart


@jit(error_model="numpy")
def _weigh(z: Floats, squares: Floats, threshold: float, factors: Floats) -> None:
    """Give each column the squared length 1 - threshold / s."""
    n, width = z.shape
    for k in range(width):
        factors[k] = 0.0
    for i in range(n):
        for k in range(width):
            factors[k] += z[i, k] * z[i, k]
    for k in range(width):
        factors[k] = np.sqrt(max(1 - threshold / np.sqrt(squares[k]), 0.0) / factors[k])
    for i in range(n):
        for k in range(width):
            z[i, k] *= factors[k]


@jit(fastmath=True, error_model="numpy")
def _tridiagonalise(a: Floats, diagonal: Floats, beside: Floats, work: Floats) -> None:
    """Householder's reduction. Row m of `a` is left holding v, of the reflection I - vv'.

    `beside[m]` joins rows m - 1 and m.
    """
    v, w, last_v, last_w = work[0], work[1], work[2], work[3]
    for m in range(len(a) - 1, -1, -1):
        # The last reflection is applied in the same pass over the rows that prepares this one.
        length, v_m, w_m = 0.0, last_v[m], last_w[m]
        diagonal[m] = a[m, m] - 2 * v_m * w_m
        if m == 0:
            break
        for k in range(len(v)):
            value = a[m, k] - v_m * last_w[k] - w_m * last_v[k]
            v[k] = value if k < m else 0.0
            length += v[k] * v[k]
        beside[m] = -np.copysign(np.sqrt(length), v[m - 1])
        scale = 1 / np.sqrt(length - beside[m] * v[m - 1]) if length > 0 else 0.0
        v[m - 1] -= beside[m]
        for k in range(len(v)):
            v[k] *= scale
            a[m, k] = v[k]

        along = 0.0
        for i in range(m):
            total, v_i, w_i = 0.0, last_v[i], last_w[i]
            for k in range(-(-m // LANES) * LANES):
                value = a[i, k] - v_i * last_w[k] - w_i * last_v[k]
                a[i, k] = value
                total += value * v[k]
            w[i] = total
            along += total * v[i]
        for k in range(len(v)):
            last_v[k], last_w[k] = v[k], w[k] - along / 2 * v[k]


@jit(fastmath={"contract"}, error_model="numpy")
def _pivot(shifted: float, beside: float, previous: float) -> float:
    pivot = shifted - beside * beside / previous
    return _TINY_PIVOT if pivot == 0 else pivot


@jit(fastmath={"contract"}, error_model="numpy")
def _eigenvalues_above(
    floor: float, n: int, diagonal: Floats, beside: Floats, values: Floats, work: Floats
) -> int:
    """Fill `values`, largest first, by bisection on the positive pivots. Returns how many."""
    rank, pivot, trace = 0, 1.0, 0.0
    for i in range(n):
        pivot = _pivot(diagonal[i] - floor, beside[i], pivot)
        rank += 1 if pivot > 0 else 0
        trace += diagonal[i]
    pivots, counts, links = work[0], work[1], work[2]
    for k in range(len(links)):
        links[k] = beside[k] * beside[k] + _TINY_PIVOT
    width, reach = len(values), trace / 2
    for k in range(width):
        values[k] = floor + reach
    for _ in range(54):
        for k in range(width):
            pivots[k], counts[k] = 1.0, 0.0
        for i in range(0, n, 4):
            own = diagonal[i], diagonal[i + 1], diagonal[i + 2], diagonal[i + 3]
            link = links[i], links[i + 1], links[i + 2], links[i + 3]
            for k in range(width):
                # A pivot is the ratio of two successive minors: four rows need one division.
                minor, before, changes = pivots[k], 1.0, np.int64(0)
                for row in range(4):
                    minor, before = (own[row] - values[k]) * minor - link[row] * before, minor
                    signs = np.float64(minor).view(np.int64) ^ np.float64(before).view(np.int64)
                    changes -= signs >> 63
                pivots[k] = minor / (before + np.copysign(_TINY_PIVOT, before))
                counts[k] += 4 - changes
        reach /= 2
        for k in range(width):
            values[k] += reach if counts[k] > k else -reach
    return rank


@jit(fastmath={"contract"}, error_model="numpy")
def _eigenvectors(
    reflections: Floats, diagonal: Floats, beside: Floats, values: Floats, out: Floats, work: Floats
) -> None:
    """Eigenvectors, of any length, into the columns of `out[0]`, by twisted factorisation."""
    z, down, up = out[0], out[1], out[2]
    least, twist, total, applied = work[0], work[1], work[2], work[3]
    n, width = z.shape
    for k in range(width):
        down[0, k] = _pivot(diagonal[0] - values[k], 0.0, 1.0)
        up[n - 1, k] = _pivot(diagonal[n - 1] - values[k], 0.0, 1.0)
        least[k] = np.inf
    for i in range(1, n):
        _next_pivots(down[i - 1], diagonal[i], beside[i], values, down[i])
        _next_pivots(up[n - i], diagonal[n - 1 - i], beside[n - i], values, up[n - 1 - i])
    # A vector is grown outwards from the row where the two factorisations agree best.
    for i in range(n):
        own = diagonal[i]
        for k in range(width):
            misfit, best, row = abs(down[i, k] + up[i, k] - (own - values[k])), least[k], twist[k]
            twist[k] = float(i) if misfit < best else row
            least[k] = misfit if misfit < best else best
    for k in range(width):
        z[int(twist[k]), k] = 1.0
    for i in range(1, n):
        _grow(z[i - 1], beside[i], up[i], twist, i, 1.0, z[i])
    for i in range(n - 2, -1, -1):
        _grow(z[i + 1], beside[i + 1], down[i], twist, i, -1.0, z[i])

    # Each pass applies one reflection, and takes the vectors' products with the next.
    for k in range(width):
        total[k] = 0.0
    for m in range(1, n + 1):
        for k in range(width):
            applied[k], total[k] = total[k], 0.0
        for i in range(min(m, n)):
            last = reflections[m - 1, i] if i < m - 1 else 0.0
            coming = reflections[m, i] if m < n else 0.0
            for k in range(width):
                value = z[i, k] - last * applied[k]
                z[i, k] = value
                total[k] += coming * value


@jit(error_model="numpy")
def _next_pivots(last: Floats, own: float, beside: float, values: Floats, out: Floats) -> None:
    for k in range(len(out)):
        out[k] = _pivot(own - values[k], beside, last[k])


@jit(error_model="numpy")
def _grow(
    last: Floats, beside: float, pivots: Floats, twist: Floats, row: int, way: float, out: Floats
) -> None:
    """Fill a row of those vectors whose twist it lies beyond, going `way` (1 or -1)."""
    for k in range(len(out)):
        grown, kept = -beside * last[k] / pivots[k], out[k]
        out[k] = grown if (row - twist[k]) * way > 0 else kept
