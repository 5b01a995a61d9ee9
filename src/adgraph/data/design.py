"""From extracted measures to the features that methods see. Each subject is treated alone."""

from dataclasses import dataclass

import pandas as pd

from adgraph.data.block import Block
from adgraph.data.extraction import Extraction
from adgraph.errors import StudyError


@dataclass(frozen=True)
class Design:
    """`feature_type` is one measure, `first` for the first that the data have, or `all`."""

    feature_set: str
    feature_type: str
    head_size_correction: bool
    thickness_scale: str = "cohort"

    def narrow(self, block: Block) -> Block:
        """The block with only the columns to use."""
        present = list(dict.fromkeys(c.measure.name for c in block.columns if c.measure.is_feature))
        kinds = {"all": present, "first": present[:1]}.get(self.feature_type, [self.feature_type])
        if not set(kinds) <= set(present):
            raise StudyError(
                f"The {self.feature_set} inputs have no {self.feature_type}, only "
                f"{' and '.join(present)}. Change label_ratio.feature_type in params.yaml."
            )
        return block.select(c.name for c in block.columns if c.measure.name in kinds)

    def features(
        self, measures: pd.DataFrame, covariates: pd.DataFrame, block: Block
    ) -> pd.DataFrame:
        features = measures[list(block.by_name)].copy()
        volumes = [c.name for c in block.columns if c.measure.head_size == "proportional"]
        if self.head_size_correction and volumes:
            if "head_size" not in covariates:
                raise StudyError(
                    f"Volumes are to be divided by head size, but the {self.feature_set} inputs "
                    "have none. Add the aseg table or a head_size column in the participants "
                    "table, or set head_size_correction: false in params.yaml."
                )
            features[volumes] = features[volumes].div(covariates["head_size"], axis=0)
        if self.thickness_scale == "own":
            spreads = {c.name: c.spread for c in block.columns if c.spread}
            features[list(spreads)] /= measures[list(spreads.values())].to_numpy()
        return features


def with_scan_facts(people: pd.DataFrame, found: Extraction, block: Block) -> pd.DataFrame:
    """The scans' own head size and software come before those of the participants table."""
    if block.head_size:
        people = people.assign(head_size=found.features[block.head_size])
    if found.software:
        software = pd.Series(found.software, people.index, dtype="str")
        people = people.assign(software=software.fillna(people.get("software", software)))
    return people
