"""A page on each new subject, which needs no other file."""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
from PIL import Image

from adgraph.analyses.fitting.model_files import Description
from adgraph.data.block import Column
from adgraph.data.outcome_columns import in_years
from adgraph.params import CLASS, EVENT
from adgraph.prediction.account import DEVIANT, Accounts
from adgraph.prediction.application import Applied
from adgraph.prediction.new_subjects import NewSubjects
from adgraph.prediction.saved import SavedModel
from adgraph.progress import Progress
from adgraph.report import anatomy, painting, wording
from adgraph.report.rendering import TEMPLATES, data_uri

_SHOWN, _LARGEST_Z, _NEGLIGIBLE = 8, 4, 0.02
_UNUSUAL, _BY_CHANCE = 1.96, 0.05
_GROUPS = {"all": "people", "censored": "people who were last seen without the event"}


def write_sheets(
    folder: Path,
    model: SavedModel,
    subjects: NewSubjects,
    applied: Applied,
    accounts: Accounts,
    table: pd.DataFrame,
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    template, progress = (
        TEMPLATES.get_template("sheet.html"),
        Progress("Sheets", "written", len(table)),
    )
    ages = subjects.covariates.reindex(columns=["age"])["age"]

    def write(place: int, subject: str) -> None:
        features = pd.DataFrame(
            {
                "column": model.columns,
                "measured": subjects.features.iloc[place].notna(),
                "z": accounts.deviations.iloc[place],
                "contribution": accounts.contributions.iloc[place],
                "evidence": accounts.evidence.iloc[place],
            }
        )
        sheet = Sheet(
            subject,
            model.description,
            table.iloc[place].to_dict(),
            applied.said.values[:, place],
            features,
            accounts.totals.iloc[place],
            accounts.adjusted_for.iloc[place],
            ages.iloc[place],
            bool(subjects.controls),
            bool(model.frozen.calibration.slope.any()),
        )
        page = template.render(
            sheet=sheet, model=model.description, simulated=model.description.simulated, **_SHARED
        )
        (folder / f"{quote(subject, safe=' @')}.html").write_text(page, encoding="utf-8")

    # Painting and compressing the pictures lets other threads run.
    with ThreadPoolExecutor(2) as pool:
        for _ in pool.map(write, range(len(table)), table.index):
            progress.advance(1)


@dataclass(frozen=True)
class Sheet:
    """`row` is the person's in the output, and `values` are theirs of `Answers`.

    `features` has a row for each of the model's. `total` is their part of `Accounts.totals`.
    """

    subject: str
    model: Description
    row: dict[Any, Any]
    values: np.ndarray
    features: pd.DataFrame
    total: float
    adjusted_for: list[str]
    age: float
    adapted: bool
    beats_chance: bool

    @property
    def chances(self) -> list[tuple[Any, ...]]:
        """Each class, with its probability and the ends of its interval."""
        return [(name, *own) for name, own in zip(self.model.classes, self.values.T, strict=False)]

    @property
    def risks(self) -> list[tuple[float, ...]]:
        """Each year, with the risk by then and the ends of its interval."""
        years = dict(zip(self.model.horizons, self.values.T.tolist(), strict=False))
        return [(year, *years[year]) for year in sorted(years)]

    @property
    def unit(self) -> str:
        names = {CLASS: f"Log-odds for {self.row['prediction']}", EVENT: "Log hazard ratio"}
        return names.get(self.model.kind, "Added to the value")

    @cached_property
    def evidence(self) -> list[Any]:
        sizes = self.features["contribution"].abs()
        own = self.features[self.features["evidence"] & (sizes > _NEGLIGIBLE * sizes.max())]
        return wording.records(own.loc[own["contribution"].abs().nlargest(_SHOWN).index])

    @property
    def rest(self) -> float:
        return float(self.total - sum(row.contribution for row in self.evidence))

    @property
    def blocks(self) -> list[dict[str, Any]]:
        """Each one's sum of contributions, and its share of the sizes of those sums."""
        kinds = self.features["column"].map(lambda column: column.measure)
        groups = self.features.groupby(kinds, sort=False)
        sums, measured = groups["contribution"].sum(), groups["measured"].mean()
        rows: list[dict[str, Any]] = [
            {"name": self._block_name(self.features["column"][kinds == measure].iloc[0])}
            | {"sum": sums[measure], "measured": measured[measure]}
            for measure in sums.index
        ]
        if measured.min() < 1:
            inferred = {"name": "Inferred from these for what is missing", "measured": 1}
            rows.append(inferred | {"sum": self.total - sums.sum()})
        whole = sum(abs(row["sum"]) for row in rows) or np.nan
        return [row | {"share": abs(row["sum"]) / whole} for row in rows]

    @cached_property
    def compared(self) -> pd.DataFrame:
        return self.features.dropna(subset="z")

    @cached_property
    def unusual(self) -> list[Any]:
        """The largest first."""
        own = self.compared[self.compared["z"].abs() > _UNUSUAL]
        return wording.records(own.sort_values("z", key=abs, ascending=False, kind="stable"))

    @property
    def reference(self) -> str:
        controls = self.model.controls
        if not controls:
            return (
                "the model’s training "
                f"subjects{''.join(f' labelled {c}' for c in self.model.classes[-1:])}"
            )
        ages = f", aged {controls.ages[0]} to {controls.ages[1]}" if controls.ages else ""
        who = _GROUPS.get(controls.label) if self.model.measured else None
        return f"the study’s {controls.people} {who or f'people labelled {controls.label}'}{ages}"

    @property
    def is_outside_ages(self) -> bool:
        ages = self.model.controls and self.model.controls.ages
        return bool(ages and (self.age < ages[0] or self.age > ages[1]))

    def pictures(self) -> Iterator[tuple[str, str, list[str]]]:
        """A title, the picture, and the captions of its views."""
        z_scores = dict(zip(self.compared["column"], self.compared["z"], strict=True))
        for _, values in anatomy.by_measure(z_scores):
            views, file = anatomy.small_views_of(first := next(iter(values))), io.BytesIO()
            picture = Image.fromarray(painting.painted(views, values, _LARGEST_Z))
            picture.save(file, "webp", quality=55, method=2)
            captions = [view.caption for view in views]
            yield self._block_name(first), data_uri(file.getvalue(), "webp"), captions

    def _block_name(self, column: Column) -> str:
        """With its source, where the model has several with a place in the brain."""
        atlases = [block for block in self.model.blocks if any(c.atlas for c in block.columns)]
        own = [block.title for block in atlases if column.name in block.by_name and atlases[1:]]
        words = column.measure.words if column.origin else wording.upper_first(column.measure.words)
        return words + "".join(f" ({title})" for title in own if title != column.measure.words)


_SHARED = {
    "wording": wording,
    "in_years": in_years,
    "painting": painting,
    "limits": {
        "z": _LARGEST_Z,
        "deviant": DEVIANT,
        "unusual": _UNUSUAL,
        "chance": _BY_CHANCE,
        "shown": _SHOWN,
    },
}
