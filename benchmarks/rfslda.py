"""RFS-LDA's standard grid at the four label ratios."""

import numpy as np

from adgraph.methods.interface import Compute
from adgraph.methods.rfslda import rfslda
from benchmarks.harness import Comparison, timed
from tests.methods.linear_cases import cohort, first, grid
from tests.methods.rfslda_reference import plain_rfslda


def comparisons():
    data, labels = cohort(n=150, d=90, effect=0.4)
    splits = [first(n_train, labels) for n_train in (15, 30, 45, 60)]
    settings = grid(lambda1=1, lambda2=[10, 100], lambda3=[0.01, 0.1], gamma=1)

    def plain():
        return [
            [plain_rfslda(data.features, labels, split.train, **setting)[0] for setting in settings]
            for split in splits
        ]

    rfslda.fit_grid(data, splits[:1], settings[:1], Compute())  # Loads the compiled code.
    seconds, fits = timed(lambda: rfslda.fit_grid(data, splits, settings, Compute()), repeats=5)
    baseline_seconds, expected = timed(plain, repeats=5)
    np.testing.assert_allclose(fits.scores, expected, atol=1e-6)
    yield Comparison(
        work="RFS-LDA, 16 fits, 150 subjects x 90 features",
        baseline="the same loop in plain numpy",
        seconds=seconds,
        baseline_seconds=baseline_seconds,
        target=4,
        agreement="scores within 1e-6",
    )
