"""Reads the files of people who are new to a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from adgraph.analyses.fitting.normative import COVARIATES
from adgraph.data.block import Block
from adgraph.data.extraction import Extraction
from adgraph.data.identity import Conventions
from adgraph.data.matching import any_known
from adgraph.data.outcome_columns import value_column
from adgraph.errors import StudyError
from adgraph.params import Data, Measured
from adgraph.prediction.saved import Readers, SavedModel, feature_sets_of
from adgraph.prediction.truth import outcome_in_table, outcomes_in_adni
from adgraph.sources.adni.source import Adni
from adgraph.sources.catalog import IN_ADNI, adni_sources
from adgraph.sources.source import PARTICIPANTS, FeatureSet, Source
from adgraph.sources.tables.source import USUAL_HEADERS, Participants

_IF_THERE = (*COVARIATES, "family")


@dataclass(frozen=True)
class Inputs:
    """Each extraction has its `block`. `people` is empty without a participants table."""

    found: dict[str, Extraction]
    people: pd.DataFrame


@dataclass(frozen=True)
class Reading:
    """What is looked for. The participants must have the columns `numeric` and `text`.

    They may have any of the `outcomes`, the covariates of the norms, and a family.
    """

    readers: Readers
    adni: Adni
    outcomes: Mapping[str, Measured]
    spreads: bool
    numeric: Sequence[str]
    text: Sequence[str]

    @classmethod
    def of(cls, model: SavedModel, further: Sequence[str] = ()) -> Self:
        own, adjustment = model.description, model.frozen.preparation.adjustment
        numbers = [name for name in adjustment.regress if name not in adjustment.levels]
        return cls(
            own.readers,
            Adni(**own.adni),
            {own.task: own.measured} if own.measured else {},
            any(design.thickness_scale == "own" for design in own.designs),
            numeric=[name for name in numbers if name != "head_size"],
            text=[*(name for name in adjustment.covariates if name not in numbers), *further],
        )

    @property
    def value_columns(self) -> list[str]:
        return list(map(value_column, self.outcomes))

    def files(self, data: Data) -> list[Source[Any]]:
        """Sources that name every file that `read` opens."""
        table = Participants(PARTICIPANTS, [data.participants or ""], data.label, {})
        sources = self._sources(feature_sets_of(self.readers), data)
        return [*sources.values(), *[table] * bool(data.participants)]

    def read(
        self, data: Data, blocks: Mapping[str, Block], study: Path, label: str | None = None
    ) -> Inputs:
        """Columns are coded as in the `blocks`. The participants must have the column `label`."""
        kinds = feature_sets_of(self.readers)
        kinds = {n: kinds[n].for_new_subjects(study, data, block) for n, block in blocks.items()}
        sources = self._sources(kinds, data)
        if data.participants:
            sources[PARTICIPANTS] = self._table(data, label)
        people = sources[PARTICIPANTS].read() if PARTICIPANTS in sources else pd.DataFrame()
        found = {}
        for name in filter(sources.__contains__, kinds):
            each = sources[name].read(kinds[name].threads_here())
            if data.participants and each.ids and not any_known(each, people):
                raise StudyError(
                    f"No ID of the new subjects ({', '.join(each.ids[:3])}) is in "
                    f"{data.participants} ({', '.join(people.index[:3])}).",
                    *sources[PARTICIPANTS].advice(each.ids),
                )
            block = each.block or kinds[name].block().select(each.features.columns)
            found[name] = replace(each, block=block)
        return Inputs(found, people)

    def _sources(self, kinds: Mapping[str, FeatureSet], data: Data) -> dict[str, Source[Any]]:
        sources: dict[str, Source[Any]] = {}
        if data.adni:
            outcomes = outcomes_in_adni(self.outcomes)
            sources = adni_sources(data, self.adni, outcomes, kinds.get(IN_ADNI), self.spreads)
        for name, kind in kinds.items():
            if (paths := kind.paths(data)) and paths != [data.adni]:
                sources[name] = kind.source(paths, Conventions.of(data), self.spreads)
        return sources

    def _table(self, data: Data, label: str | None) -> Participants:
        from adgraph.sources.tables.participants import open_table

        headers = [header for each in self.outcomes.values() for header in each.headers]
        known = [*headers, data.label, *data.columns.values()]
        table = open_table(Path(str(data.participants)), known, Conventions.of(data))
        needed = {"participant_id", "visit", "head_size", "software", *self.numeric, *self.text}
        columns = {
            name: header
            for name, header in data.columns.items()
            if name in needed or (name in _IF_THERE and table.find(header) is not None)
        }
        outcomes = {
            task: measured
            for task, each in self.outcomes.items()
            if (measured := outcome_in_table(task, each.in_columns(data.columns), table, label))
        }
        return Participants(
            PARTICIPANTS,
            [str(data.participants)],
            data.label if self.outcomes else label or data.label,
            columns,
            list(self.numeric),
            list(self.text),
            Conventions.of(data),
            usual=tuple(name for name in USUAL_HEADERS if name in (*needed, *_IF_THERE)),
            codes=data.codes,
            missing_values=data.missing_values,
            label_optional=bool(self.outcomes) or label is None,
            outcomes=outcomes,
        )
