"""Feature selection by high-order graph matching, for scikit-learn."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from adgraph.estimators.checks import check_parameters
from adgraph.methods.interface import Mask
from adgraph.methods.matching.declared import GM_COM
from adgraph.methods.matching.graph_matching import (
    MAX_STEPS,
    centre,
    largest_lambda1,
    matching_terms,
    select,
)
from adgraph.methods.matching.kernels import standardise
from adgraph.params import Count, Positive, Weight


@dataclass(eq=False, repr=False)
class GraphMatchingSelector(SelectorMixin, BaseEstimator):
    """Keep the features of a sparse regression that preserves the targets' geometry.

    X (N, features) and Y (N, targets) are centred, and not scaled. With P = XW, `fit` minimises

        |P - Y|_F^2 + lambda1 |W|_1 + lambda2 B / N + lambda3 T / N^2

        B = sum_ij |(y_i - y_j) - (p_i - p_j)|^2
        T = sum_ijk ((y_i - y_j)'(y_j - y_k) - (p_i - p_j)'(p_j - p_k))^2

    With lambda3 = 0 this is `Lasso(alpha=lambda1 / (2N (1 + 2 lambda2)))`. Otherwise it is not
    convex, and the result is the stationary point that descent from W = 0 reaches.

    Parameters
    ----------
    lambda1 : float
        Sparsity, as an absolute weight. Useful values are 0.01 to 0.5 of `lambda1_max_`.
    lambda2 : float
        The weight of pairs of subjects.
    lambda3 : float
        The weight of triples. T grows with the fourth power of Y's scale: 0.01 to 1 suits
        z-scored targets.
    relative : bool
        True selects as the pipeline does: Y is z-scored, and `lambda1` is a fraction of
        `lambda1_max_`, as it is in params.yaml.
    tol : float
        The size of the proximal gradient at which to stop, relative to the gradient at zero.
    max_iter : int
        The most proximal gradient steps to take.

    Attributes
    ----------
    coef_ : (targets, features)
        W transposed. A feature is kept if any of its coefficients is not zero.
    intercept_ : (targets,)
    lambda1_max_ : float
        The least lambda1 that selects nothing.
    objective_ : float
    n_iter_ : int
    """

    lambda1: Weight = 1.0
    lambda2: Weight = GM_COM.defaults["lambda2"]
    lambda3: Weight = GM_COM.defaults["lambda3"]
    _: KW_ONLY
    relative: bool = False
    tol: Positive = 1e-9
    max_iter: Count = MAX_STEPS

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to y, (N,) or (N, targets). Numbers are used as they are; text is one-hot encoded."""
        check_parameters(self)
        features, targets = validate_data(self, X, y, dtype=np.float64, multi_output=True)
        if targets.ndim == 1 and isinstance(targets[0], str):
            targets = LabelBinarizer().fit_transform(targets)
        n, ones = len(features), np.ones(len(features))
        targets = check_array(targets.reshape(n, -1), dtype=np.float64, input_name="y")
        targets = standardise(targets, ones) if self.relative else targets
        x, t = centre(features, ones), centre(targets, ones)

        scale = 1 + 2 * self.lambda2
        self.lambda1_max_ = scale * largest_lambda1(x, t, ones)
        sparsity = self.lambda1 * (self.lambda1_max_ if self.relative else 1)
        lambda1, lambda3 = np.array([[sparsity], [self.lambda3]]) / scale
        found = select(x, t, ones, lambda1, lambda3, float(self.tol), int(self.max_iter))
        if not found.converged[0]:
            message = f"Graph matching did not converge in {self.max_iter} steps: raise max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.coef_, self.n_iter_ = found.coefficients[0], int(found.steps[0])
        self.intercept_ = targets.mean(axis=0) - self.coef_ @ features.mean(axis=0)
        pairs, triples = matching_terms(x @ self.coef_.T, t)
        matching = self.lambda2 * pairs / n + self.lambda3 * triples / n**2
        self.objective_ = n * found.errors[0] + sparsity * np.abs(self.coef_).sum() + matching
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return np.asarray(self.coef_.any(axis=0))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
