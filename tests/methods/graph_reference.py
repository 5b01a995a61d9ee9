"""The graph models in PyTorch Geometric, fitted one at a time in the usual way."""

from copy import deepcopy

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch_geometric.nn import AGNNConv, GCNConv
from torch_geometric.utils import softmax

from adgraph.methods.graph.training.batches import Grid
from adgraph.methods.graph.training.new_subjects import PARAMETER, attach
from adgraph.methods.graph.training.operators import dropout
from adgraph.methods.interface import Data
from tests.methods.graph_cases import NETWORKS


def _from(layer, weights):
    """A layer with these (inputs, outputs) weights."""
    getattr(layer, "lin", layer).weight = nn.Parameter(weights.T.contiguous())
    return layer


def _linear(weights):
    return _from(nn.Linear(*weights.shape, bias=False), weights)


def _convolution(weights, **options):
    return _from(GCNConv(*weights.shape, bias=False, add_self_loops=False, **options), weights)


class Reference(nn.Module):
    """`forward` gives the logits, and `penalty` the rest of the last pass's objective."""

    def __init__(self, data, setting, dtype):
        super().__init__()
        graph = data.graph
        targets = np.repeat(np.arange(len(data.features)), np.diff(graph.indptr))
        self.x = torch.tensor(data.features, dtype=dtype)
        self.edge_index = torch.tensor(np.stack([graph.indices, targets]))
        self.edge_weight = torch.tensor(graph.weights, dtype=dtype)
        self.setting = setting
        self.drop = nn.Dropout(setting["dropout"])

    def penalty(self, loss):
        return 0.0

    def groups(self):
        return self.parameters()

    def after_step(self):
        pass


class GCN(Reference):
    def __init__(self, data, setting, start):
        super().__init__(data, setting, start["input"].dtype)
        self.first = _convolution(start["input"], cached=True)
        self.second = _convolution(start["output"], cached=True)

    def forward(self):
        hidden = self.first(self.x, self.edge_index, self.edge_weight).relu()
        return self.second(self.drop(hidden), self.edge_index, self.edge_weight)


class AGNN(Reference):
    def __init__(self, data, setting, start):
        super().__init__(data, setting, start["input"].dtype)
        self.first, self.last = _linear(start["input"]), _linear(start["output"])
        steps = [AGNNConv(add_self_loops=False) for _ in range(setting["steps"])]
        for step, beta in zip(steps, start["beta"], strict=True):
            step.beta = nn.Parameter(beta.clone()[None])
        self.steps = nn.ModuleList(steps)

    def forward(self):
        hidden = self.first(self.x).relu()
        for step in self.steps:
            hidden = step(hidden, self.edge_index)
        return self.last(self.drop(hidden))


class GLCN(Reference):
    def __init__(self, data, setting, start):
        super().__init__(data, setting, start["input"].dtype)
        self.project = _linear(start["projection"])
        self.alpha = nn.Parameter(start["alpha"].clone())
        self.first = _convolution(start["input"], normalize=False)
        self.second = _convolution(start["output"], normalize=False)

    def gaps(self, values):
        sources, targets = self.edge_index
        return values.index_select(0, sources) - values.index_select(0, targets)

    def forward(self):
        self.h = self.project(self.x)
        self.h_gaps = self.gaps(self.h)
        sign = self.setting.get("edge_sign", 1)
        scores = sign * (self.h_gaps.abs() @ self.alpha).relu() + self.edge_weight.log()
        self.graph = softmax(scores, self.edge_index[1], num_nodes=len(self.x))
        x = self.h if self.setting.get("gcn_input") == "xw" else self.x
        hidden = self.first(x, self.edge_index, self.graph).relu()
        return self.second(self.drop(hidden), self.edge_index, self.graph)

    def graph_loss(self, distances):
        total = self.graph @ distances + self.setting["gamma"] * self.graph.square().sum()
        return total / len(self.x)

    def penalty(self, loss):
        return self.setting["lambda0"] * self.graph_loss(self.h_gaps.square().sum(1))


