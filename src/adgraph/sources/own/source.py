"""The kinds of feature set that a user names under `data`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field

from adgraph.atlases.catalog import ATLASES
from adgraph.data.block import Block
from adgraph.data.identity import Conventions
from adgraph.params import EVENT, NUMBER, Data, Params, Section
from adgraph.sources.freesurfer.source import Desikan68
from adgraph.sources.maps.source import Aal90
from adgraph.sources.source import OwnSet, Source

if TYPE_CHECKING:
    from adgraph.data.extraction import Extraction


class Cells(Section):
    """How a table is written: the settings of these names under `data`."""

    columns: dict[str, str] = Field(default={})
    codes: dict[str, dict[str, str]] = Field(default={})
    missing_values: list[str] = Field(default=[])

    @classmethod
    def of(cls, data: Data) -> Self:
        return cls(**data.model_dump(include=set(cls.model_fields)))


class Table(OwnSet):
    """The user's tables, or the `headers` of the participants table.

    Attributes:
        label, follow_up, leave_out: The columns that are no predictors.
        numbers: The continuous outcomes, which predict other outcomes only if `headers` names them.
        known: For new subjects, the columns that the model has.
    """

    key = "table"

    headers: list[str] | None = None
    label: str = "diagnosis"
    follow_up: list[str] = Field(default=[])
    numbers: list[str] = Field(default=[])
    leave_out: list[str] = Field(default=[])
    mri: bool = False
    cells: Cells = Cells()
    known: Block | None = None

    def paths(self, data: Data) -> list[str]:
        own = [data.participants] if self.headers and data.participants else []
        return data.tables.get(self.name, own)

    def source(self, paths: list[str], conventions: Conventions, spreads: bool) -> "Tables":
        return Tables(self.name, paths, self, conventions)

    def for_new_subjects(self, study: Path, data: Data, block: Block) -> Self:
        return self.model_copy(update={"known": block, "cells": Cells.of(data)})


@dataclass(frozen=True)
class Tables(Source["Extraction"]):
    """Those of the `people` who are `held_out` have no say in how a column is coded."""

    options: Table
    conventions: Conventions
    people: Source[Any] | None = None
    held_out: Mapping[str, list[str]] = field(default_factory=dict)

    def files(self) -> list[Path]:
        return self.locations + (self.people.files() if self.people else [])

    def read(self, threads: int = 1) -> "Extraction":
        from adgraph.data.filters import held_out
        from adgraph.sources.own.tables import read_predictors

        apart = held_out(self.people.read(), self.held_out) if self.people else set()
        return read_predictors(self.locations, self.options, self.conventions, apart)


class Parcellation(OwnSet):
    """`annotation` is what stands between the hemisphere and `.stats` in its files' names."""

    key = "parcellation"
    divide_by_head_size = True

    annotation: str
    head_size_litres: tuple[float, float]

    def paths(self, data: Data) -> list[str]:
        return data.paths(Desikan68.key)

    def part_names(self) -> list[str]:
        return [f"{self.name}_{kind}" for kind in ("volume", "thickness", "area")]

    def source(self, paths: list[str], conventions: Conventions, spreads: bool) -> "Parcels":
        return Parcels(self.name, paths, self, conventions)


@dataclass(frozen=True)
class Parcels(Source["Extraction"]):
    options: Parcellation
    conventions: Conventions

    def files(self) -> list[Path]:
        from adgraph.sources.freesurfer.files import input_files

        files = input_files(self.locations)
        folders = dict.fromkeys(file.parent for file in files if file.suffix == ".stats")
        names = [f"{side}.{self.options.annotation}.stats" for side in ("lh", "rh")]
        return files + [folder / name for folder in folders for name in names]

    def read(self, threads: int = 1) -> "Extraction":
        from adgraph.sources.own.parcellations import read_parcellation

        return read_parcellation(self.locations, self.options, self.conventions)


class LabelledMaps(OwnSet):
    """`atlas` is a label image's path, or a built-in atlas's name.

    Without a `statistic`, modulated grey-matter maps are summed and all others averaged.
    """

    key = "maps"
    threads = Aal90.threads

    atlas: str
    statistic: Literal["sum", "mean"] | None = None
    mri: bool = False

    def paths(self, data: Data) -> list[str]:
        return data.maps.get(self.name, [])

    def source(self, paths: list[str], conventions: Conventions, spreads: bool) -> "Images":
        return Images(self.name, paths, self, conventions)

    def for_new_subjects(self, study: Path, data: Data, block: Block) -> Self:
        atlas = self.atlas if self.atlas in ATLASES else str(study / self.atlas)
        atlas = data.atlases.get(self.name, atlas)
        statistic = "sum" if block.columns[0].measure.unit else "mean"
        return self.model_copy(update={"atlas": atlas, "statistic": statistic})


@dataclass(frozen=True)
class Images(Source["Extraction"]):
    options: LabelledMaps
    conventions: Conventions

    def files(self) -> list[Path]:
        from adgraph.atlases.aal_labels import atlas_files
        from adgraph.sources.own.maps import maps_in

        own = [] if self.options.atlas in ATLASES else atlas_files(Path(self.options.atlas))
        return [file for maps in maps_in(self.locations).values() for file in maps] + own

    def read(self, threads: int = 1) -> "Extraction":
        from adgraph.sources.own.images import read_images

        return read_images(self.locations, self.options, self.conventions, threads)


def own_sets(params: Params) -> Iterator[OwnSet]:
    data, predictors = params.data, params.predictors
    shared: dict[str, Any] = {"label": data.label, "leave_out": predictors.leave_out}
    for key, kind in (("follow_up", EVENT), ("numbers", NUMBER)):
        own = (each for each in params.outcomes.values() if each.kind == kind)
        shared[key] = [header for each in own for header in each.in_columns(data.columns).headers]
    for name, headers in (*dict.fromkeys(data.tables).items(), *data.blocks.items()):
        mri = name in predictors.mri
        yield Table(called=name, headers=headers, mri=mri, cells=Cells.of(data), **shared)
    for name, annotation in data.parcellations.items():
        litres = params.section(Desikan68).head_size_litres
        yield Parcellation(called=name, annotation=annotation, head_size_litres=litres)
    for name in data.maps:
        atlas, statistic = data.atlases.get(name, ""), data.statistics.get(name)
        yield LabelledMaps(
            called=name, atlas=atlas, statistic=statistic, mri=name in predictors.mri
        )
