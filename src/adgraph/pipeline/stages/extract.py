"""extract: a table for the participants and for each feature set, and what their columns mean."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from adgraph.cores import cores_given
from adgraph.data import stored
from adgraph.data.block import Block
from adgraph.data.extraction import Extraction
from adgraph.data.guards import check_names
from adgraph.errors import StudyError
from adgraph.files import read_json, write_json, write_tsv
from adgraph.params import Predictors
from adgraph.pipeline.step import FEATURES, STATE, Step
from adgraph.sources.source import PARTICIPANTS, Source

PEOPLE = [f"{FEATURES}/{PARTICIPANTS}.tsv", f"{FEATURES}/{PARTICIPANTS}.json"]
BLOCKS = f"{FEATURES}/blocks.json"
ATROPHY = f"{FEATURES}/simulated_atrophy.tsv"


class OfUsersFiles(Step):
    """A step that reads the user's files. Its stored tables stand in where those never were."""

    @property
    @abstractmethod
    def readers(self) -> list[Source[Any]]: ...

    @property
    def title(self) -> str:
        return Path(self.prefix).name

    @property
    def paths(self) -> list[str]:
        return [path for reader in self.readers for path in reader.paths]

    @property
    def seen_here(self) -> Path:
        """It exists once the user's files have been on this machine."""
        return STATE / "seen" / self.title

    @cached_property
    def sources(self) -> list[str] | None:
        locations = [path for reader in self.readers for path in reader.locations]
        missing = [path for path in locations if not path.exists()]
        if broken := [path for path in missing if path.is_symlink()]:
            raise StudyError(
                f"{broken[0]} links to {broken[0].readlink()}, which is not there. Put the input "
                "back, or point the link to where it is now with `ln -sfn`."
            )
        if missing and missing == locations and not self.seen_here.exists():
            return None
        if missing:
            raise StudyError(
                *(f"{path} is in params.yaml, but does not exist." for path in missing)
            )
        return [str(path) for reader in self.readers for path in reader.files()]


@dataclass(frozen=True)
class Read(OfUsersFiles):
    stage = "extract"

    source: Source[Any]

    @property
    def prefix(self) -> str:
        return f"{FEATURES}/{self.source.name}"

    @property
    def outputs(self) -> list[str]:
        endings = (".tsv", "_excluded.tsv", "_visits.tsv", "_provenance.json")
        return PEOPLE if self.source.name == PARTICIPANTS else [self.prefix + e for e in endings]

    @property
    def readers(self) -> list[Source[Any]]:
        return [self.source]

    def run(self, out: Path) -> None:
        self.write(self.source.read(cores_given()), out)

    def write(self, found: pd.DataFrame | Extraction, out: Path) -> None:
        if isinstance(found, Extraction):
            stored.write_extraction(found, out, self.source.name)
        else:
            write_people(found, out)


@dataclass(frozen=True)
class Describe(Step):
    """Narrows each block to the columns that its table has, unless its source has described them.

    It follows all of the `tables`.
    """

    stage = "extract"

    blocks: list[Block]
    tables: list[str]
    predictors: Predictors

    @property
    def outputs(self) -> list[str]:
        return [BLOCKS]

    @property
    def inputs(self) -> list[str]:
        return [*self.tables, *map(_as_found, self.blocks), *map(_provenance, self.blocks)]

    def run(self, out: Path) -> None:
        blocks = tuple(map(_described, self.blocks))
        write_json(stored.BLOCKS.dump_python(blocks), out / Path(BLOCKS).name)
        unread = (read_json(_provenance(block)).get("left_out", ()) for block in blocks)
        check_names(self.predictors, blocks, chain(*unread))


def _provenance(block: Block) -> str:
    return f"{FEATURES}/{block.name}_provenance.json"


def _as_found(block: Block) -> str:
    return f"{FEATURES}/{block.name}_block.json"


def _described(block: Block) -> Block:
    if not block.columns:
        return stored.BLOCKS.validate_python(read_json(_as_found(block)))[0]
    return block.select(stored.read_rows(f"{FEATURES}/{block.name}.tsv").columns)


def read_blocks() -> dict[str, Block]:
    return {block.name: block for block in stored.BLOCKS.validate_python(read_json(BLOCKS))}


def write_people(people: pd.DataFrame, out: Path) -> None:
    write_tsv(people, out / f"{PARTICIPANTS}.tsv")
    write_json({"text": stored.text_columns(people)}, out / f"{PARTICIPANTS}.json")


def read_people(path: str = PEOPLE[0], layout: str = PEOPLE[1]) -> pd.DataFrame:
    """A table of people, with the participants table's text columns as text."""
    return stored.read_rows(path, read_json(layout)["text"])
