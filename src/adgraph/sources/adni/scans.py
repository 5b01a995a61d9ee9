"""Each person's scans in ADNI's cross-sectional FreeSurfer tables."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from adgraph.errors import StudyError, SubjectError
from adgraph.sources.adni.codes import CODES
from adgraph.sources.adni.tables import SCAN_TABLES, AdniTable
from adgraph.sources.freesurfer.layout import Layout
from adgraph.sources.tables.numbers import BLANK, Cell, read_numbers
from adgraph.sources.tables.table import header_key, some_of

# Best first. Unrated stands for a blank OVERALLQC: most FreeSurfer 7 runs were never inspected.
RATINGS = ("Pass", "Unrated", "Partial", "Hippocampus Only", "Fail")
_RATINGS = {header_key(rating): rating for rating in RATINGS} | {
    "blank": "Unrated",
    "": "Unrated",
    "hippoca": "Hippocampus Only",  # cut to seven letters in some exports
}
# Repeats and a second field strength follow within weeks; the next visit is three months on.
_ONE_VISIT_DAYS = 45
# For rows that do not say. UCSFFSX6 is of phase 3, which scanned at 3 T only.
_TABLE_STRENGTHS = {"UCSFFSX": "1.5T", "UCSFFSX51_ADNI1_3T": "3T", "UCSFFSX6": "3T"}
_STRENGTH = re.compile(r"(1[.,]5|3)[.,]?0* *(T|Tesla( MRI)?)?", re.IGNORECASE)


@dataclass
class Run:
    """One row: one run of FreeSurfer on one image."""

    table: str
    line: int
    day: date
    rating: str
    accelerated: bool
    run_day: date
    image: str
    fault: str | None
    field_strength: str | None
    values: list[Cell] = field(default_factory=list)

    @property
    def software(self) -> str:
        return f"FreeSurfer {SCAN_TABLES[self.table]}"

    def preference(self) -> tuple[object, ...]:
        """The newest FreeSurfer comes first, so that a cohort has as few versions as it can."""
        return (
            list(SCAN_TABLES).index(self.table),
            RATINGS.index(self.rating),
            self.day,
            self.accelerated,
            -self.run_day.toordinal(),
            self.image,
            repr(self.values),  # so that the order of the rows decides nothing
        )


def accepted_ratings(accepted_qc: Collection[str]) -> set[str]:
    if unknown := [rating for rating in accepted_qc if header_key(rating) not in _RATINGS]:
        raise StudyError(
            f"params.yaml: adni.accepted_qc has {some_of(unknown)}. Use {some_of(RATINGS)}."
        )
    return {_RATINGS[header_key(rating)] for rating in accepted_qc}


def scan_visits(tables: Mapping[str, AdniTable]) -> dict[int, list[list[Run]]]:
    """By RID, the runs on each visit's images, in order of time. A scan needs a date."""
    runs: dict[int, list[Run]] = defaultdict(list)
    names = [name for name in SCAN_TABLES if name in tables]
    of_image = {
        (rid, image): strength
        for table in tables.values()
        for rid, image, strength in zip(
            table.rids, table.text("IMAGEUID"), _strengths(table), strict=True
        )
        if image and strength
    }
    for name in names:
        table = tables[name]
        strengths = _strengths(table)
        table.require("EXAMDATE")
        for row, (rid, line, day, rating, kind, run_day, image) in enumerate(
            zip(
                table.rids,
                table.table.rows,
                table.dates("EXAMDATE"),
                table.decoded("OVERALLQC", _RATINGS),
                table.text("IMAGETYPE"),
                table.dates("RUNDATE"),
                table.text("IMAGEUID"),
                strict=True,
            )
        ):
            own = runs[rid]
            if day:
                fast = kind.casefold().startswith("accelerated")
                fault = table.faults.get(row)
                tesla = strengths[row] or of_image.get((rid, image), _TABLE_STRENGTHS.get(name))
                own.append(
                    Run(name, line, day, rating, fast, run_day or date.min, image, fault, tesla)
                )
    visits: dict[int, list[list[Run]]] = {rid: [] for rid in runs}
    for rid, seen in visits.items():
        for run in sorted(runs[rid], key=lambda run: run.day):
            if not seen or (run.day - seen[-1][0].day).days > _ONE_VISIT_DAYS:
                seen.append([])
            seen[-1].append(run)
    return visits


def read_values(tables: Mapping[str, AdniTable], runs: Sequence[Run], layout: Layout) -> None:
    """Only the runs that may be used get their `values`, as these are slow to read."""
    for name in filter(tables.__contains__, SCAN_TABLES):
        wanted = [run for run in runs if run.table == name]
        _read_values(tables[name], sorted(wanted, key=lambda run: run.line), layout)


def best_run(runs: Sequence[Run], accepted: Collection[str]) -> Run:
    sound = [run for run in runs if not run.fault]
    usable = sorted((run for run in sound if run.rating in accepted), key=Run.preference)
    for run in usable:
        if all(isinstance(value, float) for value in run.values):
            return run
    reasons = sorted({f"a row of the first scan has {run.fault}" for run in runs if run.fault})
    if usable:
        reasons.append(next(value for value in usable[0].values if isinstance(value, str)))
    elif sound:
        ratings = some_of(sorted({run.rating for run in sound}))
        reasons.append(f"the first scan's OVERALLQC is {ratings}, not in adni.accepted_qc")
    raise SubjectError("; ".join(reasons))


def _strengths(table: AdniTable) -> list[str | None]:
    cells = zip(table.text("FIELD_STRENGTH"), table.text("FLDSTRENG"), strict=True)
    found = (_STRENGTH.fullmatch(new or old) for new, old in cells)
    return [
        f"{match[1].replace(',', '.')}T" if match and row not in table.faults else None
        for row, match in enumerate(found)
    ]


def _read_values(adni: AdniTable, runs: list[Run], layout: Layout) -> None:
    table = adni.table
    found = {feature: table.find(CODES[feature]) for feature in layout.features}
    absent = (name for name in found if found[name] is None and name not in layout.optional)
    if missing := [f"{CODES[name]} ({name})" for name in absent]:
        raise StudyError(
            f"{table.name}: has no column {some_of(missing, 3)}. Download the whole table again."
        )
    positions = {feature: at for feature, at in found.items() if at is not None}
    rows = {run.line: table.rows[run.line] for run in runs}
    part = replace(table, rows=rows, unterminated=table.unterminated and max(table.rows) in rows)
    numbers = read_numbers(part, positions.values(), {positions[f] for f in layout.thicknesses})
    for feature, position in found.items():
        cells = [BLANK] * len(runs) if position is None else numbers[position]
        for run, value in zip(runs, cells, strict=True):
            if value in (-1, -4):
                value = f"is {value:g}, ADNI's code for a missing value"
            if isinstance(value, str) and feature in layout.optional:
                value = math.nan
            elif isinstance(value, str):
                value = f"{table.name}, line {run.line}: {CODES[feature]} ({feature}) {value}"
            run.values.append(value)
