"""Fusion, for scikit-learn."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from adgraph.estimators.checks import ClassWeight, check_parameters, encode_labels, weights_in_parts
from adgraph.gaps import Filling, scaling
from adgraph.methods.fusion import fusion
from adgraph.methods.fusion.declared import FUSION
from adgraph.methods.interface import Compute, Data, Floats, Split
from adgraph.methods.splitwise import affine


@dataclass(eq=False, repr=False)
class FusionClassifier(ClassifierMixin, BaseEstimator):
    """A Gaussian process with one linear kernel for each block of features, and learned weights.

    For X (subjects, features), whose block b has the d_b z-scored columns X_b, the kernel is

        K = sum_b w_b X_b X_b' / d_b + noise

    and the weights maximise the marginal likelihood of the class indicators. X may hold NaN: a gap
    is filled from the subject's other features. Nothing needs tuning or scaling.

    Parameters
    ----------
    blocks : (features,) or None
        Each column's block, such as "thickness" or "csf". None makes all columns one block.
    prior_sd : float
        The prior SD of each log weight, around equal shares.
    class_weight : "balanced", None or dict
        The probabilities refer to the classes' shares of the weight.

    Attributes
    ----------
    classes_ : (classes,)
    block_weights_ : dict
        Each block's share of the kernel.
    feature_importances_ : (features,)
        Each feature's part in the explained variance, or 0 if it only cancels noise.
    coef_, intercept_ : (classes, features), (classes,)
        They turn z-scores into logits.
    """

    blocks: Any = None
    _: KW_ONLY
    prior_sd: float = FUSION.defaults["prior_sd"]
    class_weight: ClassWeight = "balanced"

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_parameters(self, FUSION)
        features, given = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        everyone, count = np.ones(len(given), bool), features.shape[1]
        self.classes_, labels = encode_labels(given, everyone)
        blocks = np.full(count, "all") if self.blocks is None else np.asarray(self.blocks)
        if blocks.shape != (count,):
            raise ValueError(
                f"blocks must name each of the {count} features, got shape {blocks.shape}."
            )
        self.mean_, self.scale_ = scaling(features, features)
        z_scores = (features - self.mean_) / self.scale_
        self._filling = Filling.of_factors(Filling(z_scores).factors)  # which keeps no subject
        data = Data(self._filling.apply(z_scores), len(self.classes_), types=blocks)
        weights = weights_in_parts(self.class_weight, given, everyone)
        split, setting = Split(labels, everyone, ~everyone, weights, 0), {"prior_sd": self.prior_sd}
        fits = fusion.fit_grid(data, [split], [setting], Compute(keep_state=True))
        assert fits.states is not None
        assert fits.importance is not None
        state, self.feature_importances_ = fits.states[0][0], fits.importance[0, 0]
        self.coef_, self.intercept_ = state["weights"], state["bias"]
        self.block_weights_ = dict(
            zip(np.unique(blocks).tolist(), state["shares"].tolist(), strict=True)
        )
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        return np.asarray(softmax(self._logits(X), axis=1))

    def decision_function(self, X: ArrayLike) -> Floats:
        """(subjects,) log-odds of `classes_[1]`; with more classes, (subjects, classes) logits."""
        logits = self._logits(X)
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self._logits(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _logits(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        features = validate_data(
            self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False
        )
        filled = self._filling.apply((features - self.mean_) / self.scale_)
        return affine({"weights": self.coef_, "bias": self.intercept_}, filled)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
