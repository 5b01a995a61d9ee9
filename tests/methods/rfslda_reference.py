"""RFS-LDA as its equations read, in plain numpy. Columns are subjects."""

import numpy as np
from numpy.linalg import norm


def soft(values, threshold):
    return np.sign(values) * np.maximum(np.abs(values) - threshold, 0)


def plain_rfslda(features, labels, train, lambda1, lambda2, lambda3, gamma):
    """The scores (subjects, classes) and the importance (features)."""
    x = features.T
    d, n = x.shape
    y = np.eye(labels[train].max() + 1)[labels[train]].T
    h = y.sum(axis=1, keepdims=True) ** -0.5
    t = h * y
    ones = np.ones((1, train.sum()))
    l1, l2 = lambda1 / np.sqrt(min(d, n)), lambda2 / np.sqrt(d)
    eta = lambda3 * norm(x, "nuc") / norm(t) ** 2

    low, e, dh = x, np.zeros_like(x), np.vstack([x[:, train], ones])
    b = beta = np.linalg.solve(dh @ dh.T + gamma * np.eye(d + 1), dh @ t.T).T
    m1, m2, m3 = (a / norm(a, 2) for a in (x, np.vstack([x[:, train], 0 * ones]), beta))
    mu1, mu2, mu3 = (a.size / (4 * np.abs(a).sum()) for a in (x, x[:, train], beta))
    for _ in range(500):
        for _ in range(100):
            w = 1 / np.sqrt(np.sum((t - beta @ dh) ** 2, axis=0) + 1e-4)
            system = eta * (dh * w) @ dh.T + (2 * l2 * gamma + mu3) * np.eye(d + 1)
            previous = beta
            beta = np.linalg.solve(system, (eta * (t * w) @ dh.T + mu3 * b - m3).T).T
            if norm(beta - previous) < 1e-3 * norm(previous):
                break
        v = np.vstack([low[:, train], ones]) - m2 / mu2
        a = (eta * w / mu2)[:, None, None]
        pulls = np.linalg.solve(np.eye(len(t)) + a * (beta @ beta.T), (t - beta @ v).T[..., None])
        dh = v + beta.T @ (a * pulls)[..., 0].T

        g = mu1 * (x - e) + m1
        g[:, train] += (mu2 * dh + m2)[:d]
        g[:, ~train] += mu2 * low[:, ~train]
        left, values, right = np.linalg.svd(g / (mu1 + mu2), full_matrices=False)
        low = left * soft(values, 1 / (mu1 + mu2)) @ right
        e = soft(x - low + m1 / mu1, l1 / mu1)
        b = beta + m3 / mu3
        b[:, :d] = soft(b[:, :d], l2 / mu3)

        gaps = x - low - e, dh - np.vstack([low[:, train], ones]), beta - b
        m1, m2, m3 = m1 + mu1 * gaps[0], m2 + mu2 * gaps[1], m3 + mu3 * gaps[2]
        mu1, mu2, mu3 = (min(1.1 * mu, 1e9) for mu in (mu1, mu2, mu3))
        if all(norm(gap) < 1e-6 * norm(a) for gap, a in zip(gaps, (x, dh, beta), strict=True)):
            return (b @ np.vstack([low, np.ones(n)]) / h).T, norm(b[:, :d], axis=0)
    raise AssertionError("The plain loop did not converge.")
