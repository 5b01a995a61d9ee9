"""The columns of the Desikan-68 feature set."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from adgraph.atlases.desikan import ATLAS, HEMISPHERES, NOT_IN_DKT, PARCELS, SUBCORTICAL
from adgraph.data.block import VOLUME, Column, Measure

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
_MEASURES = (
    VOLUME,
    # A spreadsheet that takes the point for a thousands separator turns 2.307 mm into 2307.
    Measure("thickness", "thickness", "mm", above=0, at_most=10),
    Measure("thicknessstd", "thickness SD", "mm", above=0, is_feature=False),
    replace(VOLUME, name="subcortical", words="subcortical volume"),
)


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

    def columns(self, head_size_litres: tuple[float, float]) -> Iterator[Column]:
        least, most = (1e6 * litres for litres in head_size_litres)
        head_size = Measure("head_size", "head size", "mm3", least, most, "itself", False)
        yield Column(HEAD_SIZE, "Head size", head_size)
        for measure in _MEASURES:
            suffix = f"_{measure.name}"
            for name in self.by_type.get(measure.name, ()):
                column = ATLAS.column(name.removesuffix(suffix), measure, suffix)
                if measure.name in self.cortical_types:
                    column = replace(column, label=f"{column.label} ({measure.words})")
                yield replace(column, spread=f"{name}std" if measure.name == "thickness" else None)
