"""Alzheimer's disease classification and region ranking from structural MRI features."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # for editors
    from adgraph.estimators.fusion import FusionClassifier, FusionRegressor, FusionSurvival
    from adgraph.estimators.graph import AGNN, GCN, GLCN, IDGCN, IDGCNPlus
    from adgraph.estimators.graph_matching import GraphMatchingSelector
    from adgraph.estimators.multikernel import MultiKernelSVC
    from adgraph.estimators.rfslda import RFSLDA
    from adgraph.study.load import load
    from adgraph.study.predict import predict

__all__ = [
    "AGNN",
    "GCN",
    "GLCN",
    "IDGCN",
    "RFSLDA",
    "FusionClassifier",
    "FusionRegressor",
    "FusionSurvival",
    "GraphMatchingSelector",
    "IDGCNPlus",
    "MultiKernelSVC",
    "load",
    "predict",
]
_HOMES = {
    **dict.fromkeys(("FusionClassifier", "FusionRegressor", "FusionSurvival"), "estimators.fusion"),
    **dict.fromkeys(("AGNN", "GCN", "GLCN", "IDGCN", "IDGCNPlus"), "estimators.graph"),
    "GraphMatchingSelector": "estimators.graph_matching",
    "MultiKernelSVC": "estimators.multikernel",
    "RFSLDA": "estimators.rfslda",
    "load": "study.load",
    "predict": "study.predict",
}


def __getattr__(name: str) -> Any:
    """Import on first use, as torch and scikit-learn take seconds to load."""
    if name not in _HOMES:
        raise AttributeError(f"module 'adgraph' has no attribute {name!r}")
    return getattr(import_module(f"adgraph.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})
