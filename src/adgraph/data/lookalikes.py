"""Brains that look like one person's, whatever their IDs say. No label plays a part."""

from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

Floats = NDArray[np.float64]

# With fewer, one brain cannot be told from another.
_FEWEST_FEATURES, _FEWEST_ROWS = 20, 8
# Size, age, site and disease make strangers alike. None may outweigh this principal component.
_COMMON_PATTERNS = 10
# In SDs, for the median row's nearest. It is under 3 among strangers, and 4 within unlike sites.
_MOSTLY_REPEATS, _ROWS_TO_JUDGE = 6, 400
_NEIGHBOURS = 12
_PAIRS_AT_ONCE = 2**22
# Pairs of strangers to put up with: for each row, and for each pair found once many are.
_BY_CHANCE, _AMONG_FOUND = 0.001, 0.3
# Real brains agree by chance a little more often than a normal distribution says.
_HEAVY_TAIL = 1.2
_BEYOND_DOUBT = 7


def look_alikes(values: Floats, *, sure: bool = False) -> list[list[int]]:
    """Groups of rows that agree far better than strangers do.

    Keeping two strangers together costs nothing, so a doubtful pair is accepted where the cohort
    evidently has repeated scans, unless the caller must be `sure`. Groups merge only if they are
    alike as wholes, and so do not chain.
    """
    count = len(values)
    if values.shape[1] < _FEWEST_FEATURES or count < _FEWEST_ROWS:
        return []
    prints = _fingerprints(values)
    if not prints.any():
        return []
    likeness, spread = _nearest_pairs(prints)
    beyond_a_few = np.maximum(np.arange(len(likeness)) - 0.02 * count, 0)
    chance = (_BY_CHANCE * count + _AMONG_FOUND * beyond_a_few) / (count * (count - 1) / 2)
    clear = likeness.to_numpy() > -ndtri(chance.clip(max=0.05)) * _HEAVY_TAIL * spread
    clear &= likeness.to_numpy() > _BEYOND_DOUBT * spread * sure
    accepted = likeness[: np.flatnonzero(clear).max(initial=-1) + 1]
    groups = {row: [row] for row in range(count)}
    for first, second in accepted.index:
        own, other = groups[first], groups[second]
        together = _fisher(prints[own] @ prints[other].T)
        if own is not other and (together.size == 1 or together.mean() > 0.75 * accepted.iloc[-1]):
            own += other
            groups |= dict.fromkeys(other, own)
    return [sorted(group) for row, group in groups.items() if group[0] == row and len(group) > 1]


def same_scans(values: Floats) -> list[list[int]]:
    """Groups of rows that are equal, but perhaps for the rounding of their values."""
    if not values.size:
        return []
    copies = pd.DataFrame(values).groupby(list(range(values.shape[1]))).indices.values()
    rounded = [
        (first, second)
        for group in look_alikes(values)
        for first in group
        for second in group
        if first < second and all(map(_rounds_alike, values[first], values[second]))
    ]
    labels = joined(len(values), [*copies, *rounded])
    return [
        list(rows) for rows in pd.Series(labels).groupby(labels).indices.values() if len(rows) > 1
    ]


def joined(count: int, groups: Iterable[Collection[Any]]) -> NDArray[np.intp]:
    """For each of so many rows, the first row of all those that the groups tie it to."""
    labels = np.arange(count)
    for group in (group for group in groups if len(group) > 1):
        tied = labels[list(group)]
        labels[np.isin(labels, tied)] = tied.min()
    return labels


def _fingerprints(values: Floats) -> Floats:
    """Unit vectors of what is peculiar to each brain. Ranks keep a failed region from counting."""
    scores = ndtri(pd.DataFrame(values).rank().to_numpy() / (len(values) + 1))
    left, sizes, _ = np.linalg.svd(scores, full_matrices=False)
    sizes[sizes < 1e-9 * sizes[0]] = 0

    def capped(patterns: int, rows: slice | NDArray[np.intp]) -> Floats:
        prints = left[rows] * sizes.clip(max=sizes[patterns])
        return np.asarray(prints / np.linalg.norm(prints, axis=1, keepdims=True).clip(min=1e-9))

    # Among many scans of a few people, the leading patterns are the people, and must stay.
    most = min(_COMMON_PATTERNS, len(sizes) // 4)
    some = np.random.default_rng(0).permutation(len(values))[:_ROWS_TO_JUDGE]
    clarity = {count: _clarity(capped(count, some)) for count in range(most, 0, -1)}
    best = max(clarity, key=clarity.__getitem__)
    return capped(best if clarity[best] > _MOSTLY_REPEATS else most, slice(None))


def _clarity(prints: Floats) -> float:
    """By how many SDs the median row is more like its nearest than like strangers."""
    likeness = _fisher(prints @ prints.T)
    lower, middle, upper = np.median(np.quantile(likeness, [0.25, 0.5, 0.75], axis=1), axis=1)
    np.fill_diagonal(likeness, -np.inf)
    return float((np.median(likeness.max(axis=1)) - middle) * 1.349 / max(upper - lower, 1e-9))


def _nearest_pairs(prints: Floats) -> tuple[pd.Series, float]:
    """The likeness of each row to its nearest, greatest first, and the SD of that among strangers.

    A pair is judged against how like each of the two is to many others, as within a site.
    """
    count, parts = len(prints), []
    for rows in np.array_split(np.arange(count), 1 + count**2 // _PAIRS_AT_ONCE):
        block = _fisher(prints[rows] @ prints.T)
        quantiles = np.quantile(block, [0.25, 0.5, 0.75, 0.9], axis=1).T
        block[np.arange(len(rows)), rows] = -np.inf
        nearest = np.argpartition(-block, most := min(_NEIGHBOURS, count - 1), axis=1)[:, :most]
        parts.append((nearest, np.take_along_axis(block, nearest, axis=1), quantiles))
    nearest, likeness, quantiles = map(np.concatenate, zip(*parts, strict=True))
    lower, middle, upper, usual = np.median(quantiles, axis=0)
    spread = (upper - lower) / 1.349
    crowd = (quantiles[:, -1] - usual).clip(-spread, spread)  # more is one person's many scans
    likeness -= middle + (crowd[:, None] + crowd[nearest]) / 2
    ends = np.sort([np.arange(count).repeat(nearest.shape[1]), nearest.ravel()], axis=0)
    pairs = pd.Series(likeness.ravel(), pd.MultiIndex.from_arrays(list(ends)))
    return pairs[~pairs.index.duplicated()].sort_values(ascending=False, kind="stable"), spread


def _fisher(correlations: Floats) -> Floats:
    return np.asarray(np.arctanh(correlations.clip(-0.999, 0.999)))


def _rounds_alike(first: float, second: float) -> bool:
    places = (Decimal(f"{value:.12g}").normalize().as_tuple().exponent for value in (first, second))
    # Single precision rounds in binary.
    return abs(first - second) <= 10.0 ** max(map(int, places)) + 1e-6 * abs(first)
