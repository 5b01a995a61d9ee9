"""How a saved model knows the scans that it was trained on, without holding them."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from adgraph.methods.interface import Floats, Ints, Mask

_MOST_NUMBERS, _FEATURES_A_NUMBER, _BY_CHANCE = 16, 4, 0.002


class Members(Protocol):
    def include(self, z_scores: Floats) -> Mask: ...


@dataclass(frozen=True)
class Sketches:
    """A few random projections of each scan: too few to rebuild it, and little moved by rounding.

    A scan is known again within `radius`, which is half the least distance between two strangers,
    or less where the numbers are so few that a new scan could come that near by chance.
    """

    projection: Floats
    sketches: Floats
    radius: Floats

    @classmethod
    def of(cls, z_scores: Floats, precision: Floats, strangers: Ints) -> Self:
        numbers = min(_MOST_NUMBERS, max(len(precision) // _FEATURES_A_NUMBER, 1))
        directions = np.random.default_rng(0).normal(size=(len(precision), numbers))
        projection = np.linalg.cholesky(precision) @ np.linalg.qr(directions)[0]
        sketches = z_scores @ projection
        least = min(_nearest(sketches[strangers], sketches[strangers], 2), default=0)
        share = min(_BY_CHANCE ** (1 / numbers), 0.5)
        # Sorted, so that their order says nothing of whose they are.
        return cls(
            projection,
            np.unique(sketches, axis=0),
            np.array([max(np.nan_to_num(least, posinf=0) * share, 1e-9)]),
        )

    def include(self, z_scores: Floats) -> Mask:
        return _nearest(self.sketches, z_scores @ self.projection, 1) <= self.radius


@dataclass(frozen=True)
class Distances:
    """Models of format 1 know a scan by its distance from the mean, to twelve digits."""

    precision: Floats
    distances: Floats

    def include(self, z_scores: Floats) -> Mask:
        own = distances_of(z_scores, self.precision)[:, None]
        return np.asarray(np.isclose(own, self.distances, rtol=1e-12, atol=0).any(axis=1))


def distances_of(z_scores: Floats, precision: Floats) -> Floats:
    """Squared Mahalanobis distances from the mean."""
    return np.asarray(np.sum(z_scores @ precision * z_scores, axis=1))


def _nearest(known: Floats, points: Floats, place: int) -> Floats:
    from scipy.spatial import KDTree  # slow to import

    return np.asarray(KDTree(known).query(points, k=[place])[0])[:, 0]
