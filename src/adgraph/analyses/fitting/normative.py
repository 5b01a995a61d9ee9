"""What is usual among a study's controls, for someone's age, sex, head size and site.

Each feature, or its log, is regressed on a natural spline of age, sex, the log of head size and the
site. Only sums over the controls are kept. The regression on any part of the covariates follows
from those, so whoever lacks one is held to the controls without it, and to their wider spread.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from adgraph.analyses.fitting.preparation import Preparation
from adgraph.data.controls import FEWEST_CONTROLS
from adgraph.data.dataset import Dataset
from adgraph.gaps import alike_rows, mean_of_known, varies
from adgraph.methods.interface import Floats, Ints, Mask

COVARIATES = ("age", "sex", "head_size", "site")
_CATEGORIES = ("sex", "site")
# The sums of fewer people at one site, or of one sex, would come close to one person's values.
_FEWEST_OF_A_LEVEL = 5
# By the number of controls that they need: the knots of age, as quantiles. Two make a line.
_KNOTS = {200: (0.05, 0.35, 0.65, 0.95), 40: (0.1, 0.5, 0.9), 0: (0.1, 0.9)}


class Reference(Protocol):
    def z_scores(self, features: pd.DataFrame, covariates: pd.DataFrame) -> Floats:
        """NaN for a gap, and for a feature that has no norm."""

    def adjusted_for(self, covariates: pd.DataFrame) -> list[list[str]]:
        """For each subject."""


class Residuals(NamedTuple):
    """(subjects, features) each: observed less expected, the predictive SD, and its freedom.

    The norms err alike for like subjects. `shared` is the share of the variance that is due to
    that.
    """

    values: Floats
    sd: Floats
    freedom: Floats
    shared: Floats


@dataclass(frozen=True)
class Normative:
    """Its sums are over one row of each control.

    Attributes:
        levels: By covariate in use: a category's values, or none for a number.
        knots: Of age, in years.
        log_head_size: The controls' mean.
        logged, mean: (features,) whether each is taken as its log, and its mean then.
        pattern: (features,) the place in `grams` of those who have each, or -1 if too few do.
        grams, products, squares: X'X for each pattern; and X'y and y'y for each feature.
    """

    levels: dict[str, list[str]]
    knots: Floats
    log_head_size: Floats
    logged: Mask
    mean: Floats
    pattern: Ints
    grams: Floats
    products: Floats
    squares: Floats

    @classmethod
    def of(cls, controls: Dataset) -> Self:
        values, people = controls.features.to_numpy(float), controls.covariates
        levels, logged = _levels(people), _takes_log(values, controls)
        places = next(own for least, own in _KNOTS.items() if len(people) >= least)
        knots = (
            np.unique(people["age"].quantile(places).round()) if "age" in levels else np.empty(0)
        )
        sizes = np.log(people["head_size"]).mean() if "head_size" in levels else 0.0
        model = cls(levels, knots, np.array([sizes]), logged, *[np.zeros(1)] * 5)  # type: ignore[arg-type]
        mean = mean_of_known(model.transformed(values))
        y, (design, terms) = model.transformed(values) - mean, model._design(people)
        design = np.nan_to_num(design)  # a control without an age counts as of the usual one
        known = ~np.isnan(y) & varies(y) & [not c.is_category for c in controls.columns]
        pattern, grams = np.full(len(mean), -1), [np.empty((0, len(terms), len(terms)))]
        products, squares = np.zeros((len(terms), len(mean))), np.zeros(len(mean))
        for columns in alike_rows(known.T):
            if (rows := known[:, columns[0]]).sum() >= FEWEST_CONTROLS:
                x, own = design[rows], y[rows][:, columns]
                x = x * (~np.isin(terms, _CATEGORIES) | (x.sum(axis=0) >= _FEWEST_OF_A_LEVEL))
                pattern[columns], products[:, columns] = len(grams) - 1, x.T @ own
                squares[columns] = np.square(own).sum(axis=0)
                grams.append((x.T @ x)[None])
        sums = {"grams": np.concatenate(grams), "products": products, "squares": squares}
        return replace(model, mean=np.where(pattern < 0, 0, mean), pattern=pattern, **sums)  # type: ignore[arg-type]

    def z_scores(self, features: pd.DataFrame, covariates: pd.DataFrame) -> Floats:
        """Student's t, as the z with the same tail, so that few controls raise no more alarms."""
        values, sd, freedom, _ = self.residuals(features, covariates)
        tail = stdtr(freedom, -np.abs(values / sd)).clip(min=1e-300)
        return np.asarray(-np.sign(values) * ndtri(tail))

    def adjusted_for(self, covariates: pd.DataFrame) -> list[list[str]]:
        design, terms = self._design(covariates)
        largest = max(self.grams, key=lambda gram: gram[0, 0], default=np.zeros((len(terms),) * 2))
        usable = _usable(design, terms, largest)
        return [[name for name in self.levels if name in terms[own]] for own in usable]

    def residuals(self, features: pd.DataFrame, covariates: pd.DataFrame) -> Residuals:
        y = self.transformed(features.to_numpy(float)) - self.mean
        found = Residuals(*np.full((4, *y.shape), np.nan))
        for rows, columns, x, gram, products in self._regressions(covariates):
            inverse, cells = np.linalg.pinv(gram, hermitian=True, rtol=1e-10), np.ix_(rows, columns)
            slopes, freedom = inverse @ products, gram[0, 0] - round(np.trace(inverse @ gram))
            unexplained = self.squares[columns] - np.sum(slopes * products, axis=0)
            # What the covariates fix, as age does a block's own column of age, has no spread.
            unexplained[unexplained < 1e-9 * self.squares[columns]] = np.nan
            leverage = np.sum(x @ inverse * x, axis=1)
            found.values[cells], found.freedom[cells] = y[cells] - x @ slopes, freedom
            found.shared[cells] = (x @ inverse @ x.mean(axis=0) / (1 + leverage))[:, None]
            found.sd[cells] = np.sqrt(np.outer(1 + leverage, unexplained / freedom))
        return found

    def transformed(self, values: Floats) -> Floats:
        return np.where(self.logged, np.log(np.where(values > 0, values, np.nan)), values)

    def _regressions(
        self, covariates: pd.DataFrame
    ) -> Iterator[tuple[Ints, Ints, Floats, Floats, Floats]]:
        """Rows and features that share one: with their design, X'X and X'y."""
        design, terms = self._design(covariates)
        for number, gram in enumerate(self.grams):
            columns, usable = np.flatnonzero(self.pattern == number), _usable(design, terms, gram)
            for rows in map(np.array, alike_rows(usable)):
                own = usable[rows[0]]
                x, products = design[rows][:, own], self.products[own][:, columns]
                yield rows, columns, x, gram[own][:, own], products

    def _design(self, covariates: pd.DataFrame) -> tuple[Floats, np.ndarray]:
        """NaN for an unknown number. Also gives the covariate of each column."""
        known = covariates.reindex(columns=list(self.levels))
        parts: dict[str, Floats] = {"": np.ones((len(known), 1))}
        for name, levels in self.levels.items():
            if levels:
                parts[name] = (known[[name]].astype(str).to_numpy() == np.array(levels)) * 1.0
            elif name == "age":
                parts[name] = _spline(known[[name]].to_numpy(float), self.knots)
            else:
                sizes = np.log(known[[name]].where(known[name] > 0, axis=0).to_numpy(float))
                # A head size that is off by a factor of 2 is in another unit.
                sizes = sizes - self.log_head_size
                parts[name] = np.where(np.abs(sizes) < np.log(2), sizes, np.nan)
        terms = np.repeat(list(parts), [part.shape[1] for part in parts.values()])
        return np.hstack(list(parts.values())), terms


