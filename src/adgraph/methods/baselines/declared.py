"""The linear baselines, ANOVA, and the user's own estimators."""

from typing import Any

from adgraph.methods.method import LABEL_RATIO, MULTIMODAL, NESTED_CV, InPaper, Method, Parameter
from adgraph.params import EVENT, NUMBER, Positive

_EVERYWHERE = (LABEL_RATIO, NESTED_CV, MULTIMODAL)
_RIDGE, _COX = "adgraph.methods.baselines.ridge", "adgraph.methods.baselines.cox"
ANOVA = Method(
    name="anova",
    label="ANOVA",
    module="adgraph.methods.baselines.anova",
    experiments=(LABEL_RATIO,),
    output="ranking",
    ranker=True,
    frozen=False,
    look=5,
    paper=InPaper(ranker=True, regions=44),
)
LOGISTIC = Method(
    name="logistic",
    label="Logistic regression",
    module="adgraph.methods.baselines.logistic",
    experiments=_EVERYWHERE,
    seconds_per_fit=0.003,
    parameters={"C": Parameter(Positive, 0.1, [0.01, 0.1], [0.001, 0.01, 0.1, 1.0])},
    other_outcomes={
        NUMBER: {"module": _RIDGE, "label": "Ridge regression"},
        EVENT: {"module": _COX, "label": "Penalised Cox model"},
    },
    look=-1,
    notes=("The linear baselines are in neither paper.",),
)
SVM = LOGISTIC.but(
    name="svm",
    label="Linear SVM",
    module="adgraph.methods.baselines.svm",
    experiments=(LABEL_RATIO, NESTED_CV),
    output="decisions",
    other_outcomes={},
    look=-2,
)
DEMOGRAPHICS = LOGISTIC.but(
    name="demographics",
    label="Age and sex alone",
    inputs="demographics",
    seconds_per_fit=0.001,
    frozen=False,
    other_outcomes={
        NUMBER: {"module": _RIDGE, "label": "Demographics alone"},
        EVENT: {"module": _COX},
    },
    look=-3,
)
LINEAR = (LOGISTIC, SVM, DEMOGRAPHICS)


def own_estimator(name: str, grid: dict[str, list[Any]]) -> Method:
    """Any scikit-learn estimator. It is not frozen, as only a pickle could hold it."""
    return Method(
        name=name,
        label=name,
        module="adgraph.methods.baselines.estimator",
        grid=grid,
        experiments=_EVERYWHERE,
        output="either",
        other_outcomes={NUMBER: {}, EVENT: {}},
        seconds_per_fit=0.05,
        frozen=False,
    )
