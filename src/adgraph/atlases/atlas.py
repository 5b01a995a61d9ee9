"""An atlas: the names of its regions, their homologues, and where they lie."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from adgraph.data.block import VOLUME, Block, Column, Measure

if TYPE_CHECKING:
    from nibabel import Nifti1Image


@dataclass(frozen=True)
class Region:
    """`label` is its name in figures, and `number` its value in the atlas's images.

    One that those lack may be `sketched` into pictures, with that value.
    """

    label: str
    homologue: str | None = None
    number: int | None = None
    on_surface: bool = False
    sketched: int | None = None


@dataclass(frozen=True)
class Atlas:
    """`name` is its key in params.yaml and its flag. Regions are drawn only if it has an `image`.

    Attributes:
        regions: By the names that tables use.
        image: Loads the regions' numbers in MNI space at 1 mm.
        levels: The heights in mm of axial slices that, between them, cut every region.
        surfaces: The regions' numbers on fsaverage5, for the left and the right hemisphere.
        slice_note, surface_note: What a caption says of each kind of picture.
    """

    name: str
    title: str
    regions: Mapping[str, Region]
    image: Callable[[], "Nifti1Image"] | None = None
    levels: tuple[int, ...] = (-30, -14, -2, 10, 28, 44, 52, 66)
    surfaces: tuple[Path, ...] = ()
    slice_note: str = "The slices are of the MNI template, with the left on the left."
    surface_note: str = ""

    def column(self, region: str, measure: Measure, suffix: str = "") -> Column:
        """The column `region + suffix`, whose homologue has the same suffix."""
        own = self.regions[region]
        homologue = own.homologue and own.homologue + suffix
        return Column(region + suffix, own.label, measure, self.name, region, homologue)

    def volumes(self) -> Block:
        measure = replace(VOLUME, block=self.name)
        return Block(self.name, self.title, tuple(self.column(r, measure) for r in self.regions))
