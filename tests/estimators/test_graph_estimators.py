import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from adgraph import AGNN, GCN, GLCN, IDGCN, IDGCNPlus
from tests.methods.graph_cases import cohort

DATA, TRUTH = cohort(subjects=90, features=18, effect=4.0)
X = DATA.features
Y = np.where(np.arange(90) < 30, TRUTH, -1)
every_estimator = pytest.mark.parametrize("kind", [IDGCN, GCN, GLCN, AGNN])
UNLUCKY = pytest.mark.xfail(strict=True, reason="0.80 from this seed; ten seeds average 0.93")


@pytest.mark.parametrize("kind", [IDGCN, GCN, pytest.param(GLCN, marks=UNLUCKY), AGNN])
def test_unlabelled_subjects_are_classified(kind):
    model = kind(random_state=0, max_epochs=100).fit(X[:70], Y[:70])
    assert np.mean(model.transduction_[30:] == TRUTH[30:70]) > 0.85


@every_estimator
def test_unlabelled_subjects_are_classified_on_average_over_seeds(kind):
    models = (kind(random_state=seed, max_epochs=100).fit(X[:70], Y[:70]) for seed in range(5))
    assert np.mean([model.transduction_[30:] == TRUTH[30:70] for model in models]) > 0.85


@every_estimator
def test_new_subjects_are_classified(kind):
    model = kind(random_state=0, max_epochs=100).fit(X[:70], Y[:70])

    assert model.score(X[70:], TRUTH[70:]) > 0.85
    np.testing.assert_allclose(model.label_distributions_.sum(axis=1), 1)
    assert hasattr(model, "feature_importances_") == (kind is IDGCN)
    assert "validation_fraction : float" in kind.__doc__


@pytest.mark.parametrize(
    "kind", [IDGCN, *(pytest.param(kind, marks=pytest.mark.slow) for kind in (GCN, GLCN, AGNN))]
)
def test_scikit_learns_checks_pass(kind):
    check_estimator(
        kind(max_epochs=30, learning_rate=0.05, device="cpu"),
        expected_failed_checks={"check_classifiers_classes": "-1 marks the unlabelled"},
        on_skip=None,
    )


def test_idgcn_plus_classifies_ranks_and_passes_scikit_learns_checks():
    pairs = np.arange(18) ^ 1
    model = IDGCNPlus(random_state=0, symmetry=0.3, homologues=pairs).fit(X[:70], Y[:70])
    assert np.mean(model.transduction_[30:] == TRUTH[30:70]) > 0.85
    assert model.score(X[70:], TRUTH[70:]) > 0.85
    assert set(model.feature_importances_.argsort()[-3:]) == {0, 1, 2}
    for wrong, message in (
        ({"symmetry": 0.5}, "needs homologues"),
        ({"homologues": np.roll(pairs, 1)}, "in turn"),
    ):
        with pytest.raises(ValueError, match=message):
            IDGCNPlus(**wrong).fit(X, Y)
    exempt = {"check_classifiers_classes": "-1 marks the unlabelled"}
    check_estimator(IDGCNPlus(device="cpu"), expected_failed_checks=exempt, on_skip=None)


def test_the_features_that_differ_are_the_most_important():
    importance = IDGCN(random_state=0, max_epochs=100).fit(X, TRUTH).feature_importances_
    assert set(importance.argsort()[-3:]) == {0, 1, 2}


def test_grid_search_over_a_pipeline_scores_only_the_labelled():
    pipeline = make_pipeline(SimpleImputer(), GCN(random_state=0))
    search = GridSearchCV(pipeline, {"gcn__max_epochs": [1, 50]}, cv=2).fit(X, Y)
    assert search.best_params_ == {"gcn__max_epochs": 50}
    assert search.best_score_ > 0.8


@pytest.mark.parametrize("dtype", [object, str])
def test_text_labels_and_other_units_give_the_same_result(dtype):
    expected = GCN(random_state=0, max_epochs=20).fit(X, Y)
    names = np.array(["AD", "NC", -1], dtype=dtype)
    model = GCN(random_state=0, max_epochs=20).fit(1000 * X + 5000, names[Y])

    assert model.classes_.tolist() == ["AD", "NC"]
    assert model.score(1000 * X + 5000, names[Y]) == expected.score(X, Y)
    np.testing.assert_allclose(model.label_distributions_, expected.label_distributions_, atol=1e-4)


def test_validation_takes_a_share_of_each_class_but_not_its_last_subject():
    labels = np.append(Y[:-1], 2)
    model = GCN(max_epochs=1).fit(X, labels)
    assert np.bincount(labels[model.validation_mask_], minlength=3).tolist() == [3, 3, 0]


def test_validation_labels_choose_the_epoch_and_are_not_trained_on():
    mask = (np.arange(90) >= 20) & (Y >= 0)
    stopped = GCN(random_state=0, max_epochs=30).fit(X, Y, validation_mask=mask)
    refit = GCN(random_state=0, max_epochs=stopped.best_epoch_, validation_fraction=0)
    refit.fit(X, np.where(mask, -1, Y))
    np.testing.assert_allclose(refit.label_distributions_, stopped.label_distributions_, atol=1e-5)


def test_a_heavier_class_is_predicted_more_often():
    noise = np.random.default_rng(0).normal(size=X.shape)
    light, heavy = (
        GCN(class_weight={1: weight}, random_state=0, max_epochs=30).fit(noise, TRUTH)
        for weight in (0.1, 10)
    )
    assert light.transduction_.mean() < 0.2
    assert heavy.transduction_.mean() > 0.8


@pytest.mark.parametrize(
    ("options", "labels", "mask", "message"),
    [
        ({}, np.full(90, -1), None, r"two classes or more, got 0 class\(es\)"),
        ({}, Y, [1, 2], "must be 90 booleans, one for each row of X, but got int64 of shape"),
        ({}, Y, np.arange(90) > 87, r"marks 2 subject\(s\) whose label is -1"),
        ({}, Y, Y == 1, r"leaves no training subject in \[1\]"),
        ({"dropout": 1}, Y, None, "'dropout' parameter of GCN must be"),
        ({"learning_rate": 1e38}, Y, None, "GCN diverged. Lower its learning rate"),
    ],
)
def test_mistakes_are_named(options, labels, mask, message):
    with pytest.raises(ValueError, match=message):
        GCN(**options).fit(X, labels, mask)