@dataclass(frozen=True)
class Unadjusted:
    """A model of format 1 knows only the mean and SD of its last class, among its own z-scores."""

    preparation: Preparation
    mean: Floats
    sd: Floats

    def z_scores(self, features: pd.DataFrame, covariates: pd.DataFrame) -> Floats:
        return (self.preparation.z_scores(features, covariates) - self.mean) / self.sd

    def adjusted_for(self, covariates: pd.DataFrame) -> list[list[str]]:
        return [self.preparation.adjustment.covariates] * len(covariates)


def _levels(people: pd.DataFrame) -> dict[str, list[str]]:
    levels: dict[str, list[str]] = {}
    for name in filter(people.__contains__, COVARIATES):
        sizes = people[name].value_counts()
        if name in _CATEGORIES and (common := sorted(sizes.index[sizes >= _FEWEST_OF_A_LEVEL])):
            levels[name] = list(map(str, common))
        elif name not in _CATEGORIES and len(sizes) > 1 and 2 * sizes.sum() >= len(people):
            levels[name] = []
    return levels


def _takes_log(values: Floats, controls: Dataset) -> Mask:
    """Sizes always do. Another measure does if that makes it less skewed, as with most assays."""
    positive = ~(values <= 0).any(axis=0)
    logs = np.log(np.where(values > 0, values, np.nan))
    plain, logged = (pd.DataFrame(each).skew().abs().to_numpy() for each in (values, logs))
    sizes = np.array([column.measure.above == 0 for column in controls.columns])
    return np.asarray(positive & (sizes | (logged < plain / 2)))


def _spline(ages: Floats, knots: Floats) -> Floats:
    """A natural cubic spline: it goes on straight beyond the outer knots. It is 0 at their mean."""
    middle, width = knots.mean(), np.ptp(knots) or 1

    def basis(age: Floats) -> Floats:
        cubes = (np.maximum(age - knots, 0) / width) ** 3
        bends = (cubes[:, :-1] - cubes[:, -1:]) * width / (knots[-1] - knots[:-1])
        return np.hstack([age / width, bends[:, :-1] - bends[:, -1:]])

    return basis(ages) - basis(np.array([[middle]]))


def _usable(design: Floats, terms: np.ndarray, gram: Floats) -> Mask:
    """For each row, the columns of the covariates that it has, and that these controls had."""
    seen = gram.diagonal() > 0
    usable = ~np.isnan(design) & seen
    for name in _CATEGORIES:
        usable[:, terms == name] &= (design * seen)[:, terms == name].any(axis=1, keepdims=True)
    return usable
