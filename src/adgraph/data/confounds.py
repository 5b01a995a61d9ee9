"""Removes covariates and site from features. Nothing here is fitted with a diagnosis."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adgraph.data.block import Block
from adgraph.data.combat import combat
from adgraph.data.dataset import Dataset
from adgraph.data.extraction import Extraction
from adgraph.data.visits import row_weights
from adgraph.errors import StudyError
from adgraph.gaps import alike_rows, mean_of_known
from adgraph.params import Confounds

Floats = NDArray[np.floating[Any]]
_LEAST_OVERLAP = 0.1
_LEAST_HARMONISED = 0.75
_MAP_TOOLS = r"(?<![A-Z])(CAT|SPM|FSL|VBM8|CLINICA|T1PREP)"


@dataclass(frozen=True)
class Adjustment:
    """A fitted correction: (x - (covariates - centre) @ slopes) * scale[site] + shift[site].

    `levels` has a text covariate's values, the first being the reference. The last row of `scale`
    and `shift` leaves a subject as they are: it serves every site that is not in `sites`. A site
    here is one combination of values in the columns `batch`.
    """

    regress: list[str]
    levels: dict[str, list[str]]
    sites: list[str]
    centre: Floats
    slopes: Floats
    scale: Floats
    shift: Floats
    batch: list[str] = field(default_factory=lambda: ["site"])

    @property
    def covariates(self) -> list[str]:
        """Those that every subject must have."""
        return self.regress + self.batch * bool(self.sites)

    def apply(self, features: Floats, covariates: pd.DataFrame) -> Floats:
        design = _design_matrix(covariates, self.regress, self.levels)
        residuals = features - np.nan_to_num(design - self.centre) @ self.slopes
        site = (
            pd.Index(self.sites).get_indexer(pd.Index(batches(covariates, self.batch)))
            if self.sites
            else -1
        )
        return residuals * self.scale[site] + self.shift[site]


def fit_adjustment(
    features: Floats, covariates: pd.DataFrame, confounds: Confounds, blocks: Sequence[Block]
) -> Adjustment:
    """Each feature is fitted on those who have it. Someone without a scan has the usual head size.

    ComBat takes each of the `blocks` by itself, and leaves categories alone.
    """
    regress = list(confounds.regress)
    text = [name for name in regress if not pd.api.types.is_numeric_dtype(covariates[name])]
    levels = {name: sorted(covariates[name].dropna().unique()) for name in text}
    sites = harmonised_sites(covariates, confounds)
    design = _design_matrix(covariates, regress, levels)
    weights = row_weights(covariates.index)
    centre, root = mean_of_known(design, weights), np.sqrt(weights)[:, None]
    design = np.nan_to_num(design - centre)

    # With the sites in the model, a site's effect is not mistaken for that of its subjects' age.
    members = [(batches(covariates, confounds.batch) == site).to_numpy() for site in sites]
    nuisance = np.array(members, float).reshape(len(sites), len(design)).T
    model = np.hstack([design, nuisance, np.ones((len(design), 1))])
    slopes, known = np.zeros((len(centre), features.shape[1])), ~np.isnan(features)
    for columns in alike_rows(known.T) if regress else ():
        rows = known[:, columns[0]]
        if weights @ rows > len(centre) + 1:
            solution = np.linalg.lstsq((root * model)[rows], (root * features[:, columns])[rows])[0]
            slopes[:, columns] = solution[: len(centre)]

    scale, shift = np.multiply.outer([1.0, 0.0], np.ones((len(sites) + 1, features.shape[1])))
    of_block = np.array(
        [-1 if c.is_category else n for n, b in enumerate(blocks) for c in b.columns]
    )
    for number in set(of_block) - {-1} if sites else ():
        own = of_block == number
        residuals = features[:, own] - design @ slopes[:, own]
        by_site: list[Floats] = [residuals[rows] for rows in members]
        scale[:-1, own], shift[:-1, own] = combat(
            by_site, confounds.min_site_size, [weights[rows] for rows in members]
        )
    return Adjustment(regress, levels, sites, centre, slopes, scale, shift, list(confounds.batch))


def corrected(dataset: Dataset, confounds: Confounds) -> Floats:
    """The features after a correction that is fitted on these same rows."""
    values, covariates = dataset.features.to_numpy(float), dataset.covariates
    return fit_adjustment(values, covariates, confounds, dataset.blocks).apply(values, covariates)


def batches(covariates: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    values = (covariates[name].astype(str) for name in columns)
    return reduce(lambda first, second: first + " / " + second, values)


def harmonised_sites(covariates: pd.DataFrame, confounds: Confounds) -> list[str]:
    """The sites large enough to estimate, if there are at least two."""
    if not confounds.harmonise:
        return []
    sizes = (
        pd.Series(row_weights(covariates.index))
        .groupby(batches(covariates, confounds.batch).to_numpy())
        .sum()
        .round(9)
    )
    sites = sorted(sizes.index[sizes >= confounds.min_site_size])
    return sites if len(sites) > 1 else []


def check_confounds(
    task: str,
    labels: NDArray[np.int64],
    covariates: pd.DataFrame,
    confounds: Confounds,
    share: float,
) -> None:
    """Refuse corrections that cannot work. `share` of the subjects are there to fit them."""
    if "head_size" in confounds.regress and "head_size" not in covariates:
        raise StudyError(
            f"Task {task}: confounds.regress names head_size, which its inputs lack. Add a "
            "head_size column to the participants table, or take it off the list in params.yaml."
        )
    if absent := [name for name in confounds.regress if name not in covariates]:
        raise StudyError(
            f"Task {task}: confounds.regress names {absent[0]}, which is its outcome. Take it off "
            "the list in params.yaml, or give the task a study of its own."
        )
    if not confounds.harmonise:
        return
    by_site = pd.crosstab(batches(covariates, confounds.batch).to_numpy(), labels)
    sizes = by_site.sum(axis=1)
    large = sizes[sizes * share >= confounds.min_site_size]
    if len(large) < 2 or large.sum() < _LEAST_HARMONISED * sizes.sum():
        raise StudyError(
            f"Task {task}: {len(large)} sites, with {large.sum() / sizes.sum():.0%} of the "
            f"subjects, have {confounds.min_site_size} subjects outside the test set. "
            f"Harmonisation needs two such sites, with {_LEAST_HARMONISED:.0%}. "
            "In params.yaml, lower confounds.min_site_size, name coarser columns (such as "
            "field_strength and software) as confounds.batch, or set confounds.harmonise: false."
        )
    if by_site.shape[1] < 2:
        return
    others = by_site.rsub(by_site.sum(axis=1), axis=0)
    overlap = np.minimum(by_site / by_site.sum(), others / others.sum()).sum(axis=0).min()
    if overlap < _LEAST_OVERLAP:
        raise StudyError(
            f"Task {task}: {' and '.join(confounds.batch)} determines the label, as one class's "
            f"spread over the batches overlaps the others' by only {overlap:.0%}. Harmonising "
            "would erase the disease with the batch, and no analysis can tell the two apart. Keep "
            "only batches that have every class (cohort.where in params.yaml)."
        )


def check_tools(
    task: str,
    found: Extraction,
    covariates: pd.DataFrame,
    confounds: Confounds,
    share: float,
) -> None:
    """Refuse volumes of maps from several tools, unless each tool is harmonised."""
    if "tools" not in found.provenance:
        return
    for column, told in _tools_told(found, covariates):
        if told.nunique() < 2:
            continue
        if confounds.harmonise:
            known = told.notna()
            by_batch = told[known].groupby(batches(covariates, confounds.batch)[known])
            if (
                by_batch.nunique().max() == 1
                and by_batch.size().min() * share >= confounds.min_site_size
            ):
                continue
        counts = ", ".join(f"{name}: {count}" for name, count in told.value_counts().items())
        raise StudyError(
            f"Task {task}: its maps come from different tools ({counts}), whose volumes differ. "
            f"Process everyone with one tool, or write harmonise: true and batch: [{column}] "
            f"under confounds in params.yaml. Each tool then needs {confounds.min_site_size} "
            "subjects outside the test set (min_site_size)."
        )


def _tools_told(found: Extraction, covariates: pd.DataFrame) -> list[tuple[str, pd.Series]]:
    """Each account of who had which tool, with the column to harmonise by."""
    text = covariates.reindex(columns=["software", "tool"]).astype("string")
    software, tool = text["software"], text["tool"].str.upper()
    # `software` may as well hold a version, or the FreeSurfer behind another feature set.
    named = [each.str.upper().str.extract(_MAP_TOOLS, expand=False) for each in (software, tool)]
    return [
        ("software", pd.Series(found.software, covariates.index, dtype="string")),
        ("tool", tool),
        ("software", named[0].fillna(named[1])),
    ]


def _design_matrix(
    covariates: pd.DataFrame, names: Sequence[str], levels: dict[str, list[str]]
) -> Floats:
    columns = [np.empty((len(covariates), 0))]
    for name in names:
        values = covariates[[name]].to_numpy()
        columns.append(values == np.array(levels[name][1:], object) if name in levels else values)
    return np.hstack(columns).astype(float)
