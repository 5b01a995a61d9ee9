"""Arrays on which a kernel's loops run wholly in vector registers."""

from math import prod

import numpy as np

from adgraph.methods.interface import Floats

LANES = 32  # `low_rank` compiles this in, so clear numba's cache after a change
_CACHE_LINE = 64


def padded_zeros(*shape: int) -> Floats:
    """The last axis is lengthened to a multiple of `LANES`, so that no loop ends in a scalar tail.

    Each row starts at a cache line: a vector that straddles two takes twice as long.
    """
    shape = (*shape[:-1], -(-shape[-1] // LANES) * LANES)
    size = prod(shape)
    space = np.zeros(size + LANES)
    start = -space.ctypes.data % _CACHE_LINE // space.itemsize
    return space[start : start + size].reshape(shape)


def padded(values: Floats) -> Floats:
    """A copy in `padded_zeros`."""
    copy = padded_zeros(*values.shape)
    copy[..., : values.shape[-1]] = values
    return copy
