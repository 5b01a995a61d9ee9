"""A dataset: the rows of one task, with all that a method may learn from."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adgraph.data.block import Block, Column
from adgraph.data.outcome import Classes
from adgraph.data.splits import Strata


@dataclass(frozen=True)
class Dataset:
    """All tables have the same rows, indexed by `participant_id` and sorted.

    Attributes:
        keys: Each row's `visit`, where the inputs name it, and its `group`. No split divides a
            group.
        blocks: They describe the columns of `features`, in order.
        features: NaN is a missing value.
    """

    keys: pd.DataFrame
    blocks: tuple[Block, ...]
    features: pd.DataFrame
    covariates: pd.DataFrame
    outcome: Classes

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def columns(self) -> list[Column]:
        return [column for block in self.blocks for column in block.columns]

    @property
    def parts(self) -> list[Block]:
        return [part for block in self.blocks for part in block.parts]

    @property
    def strata(self) -> Strata:
        return Strata(self.outcome.labels, np.asarray(pd.factorize(self.keys["group"])[0]))

    def take(self, rows: NDArray[Any]) -> Self:
        tables = {
            name: getattr(self, name).iloc[rows] for name in ("keys", "features", "covariates")
        }
        return replace(self, **tables, outcome=self.outcome.take(rows))

    def select(self, names: Collection[str]) -> Self:
        kept = set(names).__contains__
        blocks = (block.select(filter(kept, block.by_name)) for block in self.blocks)
        features = self.features.loc[:, self.features.columns.isin(names)]
        return replace(self, blocks=tuple(b for b in blocks if b.columns), features=features)
