"""A Gaussian process whose kernel is a weighted sum of one linear kernel for each block.

    K = sum_b w_b X_b X_b' / d_b + diag(1 / subject weights)

The weights are ratios to the noise, whose own size has a closed form. They maximise the marginal
likelihood of the targets, under a weak prior around equal shares. Given them, this is ridge
regression with one penalty for each block. It is solved among the features or among the subjects,
whichever are fewer, so its cost grows linearly with the more numerous.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, cholesky, lapack
from scipy.optimize import minimize

from adgraph.methods.interface import Floats, Ints

Hat = Callable[[Ints], Floats]
"""From (people, visits) rows to their (people, visits, visits) parts of the hat matrix."""


@dataclass(frozen=True)
class Process:
    """The posterior mean is `features @ coefficients + bias`.

    Attributes:
        variances: (features,) the prior variance of each one's coefficient, over the noise's.
        coefficients: (features, targets).
        left_out: (subjects, targets) each one's prediction from the other people, at the same
            weights.
    """

    block_weights: Floats
    variances: Floats
    coefficients: Floats
    bias: Floats
    left_out: Floats
    converged: bool


def fit_process(
    features: Floats,
    blocks: Ints,
    targets: Floats,
    weights: Floats,
    prior_sd: float,
    people: Ints | None = None,
    unit_noise: bool = False,
) -> Process:
    """`blocks` numbers each feature's block from 0, and `people` each row's person.

    The targets' columns are independent. A feature that does not vary takes no part, and a block of
    only such features has no weight.
    """
    people = np.arange(len(features)) if people is None else people
    mean, bias = (np.average(each, axis=0, weights=weights) for each in (features, targets))
    varies, root = np.ptp(features, axis=0) > 0, np.sqrt(weights)[:, None]
    used, members, sizes = np.unique(blocks[varies], return_inverse=True, return_counts=True)
    block_weights, variances = np.zeros(blocks.max(initial=-1) + 1), np.zeros(len(mean))
    coefficients, converged = np.zeros((len(mean), targets.shape[1])), True
    hat: Hat | None = None
    if len(used) and np.ptp(targets):
        x = (features[:, varies] - mean[varies]) / np.sqrt(sizes[members])
        x *= root
        kind = _AmongFeatures if x.shape[1] <= len(x) else _AmongSubjects
        problem = kind(x, members, root * (targets - bias))
        # Centring has used up one person.
        freedom = None if unit_noise else int(people.max())
        block_weights[used], converged = problem.likeliest(prior_sd, freedom)
        solution, hat = problem.solve(block_weights[used])
        coefficients[varies] = solution / np.sqrt(sizes[members, None])
        variances[varies] = (block_weights[used] / sizes)[members]
    bias -= mean @ coefficients
    residuals = _if_left_out(root * (targets - features @ coefficients - bias), root, people, hat)
    left_out = targets - residuals / root
    return Process(block_weights, variances, coefficients, bias, left_out, converged)


def _if_left_out(residuals: Floats, root: Floats, people: Ints, hat: Hat | None) -> Floats:
    """A person's rows leave together, or one visit would vouch for another."""
    order, result = np.argsort(people, kind="stable"), np.empty_like(residuals)
    visits = np.bincount(people)[people[order]]
    for count in np.unique(visits):
        rows = order[visits == count].reshape(-1, count)
        own = root[rows] * root[rows].mT / np.square(root).sum() + (hat(rows) if hat else 0)
        result[rows] = np.linalg.solve((1 + 1e-12) * np.eye(count) - own, residuals[rows])
    return result


class _Problem(ABC):
    """Centred and scaled, so that K = I + sum_b w_b x_b x_b'."""

    def __init__(self, x: Floats, members: Ints, y: Floats) -> None:
        self.x, self.members, self.y = x, members, y

    def likeliest(self, prior_sd: float, people: int | None) -> tuple[Floats, bool]:
        """The noise is estimated from so many independent `people`, or else is 1."""
        blocks, targets = self.members.max() + 1, self.y.shape[1]
        equal = -np.log(blocks)

        def loss(shift: Floats) -> tuple[float, Floats]:
            log_determinant, misfit, freedom, norms = self.terms(np.exp(equal + shift))
            if people is not None:
                misfit, norms = people * np.log(misfit), people * norms / misfit
            value, gradient = targets * (log_determinant + misfit), targets * (freedom - norms)
            return (value + shift @ shift / prior_sd**2) / 2, gradient / 2 + shift / prior_sd**2

        found = minimize(
            loss, np.zeros(blocks), jac=True, bounds=[(-20, 15)] * blocks, options={"gtol": 1e-2}
        )
        return np.exp(equal + found.x), found.status != 1

    @abstractmethod
    def terms(self, w: Floats) -> tuple[float, float, Floats, Floats]:
        """log |K| and tr(y' K^-1 y); then their slopes in each log w, the second negated."""

    @abstractmethod
    def solve(self, w: Floats) -> tuple[Floats, Hat]:
        """The coefficients of x, and the hat matrix."""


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

    def solve(self, w: Floats) -> tuple[Floats, Hat]:
        half, _ = _inverse_root(self.gram + np.diag(1 / w[self.members]))
        whitened = blas.dtrmm(1, half, self.x.T, lower=True).T
        return half.T @ (half @ self.moments), lambda rows: (own := whitened[rows]) @ own.mT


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

    def solve(self, w: Floats) -> tuple[Floats, Hat]:
        inverse, _ = self._inverse(w)
        hat = np.eye(len(inverse)) - inverse
        solution = w[self.members, None] * (self.x.T @ (inverse @ self.y))
        return solution, lambda rows: hat[rows[:, :, None], rows[:, None]]

    def _inverse(self, w: Floats) -> tuple[Floats, float]:
        half, log_determinant = _inverse_root(
            np.eye(len(self.y)) + np.tensordot(w, self.kernels, 1)
        )
        return half.T @ half, log_determinant


def _inverse_root(matrix: Floats) -> tuple[Floats, float]:
    """H with H'H the inverse of a positive definite matrix, and the log of its determinant."""
    root = cholesky(matrix, lower=True, check_finite=False)
    return lapack.dtrtri(root, lower=True)[0], float(2 * np.log(root.diagonal()).sum())
