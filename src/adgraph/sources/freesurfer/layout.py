"""The columns of the Desikan-68 feature set."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from adgraph.atlases.desikan import ATLAS, HEMISPHERES, NOT_IN_DKT, PARCELS, SUBCORTICAL
from adgraph.data.block import VOLUME, Column, Measure

if TYPE_CHECKING:
    import pandas as pd

HEAD_SIZE = "eTIV"
ATLAS_NAMES = {"desikan": "Desikan-Killiany, 68 regions", "dkt": "DKT, 62 regions"}
# By the parcellation that was asked for.
OTHER_ATLAS = {
    "desikan": "holds the DKT atlas (31 regions a side), not Desikan (34). Run FastSurfer with "
    "--fsaparc, or aparcstats2table with --parc aparc; or set desikan68.parcellation to dkt in "
    "params.yaml",
    "dkt": "holds the Desikan atlas (34 regions a side), not DKT (31). Run aparcstats2table with "
    "--parc aparc.DKTatlas, or set desikan68.parcellation to desikan in params.yaml",
}
MEASURES = {
    "volume": VOLUME,
    # A spreadsheet that takes the point for a thousands separator turns 2.307 mm into 2307.
    "thickness": Measure("thickness", "thickness", "mm", above=0, at_most=10),
    "thicknessstd": Measure("thicknessstd", "thickness SD", "mm", above=0, is_feature=False),
    "subcortical": replace(
        VOLUME, name="subcortical", words="subcortical volume", in_papers="named"
    ),
    "area": replace(VOLUME, name="area", words="surface area", unit="mm2", in_papers="named"),
}


def head_size_column(litres: tuple[float, float]) -> Column:
    least, most = (1e6 * each for each in litres)
    measure = Measure("head_size", "head size", "mm3", least, most, "itself", False)
    return Column(HEAD_SIZE, "Head size", measure)


def version_notes(software: Collection[str]) -> list[str]:
    if len(software) < 2:
        return []
    return [
        f"The cohort mixes software versions ({'; '.join(software)}), "
        "whose measurements differ systematically."
    ]


def gap_notes(features: "pd.DataFrame") -> list[str]:
    if not (lacking := features.isna().any(axis=1).sum()):
        return []
    return [f"{lacking} of {len(features)} people lack some surface areas or subcortical volumes."]


@dataclass(frozen=True)
class Layout:
    """The features that a study asks for. With `subcortical`, nobody can do without those."""

    parcellation: str = "desikan"
    subcortical: bool = False
    thickness_sd: bool = False

    @cached_property
    def parcels(self) -> list[str]:
        return [p for p in PARCELS if self.parcellation != "dkt" or p not in NOT_IN_DKT]

    @cached_property
    def cortical_types(self) -> list[str]:
        return ["volume", "thickness"] + ["thicknessstd"] * self.thickness_sd

    @cached_property
    def by_type(self) -> dict[str, list[str]]:
        """Column names, in the order of the features table."""

        def cortical(kind: str) -> list[str]:
            return [f"{side}_{parcel}_{kind}" for side in HEMISPHERES for parcel in self.parcels]

        columns = {kind: cortical(kind) for kind in ("volume", "thickness")}
        columns["head_size"] = [HEAD_SIZE]
        columns["subcortical"] = [f"{name}_subcortical" for name in SUBCORTICAL]
        columns["area"] = cortical("area")
        if self.thickness_sd:
            columns["thicknessstd"] = cortical("thicknessstd")
        return columns

    @cached_property
    def features(self) -> list[str]:
        return [column for columns in self.by_type.values() for column in columns]

    @cached_property
    def optional(self) -> set[str]:
        nuclei = self.by_type["subcortical"]
        asked = {name for name in nuclei if "Inf-Lat-Vent" not in name and self.subcortical}
        return {*self.by_type["area"], *nuclei} - asked

    @cached_property
    def required(self) -> dict[str, list[str]]:
        """As `by_type`, without the optional columns."""
        kept = {k: [c for c in own if c not in self.optional] for k, own in self.by_type.items()}
        return {kind: columns for kind, columns in kept.items() if columns}

    @cached_property
    def accessory(self) -> set[str]:
        """The columns that make no feature set by themselves."""
        return {HEAD_SIZE, *self.by_type["subcortical"], *self.by_type["area"]}

    @cached_property
    def thicknesses(self) -> set[str]:
        return {column for column in self.features if "_thickness" in column}

    def columns(self, head_size_litres: tuple[float, float]) -> Iterator[Column]:
        yield head_size_column(head_size_litres)
        for kind, measure in MEASURES.items():
            if kind == "subcortical" and self.subcortical:
                measure = replace(measure, in_papers="beside")
            for name in self.by_type.get(kind, ()):
                column = ATLAS.column(name.removesuffix(f"_{kind}"), measure, f"_{kind}")
                if kind != "subcortical":
                    column = replace(column, label=f"{column.label} ({measure.words})")
                spread = f"{name}std" if kind == "thickness" else None
                yield replace(column, spread=spread, optional=name in self.optional)
