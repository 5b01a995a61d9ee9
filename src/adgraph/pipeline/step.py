"""The units of work: a step has one receipt, and a job is the steps that share a process."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

STATE = Path(".snakemake/adgraph")
"""Snakemake's view of the study, and caches. Deleting it loses nothing."""


@dataclass(frozen=True)
class Step:
    """One call of `adgraph.stages.<stage>.run(spec, out)`.

    Attributes:
        folder: Where its files go.
        spec: Every setting that it may see.
        inputs: The result files and folders that it reads.
        sources: The user's files that it reads. They are None on a machine that lacks them.
    """

    stage: str
    folder: str
    spec: dict[str, Any]
    inputs: list[str] = field(default_factory=list)
    sources: list[str] | None = field(default_factory=list)

    @property
    def receipt(self) -> Path:
        """Extraction's steps share a folder, so theirs are named for the source."""
        name = f"{self.spec['source']}.receipt.json" if self.stage == "extract" else "receipt.json"
        return Path(self.folder, name)


@dataclass(frozen=True)
class Job:
    """What Snakemake schedules. It reads the order, and Snakemake touches the stamp after it."""

    rule: str
    name: str
    steps: list[Step]
    seconds: float = 0.0

    @property
    def order(self) -> Path:
        return STATE / self.rule / f"{self.name}.json"

    @property
    def stamp(self) -> Path:
        return self.order.with_suffix(".done")
