"""A dataset: the rows of one task, with all that a method may learn from."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adgraph.data.block import Block, Column
from adgraph.data.outcome import Outcome
from adgraph.data.splits import Strata
from adgraph.data.visits import people_of


@dataclass(frozen=True)
class Dataset:
    """All tables have the same rows, indexed by their names (see `rows`) and sorted.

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
    outcome: Outcome

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def columns(self) -> list[Column]:
        return [column for block in self.blocks for column in block.columns]

    @property
    def parts(self) -> list[Block]:
        return [part for block in self.blocks for part in block.parts]

    @cached_property
    def people(self) -> NDArray[np.int64]:
        return people_of(self.keys.index)

    @property
    def weights(self) -> NDArray[np.float64]:
        """A person weighs 1, however many visits they have."""
        return self.outcome.weights(self.people)

    @property
    def groups(self) -> NDArray[np.int64]:
        return np.asarray(pd.factorize(self.keys["group"])[0])

    @property
    def strata(self) -> Strata:
        return Strata(self.outcome.strata(self.people), self.groups)

    def sizes(self) -> dict[str, int]:
        """The people in each class. Someone whose class changes is in both."""
        return {
            name: len(np.unique(self.people[self.outcome.labels == number]))
            for number, name in enumerate(self.outcome.names)
        }

    def one_of_each_person(self) -> NDArray[np.intp]:
        """The row of each that weighs most, or one drawn by chance among those that do."""
        order = np.lexsort((np.random.default_rng(0).random(len(self)), -self.weights))
        return order[np.unique(self.people[order], return_index=True)[1]]

    def one_of_each_group(self) -> NDArray[np.intp]:
        """Rows that are independent: one of each group's first person."""
        rows = self.one_of_each_person()
        return rows[np.unique(self.groups[rows], return_index=True)[1]]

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
