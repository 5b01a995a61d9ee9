"""From what was read of new subjects to the features that a saved model takes."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.model_files import Description
from adgraph.analyses.fitting.preparation import Preparation
from adgraph.data.assembly import with_facts_of
from adgraph.data.block import Block
from adgraph.data.checks import in_another_unit, unusable
from adgraph.data.design import with_scan_facts
from adgraph.data.extraction import Extraction
from adgraph.errors import StudyError
from adgraph.sources.source import FeatureSet

_OF_SCANS = ("head_size", "software")
# A batch's median is in another unit if it is this many times the usual, or this many SDs away.
_TIMES, _SDS, _FEWEST_TO_JUDGE = 8, 6, 5


def model_features(
    model: Description,
    preparation: Preparation,
    blocks: Sequence[Block],
    kinds: Mapping[str, FeatureSet],
    found: Mapping[str, Extraction],
    people: pd.DataFrame,
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, str]]:
    """The features and covariates of all `people` who have any; and by ID, what was unusable."""
    usual = pd.DataFrame({"mean": preparation.mean, "sd": preparation.sd}, model.features)
    needed, designs = preparation.adjustment.covariates, {d.feature_set: d for d in model.designs}
    tables, covariates, scanned = [], people, set()
    failures: dict[str, str] = {}
    for block in (block for block in blocks if block.name in found):
        each, design = found[block.name], designs[block.name]
        _check_fit(model, block, each)
        read = each.block or kinds[block.name].block().select(each.features.columns)
        own = people.loc[each.features.index]
        sized = read.essential and (design.head_size_correction or "head_size" in needed)
        failed = unusable(each, read, own, model.usual_head_size if sized else None)
        own = with_scan_facts(own.drop(index=list(failed)), each, read)
        covariates = with_facts_of(covariates, own, each, read)
        features = design.features(each.features.loc[own.index], own, block)
        odd = in_another_unit(features, usual["mean"], block)
        if len(odd) > len(features) / 2:
            raise StudyError(
                f"For most of the new subjects, {next(iter(odd.values())).reason}. Give them in "
                "the unit of the training cohort: as a rule, volumes in mm3 and thickness in mm."
            )
        _check_units(features, usual, block)
        tables.append(features.drop(index=list(odd)))
        scanned |= set(own.index if read.essential else ())
        failures = each.excluded | {s: f.reason for s, f in (failed | odd).items()} | failures

    features = pd.concat(tables, axis=1).reindex(columns=model.features).dropna(how="all")
    for name in needed:
        asked = features.index.isin(scanned) | (name not in _OF_SCANS)
        if name not in covariates and asked.any():
            raise StudyError(f"The model needs each subject's {name}. Give it with --participants.")
        values = covariates.get(name, pd.Series(np.nan, covariates.index))
        covariates, levels = covariates.assign(**{name: values}), preparation.adjustment.levels
        known = values.isin(levels[name]) if name in levels else values.notna()
        lost = features.index[asked & ~known[features.index]]
        failures = dict.fromkeys(lost, f"no {name} that the model knows") | failures
        features = features.drop(index=lost)
    failures = (
        dict.fromkeys(people.index.difference(features.index), "no measure that the model takes")
        | failures
    )
    return features.sort_index(), covariates.loc[features.index.sort_values()], failures


def _check_fit(model: Description, block: Block, found: Extraction) -> None:
    if absent := [name for name in block.essential if name not in found.features]:
        raise StudyError(
            f"The model needs {len(absent)} features that these inputs lack, such as {absent[0]}. "
            "Add them, or name another model with --method."
        )
    if {found.head_size_corrected, model.head_size_corrected} == {True, False}:
        raise StudyError(
            "Of these maps and the model's, only one kind is corrected for head size (FSL-VBM's). "
            "Preprocess the new scans as the training scans were."
        )


def _check_units(features: pd.DataFrame, usual: pd.DataFrame, block: Block) -> None:
    """A table's columns have no known unit, so each is held to the training cohort's values."""
    for column in (c for c in block.columns if c.origin and not c.is_category):
        values = features[column.name].dropna()
        mean, sd = usual["mean"][column.name], usual["sd"][column.name]
        if len(values) < _FEWEST_TO_JUDGE:
            continue
        median = values.median()
        rescaled = mean > 2 * sd and not mean / _TIMES < median < mean * _TIMES
        if rescaled or abs(median - mean) > _SDS * sd:
            raise StudyError(
                f"The new subjects' {column.label} has a median of {median:.4g}, but it was "
                f"{mean:.4g} with an SD of {sd:.2g} in training. Give it in the same unit, from "
                "the same assay, or leave the column out."
            )
