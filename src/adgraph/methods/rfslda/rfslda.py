"""Robust feature-sample linear discriminant analysis (Adeli et al. 2015).

Robust PCA of all subjects, X = D + E, is coupled to a sparse least-absolute-deviation LDA on the
labelled rows of D. With T the one-hot labels, each over the root of its class's size:

    minimise  eta/2 sum_i |t_i - [d_i, 1] beta| + |D|_* + l1 |E|_1 + l2 (|beta|_1 + gamma |beta|^2)

    l1 = lambda1 / sqrt(min(N, d)),  l2 = lambda2 / sqrt(d),  eta = lambda3 |X|_* / |T|_F^2

It is solved by alternating directions. Rows are subjects, the labelled ones first.
"""

from collections.abc import Sequence

import numpy as np
from numpy.linalg import norm

from adgraph.methods.interface import Compute, Data, Fits, Floats, Setting, Split, State
from adgraph.methods.jit import jit
from adgraph.methods.rfslda.least_deviations import fit_beta, fit_design, ridge
from adgraph.methods.rfslda.low_rank import Shrinker
from adgraph.methods.splitwise import SplitFits, affine, fit_each

MAX_ROUNDS = 500
_TOLERANCE = 1e-6
_UNSEEN_CLASS_SCORE = -1e3
_DENOISING_ROUNDS = 200


def fit_grid(
    data: Data, splits: Sequence[Split], settings: Sequence[Setting], compute: Compute
) -> Fits:
    features = data.features.astype(float, order="C")
    if not features.any():
        raise ValueError("RFS-LDA needs a feature that differs between subjects.")
    n, d = features.shape
    spectrum = np.linalg.svd(features, compute_uv=False)

    def fit_split(split: Split) -> SplitFits:
        order = np.argsort(~split.train, kind="stable")
        seen, labels, sizes = np.unique(
            split.labels[split.train], return_inverse=True, return_counts=True
        )
        targets = np.eye(len(seen))[labels] / np.sqrt(sizes)
        scores = np.empty((len(settings), n, data.n_classes))
        importance, converged = np.empty((len(settings), d)), np.empty(len(settings), dtype=bool)
        state = {
            "weights": np.zeros((len(settings), data.n_classes, d)),
            "bias": np.full((len(settings), data.n_classes), _UNSEEN_CLASS_SCORE),
            "l1": np.array([[s["lambda1"] / np.sqrt(min(n, d))] for s in settings]),
            "smoother": np.zeros((len(settings), d, d * compute.keep_state)),
        }
        for k, setting in enumerate(settings):
            eta = setting["lambda3"] * spectrum.sum() / len(seen) * split.weights[split.train]
            penalties = state["l1"][k, 0], setting["lambda2"] / np.sqrt(d), setting["gamma"]
            clean, beta, converged[k] = _solve(
                features[order], spectrum[0], targets, eta, *penalties
            )
            importance[k] = norm(beta[:d], axis=1)
            state["weights"][k, seen] = (beta[:d] * np.sqrt(sizes)).T
            state["bias"][k, seen] = beta[d] * np.sqrt(sizes)
            scores[k, order] = clean @ state["weights"][k].T + state["bias"][k]
            if compute.keep_state:
                _, values, right = np.linalg.svd(clean, full_matrices=False)
                state["smoother"][k] = right.T * (values / (values + 1)) @ right
        return SplitFits(scores, importance, converged, state)

    return fit_each(fit_split, splits, compute)


def score_new(state: State, setting: Setting, features: Floats) -> Floats:
    """Denoise each subject alone against the cohort's D, then apply the discriminant.

    With S = (D'D)^(1/2) held fixed, an unlabelled row's part of the objective is
    d' S^+ d / 2 + l1 |x - d|_1. The number of rounds is fixed, so that no subject affects another.
    """
    errors, multiplier = np.zeros((2, *features.shape))
    for _ in range(_DENOISING_ROUNDS):
        clean = (features - errors + multiplier) @ state["smoother"]
        rest = features - clean + multiplier
        multiplier = np.clip(rest, -state["l1"], state["l1"])
        errors = rest - multiplier
    return affine(state, clean)


