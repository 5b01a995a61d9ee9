import numpy as np
import pytest
from scipy.sparse import csr_array

from adgraph.scoring.graph_change import graph_change
from tests.analyses.methods import built_in, standard_run
from tests.data.people import random_task
from tests.methods.graph_cases import cohort


def test_the_figures_are_those_of_the_dense_matrices():
    (data, labels), unseen = cohort(41, classes=3), np.arange(41) > 15
    a = csr_array((data.graph.weights, data.graph.indices, data.graph.indptr)).toarray()
    s = a * np.random.default_rng(0).random(a.shape)
    a, s = (each / each.sum(axis=1, keepdims=True) for each in (a, s))
    pairs = np.outer(unseen, unseen) & ~np.eye(41, dtype=bool)
    same = (labels[:, None] == labels)[pairs]
    assert graph_change(data.graph, s[a > 0], labels, unseen) == pytest.approx(
        {
            "graph_shift": np.abs(s - a).sum(axis=1).mean() / 2,
            "graph_shift_to_self": np.diag(s - a).clip(min=0).mean(),
            "self_weight_before": np.diag(a).mean(),
            "self_weight_after": np.diag(s).mean(),
            "within_class_before": np.average(same, weights=a[pairs]),
            "within_class_after": np.average(same, weights=s[pairs]),
            "within_class_chance": same.mean(),
        }
    )


def test_idgcn_learns_a_graph_that_keeps_more_to_the_classes_of_unseen_subjects():
    method = built_in("idgcn", lambda0=100.0)
    learned = standard_run(method, random_task(80, 1.2, parcels=15)).splits.mean(numeric_only=True)
    assert learned["graph_shift"] > 0.05
    assert learned["within_class_after"] > learned["within_class_before"] + 0.02
