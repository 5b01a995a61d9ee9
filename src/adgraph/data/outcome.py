"""What a study predicts of each row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Classes:
    """`labels` index `names`, whose first is the positive class and whose last is the reference."""

    kind: ClassVar[str] = "class"
    names: Sequence[str]
    labels: NDArray[np.int64]

    @classmethod
    def of(cls, written: Iterable[str], names: Sequence[str]) -> Self:
        return cls(names, np.array([names.index(label) for label in written], dtype=np.int64))

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, labels=self.labels[rows])

    def sizes(self) -> dict[str, int]:
        sizes = np.bincount(self.labels, minlength=len(self.names))
        return dict(zip(self.names, sizes.tolist(), strict=True))
