"""What the estimators check: their parameters, and their labels."""

from dataclasses import fields
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ConfigDict, TypeAdapter, ValidationError
from sklearn.utils import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets

from adgraph.methods.interface import UNLABELLED, Floats, Ints, Mask
from adgraph.methods.method import Method

ClassWeight = Literal["balanced"] | dict[Any, Any] | None


def check_parameters(estimator: Any, method: Method | None = None) -> None:
    """Hold each field to the type that `method` declares for params.yaml, or else to its own."""
    declared = {name: each.kind for name, each in method.parameters.items()} if method else {}
    for field in fields(estimator):
        value = getattr(estimator, field.name)
        try:
            plain = value.item() if isinstance(value, np.generic) else value
            _adapter(declared.get(field.name, field.type)).validate_python(plain, strict=True)
        except ValidationError as error:
            allowed = (fault["msg"].removeprefix("Input should be ") for fault in error.errors())
            raise ValueError(
                f"The {field.name!r} parameter of {type(estimator).__name__} must be "
                f"{' or '.join(allowed)}. Got {value!r}."
            ) from None


def is_labelled(given: NDArray[Any]) -> Mask:
    # Among text labels, numpy turns -1 into text too.
    return ~np.isin(given.astype(str), ["-1", "-1.0"])


def encode_labels(given: NDArray[Any], labelled: Mask) -> tuple[NDArray[Any], Ints]:
    """The classes, and each subject's place among them."""
    check_classification_targets(given[labelled])
    labels = np.full(len(given), UNLABELLED)
    classes, labels[labelled] = np.unique(given[labelled], return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y needs labels of two classes or more, got {len(classes)} class(es).")
    return classes, labels


def read_follow_up(y: ArrayLike) -> tuple[Floats, Mask]:
    """The times and the events, from two columns or from fields of which one is boolean."""
    given = np.asarray(y)
    if names := given.dtype.names:
        in_order = sorted(names, key=lambda name: given.dtype[name].kind == "b")
        given = np.column_stack([given[name] for name in in_order])
    if given.ndim != 2 or given.shape[1] != 2:
        raise ValueError(f"y needs two columns, the time and the event. Got shape {given.shape}.")
    times, events = given.astype(float).T
    if (odd := ~np.isin(events, (0, 1))).any():
        raise ValueError(f"y's second column, the event, must be 0 or 1. Got {events[odd][0]:g}.")
    if (odd := ~(np.isfinite(times) & (times > 0))).any():
        raise ValueError(f"y's first column, the time, must be above 0. Got {times[odd][0]:g}.")
    return times, events == 1


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config=ConfigDict(arbitrary_types_allowed=True))


def weights_in_parts(class_weight: ClassWeight, given: NDArray[Any], *parts: Mask) -> Floats:
    """Weights that average 1 in each of the parts into which the labelled subjects fall."""
    weights, labelled = np.ones(len(given)), np.logical_or.reduce(parts)
    for part in filter(np.any, parts):
        # Balance each part by itself. A dict is checked against all the classes.
        basis = part if class_weight == "balanced" else labelled
        weights[part] = compute_sample_weight(class_weight, given[basis])[part[basis]]
        weights[part] /= weights[part].mean()
    return weights
