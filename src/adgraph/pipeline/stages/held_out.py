"""subset: the tables of those who only test the final models. No other step reads them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from adgraph.data import stored
from adgraph.data.block import Block
from adgraph.data.filters import filtered_out, held_out
from adgraph.data.joining import joinable
from adgraph.data.matching import rekeyed
from adgraph.data.members import Rules
from adgraph.errors import StudyError
from adgraph.files import read_json, write_json
from adgraph.pipeline.stages.extract import (
    BLOCKS,
    PEOPLE,
    OfUsersFiles,
    read_blocks,
    read_people,
    write_people,
)
from adgraph.pipeline.stages.subset import extraction_files
from adgraph.pipeline.step import COHORT, FEATURES, Step
from adgraph.prediction.reading import Inputs, Reading
from adgraph.rows import person_of
from adgraph.sources.catalog import OtherCohort
from adgraph.sources.source import PARTICIPANTS, Source


def cohort_folder(name: str) -> str:
    return f"{COHORT}/held_out/{name}"


def read_cohort(name: str) -> Inputs:
    folder = cohort_folder(name)
    blocks = stored.BLOCKS.validate_python(read_json(f"{folder}/blocks.json"))
    return Inputs(
        {b.name: replace(stored.read_extraction(folder, b.name), block=b) for b in blocks},
        read_people(f"{folder}/{PARTICIPANTS}.tsv", f"{folder}/{PARTICIPANTS}.json"),
    )


@dataclass(frozen=True)
class HeldOut(Step):
    """One cohort. With `other_people`, an ID that the study has too is a coincidence."""

    stage = "subset"

    name: str
    other_people: bool

    @property
    def folder(self) -> str:
        return cohort_folder(self.name)

    @property
    def outputs(self) -> list[str]:
        return [f"{self.folder}/{PARTICIPANTS}.tsv"]

    def write(self, inputs: Inputs, out: Path) -> None:
        write_people(inputs.people, out)
        blocks = tuple(filter(None, (each.block for each in inputs.found.values())))
        write_json(stored.BLOCKS.dump_python(blocks), out / "blocks.json")
        for name, each in inputs.found.items():
            stored.write_extraction(replace(each, block=None, images={}), out, name)


@dataclass(frozen=True)
class SetAside(HeldOut):
    """Those in the study's own inputs whom its `rules` hold out."""

    rules: Rules

    @property
    def inputs(self) -> list[str]:
        return [
            *PEOPLE,
            BLOCKS,
            *(f for name in self.rules.classes for f in extraction_files(name)),
        ]

    def run(self, out: Path) -> None:
        people, blocks, selection = read_people(), read_blocks(), self.rules.selection
        read = {name: stored.read_extraction(FEATURES, name) for name in self.rules.classes}
        found = joinable(people, read, blocks, self.rules.visit_window)
        apart = held_out(people, self.rules.held_out)
        unwanted = filtered_out(list(people.index), people, selection.where, selection.leave_out)
        rows = {row for row in people.index if person_of(row) in apart and row not in unwanted}
        if not rows:
            raise StudyError(
                "params.yaml: cohort.where or leave_out leaves out all of hold_out.where."
            )
        own = {
            name: replace(rekeyed(each, {s: s for s in each.ids if s in rows}), block=blocks[name])
            for name, each in found.items()
        }
        self.write(Inputs(own, people[people.index.isin(rows)]), out)


@dataclass(frozen=True)
class ReadCohort(HeldOut, OfUsersFiles):
    """A cohort with files of its own, whose columns are coded as the study's are."""

    data: OtherCohort
    reading: Reading

    @property
    def title(self) -> str:
        return f"cohort {self.name}"

    @property
    def inputs(self) -> list[str]:
        return [BLOCKS]

    @property
    def readers(self) -> list[Source[Any]]:
        return self.reading.files(self.data)

    def run(self, out: Path) -> None:
        self.write(self.read(read_blocks()), out)

    def read(self, blocks: Mapping[str, Block]) -> Inputs:
        try:
            inputs = self.reading.read(self.data, blocks, Path())
        except StudyError as error:
            where = f"That is in hold_out.cohorts.{self.name}, which takes the settings of data."
            raise StudyError(*error.problems, where) from None
        people = inputs.people
        if not any(name == "label" or name in self.reading.value_columns for name in people):
            raise StudyError(
                f"The participants of hold_out.cohorts.{self.name} have no column "
                f"{self.data.label} and no other outcome. Name the column as its `label` in "
                "params.yaml."
            )
        return inputs
