"""Alzheimer's disease classification and region ranking from structural MRI features."""

from importlib import import_module
from typing import Any

_HOMES = {
    "AGNN": "estimators.graph",
    "FusionClassifier": "estimators.fusion",
    "FusionRegressor": "estimators.fusion",
    "FusionSurvival": "estimators.fusion",
    "GCN": "estimators.graph",
    "GLCN": "estimators.graph",
    "IDGCN": "estimators.graph",
    "RFSLDA": "estimators.rfslda",
    "GraphMatchingSelector": "estimators.graph_matching",
    "MultiKernelSVC": "estimators.multikernel",
    "predict": "prediction.predict",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, as torch and scikit-learn take seconds to load."""
    if name not in _HOMES:
        raise AttributeError(f"module 'adgraph' has no attribute {name!r}")
    return getattr(import_module(f"adgraph.{_HOMES[name]}"), name)
