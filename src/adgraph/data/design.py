"""From extracted measures to the features that methods see. Each subject is treated alone."""

from dataclasses import dataclass, replace

import pandas as pd

from adgraph.data.block import Block, Column, Measure
from adgraph.data.extraction import Extraction
from adgraph.errors import StudyError

# Covariates that someone without a scan cannot have.
OF_SCANS = ("head_size", "software", "tool", "field_strength")


@dataclass(frozen=True)
class Design:
    """What a task takes of one feature set.

    `feature_type` names its measures. It may also be `every` one, `all` that the papers use, or
    the `first` of those that the data have.
    """

    feature_set: str
    feature_type: str | list[str]
    head_size_correction: bool
    thickness_scale: str = "cohort"

    def measures(self, block: Block) -> list[Measure]:
        present = [part.columns[0].measure for part in block.parts]
        main = [measure for measure in present if measure.in_papers == "main"] or present
        kinds = {"every": present, "all": main, "first": main[:1]}
        named = [self.feature_type] if isinstance(self.feature_type, str) else self.feature_type
        chosen = {
            m
            for name in named
            for m in present
            if m in kinds.get(name, ()) or name in (m.name, m.block_name)
        }
        beside = {m for m in present if m.in_papers == "beside"} if chosen else set()
        return [measure for measure in present if measure in chosen | beside]

    def narrow(self, block: Block, has_head_size: bool = True) -> Block:
        """The block with only the columns to use. Nobody needs a head size for an optional one."""
        if not (measures := set(self.measures(block))) and self.feature_type != "every":
            present = " and ".join(part.columns[0].measure.name for part in block.parts)
            raise StudyError(
                f"The {self.feature_set} inputs have no {self.feature_type}, only {present}. "
                "Change feature_type or feature_set in params.yaml."
            )
        columns = [column for column in block.columns if column.measure in measures]
        if not has_head_size:
            needed = {column.measure for column in columns if not column.optional}
            columns = [c if c.measure in needed else _undivided(c) for c in columns]
        return replace(block, columns=tuple(columns))

    def features(
        self, measures: pd.DataFrame, covariates: pd.DataFrame, block: Block
    ) -> pd.DataFrame:
        """An optional value that cannot be right becomes a gap."""
        written = [column.written_as or column.name for column in block.columns]
        features = measures.reindex(columns=written).set_axis(list(block.by_name), axis=1)
        low, high = (
            pd.Series({c.name: getattr(c.measure, end) for c in block.columns}, dtype=float)
            for end in ("above", "at_most")
        )
        features = features.mask(features.le(low) | features.gt(high))
        volumes = [c.name for c in block.columns if c.measure.head_size == "proportional"]
        if self.head_size_correction and features[volumes].notna().any(axis=None):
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


def _undivided(column: Column) -> Column:
    return replace(column, measure=replace(column.measure, head_size="unrelated"))
