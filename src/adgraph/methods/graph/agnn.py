"""The attention-based graph neural network of Thekumparampil et al. (2018).

    H = ReLU(X W0);  `steps` times H <- P H;  logits = H W1

P_ij is the softmax of beta cos(H_i, H_j) over i's neighbours and itself, with one beta a step.
"""

from functools import partial

from adgraph.methods.graph.training import new_subjects, trainer
from adgraph.methods.graph.training.layers import start_layers
from adgraph.methods.graph.training.network import Batch, Forward, Network, Tensors
from adgraph.methods.graph.training.operators import edge_dot, edge_softmax, matmul, propagate

# A row of zeros has a cosine of zero with every other.
_SMALLEST_SQUARED_NORM = 1e-24


class AGNNNetwork(Network):
    structure = ("hidden", "steps")

    def start(self, batch: Batch) -> Tensors:
        beta = self.features.new_ones(len(batch), self.setting["steps"])
        return start_layers(self, batch) | {"beta": beta}

    def forward(self, parameters: Tensors, batch: Batch) -> Forward:
        hidden = matmul(self.features, parameters["input"]).relu()
        for beta in parameters["beta"][..., None].unbind(1):
            squares = (hidden * hidden).sum(-1, keepdim=True)
            unit = hidden * squares.clamp(min=_SMALLEST_SQUARED_NORM).rsqrt()
            attention = edge_softmax(beta * edge_dot(unit, self.edges), self.edges)
            hidden = propagate(attention, hidden, self.edges)
        return Forward(hidden, lambda values: matmul(values, parameters["output"]))


fit_grid = partial(trainer.fit_grid, AGNNNetwork)
score_new = partial(new_subjects.score_new, AGNNNetwork)
