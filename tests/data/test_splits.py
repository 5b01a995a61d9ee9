import numpy as np
import pandas as pd
import pytest

from adgraph.data import splits
from adgraph.errors import StudyError

LABELS = np.random.default_rng(0).permutation([0] * 51 + [1] * 99)
ALONE = splits.Strata(LABELS, np.arange(150))


def sizes(mask):
    return np.bincount(LABELS[mask]).tolist()


def test_a_share_of_each_class_trains_and_the_rest_is_halved():
    small, large = splits.label_ratio_splits(ALONE, [0.1, 0.4], 1, 0, "task")
    assert [sizes(small.train), sizes(small.validation), sizes(small.test)] == [
        [5, 10],
        [23, 44],
        [23, 45],
    ]
    assert sizes(large.train) == [20, 40]
    assert (large.train.astype(int) + large.validation + large.test == 1).all()


def test_a_split_does_not_change_when_others_are_added():
    [alone] = splits.label_ratio_splits(ALONE, [0.4], 1, 0, "task")
    *_, among, next_repeat = splits.label_ratio_splits(ALONE, [0.1, 0.4], 2, 0, "task")
    assert (alone.test == among.test).all()
    assert alone.seed == among.seed != next_repeat.seed
    assert (alone.test != next_repeat.test).any()


def test_folds_test_everyone_once_and_keep_the_class_shares():
    folds = splits.cross_validation_splits(ALONE, 10, 1, 0)
    assert (sum(fold.test.astype(int) for fold in folds) == 1).all()
    assert all((fold.train == ~fold.test).all() for fold in folds)
    assert {tuple(sizes(fold.test)) for fold in folds} == {(5, 10), (6, 9)}


def test_balancing_samples_anew_in_each_repeat():
    folds = splits.cross_validation_splits(ALONE, 3, 2, 0, balance=True)
    first, second = (fold.train | fold.test for fold in folds[::3])
    assert sizes(first) == sizes(second) == [51, 51]
    assert (first != second).any()


def held_out(sites, labels):
    strata = splits.Strata(np.array(labels), np.arange(len(labels)))
    folds = splits.site_splits(strata, pd.Series(list(sites)), 0, "t")
    return {fold.held_out_site: fold.test.sum() for fold in folds}


def test_small_sites_and_those_of_one_class_are_held_out_too():
    assert held_out("aabbcdd", [0, 1, 0, 1, 0, 1, 1]) == {"a": 2, "b": 2, "c": 1, "d": 2}


def test_a_site_is_kept_only_if_training_needs_it():
    assert held_out("aabbbbc", [0, 1, 0, 1, 0, 1, 0]) == {"a": 2, "c": 1}
    with pytest.raises(StudyError, match="Task t: one site has all or all but one of a class"):
        held_out("aaabbcc", [0, 0, 0, 1, 1, 1, 1])


def test_no_split_divides_a_group():
    groups = pd.factorize(np.random.default_rng(1).integers(0, 60, 150))[0]
    strata, sites = splits.Strata(LABELS, groups), pd.Series(np.resize(list("abcdefghij"), 150))
    for partition in (
        *splits.label_ratio_splits(strata, [0.2], 3, 0, "task"),
        *splits.cross_validation_splits(strata, 5, 2, 0),
        *splits.cross_validation_splits(strata, 5, 1, 0, balance=True),
        *splits.site_splits(strata, sites, 0, "task"),
    ):
        train, validation, test = (
            set(groups[rows]) for rows in (partition.train, partition.validation, partition.test)
        )
        assert train
        assert test
        assert not (train & test)
        assert not (train & validation)
        assert not (validation & test)


def test_a_small_class_is_told_how_many_it_needs():
    assert splits.needed_for_ratios([0.02, 0.4]) == 25
    assert splits.needed_for_folds(2, 5) == 10
    with pytest.raises(StudyError, match="the class 'AD' has 9 subjects, and its splits need 10"):
        splits.check_class_sizes(
            "AD-NC",
            ["AD", "NC"],
            splits.Strata(np.repeat([0, 1], [9, 10]), np.arange(19)),
            splits.needed_for_folds(10, 5),
        )
