"""Each simulated person's regional measures, which are log-normal around the norms."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adgraph.sources.simulator import disease, norms
from adgraph.sources.simulator.people import SITES

_MALE_EXCESS = 0.015
_SITE_SD = 0.015  # Once for all of a site's regions, and once for each structure.
_VOLUME_THICKNESS_CORRELATION = 0.45
_HORN_VENTRICLE_CORRELATION = 0.5


@dataclass(frozen=True)
class Measure:
    """One kind of measure. Arrays are people x structures x (left, right).

    Attributes:
        shares: The parts of the variance that are common to the brain, a lobe and a pair of
            homologues. The rest is the region's own.
    """

    column: str
    sides: tuple[str, str]
    structures: Mapping[str, norms.Norm]
    pattern: Mapping[str, float]
    gain: float
    shares: tuple[float, float, float]

    @property
    def columns(self) -> list[str]:
        return [self.column.format(name, side) for name in self.structures for side in self.sides]

    @property
    def loss(self) -> NDArray[np.float64]:
        return np.array([self.gain * self.pattern.get(name, 0) for name in self.structures])

    def effects(self) -> pd.Series:
        """Cohen's d of NC against AD, between people alike in age, sex, site and head size."""
        loss = self.loss.repeat(2)
        return pd.Series(loss / np.hypot(1, disease.SEVERITY_SD * loss), self.columns)

    def variation(self, random: np.random.Generator, count: int) -> NDArray[np.float64]:
        """Correlated standard normal differences between people."""
        lobes = np.unique([norm.lobe for norm in self.structures.values()], return_inverse=True)[1]
        parts = (
            random.normal(size=(count, 1, 1)),
            random.normal(size=(count, lobes.max() + 1, 1))[:, lobes],
            random.normal(size=(count, len(lobes), 1)),
        )
        own = random.normal(size=(count, len(lobes), 2)) * np.sqrt(1 - sum(self.shares))
        for share, part in zip(self.shares, parts, strict=True):
            own += np.sqrt(share) * part
        return np.asarray(own)

    def draw(
        self, random: np.random.Generator, people: pd.DataFrame, variation: NDArray[np.float64]
    ) -> pd.DataFrame:
        norm = pd.DataFrame(self.structures.values())
        site = random.normal(0, _SITE_SD, (len(SITES), len(norm) + 1))
        shift = (
            np.outer(np.log(people["head_size"] / 1.5e6), norm["head_size_slope"])
            + np.outer((people["age"] - 70) / 10, norm["per_decade"])
            + _MALE_EXCESS * ((people[["sex"]].to_numpy() == "M") - 0.5)
            + (site[:, :1] + site[:, 1:])[people["site"].map(SITES.index)]
            - np.outer(people["severity"], self.loss * norm["spread"].to_numpy())
        )
        logs = shift[..., None] + variation * norm[["spread"]].to_numpy()
        values = norm[["left", "right"]].to_numpy() * np.exp(logs)
        return pd.DataFrame(values.reshape(len(people), -1), people.index, self.columns)


AAL = Measure(
    "{0}_{1}", ("L", "R"), norms.AAL, disease.AAL_PATTERN, disease.AAL_GAIN, (0.3, 0.15, 0.25)
)
THICKNESS = Measure(
    "{1}_{0}_thickness",
    ("lh", "rh"),
    norms.THICKNESS,
    disease.THICKNESS_PATTERN,
    disease.FREESURFER_GAIN,
    (0.36, 0.1, 0.18),
)
VOLUME = Measure(
    "{1}_{0}_volume",
    ("lh", "rh"),
    norms.VOLUME,
    disease.VOLUME_PATTERN,
    disease.FREESURFER_GAIN,
    (0.12, 0.1, 0.28),
)
SUBCORTICAL = Measure(
    "{1}-{0}_subcortical",
    ("Left", "Right"),
    norms.SUBCORTICAL,
    disease.SUBCORTICAL_PATTERN,
    disease.FREESURFER_GAIN,
    (0.08, 0.12, 0.52),
)
FREESURFER = (VOLUME, THICKNESS, SUBCORTICAL)
HORN = replace(SUBCORTICAL, structures=norms.HORN, pattern=disease.HORN_PATTERN)


def draw_aal(random: np.random.Generator, people: pd.DataFrame) -> pd.DataFrame:
    return AAL.draw(random, people, AAL.variation(random, len(people)))


def draw_freesurfer(random: np.random.Generator, people: pd.DataFrame) -> pd.DataFrame:
    area, thickness, subcortical = (
        measure.variation(random, len(people)) for measure in FREESURFER
    )
    tie = _VOLUME_THICKNESS_CORRELATION
    volume = tie * thickness + np.sqrt(1 - tie**2) * area
    tables = [
        measure.draw(random, people, variation)
        for measure, variation in zip(FREESURFER, (volume, thickness, subcortical), strict=True)
    ]
    spread = 0.23 * tables[1] * random.lognormal(0, 0.1, tables[1].shape)
    volumes, thicknesses = (
        t.rename(columns=lambda name: name.rpartition("_")[0]) for t in tables[:2]
    )
    tables.append((volumes / thicknesses).add_suffix("_area"))
    return pd.concat(
        [*tables, spread.add_suffix("std"), people["head_size"].rename("eTIV")], axis=1
    )


def draw_horns(
    random: np.random.Generator, people: pd.DataFrame, rest: pd.DataFrame
) -> pd.DataFrame:
    """The inferior lateral ventricles, which vary with the lateral ones."""
    logs = np.log(rest.filter(like="Lateral-Ventricle").to_numpy())
    causes = np.c_[np.ones(len(people)), people[["age", "severity"]], np.log(people["head_size"])]
    own = logs - causes @ np.linalg.lstsq(causes, logs)[0]
    shared, tie = own / norms.SUBCORTICAL["Lateral-Ventricle"].spread, _HORN_VENTRICLE_CORRELATION
    variation = tie * shared[:, None] + np.sqrt(1 - tie**2) * HORN.variation(random, len(people))
    return HORN.draw(random, people, variation)


def area_effects() -> pd.Series:
    """As `Measure.effects`. Area is volume over thickness, and changes as far as they differ."""
    volume, thickness = (
        pd.DataFrame(each.structures.values(), list(each.structures))["spread"][list(norms.VOLUME)]
        for each in (VOLUME, THICKNESS)
    )
    thinning = pd.Series(THICKNESS.loss, list(THICKNESS.structures)) * thickness
    spread = np.sqrt(
        volume**2 + thickness**2 - 2 * _VOLUME_THICKNESS_CORRELATION * volume * thickness
    )
    pattern = dict((VOLUME.loss * volume - thinning) / spread)
    return replace(VOLUME, column="{1}_{0}_area", pattern=pattern, gain=1).effects()
