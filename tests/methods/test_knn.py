import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.neighbors import kneighbors_graph

from adgraph.methods.graph import knn


def as_matrix(graph):
    return csr_array((graph.weights, graph.indices, graph.indptr))


@pytest.mark.parametrize("pairs_at_once", [2**22, 300, 10])
def test_graph_is_scikit_learns_made_symmetric_with_gaussian_weights(monkeypatch, pairs_at_once):
    monkeypatch.setattr(knn, "_PAIRS", pairs_at_once)
    features = np.random.default_rng(0).normal(size=(50, 6))
    distances = kneighbors_graph(features, 7, mode="distance")
    theta = distances.data.mean()
    joined = distances.maximum(distances.T).toarray()
    expected = np.where(joined > 0, np.exp(-(joined**2) / (2 * theta**2)), 0) + np.eye(50)

    graph = knn.knn_graph(features)

    assert (graph.neighbours, graph.theta) == (7, pytest.approx(theta))
    assert as_matrix(graph).has_canonical_format
    np.testing.assert_allclose(as_matrix(graph).toarray(), expected)


def test_identical_subjects_are_joined_with_weight_one():
    graph = knn.knn_graph(np.ones((5, 3)), neighbours=99)
    np.testing.assert_array_equal(as_matrix(graph).toarray(), np.ones((5, 5)))


def test_an_outliers_edges_stay_positive_in_single_precision():
    features = np.random.default_rng(0).normal(size=(200, 3))
    features[0] = 1e6
    assert knn.knn_graph(features).weights.astype(np.float32).min() > 0


@pytest.mark.parametrize(
    ("features", "neighbours", "message"),
    [
        (np.ones((1, 3)), None, "at least 2 subjects, but got 1"),
        (np.eye(3), 0, "neighbours must be at least 1, but got 0"),
        (np.full((3, 2), np.nan), None, "needs finite features"),
    ],
)
def test_impossible_graphs_are_refused(features, neighbours, message):
    with pytest.raises(ValueError, match=message):
        knn.knn_graph(features, neighbours)