def _solve(
    x: Floats, x_norm: float, targets: Floats, eta: Floats, l1: float, l2: float, gamma: float
) -> tuple[Floats, Floats, bool]:
    """D, the sparse beta (features + 1, classes), and whether the constraints were met."""
    m, d = len(targets), x.shape[1]
    design = np.column_stack([x[:m], np.ones(m)])  # A free copy of the labelled [D, 1].
    labelled = design.copy()
    sparse = beta = ridge(design, targets)(np.full(m, float(gamma)))
    y1, y2, y3 = x / x_norm, np.zeros_like(design), beta / norm(beta, 2)
    y2[:, :d] = x[:m] / norm(x[:m], 2)
    mu1, mu2, mu3 = (1 / (4 * np.abs(a).mean()) for a in (x, x[:m], beta))
    clean, errors, blend, x_size = x, np.zeros_like(x), np.empty_like(x), norm(x)
    shrink = Shrinker(x.shape)
    thresholds = np.append(np.full(d, l2), 0)[:, None]

    for _ in range(MAX_ROUNDS):
        stiffness = 2 * l2 * gamma + mu3
        anchor = (mu3 * sparse - y3) / stiffness
        beta, pull = fit_beta(design, targets, eta, beta, anchor, stiffness)
        design = fit_design(labelled - y2 / mu2, targets, beta, mu2 / pull)

        _blend(x, errors, y1, design, y2, clean, mu1, mu2, blend)
        clean = shrink(blend, 1 / (mu1 + mu2))
        gap1 = _update_errors(x, clean, mu1, l1, errors, y1)
        labelled[:, :d] = clean[:m]
        gap2 = design - labelled
        y2 += mu2 * gap2
        shifted = mu3 * beta + y3
        y3 = np.minimum(np.maximum(shifted, -thresholds), thresholds)
        sparse = (shifted - y3) / mu3

        mu1, mu2, mu3 = (min(1.1 * mu, 1e9) for mu in (mu1, mu2, mu3))
        if (
            gap1 < _TOLERANCE * x_size
            and norm(gap2) < _TOLERANCE * norm(design)
            and norm(beta - sparse) < _TOLERANCE * norm(beta)
        ):
            return clean, sparse, True
    return clean, sparse, False


@jit(fastmath=True, error_model="numpy")
def _blend(
    x: Floats,
    errors: Floats,
    y1: Floats,
    design: Floats,
    y2: Floats,
    clean: Floats,
    mu1: float,
    mu2: float,
    out: Floats,
) -> None:
    """What D would be without its nuclear norm."""
    for i in range(len(x)):
        for k in range(x.shape[1]):
            copy = mu2 * design[i, k] + y2[i, k] if i < len(design) else mu2 * clean[i, k]
            out[i, k] = (mu1 * (x[i, k] - errors[i, k]) + y1[i, k] + copy) / (mu1 + mu2)


@jit(fastmath=True, error_model="numpy")
def _update_errors(
    x: Floats, clean: Floats, mu1: float, l1: float, errors: Floats, y1: Floats
) -> float:
    """Update E and its multiplier in place. Returns |X - D - E|."""
    total = 0.0
    for i in range(len(x)):
        for k in range(x.shape[1]):
            shifted = mu1 * (x[i, k] - clean[i, k]) + y1[i, k]
            y1[i, k] = min(max(shifted, -l1), l1)
            errors[i, k] = (shifted - y1[i, k]) / mu1
            gap = x[i, k] - clean[i, k] - errors[i, k]
            total += gap * gap
    return np.sqrt(total)  # type: ignore[no-any-return]
