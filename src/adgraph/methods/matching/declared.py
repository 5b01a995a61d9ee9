"""The seven methods of Liu et al., with the scores of their Table 1."""

from typing import Annotated, Any

from pydantic import Field

from adgraph.methods.method import NESTED_CV, InPaper, Method, Parameter
from adgraph.params import NUMBER, Positive, Share, Weight

_PUBLISHED = {  # AD against NC, and MCI against NC
    "lasso-ct": ((82.42, 81.46, 83.38, 89.03), (72.23, 67.20, 77.25, 76.78)),
    "lasso-gmv": ((86.57, 85.00, 88.13, 92.20), (75.65, 71.70, 79.60, 79.30)),
    "gm-ct": ((85.10, 82.32, 87.88, 92.78), (75.25, 74.75, 75.76, 81.94)),
    "gm-gmv": ((88.89, 85.35, 92.42, 94.44), (77.76, 75.25, 80.30, 84.83)),
    "lasso-com": ((88.69, 88.23, 89.14, 93.93), (77.22, 73.45, 81.00, 80.82)),
    "gm-concat": ((90.59, 88.42, 92.76, 95.79), (80.15, 76.12, 84.18, 86.88)),
    "gm-com": ((92.17, 89.39, 94.95, 96.83), (81.57, 77.78, 85.35, 88.16)),
}
_NAMES = {"gm-concat": "Baseline", "gm-com": "Proposed"}
_PARAMETERS = {
    "lambda1": Parameter(
        Annotated[float, Field(gt=0, lt=1)],
        0.2,
        [0.05, 0.2],
        [0.01, 0.05, 0.15, 0.5],
        [0.01, 0.015, 0.024, 0.037, 0.057, 0.088, 0.14, 0.21, 0.32, 0.5],
    ),
    "lambda2": Parameter(Weight, 0.1, paper=[0.01, 0.1, 1.0]),
    "lambda3": Parameter(Weight, 0.1, None, [0.01, 0.05, 0.2, 1.0], [0.01, 0.03, 0.1, 0.3, 1.0]),
    "beta": Parameter(Share, 0.5, [n / 10 for n in range(11)]),
    "beta_subcortical": Parameter(Share, 0.0, [0.0, 1 / 3, 2 / 3]),
    "C": Parameter(Positive, 1.0),
}
_NOTES = (
    "In LASSO and graph matching, λ1 is a fraction of the value that selects nothing. Each linear "
    "kernel is divided by its number of features, and a feature type that selects nothing drops "
    "out.",
    "Graph matching's sums over pairs and triples are divided by N and N², so that one grid "
    "serves any cohort.",
)
_REGRESSION = {"module": "adgraph.methods.matching.multikernel_regression", "seconds_per_fit": 8e-4}
_LASSO = {"lambda2": 0.0, "lambda3": 0.0}


def _selector(name: str, label: str, inputs: str, look: int, **fixed: Any) -> Method:
    if inputs != "several":
        fixed |= {"beta": 0.5, "beta_subcortical": 0.0}
    tunes_kernels, lasso = "beta" not in fixed, "lambda3" in fixed
    scores = dict(zip([("AD", "NC"), ("MCI", "NC")], _PUBLISHED[name], strict=True))
    return Method(
        name=name,
        label=label,
        module="adgraph.methods.matching.multikernel",
        other_outcomes={NUMBER: _REGRESSION} if tunes_kernels else {},
        experiments=(NESTED_CV,),
        seconds_per_fit=2e-4 if tunes_kernels else 8e-4,
        parameters=_PARAMETERS,
        further_shares=("beta_subcortical",),
        output="decisions",
        inputs=inputs,
        selects=True,
        look=look,
        notes=_NOTES[:1] if lasso else _NOTES,
        paper=InPaper(
            proposed=not fixed,
            ranker=tunes_kernels,
            scores=scores,
            name=_NAMES.get(name, name.upper().replace("LASSO", "L")),
        ),
    ).fixing(**fixed)


GM_COM = _selector("gm-com", "Graph matching (multi-kernel)", "several", 0)
METHODS = (
    _selector("lasso-ct", "LASSO (thickness)", "thickness", 6, **_LASSO),
    _selector("lasso-gmv", "LASSO (volume)", "volume", 4, **_LASSO),
    _selector("gm-ct", "Graph matching (thickness)", "thickness", 5),
    _selector("gm-gmv", "Graph matching (volume)", "volume", 3),
    _selector("lasso-com", "LASSO (multi-kernel)", "several", 1, **_LASSO),
    _selector(
        "gm-concat",
        "Graph matching (equal kernels)",
        "several",
        2,
        beta=0.5,
        beta_subcortical=1 / 3,
    ),
    GM_COM,
)
