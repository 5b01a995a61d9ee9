"""From extracted measures to the features that methods see. Each subject is treated alone."""

from dataclasses import dataclass

import pandas as pd

from adgraph.atlases.columns import feature_type
from adgraph.errors import StudyError

_TYPES = ("volume", "thickness", "subcortical")


@dataclass(frozen=True)
class Design:
    """`feature_type` is one type, `first` for the first that the data have, or `all`."""

    feature_set: str
    feature_type: str
    head_size_correction: bool
    thickness_scale: str = "cohort"

    def columns(self, measures: pd.DataFrame) -> list[str]:
        present = [kind for kind in _TYPES if kind in map(feature_type, measures.columns)]
        kinds = {"all": present, "first": present[:1]}.get(self.feature_type, [self.feature_type])
        if not set(kinds) <= set(present):
            raise StudyError(
                f"The {self.feature_set} inputs have no {self.feature_type}, only "
                f"{' and '.join(present)}. Change label_ratio.feature_type in params.yaml."
            )
        return [column for column in measures.columns if feature_type(column) in kinds]

    def features(
        self, measures: pd.DataFrame, covariates: pd.DataFrame, columns: list[str]
    ) -> pd.DataFrame:
        features = measures[columns].copy()
        thickness = [column for column in columns if feature_type(column) == "thickness"]
        volumes = [column for column in columns if column not in thickness]
        if self.head_size_correction and volumes:
            if "head_size" not in covariates:
                raise StudyError(
                    f"Volumes are to be divided by head size, but the {self.feature_set} inputs "
                    "have none. Add the aseg table or a head_size column in the participants "
                    "table, or set head_size_correction: false in params.yaml."
                )
            features[volumes] = features[volumes].div(covariates["head_size"], axis=0)
        if self.thickness_scale == "own":
            features[thickness] /= measures[[f"{column}std" for column in thickness]].to_numpy()
        return features


def with_head_size(covariates: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    """FreeSurfer's own estimate comes before one in the participants table."""
    return covariates.assign(head_size=measures["eTIV"]) if "eTIV" in measures else covariates
