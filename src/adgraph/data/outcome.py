"""What a study predicts of each row: a class, a number, or the time to an event."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from adgraph.data.visits import person_weights
from adgraph.params import CLASS, EVENT, NUMBER

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

FEWEST_AT_RISK = 5
_PEOPLE_A_STRATUM, _MOST_STRATA = 20, 10


@dataclass(frozen=True)
class Outcome:
    """`labels` index `names`, whose first is the positive class and whose last is the reference.

    A class has no `values`.
    """

    kind: ClassVar[str]

    names: Sequence[str]
    labels: Ints
    values: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def horizons(self) -> Floats:
        """The times by which a risk is predicted."""
        return np.empty(0)

    @property
    def halves(self) -> Ints:
        """Classes that stand for it where a classifier is needed. -1 is in none."""
        return self.labels

    def take(self, rows: NDArray[Any] | slice) -> Self:
        values = self.values[rows] if self.values.size else self.values
        return replace(self, labels=self.labels[rows], values=values)

    def sizes(self) -> dict[str, int]:
        sizes = np.bincount(self.labels, minlength=len(self.names))
        return dict(zip(self.names, sizes.tolist(), strict=True))

    def weights(self, people: Ints) -> Floats:
        """Of its rows, which belong to these people. They add up to the number of people."""
        return person_weights(people)

    def strata(self, people: Ints) -> Ints:
        """What splits deal out evenly. Someone whose class changes goes with their rarest."""
        has = np.zeros((people.max(initial=-1) + 1, len(self.names)), bool)
        has[people, self.labels] = True
        return np.asarray(np.where(has, has.sum(axis=0), np.inf).argmin(axis=1)[people])


@dataclass(frozen=True)
class Classes(Outcome):
    kind = CLASS

    @classmethod
    def of(cls, written: Iterable[str], names: Sequence[str]) -> Self:
        return cls(names, np.array([names.index(label) for label in written], dtype=np.int64))


@dataclass(frozen=True)
class Numbers(Outcome):
    kind = NUMBER

    @classmethod
    def of(cls, values: Iterable[float]) -> Self:
        numbers = np.fromiter(values, float)
        return cls(["all"], np.zeros(len(numbers), np.int64), numbers)

    @property
    def halves(self) -> Ints:
        middle = np.median(self.values)
        lower = min(
            (self.values < middle, self.values <= middle), key=lambda x: abs(x.mean() - 0.5)
        )
        return lower.astype(np.int64)

    def strata(self, people: Ints) -> Ints:
        """Bands of equal size, by each person's mean."""
        means = np.bincount(people, self.values) / np.bincount(people)
        bands = np.clip(len(means) // _PEOPLE_A_STRATUM, 1, _MOST_STRATA)
        return np.asarray(means.argsort(kind="stable").argsort() * bands // len(means))[people]


@dataclass(frozen=True)
class Events(Outcome):
    """`values` are the years to the event or, for those who were censored, to the last contact.

    Scores and figures are for the risk by the `horizon`.
    """

    kind = EVENT

    horizon: float = 1.0

    @classmethod
    def of(cls, years: Iterable[float], happened: Iterable[Any], horizon: float) -> Self:
        labels = 1 - np.fromiter(happened, bool).astype(np.int64)
        return cls(["event", "censored"], labels, np.fromiter(years, float), horizon)

    @property
    def happened(self) -> Mask:
        return np.asarray(self.labels == 0)

    @property
    def cases(self) -> Mask:
        return self.happened & (self.values <= self.horizon)

    @property
    def controls(self) -> Mask:
        """Those who are known to have been free of the event at the horizon."""
        return ~self.cases & (self.values >= self.horizon)

    @property
    def horizons(self) -> Floats:
        """The horizon, and then each whole year to which enough people were followed."""
        longest = np.sort(self.values)[-FEWEST_AT_RISK:][0]
        return np.asarray(np.r_[self.horizon, np.arange(int(longest)) + 1])

    @property
    def halves(self) -> Ints:
        return np.select([self.cases, self.controls], [0, 1], -1)

    def weights(self, people: NDArray[Any]) -> Floats:
        """Each visit weighs half as much as the one before, so nobody weighs twice another.

        Equal totals would leak: how many visits someone will have tells how soon their event
        comes, and weights that know it double the predicted hazard.
        """
        order = np.lexsort((-self.values, people))
        weights, in_order = np.empty(len(people)), people[order]
        earlier = np.arange(len(people)) - np.searchsorted(in_order, in_order)
        weights[order] = 0.5 ** earlier.clip(max=20)
        return weights * np.count_nonzero(earlier == 0) / (weights.sum() or 1)

    def strata(self, people: Ints) -> Ints:
        strata = super().strata(people)
        sizes = np.bincount(strata[np.unique(people, return_index=True)[1]], minlength=2)
        return np.asarray(strata * (sizes.min() >= FEWEST_AT_RISK))
