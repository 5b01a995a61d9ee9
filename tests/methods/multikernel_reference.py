"""LASSO selection and the fused kernel, the usual way: with scikit-learn."""

import numpy as np
from sklearn.linear_model import Lasso


def lasso_support(features, target, fraction, tol=1e-10):
    covariances = (features - features.mean(axis=0)).T @ target / len(target)
    lasso = Lasso(alpha=fraction * np.abs(covariances).max(), tol=tol, max_iter=100_000)
    return lasso.fit(features, target).coef_ != 0


def lasso_kernels(data, train, target, fraction, tol=1e-10):
    """For each type, its kernel between all subjects and the training subjects; and the support."""
    kernels, support = [], np.zeros(len(data.types), dtype=bool)
    for name in dict.fromkeys(data.types):
        columns = np.flatnonzero(data.types == name)
        kept = columns[lasso_support(data.features[train][:, columns], target, fraction, tol)]
        block = data.features[:, kept] - data.features[train][:, kept].mean(axis=0)
        kernels.append(block @ block[train].T / len(kept))
        support[kept] = True
    return kernels, support
