"""The columns of the Desikan-68 feature set."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from adgraph.atlases.desikan import HEMISPHERES, NOT_IN_DKT, PARCELS, SUBCORTICAL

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


def version_notes(software: Collection[str]) -> list[str]:
    if len(software) < 2:
        return []
    return [
        f"The cohort mixes software versions ({'; '.join(software)}), "
        "whose measurements differ systematically."
    ]


@dataclass(frozen=True)
class Layout:
    """The features that a study asks for."""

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
        if self.subcortical:
            columns["subcortical"] = [f"{name}_subcortical" for name in SUBCORTICAL]
        if self.thickness_sd:
            columns["thicknessstd"] = cortical("thicknessstd")
        return columns

    @cached_property
    def features(self) -> list[str]:
        return [column for columns in self.by_type.values() for column in columns]

    @cached_property
    def beside_the_cortex(self) -> set[str]:
        return {HEAD_SIZE, *self.by_type.get("subcortical", ())}

    @cached_property
    def thicknesses(self) -> set[str]:
        return {column for column in self.features if "_thickness" in column}
