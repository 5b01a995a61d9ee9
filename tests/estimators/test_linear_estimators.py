import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import calibration_curve
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from adgraph import RFSLDA, GraphMatchingSelector, MultiKernelSVC
from adgraph.methods.interface import Compute
from adgraph.methods.matching import multikernel
from adgraph.methods.rfslda import rfslda
from tests.methods.linear_cases import balanced, cohort, first, kernel_grid, zscore


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [GraphMatchingSelector(), MultiKernelSVC(), MultiKernelSVC(selector=GraphMatchingSelector())],
    ids=repr,
)
def test_scikit_learns_checks_pass(estimator):
    check_estimator(estimator)


@pytest.mark.filterwarnings("ignore")
def test_rfslda_passes_scikit_learns_checks_but_for_the_label_minus_one():
    exempt = {"check_classifiers_classes": "-1 marks an unlabelled subject"}
    check_estimator(RFSLDA(), expected_failed_checks=exempt)


def test_a_pipeline_is_tuned_on_named_classes():
    data, labels = cohort(effect=1.5)
    pipeline = make_pipeline(StandardScaler(), GraphMatchingSelector(), MultiKernelSVC())
    values = {"graphmatchingselector__lambda1": [2, 10], "multikernelsvc__C": [0.001, 1]}
    search = GridSearchCV(pipeline, values, cv=3, scoring="roc_auc", error_score="raise")
    search.fit(data.features, np.array(["NC", "AD"])[labels])
    assert search.best_score_ > 0.85
    assert set(search.predict(data.features)) == {"AD", "NC"}


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_classifier_equals_libsvm_on_the_mixed_kernel(n_classes):
    data, labels = cohort(n=91, n_classes=n_classes)
    x, types = data.features + 3, ["volume"] * 6 + ["thickness"] * 10
    kernel = 0.2 * x[:, :6] @ x[:, :6].T / 6 + 0.8 * x[:, 6:] @ x[:, 6:].T / 10
    options = {"C": 2, "tol": 1e-9, "class_weight": {0: 3}}
    expected = SVC(kernel="precomputed", **options).fit(kernel, labels).decision_function(kernel)
    found = MultiKernelSVC(types, 0.2, **options).fit(x, labels).decision_function(x)
    assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_with_a_relative_selector_it_is_the_pipelines_method(n_classes):
    data, labels = cohort(n_classes=n_classes)
    [setting] = kernel_grid(lambda2=0.1, lambda3=0.1)
    fits = multikernel.fit_grid(data, [first(90, labels)], [setting], Compute())
    selector = GraphMatchingSelector(setting["lambda1"], 0.1, 0.1, relative=True)
    model = MultiKernelSVC(data.types, setting["beta"], selector=selector).fit(
        data.features, labels
    )
    assert 0 < model.support_.sum() < 16
    assert_array_equal(model.support_, fits.importance[0, 0] > 0)
    expected = fits.scores[0, 0, :, 1] if n_classes == 2 else fits.scores[0, 0]
    assert_allclose(model.decision_function(data.features), expected, atol=1e-4)


def test_an_absolute_lambda1_is_the_same_share_of_its_maximum():
    data, labels = cohort()
    relative = GraphMatchingSelector(0.2, relative=True).fit(data.features, labels)
    absolute = GraphMatchingSelector(0.2 * relative.lambda1_max_).fit(data.features, zscore(labels))
    assert_allclose(absolute.coef_, relative.coef_, atol=1e-8)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (MultiKernelSVC(["volume"] * 3), r"each of the 16 features, got shape \(3,\)"),
        (MultiKernelSVC(np.arange(16) % 3, 0.5), "each of the 3 types a share"),
        (MultiKernelSVC(np.arange(16) % 2, [2, -1]), "none negative"),
        (GraphMatchingSelector(lambda3=-1), "'lambda3' parameter"),
        (RFSLDA(gamma=0), "'gamma' parameter"),
    ],
)
def test_wrong_parameters_are_explained(estimator, message):
    data, labels = cohort()
    with pytest.raises(ValueError, match=message):
        estimator.fit(data.features, labels)


def test_the_selector_warns_when_it_runs_out_of_steps():
    data, labels = cohort()
    with pytest.warns(ConvergenceWarning, match="did not converge in 2 steps"):
        GraphMatchingSelector(max_iter=2).fit(data.features, labels)


@pytest.mark.parametrize(
    ("names", "dtype"),
    [([3, 8], int), ([3, 8], float), (["AD", "NC"], object), (["AD", "NC"], str)],
)
def test_rfslda_labels_the_subjects_marked_minus_one_as_the_pipeline_does(names, dtype):
    data, labels = cohort(effect=1.5)
    given = np.array([names[label] for label in labels[:30]] + [-1] * 60, dtype=dtype)
    model = RFSLDA().fit(zscore(data.features) * 50 + 7, given)
    fits = rfslda.fit_grid(data, [balanced(30, labels)], [model.get_params()], Compute())
    assert_array_equal(model.classes_, names)
    assert_array_equal(model.transduction_, model.classes_[fits.scores[0, 0].argmax(axis=1)])
    assert np.mean(model.transduction_ == model.classes_[labels]) > 0.7


def test_rfslda_refuses_a_cohort_without_labels():
    with pytest.raises(ValueError, match="needs labels of two classes or more, got 0"):
        RFSLDA().fit(cohort()[0].features, np.full(90, -1))


def test_the_multi_kernel_svms_probabilities_are_calibrated_on_new_subjects():
    random = np.random.default_rng(0)
    labels = np.arange(4300) % 2
    x = random.normal(size=(4300, 40)) + 0.5 * np.outer(labels, np.arange(40) < 6)
    model = MultiKernelSVC(np.arange(40) % 2).fit(x[:300], labels[:300])
    shares = model.predict_proba(x[300:])
    observed, predicted = calibration_curve(
        labels[300:], shares[:, 1], n_bins=5, strategy="quantile"
    )
    assert np.abs(observed - predicted).max() < 0.08
    assert (shares.argmax(axis=1) == model.predict(x[300:])).all()
    assert not hasattr(MultiKernelSVC(probability=False), "predict_proba")
