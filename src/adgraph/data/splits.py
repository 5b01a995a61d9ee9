"""Stratified splits of whole groups. They depend on the seed, the labels and the rows' order."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, product
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adgraph.errors import StudyError

Mask = NDArray[np.bool_]
Labels = NDArray[np.int64]


@dataclass(frozen=True)
class Partition:
    """Each subject's role in one split. `seed` starts whatever is random in a fit on it."""

    train: Mask
    validation: Mask
    test: Mask
    seed: int
    repeat: int = 0
    label_ratio: float | None = None
    held_out_site: str | None = None


class Strata(NamedTuple):
    """Each row's class, and its group. Groups are numbered in the order of their first rows."""

    labels: Labels
    groups: Labels

    @property
    def first_rows(self) -> Labels:
        return np.unique(self.groups, return_index=True)[1]

    @property
    def of_groups(self) -> Labels:
        """A group is dealt out with the class of its first row."""
        return self.labels[self.first_rows]

    @property
    def smallest(self) -> int:
        """The fewest groups that a class has."""
        return int(np.bincount(self.of_groups, minlength=self.labels.max() + 1).min())


def derive_seed(*parts: object) -> int:
    """A seed for one purpose, so that adding a ratio or a repeat leaves the others as they were."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4]) >> 1


def label_ratio_splits(
    strata: Strata, ratios: Sequence[float], repeats: int, seed: int, task: str
) -> list[Partition]:
    """A share of each class trains, and the rest is halved into validation and test."""
    labels, groups = strata.of_groups, strata.groups
    sizes = np.bincount(labels)[labels][groups]
    splits = []
    for ratio, repeat in product(ratios, range(repeats)):
        place = _place_in_class(labels, derive_seed(seed, ratio, repeat))[groups]
        n_train = _share(sizes, ratio)
        train = place < n_train
        test = place >= n_train + (sizes - n_train) // 2
        fit_seed = derive_seed(seed, task, ratio, repeat)
        splits.append(Partition(train, ~train & ~test, test, fit_seed, repeat, ratio))
    return splits


def cross_validation_splits(
    strata: Strata, folds: int, repeats: int, seed: int, *, balance: bool = False
) -> list[Partition]:
    """Stratified folds. `balance` samples each class down to the smallest, anew in each repeat."""
    labels, groups, splits = strata.of_groups, strata.groups, []
    for repeat in range(repeats):
        place = _place_in_class(labels, derive_seed(seed, "folds", repeat))
        used = place < (np.bincount(labels).min() if balance else len(labels))
        # Each class is dealt from where the last one stopped, which keeps the folds even.
        sizes = np.bincount(labels[used])
        fold = ((place + (np.cumsum(sizes) - sizes)[labels]) % folds)[groups]
        used = used[groups]
        for number in range(folds):
            test = used & (fold == number)
            fit_seed = derive_seed(seed, repeat, number)
            splits.append(Partition(used & ~test, np.zeros_like(test), test, fit_seed, repeat))
    return splits


def site_splits(strata: Strata, sites: pd.Series, seed: int, task: str) -> list[Partition]:
    """Hold out each site in turn, unless the others lack two subjects of each class to train on."""
    (labels, groups), splits = strata, []
    tested, classes = np.zeros(len(labels), bool), labels.max() + 1
    for site in sorted(sites.unique()):
        test = (sites == site).to_numpy()
        train = ~np.isin(groups, groups[test])
        if np.bincount(labels[train], minlength=classes).min() >= 2:
            fit_seed = derive_seed(seed, site)
            splits.append(Partition(train, np.zeros_like(test), test, fit_seed, held_out_site=site))
            tested |= test
    if len(np.unique(labels[tested])) < classes:
        raise StudyError(
            f"Task {task}: one site has all or all but one of a class, so no model of the other "
            "sites can be tested on that class. Set nested_cv.leave_site_out: false in params.yaml."
        )
    return splits


def needed_for_ratios(ratios: Sequence[float]) -> int:
    """The smallest class with someone to train, validate and test at every ratio."""
    return next(n for n in count(5) if all(1 <= _share(np.array(n), r) <= n - 2 for r in ratios))


def needed_for_folds(folds: int, inner_folds: int) -> int:
    """The smallest class with someone in every outer and inner fold."""
    return next(n for n in count(max(folds, 5)) if n - ceil(n / folds) >= inner_folds)


def check_class_sizes(
    task: str, classes: Sequence[str], strata: Strata, needed: int, people: Labels | None = None
) -> None:
    first = slice(None) if people is None else np.unique(people, return_index=True)[1]
    sizes = (
        np.bincount(each, minlength=len(classes))
        for each in (strata.labels[first], strata.of_groups)
    )
    problems = [
        f"Task {task}: the class {name!r} has {size} subjects, and its splits need {needed}. "
        "Check the class's spelling, add subjects, or remove the task from params.yaml."
        if size < needed
        else f"Task {task}: the {size} subjects of the class {name!r} count as {groups}, since a "
        f"family, or brains that look like one, stay together. Its splits need {needed}. If the "
        "column `family` is no family ID, rename it under data.headers in params.yaml."
        for name, size, groups in zip(classes, *sizes, strict=True)
        if min(size, groups) < needed
    ]
    if problems:
        raise StudyError(*problems)


def _share(sizes: Labels, ratio: float) -> Labels:
    return np.asarray(sizes * ratio + 0.5).astype(np.int64)


def _place_in_class(labels: Labels, seed: int) -> Labels:
    """Each subject's place in a random order of their own class."""
    order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    sizes = np.bincount(labels)
    place: Labels = np.argsort(order) - (np.cumsum(sizes) - sizes)[labels]
    return place
