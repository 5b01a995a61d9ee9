"""Lays a task's feature sets side by side, for everyone who has any of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from adgraph.data.block import Block
from adgraph.data.cohort import GROUP, membership
from adgraph.data.dataset import Dataset
from adgraph.data.design import Design, with_scan_facts
from adgraph.data.extraction import Extraction
from adgraph.data.labels import class_of_label
from adgraph.data.outcome import Classes, Outcome
from adgraph.data.outcome_columns import has_outcome, outcome_columns, outcome_of, value_column
from adgraph.data.visits import VISIT_NUMBER
from adgraph.files import TEXT_COLUMNS
from adgraph.params import Measured
from adgraph.rows import person_of, visit_of_row

# Columns of the results that also have one for each feature.
_TAKEN = (*TEXT_COLUMNS, "split", "head_size")


def build_dataset(
    subjects: pd.DataFrame,
    found: Mapping[str, Extraction],
    blocks: Mapping[str, Block],
    classes: Sequence[str],
    designs: Sequence[Design],
    standard_labels: bool,
    measured: tuple[str, Measured] | None = None,
) -> Dataset:
    """Take a task's people from the cohort's `subjects`, and their features from `found`.

    Both spell IDs alike. A task that has no `classes` gives its name and what is `measured`.
    """
    labels = subjects["label"].map(class_of_label(classes, standard=standard_labels)).dropna()
    rows = subjects.index[has_outcome(subjects, measured[0])] if measured else labels.index
    has = {d.feature_set: subjects.loc[rows, membership(d.feature_set)] for d in designs}
    ids = rows[pd.DataFrame(has).any(axis=1)]
    bookkeeping = ["label", GROUP, *map(membership, blocks), *(f"{n}_outlier" for n in blocks)]
    people = subjects.loc[ids].drop(
        columns=bookkeeping + outcome_columns(subjects), errors="ignore"
    )
    outcome: Outcome = Classes.of(labels.reindex(ids).dropna(), classes)
    if measured:
        outcome, values = (
            outcome_of(subjects.loc[ids], *measured),
            subjects[value_column(measured[0])],
        )
        # Age is no covariate of itself.
        people = people.drop(columns=[name for name in people if people[name].equals(values[ids])])
    visits = pd.Series([visit_of_row(row) or None for row in ids], ids, dtype="str")
    covariates, tables = people, []
    used: list[Block] = []
    for design in designs:
        each, block = found[design.feature_set], blocks[design.feature_set]
        own = with_scan_facts(people[has[block.name][ids]], each, block)
        covariates = with_facts_of(covariates, own, each, block)
        visits = visits.fillna(pd.Series(each.visits, own.index, dtype="str"))
        block = design.narrow(block, has_head_size="head_size" in own)
        block = block.apart_from({*_TAKEN, *people.columns, *(n for b in used for n in b.by_name)})
        features = design.features(each.features.loc[own.index], own, block)
        if len(designs) > 1 or design.feature_type == "every":
            block = replace(block, columns=tuple(replace(c, optional=True) for c in block.columns))
        used.append(block)
        tables.append(features.reindex(ids))
    keys = pd.DataFrame({"visit": visits, "group": subjects[GROUP]}, ids)
    features = pd.concat(tables, axis=1)
    dataset = Dataset(keys, tuple(used), features, covariates, outcome)
    return dataset.select(features.columns[features.notna().any()]) if len(ids) else dataset


def first_visits(dataset: Dataset) -> Dataset:
    """With each person's earliest row."""
    numbers = dataset.covariates.get(VISIT_NUMBER, pd.Series(1, dataset.keys.index))
    earliest = numbers.groupby(person_of).transform("min")
    return dataset.take((numbers == earliest).to_numpy())


def with_facts_of(
    covariates: pd.DataFrame, own: pd.DataFrame, found: Extraction, block: Block
) -> pd.DataFrame:
    """With the head size and software that one feature set knows of its `own` people."""
    known = {"head_size": block.head_size, "software": found.software}
    facts = {name: own[name].reindex(covariates.index) for name in known if known[name]}
    return covariates.assign(**{n: x.fillna(covariates.get(n, x)) for n, x in facts.items()})
