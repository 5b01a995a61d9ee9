"""The graph models, for scikit-learn. As in `sklearn.semi_supervised`, -1 means unlabelled."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from adgraph.estimators.transductive import GraphClassifier, LayeredClassifier
from adgraph.methods.graph import declared
from adgraph.methods.interface import Ints


@dataclass(kw_only=True, eq=False, repr=False)
class IDGCN(LayeredClassifier):
    """Interpretable dynamic graph convolutional network (Zhu et al. 2022).

    X (n, d) is z-scored, and A is its kNN graph. The learned graph S has rows that sum to 1, with
    S_ij proportional to A_ij exp(-ReLU(|x_i W - x_j W| . alpha)). With CE the mean cross-entropy
    over the training subjects, `fit` minimises

        CE(S ReLU(S X W0) W1) + (sum_ij S_ij |x_i - x_j|^2 / d + gamma |S|_F^2) / n
        + lambda1 (|X - X W|_F^2 / (n d) + lambda0 |W|_2,1) + lambda2 CE(X W Wp)

    Parameters
    ----------
    lambda0, lambda1, lambda2, gamma : float
        As above. W loses rows once lambda0 * lambda1 nears sqrt(d). The ranking is best when
        lambda2 is well above lambda1.
    graph_learning_rate : float
        Adam's step size for W and alpha.
    edge_sign : -1 or 1
        The sign of that exponent. The paper prints 1, which favours distant neighbours.
    alpha_start : float
        The value from which each entry of alpha starts.
    gcn_input : "x" or "xw"
        Whether the convolutions start from X or from X W.
    penalty : "l21" or "l2"
        "l2" puts |W|_F^2 in place of |W|_2,1.
    {layers}
    {shared}
    feature_importances_ : (d,)
        The norm of each feature's row of W.
    """

    lambda0: float = declared.IDGCN.defaults["lambda0"]
    lambda1: float = declared.IDGCN.defaults["lambda1"]
    lambda2: float = declared.IDGCN.defaults["lambda2"]
    gamma: float = declared.IDGCN.defaults["gamma"]
    graph_learning_rate: float = declared.IDGCN.defaults["graph_learning_rate"]
    edge_sign: int = declared.IDGCN.defaults["edge_sign"]
    alpha_start: float = declared.IDGCN.defaults["alpha_start"]
    gcn_input: str = declared.IDGCN.defaults["gcn_input"]
    penalty: Literal["l21", "l2"] = "l21"
    hidden: int = declared.IDGCN.defaults["hidden"]
    dropout: float = declared.IDGCN.defaults["dropout"]
    learning_rate: float = declared.IDGCN.defaults["learning_rate"]
    weight_decay: float = declared.IDGCN.defaults["weight_decay"]

    _method = declared.IDGCN


@dataclass(kw_only=True, eq=False, repr=False)
class IDGCNPlus(GraphClassifier):
    """IDGCN's three modules, arranged so that a subject's own signal reaches the output.

    X (n, d) is z-scored. Z = X W + b is a shrunk discriminant in closed form, and S the kNN graph
    in the learned space, with rows that sum to 1. `fit` learns tau and beta by minimising the mean
    cross-entropy of exp(tau) (Z + beta S Z) over the training subjects.

    Parameters
    ----------
    shrinkage : float
        How far the covariance is drawn towards the identity. It counts as so many subjects.
    focus : float
        From 0 to 1: how much the features that part the classes are favoured.
    symmetry : float
        From 0 to 1: how much each feature's effect is shared with its homologue's.
    homologues : (d,) or None
        Each column's counterpart in the other hemisphere, or its own place.
    self_training : float
        From 0 to 1: the weight of the unlabelled subjects' predicted classes.
    learning_rate, graph_learning_rate : float
        Adam's step sizes for tau and for beta.
    {shared}
    feature_importances_ : (d,)
    """

    shrinkage: float = declared.IDGCN_PLUS.defaults["shrinkage"]
    focus: float = declared.IDGCN_PLUS.defaults["focus"]
    symmetry: float = declared.IDGCN_PLUS.defaults["symmetry"]
    homologues: Any = None
    self_training: float = declared.IDGCN_PLUS.defaults["self_training"]
    learning_rate: float = declared.IDGCN_PLUS.defaults["learning_rate"]
    graph_learning_rate: float = declared.IDGCN_PLUS.defaults["graph_learning_rate"]
    max_epochs: int = declared.IDGCN_PLUS.defaults["max_epochs"]
    patience: int = declared.IDGCN_PLUS.defaults["patience"]

    _method = declared.IDGCN_PLUS

    def _homologues(self) -> Ints:
        own = np.arange(self.n_features_in_)
        if self.homologues is None and self.symmetry:
            raise ValueError("symmetry needs homologues.")
        pairs = own if self.homologues is None else np.asarray(self.homologues)
        valid = pairs.dtype.kind in "iu" and np.array_equal(np.sort(pairs), own)
        if not (valid and np.array_equal(pairs[pairs], own)):
            raise ValueError(
                f"homologues must give each of the {len(own)} columns its own place or that of a "
                "column that names it in turn."
            )
        return pairs


class GCN(LayeredClassifier):
    """Graph convolutional network (Kipf and Welling 2017).

    X (n, d) is z-scored, A is its kNN graph with self-loops, and S = D^-1/2 A D^-1/2. `fit`
    minimises the mean cross-entropy of S ReLU(S X W0) W1 over the training subjects.

    Parameters
    ----------
    {layers}
    {shared}
    """

    _method = declared.GCN


@dataclass(kw_only=True, eq=False, repr=False)
class GLCN(LayeredClassifier):
    """Graph learning-convolutional network (Jiang et al. 2019).

    X (n, d) is z-scored, A is its kNN graph, and h = X P. The learned graph S has rows that sum to
    1, with S_ij proportional to A_ij exp(ReLU(|h_i - h_j| . alpha)). With CE the mean cross-entropy
    over the training subjects, `fit` minimises

        CE(S ReLU(S X W0) W1) + lambda0 (sum_ij S_ij |h_i - h_j|^2 + gamma |S|_F^2) / n

    Parameters
    ----------
    projection : int
        The number of columns of P.
    lambda0, gamma : float
        As above.
    {layers}
    {shared}
    """

    projection: int = declared.GLCN.defaults["projection"]
    lambda0: float = declared.GLCN.defaults["lambda0"]
    gamma: float = declared.GLCN.defaults["gamma"]
    hidden: int = declared.GLCN.defaults["hidden"]
    dropout: float = declared.GLCN.defaults["dropout"]
    learning_rate: float = declared.GLCN.defaults["learning_rate"]
    weight_decay: float = declared.GLCN.defaults["weight_decay"]

    _method = declared.GLCN


@dataclass(kw_only=True, eq=False, repr=False)
class AGNN(LayeredClassifier):
    """Attention-based graph neural network (Thekumparampil et al. 2018).

    X (n, d) is z-scored. H = ReLU(X W0) is replaced `steps` times by P H, where P_ij is the softmax
    of beta cos(H_i, H_j) over i's neighbours and itself, with one learned beta a step. `fit`
    minimises the mean cross-entropy of H W1 over the training subjects.

    Parameters
    ----------
    steps : int
        The number of rounds of attention.
    {layers}
    {shared}
    """

    steps: int = declared.AGNN.defaults["steps"]

    _method = declared.AGNN
