"""Fusion, for scikit-learn."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from adgraph.data.outcome import Events
from adgraph.data.visits import person_weights
from adgraph.estimators.checks import (
    ClassWeight,
    check_parameters,
    encode_labels,
    read_follow_up,
    weights_in_parts,
)
from adgraph.gaps import Filling, scaling
from adgraph.methods.fusion import fusion, regression, survival
from adgraph.methods.fusion.declared import FUSION
from adgraph.methods.fusion.learning import Learned, Rows
from adgraph.methods.hazards import risk
from adgraph.methods.interface import Floats, Ints
from adgraph.methods.splitwise import affine
from adgraph.scoring.censoring import concordant_pairs

_PARAMETERS = """
    X may hold NaN: a gap is filled from the subject's other features. Nothing needs tuning or
    scaling. If rows are visits, give `fit` each row's person as `people`: each then weighs the
    same.

    Parameters
    ----------
    blocks : (features,) or None
        Each column's block, such as "thickness" or "csf". None makes all columns one block.
    prior_sd : float
        The prior SD of each block's log weight, around equal shares.

    Attributes
    ----------
    block_weights_ : dict
        Each block's share of the kernel.
    feature_importances_ : (features,)
        Each feature's part in the explained variance, or 0 if it only cancels noise.
    mean_, scale_ : (features,)
        They turn X into the z-scores to which `coef_` applies.
"""
_ANY_GAP: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


@dataclass(eq=False, repr=False)
class _Fusion(BaseEstimator):
    blocks: Any = None
    _: KW_ONLY
    prior_sd: float = FUSION.defaults["prior_sd"]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = f"{cls.__doc__ or ''}{_PARAMETERS}"

    def _rows(
        self, features: Floats, people: ArrayLike | None, labels: Ints, values: Floats
    ) -> Rows:
        check_parameters(self, FUSION)
        check_consistent_length(features, labels, people)
        if self._blocks.shape != (self.n_features_in_,):
            raise ValueError(
                f"blocks must name each of the {self.n_features_in_} features, got shape "
                f"{self._blocks.shape}."
            )
        own = np.arange(len(features)) if people is None else np.asarray(people)
        own = np.unique(own, return_inverse=True)[1]
        weights, blocks = person_weights(own), np.unique(self._blocks, return_inverse=True)[1]
        self.mean_, self.scale_ = scaling(features, features, weights)
        z_scores = (features - self.mean_) / self.scale_
        self._filling = Filling.of_factors(Filling(z_scores, weights).factors)  # keeps no subject
        filled = self._filling.apply(z_scores)
        return Rows(filled, blocks, labels, values, weights, own, self.prior_sd)

    def _keep(self, learned: Learned) -> None:
        self._state, self.feature_importances_ = learned.state, learned.importance
        names, shares = np.unique(self._blocks).tolist(), self._state["shares"].tolist()
        self.block_weights_ = dict(zip(names, shares, strict=True))

    @property
    def _blocks(self) -> NDArray[Any]:
        return (
            np.full(self.n_features_in_, "all") if self.blocks is None else np.asarray(self.blocks)
        )

    def _z_scores(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        features = validate_data(self, X, reset=False, **_ANY_GAP)
        return self._filling.apply((features - self.mean_) / self.scale_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class FusionClassifier(ClassifierMixin, _Fusion):
    """A Gaussian process with one linear kernel for each block of features, and learned weights.

    For X (subjects, features), whose block b has the d_b z-scored columns X_b, the kernel is

        K = sum_b w_b X_b X_b' / d_b + noise

    and the weights maximise the marginal likelihood of the class indicators. `coef_` (classes,
    features) and `intercept_` give the logits. The probabilities refer to the classes' shares of
    the weight under `class_weight`, which is "balanced", None or a dict.
    """

    class_weight: ClassWeight = "balanced"

    def fit(self, X: ArrayLike, y: ArrayLike, people: ArrayLike | None = None) -> Self:
        features, given = validate_data(self, X, y, **_ANY_GAP)
        everyone = np.ones(len(given), bool)
        self.classes_, labels = encode_labels(given, everyone)
        rows = self._rows(features, people, labels, np.empty(0))
        if self.class_weight == "balanced":
            weights = rows.weights / np.bincount(labels, rows.weights)[labels]
        else:
            weights = rows.weights * weights_in_parts(self.class_weight, given, everyone)
        rows = replace(rows, weights=weights * rows.weights.sum() / weights.sum())
        self._keep(fusion.learn(rows, len(self.classes_)))
        self.coef_, self.intercept_ = self._state["weights"], self._state["bias"]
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
        z_scores = self._z_scores(X)
        return affine(self._state, z_scores)


@dataclass(eq=False, repr=False)
class FusionRegressor(RegressorMixin, _Fusion):
    """`FusionClassifier`'s Gaussian process, for a number.

    Its mean, `z_scores @ coef_ + intercept_`, is then bent by a rising curve of five straight
    pieces, which is fitted to each person's prediction from the others.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, people: ArrayLike | None = None) -> Self:
        features, values = validate_data(self, X, y, y_numeric=True, **_ANY_GAP)
        labels = np.zeros(len(values), int)
        self._keep(regression.learn(self._rows(features, people, labels, values.astype(float))))
        self.coef_, self.intercept_ = self._state["weights"][0], self._state["bias"].item()
        return self

    def predict(self, X: ArrayLike) -> Floats:
        z_scores = self._z_scores(X)
        return regression.predicted(self._state, z_scores)[:, 0]


@dataclass(eq=False, repr=False)
class FusionSurvival(_Fusion):
    """A Cox model with one ridge penalty for each block of features, and Efron's rule for ties.

    The penalties maximise the marginal likelihood, in Laplace's approximation. `coef_` has the logs
    of the hazard ratios for one SD. y gives each row's time, and whether the event happened then:
    as two columns in that order, or as scikit-survival's structured array. With `people`, each
    visit weighs half as much as the person's one before, as equal totals would reveal the future.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, people: ArrayLike | None = None) -> Self:
        features, outcome = validate_data(self, X, **_ANY_GAP), Events.of(*read_follow_up(y), 1)
        if not outcome.happened.any():
            raise ValueError("y has no event.")
        self.unique_times_ = np.unique(outcome.values)
        rows = self._rows(features, people, outcome.labels, outcome.values)
        rows = replace(rows, weights=outcome.weights(rows.people))
        self._keep(survival.learn(rows, self.unique_times_))
        self.coef_ = self._state["weights"]
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The log of the hazard ratio against the mean training subject. Higher is sooner."""
        return np.asarray(self._z_scores(X) @ self.coef_)

    def predict_risk(self, X: ArrayLike, times: ArrayLike) -> Floats:
        """(subjects, times), or (subjects,) for one time: the chance of the event by then."""
        scores, when = self.predict(X), np.asarray(times, float)
        if not np.all(when <= self.unique_times_[-1]):
            raise ValueError(f"Nobody was followed beyond the time {self.unique_times_[-1]:g}.")
        reached = np.searchsorted(self.unique_times_, when, "right")
        return risk(np.add.outer(scores, np.r_[-np.inf, self._state["bias"]][reached]))

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Harrell's C-index."""
        scores, outcome = self.predict(X), Events.of(*read_follow_up(y), 1)
        check_consistent_length(scores, outcome.values)
        pairs = concordant_pairs(outcome, scores, np.ones(len(scores)))
        return float(pairs.in_order.sum() / (pairs.compared.sum() or np.nan))
