"""What every reader of features returns."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from adgraph.data.block import Block


@dataclass(frozen=True)
class Extraction:
    """Everyone found is in `features` or in `excluded`, once.

    With all visits, each ID here is a row's name.

    Attributes:
        features: In canonical columns, indexed by `participant_id` and sorted. Only an optional
            column has gaps.
        excluded: The reason, for each participant who could not be read.
        provenance: For the report, so JSON and aggregates only: no ID and no path.
            `software` counts subjects by version, `notes` holds sentences, `atlas` names the copy,
            and `tools` lists those whose features cannot be pooled without harmonising them.
        visits: The visit of each participant's scan, where the inputs name it.
        dates: The day on which each was measured, where a table gives it.
        longitudinal: The note on each scan that was processed together with the person's later
            ones.
        software: The tool and version behind each participant's features, where they are known.
        similarity: Each map's correlation with the mean map, by `participant_id`.
        images: NIfTI images for checking by eye, by name.
        block: What its columns mean, where the inputs decide that.
    """

    features: pd.DataFrame
    excluded: dict[str, str] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
    visits: dict[str, str] = field(default_factory=dict)
    software: dict[str, str] = field(default_factory=dict)
    similarity: pd.Series | None = None
    images: dict[str, Any] = field(default_factory=dict)
    block: Block | None = None
    dates: dict[str, str] = field(default_factory=dict)
    longitudinal: dict[str, str] = field(default_factory=dict)

    @property
    def ids(self) -> list[str]:
        return [*self.features.index, *self.excluded]

    @property
    def head_size_corrected(self) -> bool | None:
        """Whether the maps were of a kind that is. A table does not say."""
        from_maps = self.provenance.get("software")
        return self.provenance.get("head_size_corrected") if from_maps else None
