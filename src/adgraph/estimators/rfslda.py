"""Robust feature-sample linear discriminant analysis, for scikit-learn."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from adgraph.estimators.checks import (
    ClassWeight,
    check_parameters,
    encode_labels,
    is_labelled,
    weights_in_parts,
)
from adgraph.methods.interface import Compute, Data, Floats, Split
from adgraph.methods.rfslda import declared, rfslda


@dataclass(eq=False, repr=False)
class RFSLDA(ClassifierMixin, BaseEstimator):
    """Semi-supervised sparse LDA on features that robust PCA has denoised (Adeli et al. 2015).

    As in `sklearn.semi_supervised`, the label -1 marks an unlabelled subject. X (N, d) is z-scored
    over all subjects and split into D + E. With T the one-hot labels, each over the root of its
    class's size, and i running over the labelled subjects, `fit` minimises

        eta/2 sum_i |t_i - [d_i, 1] beta| + |D|_* + l1 |E|_1 + l2 (|beta|_1 + gamma |beta|_F^2)

    Parameters
    ----------
    lambda1 : float
        l1 = lambda1 / sqrt(min(N, d)). Lower values treat more cells as errors.
    lambda2 : float
        l2 = lambda2 / sqrt(d). Higher values keep fewer features; try 1 to 100.
    lambda3 : float
        eta = lambda3 |X|_* / |T|_F^2, the weight of the labels; try 0.01 to 1.
    gamma : float
        The weight of the ridge term beside the sparse one.
    class_weight : "balanced", None or dict
        The classes' weights in the first term.

    Attributes
    ----------
    classes_ : (classes,)
    transduction_ : (N,)
        The class predicted for each subject given to `fit`.
    coef_ : (classes, d)
        The discriminant, on z-scored and denoised features.
    intercept_ : (classes,)
    feature_importances_ : (d,)
        The norm of each feature's row of beta.
    """

    lambda1: float = declared.RFSLDA.defaults["lambda1"]
    lambda2: float = declared.RFSLDA.defaults["lambda2"]
    lambda3: float = declared.RFSLDA.defaults["lambda3"]
    gamma: float = declared.RFSLDA.defaults["gamma"]
    class_weight: ClassWeight = "balanced"

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_parameters(self, declared.RFSLDA)
        features, given = validate_data(self, X, y, dtype=np.float64)
        train = is_labelled(given)
        self.classes_, labels = encode_labels(given, train)
        self.scaler_ = StandardScaler().set_output(transform="default").fit(features)
        data = Data(self.scaler_.transform(features), len(self.classes_))
        weights = weights_in_parts(self.class_weight, given, train)
        split = Split(labels, train, np.zeros_like(train), weights, seed=0)
        fits = rfslda.fit_grid(data, [split], [self.get_params()], Compute(keep_state=True))
        assert fits.states is not None
        assert fits.importance is not None
        self._state = fits.states[0][0]
        self.coef_, self.intercept_ = self._state["weights"], self._state["bias"]
        self.feature_importances_ = fits.importance[0, 0]
        self.transduction_ = self.classes_[fits.scores[0, 0].argmax(axis=1)]
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """(subjects,), positive for `classes_[1]`; with more classes, (subjects, classes)."""
        scores = self._denoised_scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Classify new subjects, each denoised alone against the fitted cohort."""
        best = self._denoised_scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _denoised_scores(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float64, reset=False)
        return rfslda.score_new(self._state, self.get_params(), self.scaler_.transform(features))
