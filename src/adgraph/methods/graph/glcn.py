"""The graph learning-convolutional network of Jiang et al. (2019).

h = X P;  S_ij proportional to A_ij exp(ReLU(|h_i - h_j| . alpha));  logits = S ReLU(S X W0) W1
loss = cross-entropy + lambda0 (sum_ij S_ij |h_i - h_j|^2 + gamma |S|_F^2) / n
"""

from functools import partial

from torch import Tensor

from adgraph.methods.graph.training import layers, new_subjects, trainer
from adgraph.methods.graph.training.network import Batch, Forward, Network, Tensors
from adgraph.methods.graph.training.operators import edge_squared_distance, graph_loss, matmul

# Small, and positive so that the ReLU starts alive.
_ALPHA_START = 0.01


class GLCNNetwork(Network):
    structure = ("hidden", "projection")

    def start(self, batch: Batch) -> Tensors:
        columns = self.setting["projection"]
        return layers.start_layers(self, batch) | {
            "projection": batch.glorot(2, self.features.shape[1], columns),
            "alpha": self.features.new_full((len(batch), columns), _ALPHA_START),
        }

    def forward(self, parameters: Tensors, batch: Batch) -> Forward:
        edges = self.edges
        projected = matmul(self.features, parameters["projection"])
        graph = layers.learned_graph(projected, parameters["alpha"], edges)

        def penalty() -> Tensor:
            distances = edge_squared_distance(projected, edges)
            return batch["lambda0"] / edges.n * graph_loss(graph, distances, batch["gamma"])

        return Forward(
            hidden=layers.convolution(graph, parameters["input"], edges)(self.features).relu(),
            head=layers.convolution(graph, parameters["output"], edges),
            penalty=penalty,
            report=lambda: {"edge_weights": graph},
        )

    def width(self) -> int:
        return int(max(self.setting["hidden"], self.setting["projection"]))


fit_grid = partial(trainer.fit_grid, GLCNNetwork)
score_new = partial(new_subjects.score_new, GLCNNetwork)
