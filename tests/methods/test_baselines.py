import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.svm import SVC

from adgraph.errors import StudyError
from adgraph.methods.baselines import anova, estimator, logistic, svm
from adgraph.methods.interface import Compute, Data
from tests.methods.linear_cases import balanced, cohort, first, grid

COSTS = grid(C=[1, 0.001, 0.1, 0.01])
cases = pytest.mark.parametrize(
    ("n_classes", "n_train", "weighted"),
    [(2, 60, False), (2, 60, True), (2, 12, False), (3, 60, True), (4, 14, False)],
)


def fit_reference(estimator, data, split):
    train = split.train
    return estimator.fit(data.features[train], split.labels[train], split.weights[train])


@cases
def test_logistic_equals_scikit_learn(n_classes, n_train, weighted):
    data, labels = cohort(n_classes=n_classes)
    split = first(n_train, labels, weighted)
    fits = logistic.fit_grid(data, [split], COSTS, Compute())
    for k, setting in enumerate(COSTS):
        model = LogisticRegression(**setting, solver="newton-cg", tol=1e-10)
        fit_reference(model, data, split)
        expected = model.predict_proba(data.features)
        assert_allclose(softmax(fits.scores[0, k], axis=1), expected, atol=1e-6)
        assert_allclose(fits.importance[0, k], np.abs(model.coef_).mean(axis=0), atol=1e-6)


@cases
def test_svm_equals_libsvm(n_classes, n_train, weighted):
    data, labels = cohort(n_classes=n_classes)
    split = first(n_train, labels, weighted)
    fits = svm.fit_grid(data, [split], COSTS, Compute())
    for k, setting in enumerate(COSTS):
        model = fit_reference(SVC(**setting, kernel="linear", tol=1e-7), data, split)
        scores = fits.scores[0, k, :, 1] if n_classes == 2 else fits.scores[0, k]
        close = np.abs(scores - model.decision_function(data.features)) < 0.01
        # A vote can flip where a margin is within the tolerance of zero.
        assert close.mean() >= (1 if n_classes == 2 else 0.98)
        assert_allclose(fits.importance[0, k], np.abs(model.coef_).mean(axis=0), atol=2e-3)


def test_svm_of_balanced_classes_with_every_subject_at_its_bound_has_libsvms_bias():
    data, labels = cohort()
    split, settings = first(90, labels), grid(C=1e-4)
    model = fit_reference(SVC(C=1e-4, kernel="linear"), data, split)
    assert_allclose(np.abs(model.dual_coef_), np.full((1, 90), 1e-4))
    scores = svm.fit_grid(data, [split], settings, Compute()).scores[0, 0, :, 1]
    assert_allclose(scores, model.decision_function(data.features), atol=1e-7)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_anova_equals_f_classif(n_classes):
    data, labels = cohort(n_classes=n_classes)
    fits = anova.fit_grid(data, [first(50, labels)], [{}], Compute())
    assert_allclose(fits.importance[0, 0], f_classif(data.features[:50], labels[:50])[0])
    assert not fits.scores.any()


@pytest.mark.filterwarnings("error")
def test_anova_ranks_a_constant_feature_last_and_a_perfect_one_first():
    labels = np.array([0, 0, 0, 1, 1, 1])
    features = np.column_stack([np.full(6, 0.1), labels, [1, 2, 3, 3, 4, 5]])
    constant, perfect, ordinary = anova.f_statistic(features, labels)
    assert constant == 0
    assert ordinary == pytest.approx(6)
    assert 1e12 < perfect < np.inf


def test_a_named_forest_is_seeded_by_the_split_and_gets_its_weights():
    data, labels = cohort(n_classes=3)
    split = first(60, labels, weighted=True)
    setting = {"estimator": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 5}
    forest = fit_reference(RandomForestClassifier(5, random_state=split.seed), data, split)
    scores = estimator.fit_grid(data, [split], [setting], Compute()).scores[0, 0]
    assert estimator.has_probabilities(setting)
    assert np.isfinite(scores).all()
    assert_allclose(np.exp(scores), forest.predict_proba(data.features), atol=1e-12)


def test_a_named_classifier_without_probabilities_gives_its_decision_values():
    data, labels = cohort()
    split, setting = first(60, labels), {"estimator": "sklearn.linear_model.RidgeClassifier"}
    expected = fit_reference(RidgeClassifier(), data, split).decision_function(data.features)
    scores = estimator.fit_grid(data, [split], [setting], Compute()).scores[0, 0]
    assert not estimator.has_probabilities(setting)
    assert_allclose(scores, np.column_stack([-expected, expected]))


def test_a_named_classifier_that_takes_no_weights_still_sees_everyone():
    data, labels = cohort()
    setting = {"estimator": "sklearn.neighbors.KNeighborsClassifier", "n_neighbors": 1}
    fits = estimator.fit_grid(data, [first(60, labels, weighted=True)], [setting], Compute())
    assert_array_equal(fits.scores[0, 0, :60].argmax(axis=1), labels[:60])


@pytest.mark.parametrize(
    "setting",
    [
        {"estimator": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"},
        {"estimator": "sklearn.dummy.DummyClassifier"},
        {"estimator": "sklearn.linear_model.LogisticRegression", "class_weight": "balanced"},
    ],
)
def test_a_named_classifier_weighs_the_classes_equally_and_only_once(setting):
    labels = np.repeat([0, 1], [14, 46])
    data = Data(np.resize([-1.0, 1.0], (60, 1)), 2)
    fits = estimator.fit_grid(data, [balanced(60, labels)], [setting], Compute())
    assert_allclose(np.exp(fits.scores), 0.5, atol=0.01)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"estimator": "sklearn.svm.SCV"}, "'sklearn.svm.SCV' is not a scikit-learn classifier"),
        ({"estimator": "sklearn.cluster.KMeans"}, "is not a scikit-learn classifier"),
        ({"estimator": "math.sqrt"}, "is not a scikit-learn classifier"),
        ({"estimator": "random forest"}, "such as sklearn.ensemble.RandomForestClassifier"),
        ({"estimator": "sklearn.svm.SVC", "kernal": "rbf"}, "'kernal'. Did you mean 'kernel'"),
        ({"estimator": "sklearn.svm.SVC", "C": -1}, "It says: The 'C' parameter of SVC must be"),
        ({"estimator": "sklearn.ensemble.VotingClassifier"}, "needs more parameters"),
    ],
)
def test_a_wrong_name_or_parameter_is_explained(setting, message):
    data, labels = cohort()
    with pytest.raises(StudyError, match=message):
        estimator.fit_grid(data, [first(60, labels)], [setting], Compute())


def test_logistic_converges_on_separable_classes_with_little_penalty():
    labels = np.arange(20) % 2
    data = Data(np.column_stack([labels * 100.0, np.arange(20)]), 2)
    fits = logistic.fit_grid(data, [first(20, labels)], grid(C=1e6), Compute())
    assert fits.diagnostics["converged"].all()
    assert_array_equal(fits.scores[0, 0].argmax(axis=1), labels)
