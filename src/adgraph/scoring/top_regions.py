"""Which regions count as a fit's most important ones."""

import numpy as np
from numpy.typing import ArrayLike

from adgraph.methods.interface import Mask


def top_regions(importance: ArrayLike, top: int) -> Mask:
    """Mark the `top` largest values of (..., features) `importance`, in a mask of the same shape.

    A feature of zero importance is never marked, and the earlier of two equal features goes first.
    """
    importance = np.asarray(importance, dtype=float)
    place = np.argsort(-importance, axis=-1, kind="stable").argsort(axis=-1)
    return np.asarray((place < top) & (importance > 0))
