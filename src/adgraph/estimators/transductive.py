"""What the graph estimators share: labels, early stopping, and scoring new subjects."""

from dataclasses import dataclass
from inspect import cleandoc
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from adgraph.estimators.checks import (
    ClassWeight,
    check_parameters,
    encode_labels,
    is_labelled,
    weights_in_parts,
)
from adgraph.methods.graph.declared import GCN
from adgraph.methods.graph.knn import knn_graph
from adgraph.methods.interface import Compute, Data, Floats, Ints, Mask, Split
from adgraph.methods.method import Method
from adgraph.params import Count

_NOT_SETTINGS = (
    "neighbours",
    "validation_fraction",
    "class_weight",
    "random_state",
    "device",
    "homologues",
)

_LAYER_DOCS = """
    hidden : int
        The number of hidden units.
    dropout : float
        The share of hidden units dropped in training.
    learning_rate, weight_decay : float
        Adam's step size and L2 decay.
"""
_SHARED_DOCS = """
    max_epochs, patience : int
        Training stops after `patience` epochs without a lower validation cross-entropy, or at
        `max_epochs`. The best epoch is kept.
    neighbours : int or None
        The k of the kNN graph A, built on the z-scored features. By default round(sqrt(n)).
    validation_fraction : float
        The share of each class's labels held out for stopping, unless `fit` is given a
        `validation_mask`. With no validation subjects, training runs for `max_epochs`.
    class_weight : "balanced", None or dict
        The classes' weights in the training and validation losses.
    random_state : int, RandomState or None
        Decides the validation subjects, the starting weights and the dropout masks.
    device : "auto", "cpu" or "cuda"

    Attributes
    ----------
    classes_ : (classes,)
    transduction_ : (n,)
        The class predicted for each subject given to `fit`, where -1 marks the unlabelled.
    label_distributions_ : (n, classes)
        Their class probabilities.
    validation_mask_ : (n,)
        The subjects whose labels chose the stopping epoch, and were not trained on.
    n_iter_, best_epoch_ : int
        The number of epochs run, and the one kept.
"""


@dataclass(kw_only=True, eq=False, repr=False)
class GraphClassifier(ClassifierMixin, BaseEstimator):
    """A graph model in the manner of `sklearn.semi_supervised`."""

    max_epochs: int = GCN.defaults["max_epochs"]
    patience: int = GCN.defaults["patience"]
    neighbours: Count | None = None
    validation_fraction: Annotated[float, Field(ge=0, lt=1)] = 0.2
    class_weight: ClassWeight = "balanced"
    random_state: int | np.random.RandomState | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"

    _method: ClassVar[Method]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        text = cleandoc(cls.__doc__ or "").replace("{layers}", cleandoc(_LAYER_DOCS))
        cls.__doc__ = text.replace("{shared}", cleandoc(_SHARED_DOCS))

    @ThreadpoolController().wrap(limits=1, user_api="blas")  # The products are small.
    def fit(self, X: ArrayLike, y: ArrayLike, validation_mask: ArrayLike | None = None) -> Self:
        """Learn from the graph of all rows of X, and from the labels in y that are not -1.

        `validation_mask` is True for the labelled subjects to stop by rather than train on.
        """
        check_parameters(self, self._method)
        features, given = validate_data(self, X, y, dtype=np.float64)
        split = self._split(given, validation_mask)
        self.scaler_ = StandardScaler().set_output(transform="default").fit(features)
        features = self.scaler_.transform(features)
        graph, pairs = knn_graph(features, self.neighbours), self._homologues()
        data = Data(features, len(self.classes_), graph, homologues=pairs)
        setting = {k: v for k, v in self.get_params().items() if k not in _NOT_SETTINGS}
        fits = self._method.model.fit_grid(
            data, [split], [setting], Compute(self.device, keep_state=True)
        )
        scores = fits.scores[0, 0].astype(np.float64)
        if not np.isfinite(scores).all():
            raise ValueError(f"{type(self).__name__} diverged. Lower its learning rate.")

        assert fits.states is not None
        assert fits.epochs is not None
        assert fits.best_epoch is not None
        self._state, self._setting = fits.states[0][0], setting
        self.label_distributions_ = softmax(scores, axis=1)
        self.transduction_ = self.classes_[scores.argmax(axis=1)]
        self.validation_mask_ = split.validation
        self.n_iter_, self.best_epoch_ = fits.epochs.item(), fits.best_epoch.item()
        if fits.importance is not None:
            self.feature_importances_ = fits.importance[0, 0].astype(np.float64)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Class probabilities of new subjects, each attached alone to the fitted graph.

        For the subjects that were given to `fit`, use `label_distributions_`.
        """
        check_is_fitted(self, "transduction_")
        features = self.scaler_.transform(validate_data(self, X, dtype=np.float64, reset=False))
        return softmax(self._method.model.score_new(self._state, self._setting, features), axis=1)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable class of each new subject."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of `predict` on the subjects who have a label."""
        labelled = is_labelled(np.ravel(y))
        weights = None if sample_weight is None else np.asarray(sample_weight)[labelled]
        truth = np.array(np.ravel(y)[labelled].tolist())
        return float(accuracy_score(truth, self.predict(X)[labelled], sample_weight=weights))

    def _homologues(self) -> Ints | None:
        return None

    def _split(self, given: NDArray[Any], validation_mask: ArrayLike | None) -> Split:
        labelled = is_labelled(given)
        self.classes_, labels = encode_labels(given, labelled)
        random = check_random_state(self.random_state)
        seed = random.randint(2**31 - 1)
        if validation_mask is None:
            validation = _hold_out(labels, self.validation_fraction, random)
        else:
            validation = _checked_mask(validation_mask, labelled)
        train = labelled & ~validation
        if untrained := np.setdiff1d(self.classes_, given[train]).tolist():
            raise ValueError(f"validation_mask leaves no training subject in {untrained}.")
        weights = weights_in_parts(self.class_weight, given, train, validation)
        return Split(labels, train, validation, weights, seed)


@dataclass(kw_only=True, eq=False, repr=False)
class LayeredClassifier(GraphClassifier):
    """A graph model with a hidden layer."""

    hidden: int = GCN.defaults["hidden"]
    dropout: float = GCN.defaults["dropout"]
    learning_rate: float = GCN.defaults["learning_rate"]
    weight_decay: float = GCN.defaults["weight_decay"]


def _hold_out(labels: Ints, fraction: float, random: np.random.RandomState) -> Mask:
    """This share of each class, rounded up, but never its last subject."""
    held_out = np.zeros(len(labels), dtype=bool)
    for label in range(labels.max() + 1):
        members = random.permutation(np.flatnonzero(labels == label))
        held_out[members[: min(int(np.ceil(fraction * len(members))), len(members) - 1)]] = True
    return held_out


def _checked_mask(validation_mask: ArrayLike, labelled: Mask) -> Mask:
    mask = np.array(validation_mask)
    if mask.dtype != bool or mask.shape != labelled.shape:
        raise ValueError(
            f"validation_mask must be {len(labelled)} booleans, one for each row of X, "
            f"but got {mask.dtype} of shape {mask.shape}."
        )
    if unlabelled := np.count_nonzero(mask & ~labelled):
        raise ValueError(f"validation_mask marks {unlabelled} subject(s) whose label is -1.")
    return mask
