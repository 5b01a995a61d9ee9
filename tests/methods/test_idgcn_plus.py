from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import sqrtm
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.neighbors import NearestNeighbors

from adgraph.methods.baselines import logistic
from adgraph.methods.graph import discriminant, idgcn_plus
from adgraph.methods.interface import UNLABELLED, Compute
from tests.methods.graph_cases import as_data, cohort, grid, split

SETTING = {
    "shrinkage": 60.0,
    "focus": 1.0,
    "symmetry": 0.0,
    "self_training": 1.0,
    "learning_rate": 0.1,
    "graph_learning_rate": 0.03,
    "max_epochs": 100,
    "patience": 10,
}
PLAIN = SETTING | {"focus": 0.0, "self_training": 0.0}


def fit(data, splits, settings=(SETTING,)):
    return idgcn_plus.fit_grid(data, splits, settings, Compute(keep_state=True))


def learn(data, labels, part, setting, homologues=None):
    known = np.eye(data.n_classes)[labels] * part.train[:, None]
    return discriminant.learn(discriminant.describe(data.features, homologues), known, setting)


def unseen_accuracy(scores, labels, splits):
    hidden = [part.labels == UNLABELLED for part in splits]
    pairs = zip(scores, hidden, strict=True)
    return np.mean([balanced_accuracy_score(labels[h], each[h].argmax(1)) for each, h in pairs])


def imbalanced():
    labels = (np.arange(150) % 5 == 0).astype(int)
    features = np.random.default_rng(0).normal(size=(150, 12)) + 0.4 * labels[:, None]
    return as_data(features, labels), labels


def test_without_focus_or_guesses_the_weights_are_a_ridge_regression_under_the_prior():
    data, labels = imbalanced()
    part, x = split(labels), data.features
    root = sqrtm(sqrtm(0.7 * np.cov(x.T, bias=True) + 0.3 * np.eye(12)))
    ridge = Ridge(alpha=60).fit(
        (x @ root)[part.train], labels[part.train], part.weights[part.train]
    )
    expected = root @ ridge.coef_
    expected /= np.std(x @ expected)
    weights = learn(data, labels, part, PLAIN).weights
    np.testing.assert_allclose(weights, np.column_stack([-expected, expected]), atol=1e-8)


@pytest.mark.parametrize("focus", [0.0, 1.0])
def test_full_symmetry_ties_the_weights_of_homologues(focus):
    data, labels = cohort(subjects=200, features=20)
    mirrored = np.roll(np.arange(20), 10)
    # Each subject has a mirror image, so that the global axis is symmetric too.
    labels = np.tile(labels, 2)
    data = as_data(np.vstack([data.features, data.features[:, mirrored]]) + _size(400), labels)
    free, tied = (
        learn(data, labels, split(labels), setting, mirrored).weights
        for setting in grid(SETTING, focus=[focus], symmetry=[0.0, 1.0])
    )
    assert np.abs(free - free[mirrored]).max() > 0.02
    np.testing.assert_allclose(tied, tied[mirrored], atol=1e-8)


