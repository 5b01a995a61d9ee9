"""Adapts a model to a new scanner, from a few controls who were scanned on it.

What the controls differ by from the study's norms for people like them is put down to the scanner,
and taken off everyone's images. The model itself stays as it is.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.normative import Normative
from adgraph.data.filters import having
from adgraph.data.labels import standard_label
from adgraph.data.visits import row_weights
from adgraph.errors import NotApplicable, StudyError
from adgraph.gaps import mean_of_known
from adgraph.methods.interface import Floats
from adgraph.prediction.new_subjects import NewSubjects
from adgraph.prediction.saved import SavedModel
from adgraph.prediction.truth import study_labels
from adgraph.rows import person_of

FEWEST = 5


def why_not(model: SavedModel) -> str | None:
    own = model.description
    if not own.controls:
        return "it has no norms: run its study again"
    if not _of_images(model).any():
        return "it has no feature from images"
    of_age = own.measured and own.measured.headers[0] in ("age", own.columns.get("age"))
    if own.controls.label == "all" and not of_age:
        return (
            "its study names no controls, so other people could not be told from another scanner "
            "(see final_models.controls)"
        )
    return None


def named_controls(model: SavedModel, subjects: NewSubjects, column: str, value: str) -> pd.Index:
    """Those with this value among the participants. A patient among them would hide the disease."""
    people = subjects.covariates
    cells = people.get(column, people.get("label") if column == model.description.label else None)
    if cells is None:
        raise StudyError(f"--adapt names {column}, which is no column of --participants.")
    controls: pd.Index = people.index[having(cells, [value], f"--adapt {column}")]
    labels = study_labels(model.description, people.loc[controls])
    own = model.description.controls
    if own and (model.description.classes or standard_label(own.label)):
        for subject, label in labels[~labels.isin(own.labels)].items():
            raise StudyError(
                f"--adapt takes controls, who for this model are {own.label}, but {subject} is "
                f"{label}."
            )
    return controls


def drawn_controls(model: SavedModel, subjects: NewSubjects, count: int, seed: int) -> pd.Index:
    """So many of each site, by chance."""
    own = model.description.controls
    if (reason := why_not(model)) or not own:
        raise NotApplicable(reason)
    labels = study_labels(model.description, subjects.covariates)
    # Without labels, a model's controls are all its people.
    rows = labels.index[labels.isin(own.labels)] if own.label != "all" else subjects.features.index
    rows = rows[~rows.map(person_of).duplicated()]
    sites, random = _sites(subjects), np.random.default_rng(seed)
    drawn: list[str] = []
    for site in sorted(set(sites)):
        if len(there := rows[sites[rows] == site]) < count:
            where = " at one of its sites" * (sites.nunique() > 1)
            raise NotApplicable(f"the cohort has fewer than {count} controls ({own.label}){where}")
        drawn += list(random.permutation(there)[:count])
    return subjects.features.index.intersection(drawn)


def adapted(model: SavedModel, subjects: NewSubjects, controls: pd.Index) -> NewSubjects:
    """Each site is adapted on its own controls."""
    norms, images, sites = model.frozen.reference, _of_images(model), _sites(subjects)
    if reason := why_not(model):
        raise StudyError(f"The model cannot be adapted, as {reason}.")
    assert isinstance(norms, Normative)
    blocks = np.array([column.measure.block_name for column in model.columns])
    features = subjects.features.copy()
    for site, rows in sites.groupby(sites).groups.items():
        own = controls[controls.isin(rows)]
        if not site and own.empty:
            raise StudyError(
                f"{rows[0]} has no site in --participants, so it is unknown whose controls are "
                "theirs. Add their row, or predict them apart."
            )
        if (people := len(set(map(person_of, own)))) < FEWEST:
            raise StudyError(
                f"Adapting needs {FEWEST} controls with usable features, and "
                f"{f'the site {site} has' if site else 'there are'} {people}."
            )
        found = norms.residuals(subjects.features.loc[own], subjects.covariates.loc[own])
        weights, offsets = row_weights(own), np.zeros(len(blocks))
        sd, counts = mean_of_known(found.sd, weights), weights @ ~np.isnan(found.values / found.sd)
        in_sds = mean_of_known(found.values, weights) / sd
        noise = mean_of_known(found.shared, weights) + 1 / counts.clip(min=1)
        for block in set(blocks[images]):
            if (columns := images & (blocks == block) & (counts >= FEWEST)).any():
                per_log = norms.logged[columns] / sd[columns]
                offsets[columns] = sd[columns] * _shrunk(in_sds[columns], noise[columns], per_log)
        values = features.loc[rows].to_numpy()
        features.loc[rows] = np.where(
            norms.logged, values * np.exp(-offsets * norms.logged), values - offsets
        )
    return replace(subjects, features=features, controls=frozenset(map(person_of, controls)))


def _shrunk(means: Floats, variances: Floats, per_log: Floats) -> Floats:
    """Drawn towards what the block shares, by as much as their spread is noise, as in ComBat.

    A block may share so many SDs, and a factor: `per_log` is the SDs in a unit of each one's log.
    """
    design = np.column_stack([np.ones(len(means)), per_log])
    shared = design @ np.linalg.lstsq(design, means)[0]
    between = max(float(np.var(means - shared) - variances.mean()), 0)
    return np.asarray(shared + (means - shared) * between / (between + variances))


def _of_images(model: SavedModel) -> np.ndarray:
    return np.array([block.mri or not c.origin for block in model.blocks for c in block.columns])


def _sites(subjects: NewSubjects) -> pd.Series:
    return subjects.covariates.reindex(columns=["site"])["site"].fillna("").astype(str)
