"""The graph models, for scikit-learn. As in `sklearn.semi_supervised`, -1 means unlabelled."""

from dataclasses import dataclass
from typing import Literal

from adgraph.estimators.transductive import GraphClassifier
from adgraph.methods.graph import declared


@dataclass(kw_only=True, eq=False, repr=False)
class IDGCN(GraphClassifier):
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


class GCN(GraphClassifier):
    """Graph convolutional network (Kipf and Welling 2017).

    X (n, d) is z-scored, A is its kNN graph with self-loops, and S = D^-1/2 A D^-1/2. `fit`
    minimises the mean cross-entropy of S ReLU(S X W0) W1 over the training subjects.

    Parameters
    ----------
    {shared}
    """

    _method = declared.GCN


@dataclass(kw_only=True, eq=False, repr=False)
class GLCN(GraphClassifier):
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
class AGNN(GraphClassifier):
    """Attention-based graph neural network (Thekumparampil et al. 2018).

    X (n, d) is z-scored. H = ReLU(X W0) is replaced `steps` times by P H, where P_ij is the softmax
    of beta cos(H_i, H_j) over i's neighbours and itself, with one learned beta a step. `fit`
    minimises the mean cross-entropy of H W1 over the training subjects.

    Parameters
    ----------
    steps : int
        The number of rounds of attention.
    {shared}
    """

    steps: int = declared.AGNN.defaults["steps"]

    _method = declared.AGNN