class IDGCN(GLCN):
    def __init__(self, data, setting, start):
        super().__init__(data, setting, start | {"projection": start["w"]})
        self.pre_classifier = _linear(start["pre_classifier"])
        self.distances = self.gaps(self.x).square().mean(1)

    def penalty(self, loss):
        sparse = functional.mse_loss(self.h, self.x)
        if self.setting["penalty"] == "l2":
            sparse = sparse + self.setting["lambda0"] * self.project.weight.square().sum()
        return (
            self.graph_loss(self.distances)
            + self.setting["lambda1"] * sparse
            + self.setting["lambda2"] * loss(self.pre_classifier(self.h))
        )

    def groups(self):
        rate = self.setting["graph_learning_rate"]
        return [
            {"params": [self.project.weight, self.alpha], "lr": rate, "weight_decay": 0.0},
            {"params": [self.first.lin.weight, self.second.lin.weight, self.pre_classifier.weight]},
        ]

    @torch.no_grad()
    def after_step(self):
        s = self.setting
        if s["penalty"] == "l21":
            threshold = s["graph_learning_rate"] * s["lambda1"] * s["lambda0"]
            norms = self.project.weight.norm(dim=0)
            self.project.weight *= torch.where(norms > threshold, 1 - threshold / norms, 0)


MODELS = {"gcn": GCN, "agnn": AGNN, "glcn": GLCN, "idgcn": IDGCN}


class _SameMasks(nn.Module):
    """Dropout with the masks that the trainer draws, so that the two fits can be compared."""

    def __init__(self, batch):
        super().__init__()
        self.batch, self.epoch = batch, torch.tensor([-1])

    def forward(self, hidden):
        if not self.training:
            return hidden
        self.epoch += 1
        ones = torch.ones_like(hidden)[None]
        mask = dropout(ones, self.batch.keys, self.epoch, self.batch["dropout"])
        return hidden * mask[0]


def build(name, data, split, setting, dtype=torch.float32, same_masks=True):
    """A reference model with the starting weights that the trainer would use."""
    network = NETWORKS[name](data, setting, torch.device("cpu"), dtype)
    batch = Grid(network, [split], [setting]).batch(torch.tensor([0]))
    start = {name: value[0] for name, value in network.start(batch).items()}
    model = MODELS[name](data, setting, start)
    if same_masks:
        model.drop = _SameMasks(batch)
    return model


@torch.no_grad()
def rescore(name, state, setting, new):
    """The logits of the stored subjects, and then of the new ones attached to them."""
    data = Data(np.vstack([state["features"], new]), state["n_classes"], attach(state, new))
    fitted = {
        key.removeprefix(PARAMETER): torch.tensor(value).double()
        for key, value in state.items()
        if key.startswith(PARAMETER)
    }
    return MODELS[name](data, setting, fitted).eval()().numpy()


def _loss_on(chosen, split, dtype):
    rows, labels = torch.tensor(np.flatnonzero(chosen)), torch.tensor(split.labels[chosen])
    weights = torch.tensor(split.weights[chosen] / chosen.sum(), dtype=dtype)
    return lambda logits: functional.cross_entropy(logits[rows], labels, reduction="none") @ weights


def fit(model, split):
    """Train with early stopping. Gives the best logits, their epoch, and the epochs run."""
    setting = model.setting
    training = _loss_on(split.train, split, model.x.dtype)
    validation = _loss_on(split.validation, split, model.x.dtype)
    adam = torch.optim.Adam(
        model.groups(), setting["learning_rate"], weight_decay=setting["weight_decay"]
    )
    best_loss, best_epoch = np.inf, 0
    for epoch in range(1, setting["max_epochs"] + 1):
        model.train()
        adam.zero_grad()
        (training(model()) + model.penalty(training)).backward()
        adam.step()
        model.after_step()
        model.eval()
        with torch.no_grad():
            logits = model()
            loss = validation(logits).item()
        if loss < best_loss:
            best_loss, best_epoch, best_logits = loss, epoch, logits
            best_state = deepcopy(model.state_dict())
        elif epoch - best_epoch >= setting["patience"]:
            break
    model.load_state_dict(best_state)
    return best_logits.numpy(), best_epoch, epoch
