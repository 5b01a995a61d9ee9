"""From what was read of new subjects to the features that a saved model takes."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.model_files import Description
from adgraph.analyses.fitting.preparation import Preparation
from adgraph.data.assembly import with_facts_of
from adgraph.data.block import Block, Column
from adgraph.data.checks import Failure, in_another_unit, unusable
from adgraph.data.design import OF_SCANS, with_scan_facts
from adgraph.data.extraction import Extraction
from adgraph.data.visits import other_dates
from adgraph.errors import StudyError

# A value is far off if it is this many times the usual, or a fraction, or this many SDs away.
_TIMES, _SDS, _FEWEST_TO_JUDGE = 8, 6, 5


def model_features(
    model: Description,
    preparation: Preparation,
    blocks: Sequence[Block],
    found: Mapping[str, Extraction],
    people: pd.DataFrame,
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, str]]:
    """The features and covariates of all `people` who have any; and by ID, what was unusable."""
    usual = usual_values(model, preparation)
    needed, designs = preparation.adjustment.covariates, {d.feature_set: d for d in model.designs}
    tables, covariates, scanned = [], people, set()
    failures: dict[str, str] = {}
    for block in (block for block in blocks if block.name in found):
        each, design = found[block.name], designs[block.name]
        _check_fit(model, block, each)
        read = each.block
        assert read
        own = people.loc[each.features.index]
        sized = read.essential and (design.head_size_correction or "head_size" in needed)
        failed = unusable(each, read, own, model.usual_head_size if sized else None)
        late = other_dates(own, each.visits | each.dates, model.window_days)
        failed = {s: Failure("of another date", why) for s, why in late.items()} | failed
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
        asked = features.index.isin(scanned) | (name not in OF_SCANS)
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
    if found.block and found.block.fingerprint != block.fingerprint:
        raise StudyError(
            f"The model's block {block.name} was measured in another label image. Give that one, "
            f"with --atlas {block.name}=IMAGE."
        )
    if {found.head_size_corrected, model.head_size_corrected} == {True, False}:
        raise StudyError(
            "Of these maps and the model's, only one kind is corrected for head size (FSL-VBM's). "
            "Preprocess the new scans as the training scans were."
        )


def usual_values(model: Description, preparation: Preparation) -> pd.DataFrame:
    return pd.DataFrame({"mean": preparation.mean, "sd": preparation.sd}, model.features)


def far_off(features: pd.DataFrame, usual: pd.DataFrame, columns: Iterable[Column]) -> pd.DataFrame:
    """A table's columns have no known unit or range, so each is held to the training cohort's."""
    values = features[[c.name for c in columns if c.origin and not c.is_category]]
    mean, sd = (usual[name][values.columns] for name in ("mean", "sd"))
    rescaled = (values.lt(mean / _TIMES) | values.gt(mean * _TIMES)) & (mean > 3 * sd)
    return rescaled | values.sub(mean).abs().gt(_SDS * sd)


def _check_units(features: pd.DataFrame, usual: pd.DataFrame, block: Block) -> None:
    medians = features.median().where(features.count() >= _FEWEST_TO_JUDGE)
    odd = far_off(medians.to_frame().T, usual, block.columns)
    for name in odd.columns[odd.to_numpy(bool)[0]]:
        raise StudyError(
            f"The new subjects' {block.by_name[name].label} has a median of {medians[name]:.4g}, "
            f"but it was {usual['mean'][name]:.4g} with an SD of {usual['sd'][name]:.2g} in "
            "training. Give it in the same unit, from the same assay, or leave the column out."
        )
