"""The interpretable dynamic graph convolutional network of Zhu et al. (2022).

    S_ij proportional to A_ij exp(-ReLU(|x_i W - x_j W| . alpha));  logits = S ReLU(S X W0) W1
    loss = cross-entropy + (sum_ij S_ij |x_i - x_j|^2 / d + gamma |S|_F^2) / n
           + lambda1 (|X - X W|_F^2 / (n d) + lambda0 |W|_2,1)
           + lambda2 cross-entropy of the pre-classifier X W Wp

The paper prints the exponent with a plus, which `edge_sign` = 1 restores.
The L2,1 term acts through its proximal step alone. A feature's importance is its row norm in W.
"""

from functools import cached_property, partial

import torch
from torch import Tensor

from adgraph.methods.graph.training import layers, new_subjects, trainer
from adgraph.methods.graph.training.network import Batch, Forward, Network, Tensors
from adgraph.methods.graph.training.operators import (
    edge_squared_distance,
    graph_loss,
    matmul,
    shrink_rows,
    squared_error,
)

_W_START = 0.1


class IDGCNNetwork(Network):
    structure = ("hidden", "gcn_input", "penalty")

    @cached_property
    def distances(self) -> Tensor:
        """(1, edges): the mean squared difference in the features themselves."""
        return edge_squared_distance(self.features[None], self.edges) / self.features.shape[1]

    def start(self, batch: Batch) -> Tensors:
        x, fits, d = self.features, len(batch), self.features.shape[1]
        return layers.start_layers(self, batch) | {
            "w": x.new_full((fits, d), _W_START).diag_embed(),
            "alpha": batch["alpha_start"][:, None].repeat(1, d),
            # Random weights here would push W in random directions, and so blur the ranking.
            "pre_classifier": x.new_zeros(fits, d, self.data.n_classes),
        }

    def optimiser(self, name: str, batch: Batch) -> tuple[Tensor, Tensor] | None:
        if name not in ("w", "alpha"):
            return super().optimiser(name, batch)
        # The gradient of a squared Frobenius norm is a weight decay.
        squared = name == "w" and self.setting["penalty"] == "l2"
        return batch["graph_learning_rate"], 2 * squared * batch["lambda1"] * batch["lambda0"]

    def forward(self, parameters: Tensors, batch: Batch) -> Forward:
        x, w, edges = self.features, parameters["w"], self.edges
        selected = matmul(x, w)
        graph = layers.learned_graph(
            selected, parameters["alpha"], edges, batch["edge_sign"][:, None]
        )
        gcn_input = selected if self.setting["gcn_input"] == "xw" else x
        hidden = layers.convolution(graph, parameters["input"], edges)(gcn_input).relu()
        head = layers.convolution(graph, parameters["output"], edges)
        pre_logits = matmul(x, matmul(w, parameters["pre_classifier"]))

        def penalty() -> Tensor:
            return (
                graph_loss(graph, self.distances, batch["gamma"]) / edges.n
                + batch["lambda1"] / x.numel() * squared_error(selected, x)
                + batch["lambda2"] * batch.training_loss(pre_logits)
            )

        def report() -> Tensors:
            judged = torch.where(batch["lambda2"][:, None, None] > 0, pre_logits, head(hidden))
            return {
                "importance": torch.linalg.vector_norm(w, dim=-1),
                "ranking_loss": batch.validation_loss(judged),
                "edge_weights": graph,
            }

        return Forward(hidden, head, penalty, report)

    def after_step(self, parameters: Tensors, batch: Batch, epochs: Tensor) -> None:
        if self.setting["penalty"] == "l21":
            thresholds = batch["graph_learning_rate"] * batch["lambda1"] * batch["lambda0"]
            shrink_rows(parameters["w"], thresholds)

    def width(self) -> int:
        return int(max(self.setting["hidden"], self.features.shape[1]))


fit_grid = partial(trainer.fit_grid, IDGCNNetwork)
score_new = partial(new_subjects.score_new, IDGCNNetwork)
