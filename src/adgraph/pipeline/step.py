"""A step: the work of one Snakemake job, with one receipt."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import pandas as pd

from adgraph.files import write_tsv

STATE = Path(".snakemake/adgraph")
"""Locks, drafts and caches. Deleting it loses nothing."""

FEATURES, COHORT, GRAPHS = "results/features", "results/cohort", "results/graphs"
FITS, SUMMARY, REPORT = "results/fits", "results/summary", "results/report"
STAGES = {
    "extract": FEATURES,
    "subset": COHORT,
    "graph": GRAPHS,
    "train": FITS,
    "rank": SUMMARY,
    "report": REPORT,
}


@dataclass(frozen=True)
class Step(ABC):
    """A subclass's fields are every setting that it may see. Its receipt records them."""

    stage: ClassVar[str]

    @property
    def folder(self) -> str:
        return STAGES[self.stage]

    @property
    def prefix(self) -> str:
        """How the paths of all its files start. It differs from `folder/` if that is shared."""
        return f"{self.folder}/"

    @property
    def receipt(self) -> Path:
        return Path(self.prefix + "." * (not self.prefix.endswith("/")) + "receipt.json")

    @property
    @abstractmethod
    def outputs(self) -> list[str]:
        """The files that it always writes. Others depend on the data."""

    @property
    def inputs(self) -> list[str]:
        """The result files and folders that it reads."""
        return []

    @property
    def sources(self) -> list[str] | None:
        """The user's files that it reads, or None on a machine that lacks them."""
        return []

    @property
    def modules(self) -> list[str]:
        """Those that it loads by name."""
        return []

    @property
    def estimators(self) -> list[str]:
        """The dotted names of the user's classifiers that it runs."""
        return []

    @property
    def uses_gpu(self) -> bool:
        return False

    @property
    def seconds(self) -> float:
        """How long it takes on one core, roughly, with a usual cohort."""
        return 0.5

    @abstractmethod
    def run(self, out: Path) -> None:
        """Write its files into `out`, which will become `folder`."""


class OneTable(Step):
    """A step that writes the one table `path`, into its stage's folder."""

    path: ClassVar[str]

    @property
    def prefix(self) -> str:
        return self.path.removesuffix(".tsv")

    @property
    def outputs(self) -> list[str]:
        return [self.path]

    @abstractmethod
    def table(self) -> pd.DataFrame: ...

    def run(self, out: Path) -> None:
        write_tsv(self.table(), out / Path(self.path).name)
