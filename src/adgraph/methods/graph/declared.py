"""IDGCN, its ablations and its rivals. Published figures are from Zhu et al., sections 3.2-3.3."""

from typing import Annotated, Any, Literal

from pydantic import Field

from adgraph.methods.method import LABEL_RATIO, InPaper, Method, Parameter
from adgraph.params import Count, Positive, Share, Weight

Dropout = Annotated[float, Field(ge=0, lt=1)]
_DECADES = [0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]
_QUARTERS = [n / 4 for n in range(1, 9)]
_TRAINING = {
    "hidden": Parameter(Count, 30),
    "dropout": Parameter(Dropout, 0.6),
    "learning_rate": Parameter(Positive, 0.005),
    "weight_decay": Parameter(Weight, 1e-4),
    "max_epochs": Parameter(Count, 5000),
    "patience": Parameter(Count, 50),
}
_KIPF = _TRAINING | {
    "hidden": Parameter(Count, 16),
    "dropout": Parameter(Dropout, 0.5),
    "learning_rate": Parameter(Positive, 0.01),
}


def _network(name: str, label: str, seconds: float, **more: Any) -> Method:
    return Method(
        name=name,
        label=label,
        module=f"adgraph.methods.graph.{name.replace('-', '_')}",
        experiments=(LABEL_RATIO,),
        seconds_per_fit=seconds,
        transductive=True,
        graph=True,
        **more,
    )


_IDGCN = _network(
    "idgcn",
    "IDGCN",
    0.04,
    grid={"penalty": ["l21"]},
    parameters=_TRAINING
    | {
        "lambda0": Parameter(Weight, 100.0, [10.0, 100.0], paper=_DECADES),
        "lambda1": Parameter(Weight, 0.001, paper=_DECADES),
        "lambda2": Parameter(Weight, 0.25, standard=[0.25, 0.5], paper=_QUARTERS),
        "gamma": Parameter(Weight, 1.0),
        "weight_decay": Parameter(Weight, 0.1),
        "graph_learning_rate": Parameter(Positive, 0.001),
        "edge_sign": Parameter(Literal[-1, 1], -1),
        "alpha_start": Parameter(Positive, 0.1, standard=[0.1, 0.3], paper=[0.1]),
        "gcn_input": Parameter(Literal["x", "xw"], "x"),
    },
    notes=(
        "With edge_sign at −1, IDGCN weighs an edge down as its subjects move apart, as the "
        "paper's text says. Its equation 4 is printed with the opposite sign, which favours "
        "the neighbours that are furthest away.",
        "IDGCN's losses are averaged over subjects and not summed, so that their balance does not "
        "depend on the cohort's size. Its learned graph is already row-stochastic, and is not "
        "normalised again.",
        "IDGCN's proximal step thresholds by step size × λ1 × λ. The printed threshold, λ, erases "
        "W when λ is 1 or more.",
        "IDGCN's paper gives no hidden size, dropout, weight decay or starting values. W starts at "
        "0.1 times the identity, and the others are in the table of settings. The weight of "
        "the graph's norm, which the paper also calls λ1, is a setting of its own.",
        "IDGCN's ranking comes from the setting with the best pre-classifier among those that keep "
        "enough regions, since the GCN's loss hardly depends on W.",
    ),
)
_ABLATIONS = [
    _IDGCN.fixing(**fixed).but(
        name=name, label=f"IDGCN {change}", ablation_of="idgcn", frozen=False
    )
    for name, change, fixed in (
        ("idgcn-np", "without pre-classification", {"lambda2": 0.0}),
        ("idgcn-ni", "without the sparse loss", {"lambda0": 0.0, "lambda1": 0.0}),
        ("idgcn-l2", "with an L2 penalty", {"penalty": "l2"}),
    )
]
IDGCN = _IDGCN.but(
    ranker=True,
    sensitivity={
        "lambda0": Parameter(Weight, None, [0.001, 1000.0], _DECADES),
        "lambda1": Parameter(Weight, None, [0.001, 1000.0], _DECADES),
        "lambda2": Parameter(Weight, None, [0.25, 2.0], _QUARTERS),
    },
    look=0,
    paper=InPaper(True, True, (*(each.name for each in _ABLATIONS), "gcn"), regions=27),
)
IDGCN_PLUS = _network(
    "idgcn-plus",
    "IDGCN-plus",
    0.008,
    parameters={
        "shrinkage": Parameter(Positive, 100.0, standard=[60.0, 250.0], paper=[30.0, 100.0, 300.0]),
        "focus": Parameter(Share, 1.0, [0.0, 1.0], paper=[0.0, 0.5, 1.0]),
        "symmetry": Parameter(Share, 0.0, standard=[0.0, 0.8], paper=[0.0, 0.5, 0.9]),
        "self_training": Parameter(Share, 1.0),
        "learning_rate": Parameter(Positive, 0.1),
        "graph_learning_rate": Parameter(Weight, 0.03),
        "max_epochs": Parameter(Count, 100),
        "patience": Parameter(Count, 10),
    },
    ranker=True,
    look=6,
    notes=(
        "IDGCN-plus is adgraph's own variant. It learns its features in closed form, rebuilds the "
        "graph among them, and gives each subject's own features a direct path to the output.",
    ),
)
GCN = _network(
    "gcn",
    "GCN",
    0.006,
    parameters=_KIPF
    | {
        "hidden": Parameter(Count, 16, standard=[16, 32], paper=[16, 32, 64]),
        "weight_decay": Parameter(Weight, 5e-4, [5e-4, 5e-2], paper=[5e-4, 5e-3, 5e-2]),
    },
    look=1,
)
GLCN = _network(
    "glcn",
    "GLCN",
    0.04,
    parameters=_TRAINING
    | {
        "projection": Parameter(Count, 70),
        "lambda0": Parameter(Weight, 0.01, [0.001, 0.01], paper=[0.001, 0.01, 0.1]),
        "gamma": Parameter(Weight, 0.01, paper=[0.01, 0.1, 1.0]),
        "weight_decay": Parameter(Weight, 1e-4, standard=[1e-4, 1e-2]),
    },
    look=2,
    notes=("GLCN follows its paper's equations, from which its published code differs.",),
    paper=InPaper(behind=1.16),
)
AGNN = _network(
    "agnn",
    "AGNN",
    0.02,
    parameters=_KIPF
    | {
        "weight_decay": Parameter(Weight, 5e-4, standard=[5e-4, 5e-2], paper=[5e-4, 5e-3, 5e-2]),
        "steps": Parameter(Count, 2, [1, 2], paper=[1, 2, 3]),
    },
    look=3,
    paper=InPaper(behind=1.42),
)
METHODS = (IDGCN, IDGCN_PLUS, *_ABLATIONS, GCN, GLCN, AGNN)
