"""The multi-kernel support vector machine, for scikit-learn."""

import warnings
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from adgraph.estimators.checks import ClassWeight, check_parameters, encode_labels
from adgraph.methods.calibration import Calibration, fit_calibration
from adgraph.methods.interface import Floats, Ints, Mask
from adgraph.methods.matching.declared import GM_COM
from adgraph.methods.matching.kernels import fuse
from adgraph.methods.matching.support_vectors import TOLERANCE, class_scores, classify
from adgraph.params import Positive

_FOLDS = 5


@dataclass(eq=False, repr=False)
class MultiKernelSVC(ClassifierMixin, BaseEstimator):
    """A support vector machine on a weighted sum of linear kernels, one for each feature type.

    For X (subjects, features), whose type t has the d_t columns X_t, the kernel is

        K = sum_t beta_t X_t X_t' / d_t

    and `fit` minimises |f|_K^2 / 2 + C sum_i max(0, 1 - y_i (f(x_i) + b)). With more than two
    classes, one machine for each pair votes. Features are not scaled here: z-score them first.

    Parameters
    ----------
    types : (features,) or None
        Each column's type, such as "volume". None makes all columns one type.
    beta : float, (types,) or None
        The types' shares, in the order in which they first appear in `types`. One number is the
        first type's share of two. None gives equal shares.
    C : float
        The cost of a margin violation.
    selector : feature selector or None
        Such as `GraphMatchingSelector`. It is fitted to each type on its own, with two classes
        coded 0 and 1. A type of which it keeps nothing leaves its share to the others.
    class_weight : "balanced", None or dict
        Multiplies C for each class.
    probability : bool
        Whether `fit` also calibrates `predict_proba`, on five folds. False makes it faster.
    tol : float
        The stopping tolerance, as in `sklearn.svm.SVC`.

    Attributes
    ----------
    classes_ : (classes,)
    support_ : (features,)
        Whether the selector kept each feature.
    coef_ : (pairs of classes, features)
        Positive towards the later class of the pair.
    intercept_ : (pairs of classes,)
    """

    types: Any = None
    beta: Any = None
    C: Positive = GM_COM.defaults["C"]
    _: KW_ONLY
    selector: Any = None
    class_weight: ClassWeight = "balanced"
    probability: bool = True
    tol: Positive = TOLERANCE

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_parameters(self)
        features, given = validate_data(self, X, y, dtype=np.float64)
        self.classes_, labels = encode_labels(given, np.ones(len(given), bool))
        kept = self._type_masks()
        shares = self._shares(len(kept))
        if self.selector is not None:
            # Class numbers have no order, so a selector that regresses on them is given names.
            target = labels if len(self.classes_) == 2 else labels.astype(str)
            for columns in kept:
                selector = clone(self.selector).fit(features[:, columns], target)
                columns[columns.copy()] = selector.get_support()
        self.support_, present = kept.any(axis=0), kept.any(axis=1)
        shares = np.where(present, shares if shares[present].any() else 1.0, 0)
        problem = np.array([[0, self.C, *(shares / (shares.sum() or 1))]])
        weights, mean = compute_sample_weight(self.class_weight, given), features.mean(axis=0)
        solve = partial(classify, labels=labels, n_classes=len(self.classes_), weights=weights)
        fitted = fuse(features - mean, kept, problem, solve, float(self.tol))
        if not fitted.converged[0]:
            message = "The SVM did not converge: z-score the features, or lower C."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.coef_, self.intercept_ = fitted.weights[0], fitted.bias[0] - fitted.weights[0] @ mean
        if self.probability:
            self._calibration = self._calibrated(features, given, labels, weights)
        return self

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: ArrayLike) -> Floats:
        """The decision values, scaled as they did out of fold. Classes weigh as in `fit`."""
        scores = self._scores(X)
        return np.exp(self._calibration.log_probabilities(scores))

    def decision_function(self, X: ArrayLike) -> Floats:
        """(subjects,), positive for `classes_[1]`; with more classes, (subjects, classes)."""
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _calibrated(self, X: Floats, y: NDArray[Any], labels: Ints, weights: Floats) -> Calibration:
        """A class of one subject leaves no fold to learn from, and so all probabilities equal."""
        scores, folds = (
            np.zeros((len(y), len(self.classes_))),
            min(_FOLDS, np.bincount(labels).min()),
        )
        for train, test in StratifiedKFold(folds).split(X, y) if folds > 1 else ():
            fitted = clone(self).set_params(probability=False).fit(X[train], y[train])
            scores[test] = fitted._scores(X[test])
        found = fit_calibration(scores, labels, weights / weights.mean(), offsets=False)
        # A slope of 0 would tie everyone, and so part the probabilities from `predict`.
        return Calibration(found.slope.clip(min=1e-3), found.offsets)

    def _scores(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float64, reset=False)
        return class_scores({"weights": self.coef_, "bias": self.intercept_}, features)

    def _type_masks(self) -> Mask:
        n = self.n_features_in_
        types = np.zeros(n) if self.types is None else np.asarray(self.types)
        if types.shape != (n,):
            raise ValueError(f"types must name each of the {n} features, got shape {types.shape}.")
        return np.array([types == name for name in dict.fromkeys(types.tolist())])

    def _shares(self, n_types: int) -> Floats:
        shares = np.ones(n_types) if self.beta is None else np.asarray(self.beta, dtype=float)
        if shares.ndim == 0:
            shares = np.array([shares, 1 - shares]) if n_types > 1 else np.ones(1)
        if shares.shape != (n_types,) or shares.min() < 0 or not 0 < shares.sum() < np.inf:
            raise ValueError(
                f"beta must give each of the {n_types} types a share, none negative and not all "
                f"zero, got {self.beta!r}."
            )
        return shares
