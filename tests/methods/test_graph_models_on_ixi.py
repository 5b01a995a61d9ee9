"""IDGCN on the cortical volumes of the IXI data set."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_softmax
from sklearn.metrics import balanced_accuracy_score

from adgraph.methods.graph import idgcn
from adgraph.methods.interface import Compute
from tests.methods.graph_cases import SETTINGS, as_data, grid, split

TWO_SETTINGS = grid(SETTINGS["idgcn"], lambda0=[10.0, 100.0])


@pytest.fixture(scope="module")
def ixi(real_data):
    """The 68 volumes over head size, and 1 for the old."""
    left, right, people = (
        pd.read_csv(real_data / "ixi" / f"{name}.tsv", sep="\t", index_col=0)
        for name in ("IXI_aparcstats_volume_lh", "IXI_aparcstats_volume_rh", "participants")
    )
    volumes = pd.concat([left, right], axis=1).filter(like="_volume").div(left["eTIV"], axis=0)
    table = volumes.join(people["age_group"].map({"young": 0, "old": 1})).dropna()
    labels = table.pop("age_group").to_numpy(int)
    return table.to_numpy(), labels


def test_old_and_young_are_told_apart(ixi):
    labels = ixi[1]
    splits = [split(labels, ratio, seed) for seed, ratio in enumerate([0.1, 0.4] * 3)]
    fits = idgcn.fit_grid(as_data(*ixi), splits, TWO_SETTINGS, Compute())
    accuracies = []
    for each, scores in zip(splits, fits.scores, strict=True):
        rows, test = each.validation, ~(each.train | each.validation)
        best = np.argmax(log_softmax(scores, -1)[:, rows, labels[rows]] @ each.weights[rows])
        accuracies.append(balanced_accuracy_score(labels[test], scores[best, test].argmax(1)))
    assert np.mean(accuracies) > 0.78


@pytest.mark.slow
def test_the_aggregated_top_15_holds_the_regions_given_atrophy(ixi):
    rng = np.random.default_rng(0)
    volumes, labels = rng.permutation(ixi[0])[:104], np.arange(104) % 2
    planted = rng.permutation(68)[:12]
    volumes[::2, planted] -= np.linspace(0.6, 1.2, 12) * volumes[:, planted].std(axis=0)
    splits = [split(labels, ratio, seed) for seed, ratio in enumerate([0.1, 0.2, 0.3, 0.4] * 20)]

    fits = idgcn.fit_grid(as_data(volumes, labels), splits, TWO_SETTINGS, Compute())

    importance = fits.importance[np.arange(80), fits.ranking_loss.argmin(axis=1)]
    frequency = np.bincount(importance.argsort()[:, -15:].ravel(), minlength=68)
    assert np.isin(frequency.argsort()[-15:], planted).sum() >= 10
