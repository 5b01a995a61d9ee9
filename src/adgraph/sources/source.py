"""What every source offers. `run`, `check`, `extract` and `predict` all read through these.

Sources are declared in modules that import no reader, so that settings load quickly.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Generic, Self, TypeVar

from adgraph.data.block import Block
from adgraph.data.identity import Conventions
from adgraph.params import Data, Section
from adgraph.sources.paths import expand

if TYPE_CHECKING:
    from adgraph.data.extraction import Extraction

PARTICIPANTS = "participants"
T = TypeVar("T")


@dataclass(frozen=True)
class Source(ABC, Generic[T]):
    """The files behind one table. A subclass's fields are all that can change what is read.

    It gives a DataFrame of participants, or an `Extraction` of features.
    """

    name: str
    paths: list[str]

    @property
    def locations(self) -> list[Path]:
        """The user's files and folders, with patterns expanded."""
        return expand(self.paths)

    def files(self) -> list[Path]:
        """Every file whose content or presence can change what `read` gives."""
        return self.locations

    @abstractmethod
    def read(self, threads: int = 1) -> T: ...

    def check(self) -> T:
        """As `read`, but it may skip slow work and let other numbers stand in for the values."""
        return self.read()

    def advice(self, ids: Collection[str]) -> list[str]:
        """What to do if it holds these IDs elsewhere than they were looked for."""
        return []


class FeatureSet(Section, ABC):
    """A kind of features. Its `key` names its flag, its paths under `data`, and these options.

    Attributes:
        help: What its flag takes.
        experiment: The experiment that takes it by default, where a study has several.
        divide_by_head_size: The default of `head_size_correction`.
        threads: The most that its reader can use.
    """

    help: ClassVar[str]
    experiment: ClassVar[str | None] = None
    divide_by_head_size: ClassVar[bool] = False
    threads: ClassVar[int] = 1

    @property
    def name(self) -> str:
        return self.key

    def paths(self, data: Data) -> list[str]:
        """Its inputs among those of a study, or of new subjects."""
        return data.paths(self.key)

    @abstractmethod
    def source(
        self, paths: list[str], conventions: Conventions, spreads: bool
    ) -> "Source[Extraction]":
        """With `spreads`, the columns that `Column.spread` names are read too."""

    @abstractmethod
    def block(self) -> Block:
        """Every column that its source can give, unless the `Extraction` has to say."""

    def part_names(self) -> list[str]:
        """The blocks that it can give."""
        return [part.name for part in self.block().parts]

    def divides(self, head_size_correction: bool | None) -> bool:
        return self.divide_by_head_size if head_size_correction is None else head_size_correction

    def threads_here(self) -> int:
        return min(self.threads, os.cpu_count() or 1)

    def for_new_subjects(self, study: Path, data: Data, block: Block) -> Self:
        """The options with which to read `data` for a model of `block`, from any folder."""
        return self


class OwnSet(FeatureSet):
    """A feature set that the user names. Its `key` is only its kind."""

    called: str

    @property
    def name(self) -> str:
        return self.called

    def block(self) -> Block:
        return Block(self.called, self.called, ())
