"""One outer fold of nested cross-validation at the graph-matching paper's size."""

import numpy as np
from sklearn.svm import SVC

from adgraph.methods.interface import Compute
from adgraph.methods.matching import multikernel
from benchmarks.harness import Comparison, timed
from tests.methods.linear_cases import BETAS, cohort, folds, kernel_grid
from tests.methods.multikernel_reference import lasso_kernels

LAMBDA1 = [0.01, 0.05, 0.15, 0.5]
LAMBDA3 = [0.01, 0.05, 0.2, 1.0]


def with_scikit_learn(data, splits):
    """Each selection and each type's kernel are computed once, with the default tolerances."""
    margins, supports = [], []
    for split in splits:
        labels = split.labels[split.train]
        for fraction in LAMBDA1:
            kernels, support = lasso_kernels(data, split.train, labels, fraction, tol=1e-4)
            for beta in BETAS:
                kernel = beta * kernels[0] + (1 - beta) * kernels[1]
                machine = SVC(kernel="precomputed").fit(kernel[split.train], labels)
                margins.append(machine.decision_function(kernel[split.validation]))
                supports.append(support)
    return np.concatenate(margins), np.array(supports)


def comparisons():
    data, labels = cohort(n=356, d=136, effect=0.4)
    splits = folds(labels)
    lasso_grid = kernel_grid(lambda1=LAMBDA1, beta=BETAS)
    matching_grid = kernel_grid(lambda1=LAMBDA1, lambda3=LAMBDA3, beta=BETAS)

    def fit(settings):
        return multikernel.fit_grid(data, splits, settings, Compute())

    fit(matching_grid[:1])  # Loads the compiled code.
    lasso_seconds, lasso = timed(lambda: fit(lasso_grid), repeats=7)
    baseline_seconds, (expected, supports) = timed(lambda: with_scikit_learn(data, splits), 7)
    margins = [lasso.scores[k, ..., 1][:, split.validation] for k, split in enumerate(splits)]
    agreement = np.mean(np.sign(np.concatenate(margins, axis=None)) == np.sign(expected))
    assert agreement > 0.995
    assert np.mean((lasso.importance > 0).reshape(supports.shape) == supports) > 0.995
    yield Comparison(
        work="`lasso-com`, 5 inner folds x 44 settings, 356 subjects",
        baseline="scikit-learn's Lasso and precomputed-kernel SVC",
        seconds=lasso_seconds,
        baseline_seconds=baseline_seconds,
        target=8,
        agreement="over 99.5% of selections and of predictions equal",
    )

    matching_seconds, matching = timed(lambda: fit(matching_grid), repeats=7)
    assert matching.diagnostics["converged"].all()
    assert lasso.diagnostics["converged"].all()
    yield Comparison(
        work="`gm-com`, per grid point",
        baseline="`lasso-com`, per grid point",
        seconds=matching_seconds / len(matching_grid) / len(splits),
        baseline_seconds=lasso_seconds / len(lasso_grid) / len(splits),
        target=0.5,
        agreement="every fit converged, to the same tolerance",
    )
