"""The built-in methods: their defaults, and the grid that each protocol gives them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import Field

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(gt=0, lt=1)]

LABEL_RATIO, NESTED_CV = "label-ratio", "nested-cv"


@dataclass(frozen=True)
class Hyperparameter:
    """A protocol without values of its own takes those of the one before it."""

    kind: Any
    quick: Any
    standard: Any = None
    paper: Any = None

    def values(self, protocol: str) -> list[Any]:
        given = [self.quick, self.standard, self.paper]
        reach = given[: ["quick", "standard", "paper"].index(protocol) + 1]
        values = next(values for values in reversed(reach) if values is not None)
        return values if isinstance(values, list) else [values]


@dataclass(frozen=True)
class Preset:
    """How a method runs.

    Attributes:
        label: Its name in the report.
        module: Its model in `adgraph.models`.
        seconds_per_fit: On one core with the papers' cohorts. It sizes jobs and estimates time.
        fixed: Settings that make the method what it is, and so cannot be changed.
        traits: Arguments of `evaluation.method.Method`.
        ranker: Its top regions are also tried in a linear SVM.
        selects: It selects features, and so can also predict clinical scores.
        ablation: It runs at the largest label ratio only.
        frozen: It gets a final model for `adgraph predict`.
    """

    label: str
    module: str
    experiments: tuple[str, ...]
    seconds_per_fit: float
    tunable: Mapping[str, Hyperparameter] = field(default_factory=dict)
    fixed: Mapping[str, Any] = field(default_factory=dict)
    traits: Mapping[str, Any] = field(default_factory=dict)
    ranker: bool = False
    selects: bool = False
    ablation: bool = False
    frozen: bool = True

    def fixing(self, label: str, **fixed: Any) -> "Preset":
        tunable = {name: each for name, each in self.tunable.items() if name not in fixed}
        return replace(self, label=label, tunable=tunable, fixed={**self.fixed, **fixed})


def _graph_model(label: str, module: str, seconds: float, **own: Hyperparameter) -> Preset:
    shared = {
        "hidden": Hyperparameter(Count, 30),
        "dropout": Hyperparameter(Annotated[float, Field(ge=0, lt=1)], 0.6),
        "learning_rate": Hyperparameter(Positive, 0.005),
        "weight_decay": Hyperparameter(Weight, 1e-4),
        "max_epochs": Hyperparameter(Count, 5000),
        "patience": Hyperparameter(Count, 50),
    }
    traits = {"transductive": True, "graph": True}
    return Preset(label, module, (LABEL_RATIO,), seconds, shared | own, traits=traits)


def _ablation(label: str, **fixed: Any) -> Preset:
    return replace(_IDGCN.fixing(label, **fixed), ablation=True, ranker=False, frozen=False)


def _selector(label: str, inputs: str, **fixed: Any) -> Preset:
    if inputs != "several":
        fixed |= {"beta": 0.5, "beta_subcortical": 0.0}
    traits = {"output": "decisions", "inputs": inputs}
    seconds = 2e-4 if "beta" not in fixed else 8e-4
    return replace(_GRAPH_MATCHING.fixing(label, **fixed), traits=traits, seconds_per_fit=seconds)


_BOTH = (LABEL_RATIO, NESTED_CV)
_DECADES = [0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0]
_C = {"C": Hyperparameter(Positive, [0.01, 0.1], [0.001, 0.01, 0.1, 1.0])}
_KIPF = {
    "hidden": Hyperparameter(Count, 16),
    "dropout": Hyperparameter(Annotated[float, Field(ge=0, lt=1)], 0.5),
    "learning_rate": Hyperparameter(Positive, 0.01),
}
_DECAY = Hyperparameter(Weight, [5e-4, 5e-2], paper=[5e-4, 5e-3, 5e-2])
_IDGCN = replace(
    _graph_model(
        "IDGCN",
        "idgcn",
        0.04,
        lambda0=Hyperparameter(Weight, [10.0, 100.0], paper=_DECADES),
        lambda1=Hyperparameter(Weight, 0.001, [0.001, 0.01], _DECADES),
        lambda2=Hyperparameter(Weight, 0.25, [0.25, 0.5], [n / 4 for n in range(1, 9)]),
        gamma=Hyperparameter(Weight, 0.01),
        graph_learning_rate=Hyperparameter(Positive, 0.001),
        gcn_input=Hyperparameter(Literal["x", "xw"], "x"),
    ).fixing("IDGCN", penalty="l21"),
    ranker=True,
)
_GRAPH_MATCHING = Preset(
    "Graph matching",
    "multikernel",
    (NESTED_CV,),
    2e-4,
    {
        "lambda1": Hyperparameter(
            Fraction,
            [0.05, 0.2],
            [0.01, 0.05, 0.15, 0.5],
            [0.01, 0.015, 0.024, 0.037, 0.057, 0.088, 0.14, 0.21, 0.32, 0.5],
        ),
        "lambda2": Hyperparameter(Weight, 0.1, paper=[0.01, 0.1, 1.0]),
        "lambda3": Hyperparameter(Weight, 0.1, [0.01, 0.05, 0.2, 1.0], [0.01, 0.03, 0.1, 0.3, 1.0]),
        "beta": Hyperparameter(Share, [n / 10 for n in range(11)]),
        "beta_subcortical": Hyperparameter(Share, [0.0, 1 / 3, 2 / 3]),
        "C": Hyperparameter(Positive, 1.0),
    },
    selects=True,
)
_LASSO = {"lambda2": 0.0, "lambda3": 0.0}

PRESETS = {
    "idgcn": _IDGCN,
    "idgcn-plus": Preset(
        "IDGCN-plus",
        "idgcn_plus",
        (LABEL_RATIO,),
        0.008,
        {
            "shrinkage": Hyperparameter(Positive, 100.0, [60.0, 250.0], [30.0, 100.0, 300.0]),
            "focus": Hyperparameter(Share, [0.0, 1.0], paper=[0.0, 0.5, 1.0]),
            "symmetry": Hyperparameter(Share, 0.0, [0.0, 0.8], [0.0, 0.5, 0.9]),
            "self_training": Hyperparameter(Share, 1.0),
            "learning_rate": Hyperparameter(Positive, 0.1),
            "graph_learning_rate": Hyperparameter(Weight, 0.03),
            "max_epochs": Hyperparameter(Count, 100),
            "patience": Hyperparameter(Count, 10),
        },
        traits=_IDGCN.traits,
        ranker=True,
    ),
    "idgcn-np": _ablation("IDGCN without pre-classification", lambda2=0.0),
    "idgcn-ni": _ablation("IDGCN without the sparse loss", lambda0=0.0, lambda1=0.0),
    "idgcn-l2": _ablation("IDGCN with an L2 penalty", penalty="l2"),
    "gcn": _graph_model(
        "GCN",
        "gcn",
        0.006,
        **_KIPF | {"hidden": Hyperparameter(Count, 16, [16, 32], [16, 32, 64])},
        weight_decay=_DECAY,
    ),
    "glcn": _graph_model(
        "GLCN",
        "glcn",
        0.04,
        projection=Hyperparameter(Count, 70),
        lambda0=Hyperparameter(Weight, [0.001, 0.01], paper=[0.001, 0.01, 0.1]),
        gamma=Hyperparameter(Weight, 0.01, paper=[0.01, 0.1, 1.0]),
        weight_decay=Hyperparameter(Weight, 1e-4, [1e-4, 1e-2]),
    ),
    "agnn": _graph_model(
        "AGNN",
        "agnn",
        0.02,
        **_KIPF,
        weight_decay=replace(_DECAY, quick=5e-4, standard=_DECAY.quick),
        steps=Hyperparameter(Count, [1, 2], paper=[1, 2, 3]),
    ),
    "rfslda": Preset(
        "RFS-LDA",
        "rfslda",
        (LABEL_RATIO,),
        0.04,
        {
            "lambda1": Hyperparameter(Positive, 1.0),
            "lambda2": Hyperparameter(Positive, 100.0, [10.0, 100.0], [1.0, 10.0, 100.0]),
            "lambda3": Hyperparameter(Positive, [0.01, 0.1], paper=[0.01, 0.1, 1.0]),
            "gamma": Hyperparameter(Positive, 1.0),
        },
        traits={"output": "decisions", "transductive": True},
        ranker=True,
    ),
    "anova": Preset(
        "ANOVA",
        "anova",
        (LABEL_RATIO,),
        0.01,
        traits={"output": "ranking"},
        ranker=True,
        frozen=False,
    ),
    "lasso-ct": _selector("LASSO (thickness)", "thickness", **_LASSO),
    "lasso-gmv": _selector("LASSO (volume)", "volume", **_LASSO),
    "gm-ct": _selector("Graph matching (thickness)", "thickness"),
    "gm-gmv": _selector("Graph matching (volume)", "volume"),
    "lasso-com": _selector("LASSO (multi-kernel)", "several", **_LASSO),
    "gm-concat": _selector(
        "Graph matching (equal kernels)", "several", beta=0.5, beta_subcortical=1 / 3
    ),
    "gm-com": _selector("Graph matching (multi-kernel)", "several"),
    "logistic": Preset("Logistic regression", "logistic", _BOTH, 0.003, _C),
    "svm": Preset("Linear SVM", "svm", _BOTH, 0.003, _C, traits={"output": "decisions"}),
    "demographics": Preset(
        "Age and sex alone",
        "logistic",
        _BOTH,
        0.001,
        _C,
        traits={"inputs": "demographics"},
        frozen=False,
    ),
}

SENSITIVITY = {
    "lambda0": Hyperparameter(Weight, [0.001, 1000.0], _DECADES),
    "lambda1": Hyperparameter(Weight, [0.001, 1000.0], _DECADES),
    "lambda2": Hyperparameter(Weight, [0.25, 2.0], [n / 4 for n in range(1, 9)]),
}


def classifier_preset(name: str) -> Preset:
    """Any scikit-learn classifier. It is not frozen, as only a pickle could hold it."""
    return Preset(name, "classifier", _BOTH, 0.05, traits={"output": "either"}, frozen=False)
