"""The graph models, for scikit-learn. As in `sklearn.semi_supervised`, -1 means unlabelled."""

from dataclasses import dataclass
from typing import Any, ClassVar

from sklearn.utils._param_validation import StrOptions

from adgraph.estimators.transductive import COUNT, NOT_NEGATIVE, POSITIVE, GraphClassifier
from adgraph.methods.graph import agnn, gcn, glcn, idgcn
from adgraph.methods.interface import Model


@dataclass(kw_only=True, eq=False, repr=False)
class IDGCN(GraphClassifier):
    """Interpretable dynamic graph convolutional network (Zhu et al. 2022).

    X (n, d) is z-scored, and A is its kNN graph. The learned graph S has rows that sum to 1, with
    S_ij proportional to A_ij exp(ReLU(|x_i W - x_j W| . alpha)). With CE the mean cross-entropy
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
    gcn_input : "x" or "xw"
        Whether the convolutions start from X or from X W.
    penalty : "l21" or "l2"
        "l2" puts |W|_F^2 in place of |W|_2,1.
    {shared}
    feature_importances_ : (d,)
        The norm of each feature's row of W.
    """

    lambda0: float = 100.0
    lambda1: float = 0.001
    lambda2: float = 0.25
    gamma: float = 0.01
    graph_learning_rate: float = 0.001
    gcn_input: str = "x"
    penalty: str = "l21"
    hidden: int = 30
    dropout: float = 0.6
    learning_rate: float = 0.005
    weight_decay: float = 1e-4

    _model: ClassVar[Model] = idgcn
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **GraphClassifier._parameter_constraints,
        **dict.fromkeys(["lambda0", "lambda1", "lambda2", "gamma"], NOT_NEGATIVE),
        "graph_learning_rate": POSITIVE,
        "gcn_input": [StrOptions({"x", "xw"})],
        "penalty": [StrOptions({"l21", "l2"})],
    }


class GCN(GraphClassifier):
    """Graph convolutional network (Kipf and Welling 2017).

    X (n, d) is z-scored, A is its kNN graph with self-loops, and S = D^-1/2 A D^-1/2. `fit`
    minimises the mean cross-entropy of S ReLU(S X W0) W1 over the training subjects.

    Parameters
    ----------
    {shared}
    """

    _model: ClassVar[Model] = gcn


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

    projection: int = 70
    lambda0: float = 0.01
    gamma: float = 0.01
    hidden: int = 30
    dropout: float = 0.6
    learning_rate: float = 0.005
    weight_decay: float = 1e-4

    _model: ClassVar[Model] = glcn
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **GraphClassifier._parameter_constraints,
        "projection": COUNT,
        "lambda0": NOT_NEGATIVE,
        "gamma": NOT_NEGATIVE,
    }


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

    steps: int = 2

    _model: ClassVar[Model] = agnn
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **GraphClassifier._parameter_constraints,
        "steps": COUNT,
    }
