"""Keeps counts of one to four people out of tables, and out of reach of subtraction."""

import pandas as pd

from adgraph.scoring.statistics import SMALLEST_CELL

OTHERS, NOT_GIVEN = "(others)", "(not given)"


def too_few(counts: pd.Series) -> bool:
    return bool(counts.between(1, SMALLEST_CELL - 1).any())


def to_pool(counts: pd.DataFrame) -> list[str]:
    """The rows to show as one: those with a small cell, and the next smallest until none is left.

    A cell that was merely hidden would follow from its column's total.
    """
    pooled = [str(name) for name, row in counts.iterrows() if too_few(row)]
    for name in counts.drop(index=pooled).sum(axis=1).sort_values(kind="stable").index:
        if too_few(counts.loc[pooled].sum()):
            pooled.append(name)
    return pooled
