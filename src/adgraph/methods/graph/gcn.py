"""The graph convolutional network of Kipf and Welling (2017), on a fixed graph.

logits = S ReLU(S X W0) W1,  where S = D^-1/2 (A + I) D^-1/2
"""

from functools import cached_property, partial

from torch import Tensor

from adgraph.methods.graph.training import new_subjects, trainer
from adgraph.methods.graph.training.layers import convolution, start_layers
from adgraph.methods.graph.training.network import Batch, Forward, Network, Tensors
from adgraph.methods.graph.training.operators import matmul, propagate


class GCNNetwork(Network):
    @cached_property
    def graph(self) -> Tensor:
        edges = self.edges
        scale = edges.row_sums(edges.weights[None]).rsqrt()
        return scale[:, edges.rows] * edges.weights * scale[:, edges.columns]

    @cached_property
    def smoothed(self) -> Tensor:
        """S X, which no parameter changes."""
        return propagate(self.graph, self.features[None], self.edges)[0]

    def start(self, batch: Batch) -> Tensors:
        return start_layers(self, batch)

    def forward(self, parameters: Tensors, batch: Batch) -> Forward:
        hidden = matmul(self.smoothed, parameters["input"]).relu()
        return Forward(hidden, convolution(self.graph, parameters["output"], self.edges))


fit_grid = partial(trainer.fit_grid, GCNNetwork)
score_new = partial(new_subjects.score_new, GCNNetwork)
