import numpy as np
import pytest
from sklearn import metrics as reference

from adgraph.scoring.metrics import balanced_accuracy, classification_metrics, roc_curve
from adgraph.scoring.top_regions import top_regions


def scored(n_classes, n=200):
    """Unequal classes, and scores with many ties."""
    random = np.random.default_rng(n_classes)
    truth = np.minimum(random.integers(0, n_classes + 1, n), n_classes - 1)
    return truth, np.round(random.normal(size=(n, n_classes)) + np.eye(n_classes)[truth])


def test_two_classes_agree_with_scikit_learn_and_class_0_is_positive():
    truth, scores = scored(2)
    predictions = scores.argmax(axis=1)
    assert classification_metrics(truth, scores) == pytest.approx(
        {
            "accuracy": reference.accuracy_score(truth, predictions),
            "balanced_accuracy": reference.balanced_accuracy_score(truth, predictions),
            "sensitivity": reference.recall_score(truth, predictions, pos_label=0),
            "specificity": reference.recall_score(truth, predictions, pos_label=1),
            "auc": reference.roc_auc_score(truth == 0, scores[:, 0] - scores[:, 1]),
        }
    )


def test_more_classes_give_one_against_rest_means():
    truth, scores = scored(4)
    tables = reference.multilabel_confusion_matrix(truth, scores.argmax(axis=1))
    metrics = classification_metrics(truth, scores)
    assert metrics["sensitivity"] == pytest.approx(np.mean(tables[:, 1, 1] / tables[:, 1].sum(1)))
    assert metrics["specificity"] == pytest.approx(np.mean(tables[:, 0, 0] / tables[:, 0].sum(1)))
    assert metrics["auc"] == pytest.approx(reference.roc_auc_score(np.eye(4)[truth], scores))


def test_a_metric_that_needs_an_absent_class_is_undefined():
    metrics = classification_metrics([0, 0], [[1, 0], [0, 1]])
    assert metrics["accuracy"] == metrics["sensitivity"] == 0.5
    assert np.isnan([metrics[name] for name in ("balanced_accuracy", "specificity", "auc")]).all()


def test_balanced_accuracy_takes_leading_axes():
    truth, _ = scored(3)
    predictions = np.random.default_rng(0).integers(0, 3, (2, 3, len(truth)))
    expected = [[reference.balanced_accuracy_score(truth, p) for p in row] for row in predictions]
    np.testing.assert_allclose(balanced_accuracy(truth, predictions), expected)


def test_the_area_under_the_roc_curve_is_the_auc():
    truth, scores = scored(2)
    rates = np.linspace(0, 1, 10_001)
    area = np.trapezoid(roc_curve(truth == 0, scores[:, 0], rates), rates)
    assert area == pytest.approx(reference.roc_auc_score(truth == 0, scores[:, 0]), abs=1e-4)


def test_a_perfect_roc_curve_starts_at_the_top():
    curve = roc_curve(np.array([True, True, False]), np.array([3.0, 2, 1]), np.array([0, 0.5, 1]))
    assert curve.tolist() == [1, 1, 1]


def test_top_regions_leave_out_zeros_and_break_ties_by_position():
    chosen = top_regions([[1, 3, 1, 1], [0, 0, 2, 0]], 2)
    assert chosen.tolist() == [[True, True, False, False], [False, False, True, False]]
