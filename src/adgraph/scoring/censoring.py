"""Scores for times that are censored. Someone censored at a time was at risk at it."""

from typing import NamedTuple

import numpy as np

from adgraph.data.outcome import Events
from adgraph.methods.interface import Floats, Mask
from adgraph.scoring.metrics import weight_below

_PAIRS_AT_ONCE = 2**22


class Pairs(NamedTuple):
    """For each subject, the weight of their pairs that are `in_order`, and of those `compared`."""

    in_order: Floats
    compared: Floats


def censoring_weights(outcome: Events, weights: Floats) -> Floats:
    """1 over the chance of being followed until one's state at the horizon was known, or else 0."""
    times, at_risk, events, censored = life_table(outcome, weights)
    followed = np.r_[1, np.cumprod(1 - censored / (at_risk - events).clip(min=1e-12))]
    until = np.searchsorted(times, outcome.values.clip(max=outcome.horizon))
    return np.asarray((outcome.cases | outcome.controls) / followed[until].clip(min=1e-12))


def concordant_pairs(outcome: Events, risks: Floats, weights: Floats) -> Pairs:
    """Harrell's: whoever had the event first should have the higher risk. A tie counts half."""
    # Of two at one time, the one who was censored lasted longer.
    lasted = 2 * np.unique(outcome.values, return_inverse=True)[1] + ~outcome.happened
    found, events = np.zeros((2, len(risks))), np.flatnonzero(outcome.happened)
    for rows in np.array_split(events, 1 + len(events) * len(risks) // _PAIRS_AT_ONCE):
        compared = (lasted[rows, None] < lasted).astype(float)
        in_order = compared * (1 + np.sign(risks[rows, None] - risks)) / 2
        for sums, pairs in zip(found, (in_order, compared), strict=True):
            sums += weights[rows] @ pairs
            sums[rows] += pairs @ weights
    return Pairs(*found * weights)


def horizon_pairs(cases: Mask, risks: Floats, weights: Floats) -> Pairs:
    """Each case by the horizon should have a higher risk than each of the others."""
    of_cases, of_controls = weights[cases].sum(), weights[~cases].sum()
    below = weight_below(risks[~cases], weights[~cases], risks)
    above = of_cases - weight_below(risks[cases], weights[cases], risks)
    in_order, compared = np.where(cases, below, above), np.where(cases, of_controls, of_cases)
    return Pairs(weights * in_order, weights * compared)


def life_table(outcome: Events, weights: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Each time, with the weight of those at risk, of the events, and of those censored."""
    times, level = np.unique(outcome.values, return_inverse=True)
    events, censored = (
        np.bincount(level, weights * own).astype(float)
        for own in (outcome.happened, ~outcome.happened)
    )
    return times, np.cumsum((events + censored)[::-1])[::-1], events, censored
