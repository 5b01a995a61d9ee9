"""What learning did to a graph's edge weights."""

import numpy as np

from adgraph.methods.interface import Floats, Graph, Ints, Mask


def graph_change(graph: Graph, learned: Floats, labels: Ints, unseen: Mask) -> dict[str, float]:
    """Compare the `learned` weights, whose rows sum to 1, with the graph's own, scaled likewise.

    Returns:
        graph_shift: The share of a subject's edge weight that has moved, on average.
        graph_shift_to_self: The part of that which went to the subject's edge to themselves.
        self_weight_before, _after: The mean weight of that edge.
        within_class_before, _after: Of the weight between two `unseen` subjects, the share that
            joins two of one class.
        within_class_chance: That share if all pairs of them weighed alike.
    """
    n = len(labels)
    rows, columns = np.repeat(np.arange(n), np.diff(graph.indptr)), graph.indices
    fixed = graph.weights / np.bincount(rows, graph.weights)[rows]
    loops, sizes = rows == columns, np.bincount(labels[unseen])
    between_unseen = unseen[rows] & unseen[columns] & ~loops
    same_class = between_unseen & (labels[rows] == labels[columns])
    gained = (learned - fixed).clip(min=0)
    figures = {
        "graph_shift": gained.sum() / n,
        "graph_shift_to_self": gained[loops].sum() / n,
        "within_class_chance": sizes @ (sizes - 1) / (sizes.sum() * (sizes.sum() - 1)),
    }
    for when, weights in {"before": fixed, "after": learned}.items():
        figures[f"self_weight_{when}"] = weights[loops].mean()
        total = weights[between_unseen].sum() or np.nan
        figures[f"within_class_{when}"] = weights[same_class].sum() / total
    return {name: float(value) for name, value in figures.items()}
