"""Numbers and names as the report writes them."""

import re
from collections.abc import Iterable
from math import floor, log10
from types import SimpleNamespace
from typing import Any

import pandas as pd

from adgraph.analyses import catalog
from adgraph.params import HOLD_OUT
from adgraph.scoring.statistics import ALPHA, SMALLEST_CELL
from adgraph.scoring.yardsticks import IN_OWN_UNIT

GAP = "–"
ANALYSES = {name: analysis.title for name, analysis in catalog.ANALYSES.items()}
ANALYSES[HOLD_OUT] = "Held-out cohorts"
METRIC_NAMES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "auc": "AUC",
    "c_index": "C-index",
    "brier": "Brier score",
    "log_loss": "Log loss",
    "mae": "Mean absolute error",
    "rmse": "RMSE",
    "r2": "R²",
}
PARAMETERS = {"lambda0": "λ", "lambda1": "λ1", "lambda2": "λ2"}


def number(value: float, digits: int = 2, sign: str = "") -> str:
    return GAP if pd.isna(value) else f"{value:{sign}z.{digits}f}".replace("-", "−")


def significant(value: float) -> str:
    return GAP if pd.isna(value) else f"{value:.4g}".replace("-", "−")


def percent(fraction: float, sign: str = "") -> str:
    return number(100 * fraction, 1, sign)


def ratio(fraction: float) -> str:
    return f"{100 * fraction:g}%"


def with_sd(row: Any, scale: float = 100, digits: int = 1) -> str:
    """A row's `mean` and `sd`."""
    mean = number(scale * row.mean, digits)
    return mean if pd.isna(row.sd) else f"{mean} ± {number(scale * row.sd, digits)}"


def with_interval(value: float, row: Any, scale: float = 100, digits: int = 1) -> str:
    """A value with its row's `ci_low` and `ci_high`."""
    centre, low, high = (number(scale * end, digits) for end in (value, row.ci_low, row.ci_high))
    return centre if pd.isna(row.ci_low) else f"{centre} ({low} to {high})"


def figure(metric: str, value: float, row: Any = None, sign: str = "") -> str:
    """A score in its usual form, with its row's interval. An error has three significant digits."""
    scale, digits = (100, 1) if in_percent(metric) else (1, 3)
    if metric in IN_OWN_UNIT and pd.notna(value) and value:
        digits = max(2 - floor(log10(abs(value))), 0)
    text = (
        number(scale * value, digits) if row is None else with_interval(value, row, scale, digits)
    )
    return re.sub(r"^\S+", rf"\g<0>{sign}", text)


def in_percent(metric: str) -> str:
    return " (%)" * (metric not in (*IN_OWN_UNIT, "brier", "log_loss"))


def metric_words(metric: str) -> str:
    """Its name within a sentence."""
    name = METRIC_NAMES[metric]
    return lower_first(name) if name[1].islower() else name


def a_score(metric: str, value: float, row: Any = None) -> str:
    article = "an" if metric in ("auc", "r2") else "a"
    return f"{article} {metric_words(metric)} of {figure(metric, value, row, '%')}"


def interval_words(row: Any) -> str:
    """For a score's first mention, with a space after it."""
    ends = " to ".join(map(percent, (row.ci_low, row.ci_high)))
    return f"(95% confidence interval {ends}) " * bool(pd.notna(row.ci_low))


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


def p_clause(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def beats_chance(row: Any) -> bool:
    """For a row of overall.tsv. Its interval must agree with its test, which is one-sided."""
    return bool(row.p_chance_holm < ALPHA and row.ci_low > row.chance)


def verdict(row: Any, clear: bool | None = None) -> str:
    """On whether a row of overall.tsv is above chance."""
    clear = beats_chance(row) if clear is None else clear
    return "Yes" if clear else "No" if row.ci_high < row.chance else "Not clearly"


def direction(row: Any) -> str:
    """How a row of regions.tsv differs between its classes, or goes with its outcome."""
    if pd.isna(row.reference):
        if pd.isna(row.direction):
            return f"not clearly related to {row.positive.partition(' ')[2]}"
        return f"{row.direction} with {row.positive}"
    if pd.isna(row.direction):
        return f"not clearly different between {row.positive} and {row.reference}"
    return f"{row.direction} in {row.positive} than {row.reference}"


def interval_of(row: Any, name: str) -> SimpleNamespace:
    """The ends that a row has as `<name>_ci_low` and `<name>_ci_high`."""
    return SimpleNamespace(**{end: getattr(row, f"{name}_{end}") for end in ("ci_low", "ci_high")})


def cell_count(count: int) -> str:
    return f"<{SMALLEST_CELL}" if 0 < count < SMALLEST_CELL else str(count)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * int(count != 1)


def lower_first(text: str) -> str:
    return text[0].lower() + text[1:]


def upper_first(text: str) -> str:
    return text[0].upper() + text[1:]


def listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def records(rows: pd.DataFrame) -> list[Any]:
    """Rows whose columns are attributes."""
    return list(rows.itertuples(index=False))
