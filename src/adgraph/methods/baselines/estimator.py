"""Any scikit-learn estimator: a setting holds its dotted name, `estimator`, and its parameters.

A classifier predicts classes, a regressor numbers, and a model of scikit-survival's kind events.
"""

import inspect
import pkgutil
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.utils.validation import has_fit_parameter

from adgraph.errors import NotApplicable, StudyError
from adgraph.methods.interface import Compute, Data, Fits, Floats, Ints, Setting, Split, State
from adgraph.params import CLASS, EVENT, NUMBER

# A forest gives probabilities of exactly zero, and one such error would make a log loss infinite.
_LEAST_PROBABILITY = 1e-15
_SURVIVAL = np.dtype([("event", bool), ("time", float)])


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    kind = EVENT if data.horizons.size else NUMBER if splits[0].values.size else CLASS
    if any(_kind_of(build(setting)) != kind for setting in settings):
        raise NotApplicable(f"it does not predict a {kind}")
    outputs = {"n_classes": data.n_classes, "horizons": data.horizons}
    width = data.horizons.size or data.n_classes
    scores = np.empty((len(splits), len(settings), len(data.features), width))
    states: list[list[State]] = [[] for _ in splits]
    for row, split in enumerate(splits):
        for column, setting in enumerate(settings):
            try:
                state = {"estimator": _fit(data, split, setting), **outputs}
                scores[row, column] = score_new(state, setting, data.features)
            except ValueError as error:
                raise StudyError(
                    f"params.yaml: {setting['estimator']} failed on {split.train.sum()} training "
                    f"subjects. Change its parameters. It says: {error}"
                ) from error
            if compute.keep_state:
                states[row].append(state)
            compute.progress(1)
    return Fits(scores, states=states if compute.keep_state else None)


def score_new(state: State, setting: Setting, features: Floats) -> Floats:
    """A classifier gives log-probabilities where it has them, or else its decision values."""
    estimator = state["estimator"]
    if _kind_of(estimator) == NUMBER:
        return np.asarray(estimator.predict(features)).reshape(-1, 1)
    if _kind_of(estimator) == EVENT:
        curves = estimator.predict_survival_function(features, return_array=True)
        reached = np.searchsorted(estimator.unique_times_, state["horizons"], "right")
        free = np.column_stack([np.ones(len(curves)), curves])[:, reached]
        return np.asarray(np.log(-np.log(free.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))))
    if hasattr(estimator, "predict_proba"):
        seen = np.log(np.maximum(estimator.predict_proba(features), _LEAST_PROBABILITY))
    elif hasattr(estimator, "decision_function"):
        seen = estimator.decision_function(features)
        seen = np.column_stack([-seen, seen]) if seen.ndim == 1 else seen
    else:
        seen = estimator.predict(features)[:, None] == estimator.classes_
    scores = np.full((len(features), state["n_classes"]), np.log(_LEAST_PROBABILITY))
    scores[:, estimator.classes_] = seen
    return scores


def has_probabilities(setting: Setting) -> bool:
    """Whether the setting's scores are log-probabilities."""
    return hasattr(build(setting), "predict_proba")


def build(setting: Setting) -> Any:
    """The unfitted estimator that a setting names."""
    parameters = dict(setting)
    name = parameters.pop("estimator")
    no_estimator = StudyError(
        f"params.yaml: estimator {name!r} is not a scikit-learn classifier, regressor or model "
        "with survival curves. Give the full name of one, such as "
        "sklearn.ensemble.RandomForestClassifier."
    )
    try:
        kind = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise no_estimator from error
    if not (isinstance(kind, type) and issubclass(kind, BaseEstimator)):
        raise no_estimator
    allowed = list(inspect.signature(kind).parameters)
    if unknown := [key for key in parameters if key not in allowed]:
        raise StudyError(*(_unknown_parameter(name, key, allowed) for key in unknown))
    try:
        estimator = kind(**parameters)
    except TypeError as error:
        raise StudyError(f"params.yaml: {name} needs more parameters: {error}") from error
    if not _kind_of(estimator):
        raise no_estimator
    if parameters.get("decision_function_shape") == "ovo":
        estimator.set_params(decision_function_shape="ovr")  # The same fit, scored by class.
    return estimator


def _kind_of(estimator: Any) -> str | None:
    if hasattr(estimator, "predict_survival_function"):
        return EVENT
    return CLASS if is_classifier(estimator) else NUMBER if is_regressor(estimator) else None


def _unknown_parameter(name: str, key: str, allowed: list[str]) -> str:
    close = get_close_matches(key, allowed, n=1)
    mend = f"Did you mean {close[0]!r}?" if close else f"It has: {', '.join(allowed)}."
    return f"params.yaml: {name} has no parameter {key!r}. {mend}"


def _fit(data: Data, split: Split, setting: Setting) -> Any:
    estimator = build(setting)
    if "random_state" in estimator.get_params() and setting.get("random_state") is None:
        estimator.set_params(random_state=int(split.seed) % 2**32)
    rows: Ints = np.flatnonzero(split.train)
    options = {}
    # A classifier that was given class weights of its own must not be weighted twice.
    if np.ptp(split.weights[rows]) > 0 and setting.get("class_weight") is None:
        if has_fit_parameter(estimator, "sample_weight"):
            options["sample_weight"] = split.weights[rows]
        else:
            rows = _repeated_by_weight(rows, split)
    targets = split.values[rows] if split.values.size else split.labels[rows]
    if data.horizons.size:
        targets = np.rec.fromarrays([split.labels[rows] == 0, targets], dtype=_SURVIVAL)
    return estimator.fit(data.features[rows], targets, **options)


def _repeated_by_weight(rows: Ints, split: Split) -> Ints:
    """Each row at least once, and as often as its weight says, rounded so that the totals hold."""
    rows = rows[np.argsort(split.labels[rows], kind="stable")]
    totals = np.rint(np.cumsum(split.weights[rows] / split.weights[rows].min())).astype(int)
    return np.sort(np.repeat(rows, np.diff(totals, prepend=0)))