def _size(subjects):
    return np.tile(np.random.default_rng(1).normal(size=(subjects // 2, 1)), (2, 1))


def test_the_bias_gives_the_cohort_the_labelled_class_shares():
    data, labels = imbalanced()
    learned = learn(data, labels, split(labels), SETTING)
    logits = data.features @ learned.weights + learned.bias + np.log([0.8, 0.2])
    np.testing.assert_allclose(softmax(logits, axis=1).mean(axis=0), [0.8, 0.2], atol=1e-3)


def test_new_subjects_get_the_stated_equation_with_their_nearest_stored_subjects():
    data, labels = cohort(subjects=49, classes=3)
    fits = fit(data, [split(labels)])
    state = fits.states[0][0]
    p = {name.removeprefix("parameter_"): value.astype(float) for name, value in state.items()}
    assert abs(p["beta"]) > 0.05
    x, new = data.features, np.random.default_rng(1).normal(size=(6, 19))
    search = NearestNeighbors(n_neighbors=7).fit(x @ p["space"])
    theta = search.kneighbors()[0].mean()
    distances, nearest = search.kneighbors(new @ p["space"])
    edges = np.exp(-(distances**2) / (2 * theta**2))
    stored, own = (each @ p["weights"] + p["bias"] for each in (x, new))
    mean = (own + np.einsum("ik,ikc->ic", edges, stored[nearest])) / (1 + edges.sum(1)[:, None])
    expected = np.exp(p["tau"]) * (own + p["beta"] * mean) + np.log(1 / 3)
    together = idgcn_plus.score_new(state, SETTING, new)
    np.testing.assert_allclose(together, expected, atol=1e-5)
    alone = [idgcn_plus.score_new(state, SETTING, row[None])[0] for row in new]
    np.testing.assert_allclose(alone, together, atol=1e-12)


def test_without_the_graph_a_stored_subject_scores_the_same_as_a_new_one():
    data, labels = cohort()
    data = replace(data, features=data.features + 0.5)
    setting = SETTING | {"graph_learning_rate": 0.0}
    fits = fit(data, [split(labels)], [setting])
    assert fits.diagnostics["graph_weight"] == 0
    scores = idgcn_plus.score_new(fits.states[0][0], setting, data.features)
    np.testing.assert_allclose(scores, fits.scores[0, 0], atol=1e-5)


def test_a_fit_is_the_same_alone_and_in_a_batch():
    data, labels = cohort(classes=4, subjects=60)
    splits = [split(labels, seed=seed) for seed in range(3)]
    settings = grid(SETTING, focus=[0.0, 1.0], shrinkage=[60.0, 250.0])
    batch, alone = fit(data, splits, settings), fit(data, splits[2:], settings[3:])
    np.testing.assert_allclose(batch.scores[2, 3], alone.scores[0, 0], atol=1e-5)
    np.testing.assert_array_equal(batch.importance[2, 3], alone.importance[0, 0])


def test_validation_labels_choose_the_stopping_epoch_and_nothing_else():
    data, labels = cohort(subjects=80)
    part = split(labels)
    stopped = fit(data, [part])
    blind = replace(
        part,
        labels=np.where(part.train, labels, UNLABELLED),
        validation=np.zeros_like(part.train),
    )
    refit = fit(data, [blind], [SETTING | {"max_epochs": stopped.best_epoch.item()}])
    assert 1 < stopped.best_epoch < 100
    np.testing.assert_array_equal(refit.scores, stopped.scores)
    np.testing.assert_array_equal(refit.importance, stopped.importance)


def test_a_local_effect_is_found_and_classified_better_than_by_logistic_regression():
    data, labels = cohort(subjects=120, features=60, effect=1.0)
    splits = [split(labels, 0.2, seed) for seed in range(8)]
    fits = fit(data, splits)
    rival = logistic.fit_grid(data, splits, grid({}, C=[0.001, 0.01, 0.1, 1]), Compute()).scores
    best_rival = max(unseen_accuracy(rival[:, k], labels, splits) for k in range(4))
    assert unseen_accuracy(fits.scores[:, 0], labels, splits) > best_rival + 0.02
    assert fits.importance.min() >= 0
    assert np.sum(np.argsort(-fits.importance[:, 0].mean(axis=0))[:15] < 10) >= 9


def test_meaningless_labels_give_chance_and_no_confidence():
    data, labels = cohort(subjects=100, effect=0)
    shuffles = np.random.default_rng(0).permuted(np.tile(labels, (200, 1)), axis=1)
    splits = [split(shuffled, seed=seed) for seed, shuffled in enumerate(shuffles)]
    hidden = np.array([part.labels == UNLABELLED for part in splits])
    truth, scores = shuffles[hidden], fit(data, splits).scores[:, 0][hidden]
    assert balanced_accuracy_score(truth, scores.argmax(axis=1)) == pytest.approx(0.5, abs=0.02)
    assert log_loss(truth, softmax(scores.astype(float), axis=1)) < np.log(2) + 0.03


def test_the_rare_class_is_favoured_only_under_class_weights():
    data, labels = imbalanced()
    weighted = split(labels)
    fits = fit(data, [weighted, replace(weighted, weights=np.ones(150))])
    shares = fits.scores[:, 0].argmax(axis=-1).mean(axis=-1)
    assert shares[1] < 0.2 < shares[0]


@pytest.mark.parametrize("seen", [[0], [0, 2]])
def test_a_class_with_no_training_subject_is_never_predicted(seen):
    data, labels = cohort(subjects=60, classes=3)
    part = split(labels)
    scores = fit(data, [replace(part, train=part.train & np.isin(labels, seen))]).scores
    assert np.isfinite(scores).all()
    assert set(scores.argmax(axis=-1).ravel()) == set(seen)


@pytest.mark.parametrize(("subjects", "features"), [(8, 30), (40, 1), (40, 12)])
def test_a_constant_feature_has_no_importance_at_any_shape(subjects, features):
    data, labels = cohort(subjects, features)
    data = replace(data, features=np.column_stack([data.features, np.zeros(subjects)]))
    fits = fit(data, [split(labels)])
    assert np.isfinite(fits.scores).all()
    assert fits.importance[0, 0, -1] == 0


def test_features_that_are_all_constant_give_the_class_shares():
    data, labels = cohort()
    scores = fit(replace(data, features=np.zeros((40, 19))), [split(labels)]).scores
    np.testing.assert_allclose(softmax(scores, axis=-1), 0.5, atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shrinkage": 0}, "shrinkage must be above 0, but got 0."),
        ({"focus": 1.5}, "focus must be from 0 to 1, but got 1.5."),
        ({"symmetry": -1}, "symmetry must be from 0 to 1, but got -1."),
    ],
)
def test_a_setting_out_of_range_is_refused(change, message):
    data, labels = cohort()
    with pytest.raises(ValueError, match=message):
        fit(data, [split(labels)], [SETTING | change])
