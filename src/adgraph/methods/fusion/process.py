"""A Gaussian process whose kernel is a weighted sum of one linear kernel for each block.

    K = sum_b w_b X_b X_b' / d_b + diag(1 / subject weights)

The weights are ratios to the noise, whose own size has a closed form. They maximise the marginal
likelihood of the targets, under a weak prior around equal shares. Given them, this is ridge
regression with one penalty for each block. It is solved among the features or among the subjects,
whichever are fewer, so its cost grows linearly with the more numerous.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.optimize import minimize

from adgraph.methods.interface import Floats, Ints


@dataclass(frozen=True)
class Process:
    """The posterior mean is `features @ coefficients + bias`.

    Attributes:
        coefficients: (features, targets).
        left_out: (subjects, targets) each one's prediction from the others, at the same weights.
    """

    block_weights: Floats
    coefficients: Floats
    bias: Floats
    left_out: Floats
    converged: bool


def fit_process(
    features: Floats, blocks: Ints, targets: Floats, weights: Floats, prior_sd: float
) -> Process:
    """`blocks` numbers each feature's block from 0. The targets' columns are independent.

    A feature that does not vary takes no part, and a block of only such features has no weight.
    """
    mean, bias = (np.average(each, axis=0, weights=weights) for each in (features, targets))
    varies, root = np.ptp(features, axis=0) > 0, np.sqrt(weights)[:, None]
    used, members, sizes = np.unique(blocks[varies], return_inverse=True, return_counts=True)
    block_weights = np.zeros(blocks.max(initial=-1) + 1)
    coefficients = np.zeros((len(mean), targets.shape[1]))
    leverage, converged = weights / weights.sum(), True
    if len(used) and np.ptp(targets):
        x = (features[:, varies] - mean[varies]) / np.sqrt(sizes[members])
        x *= root
        kind = _AmongFeatures if x.shape[1] <= len(x) else _AmongSubjects
        problem = kind(x, members, root * (targets - bias))
        block_weights[used], converged = problem.likeliest(prior_sd)
        solution, own = problem.solve(block_weights[used])
        coefficients[varies], leverage = solution / np.sqrt(sizes[members, None]), leverage + own
    bias -= mean @ coefficients
    residuals = targets - features @ coefficients - bias
    left_out = targets - residuals / (1 - leverage[:, None]).clip(min=1e-12)
    return Process(block_weights, coefficients, bias, left_out, converged)


class _Problem(ABC):
    """Centred and scaled, so that K = I + sum_b w_b x_b x_b'."""

    def __init__(self, x: Floats, members: Ints, y: Floats) -> None:
        self.x, self.members, self.y = x, members, y

    def likeliest(self, prior_sd: float) -> tuple[Floats, bool]:
        blocks, (subjects, targets) = self.members.max() + 1, self.y.shape
        equal = -np.log(blocks)

        def loss(shift: Floats) -> tuple[float, Floats]:
            log_determinant, misfit, freedom, norms = self.terms(np.exp(equal + shift))
            # Centring has used up one subject.
            value = targets * (log_determinant + (subjects - 1) * np.log(misfit))
            gradient = targets * (freedom - (subjects - 1) * norms / misfit)
            return (value + shift @ shift / prior_sd**2) / 2, gradient / 2 + shift / prior_sd**2

        found = minimize(
            loss, np.zeros(blocks), jac=True, bounds=[(-20, 15)] * blocks, options={"gtol": 1e-2}
        )
        return np.exp(equal + found.x), found.status != 1

    @abstractmethod
    def terms(self, w: Floats) -> tuple[float, float, Floats, Floats]:
        """log |K| and tr(y' K^-1 y); then their slopes in each log w, the second negated."""

    @abstractmethod
    def solve(self, w: Floats) -> tuple[Floats, Floats]:
        """The coefficients of x, and each subject's leverage."""


class _AmongFeatures(_Problem):
    def __init__(self, x: Floats, members: Ints, y: Floats) -> None:
        super().__init__(x, members, y)
        self.gram, self.moments = x.T @ x, x.T @ y

    def terms(self, w: Floats) -> tuple[float, float, Floats, Floats]:
        variances = w[self.members]
        half, log_determinant = _inverse_root(self.gram + np.diag(1 / variances))
        explained = half @ self.moments
        freedom = 1 - np.einsum("ij,ij->j", half, half) / variances
        norms = np.square(half.T @ explained).sum(axis=1) / variances
        return (
            log_determinant + np.log(variances).sum(),
            float(np.square(self.y).sum() - np.square(explained).sum()),
            np.bincount(self.members, freedom).astype(float),
            np.bincount(self.members, norms).astype(float),
        )

    def solve(self, w: Floats) -> tuple[Floats, Floats]:
        half, _ = _inverse_root(self.gram + np.diag(1 / w[self.members]))
        whitened = self.x @ half.T
        return half.T @ (half @ self.moments), np.einsum("ij,ij->i", whitened, whitened)


class _AmongSubjects(_Problem):
    def __init__(self, x: Floats, members: Ints, y: Floats) -> None:
        super().__init__(x, members, y)
        parts = (x[:, members == block] for block in range(members.max() + 1))
        self.kernels = np.array([part @ part.T for part in parts])

    def terms(self, w: Floats) -> tuple[float, float, Floats, Floats]:
        inverse, log_determinant = self._inverse(w)
        dual = inverse @ self.y
        freedom, norms = (np.tensordot(self.kernels, each) for each in (inverse, dual @ dual.T))
        return log_determinant, float(np.sum(dual * self.y)), w * freedom, w * norms

    def solve(self, w: Floats) -> tuple[Floats, Floats]:
        inverse, _ = self._inverse(w)
        return w[self.members, None] * (self.x.T @ (inverse @ self.y)), 1 - inverse.diagonal()

    def _inverse(self, w: Floats) -> tuple[Floats, float]:
        half, log_determinant = _inverse_root(
            np.eye(len(self.y)) + np.tensordot(w, self.kernels, 1)
        )
        return half.T @ half, log_determinant


def _inverse_root(matrix: Floats) -> tuple[Floats, float]:
    """H with H'H the inverse of a positive definite matrix, and the log of its determinant."""
    root = cholesky(matrix, lower=True, check_finite=False)
    return lapack.dtrtri(root, lower=True)[0], float(2 * np.log(root.diagonal()).sum())
