"""What every reader of features returns."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Extraction:
    """Everyone found is in `features` or in `excluded`, once.

    Attributes:
        features: Finite values in canonical columns, indexed by `participant_id` and sorted.
        excluded: The reason, for each participant who could not be read.
        provenance: For the report, so JSON and aggregates only: no ID and no path.
            `software` counts subjects by version, `notes` holds sentences, `atlas` names the copy.
    """

    features: pd.DataFrame
    excluded: dict[str, str] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
