"""Each person's APOE, education, cognition, fluids and PET, as near as can be to their scan."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date

import pandas as pd

from adgraph.data.extraction import Extraction
from adgraph.sources.adni.clinical import VISIT_DATES
from adgraph.sources.adni.measures import ELECSYS, FDG, MARKERS, MERGED, Marker
from adgraph.sources.adni.tables import AdniTable, fault_notes
from adgraph.sources.tables.table import header_key

# By RID: the day and the value of each row. A row that must not be used has no value.
Values = dict[int, list[tuple[date | None, float | None]]]
_DATES = ("SCANDATE", *VISIT_DATES)
# PET's qc_flag, as a code or in words. The others are 2 and 1 (passed), and -1 (not assessed).
_FAILED_PET = ("0", "-2", "fail", "cannot be processed")


def read_markers(
    tables: Mapping[str, AdniTable], people: Mapping[str, tuple[int, date]], window_days: int
) -> Extraction:
    """`people` have their RID and their day. Measures that nobody has are left out."""
    columns = {}
    for marker in (marker for markers in MARKERS.values() for marker in markers):
        sources = list(_sources(tables, marker))
        window = None if marker.lifelong else window_days
        columns[marker.name] = [_joined(sources, *each, window) for each in people.values()]
    index = pd.Index(list(people), name="participant_id", dtype=str)
    features = pd.DataFrame(columns, index, dtype=float).sort_index()
    notes = [
        f"Each value is the nearest within {window_days} days of the scan that is used, or of the "
        "visit if there is none. Spinal-fluid values beyond the assay's range are taken as its "
        "limit.",
        *fault_notes(tables),
    ]
    return Extraction(features.dropna(how="all").dropna(axis=1, how="all"), {}, {"notes": notes})


def _joined(sources: list[Values], rid: int, day: date, window: int | None) -> float | None:
    """From the first source that has a row near enough. Rows that disagree give nothing."""
    for source in sources:
        by_distance = defaultdict(set)
        for when, value in source.get(rid, ()):
            if window is None:
                by_distance[0, day].add(value)
            elif when and abs((when - day).days) <= window:
                by_distance[abs((when - day).days), when].add(value)
        if by_distance:
            usable = (by_distance[key] - {None} for key in sorted(by_distance))
            nearest = next(filter(None, usable), set())
            return nearest.pop() if len(nearest) == 1 else None
    return None


def _sources(tables: Mapping[str, AdniTable], marker: Marker) -> Iterator[Values]:
    if table := tables.get(marker.table or ""):
        yield _by_rid(table, _own_values(table, marker), marker)
    if marker.merged and (table := tables.get(MERGED)):
        yield _by_rid(table, table.numbers(marker.merged), marker)


def _own_values(table: AdniTable, marker: Marker) -> list[float | None]:
    if marker.table == "APOERES":
        return _alleles(table, marker.header)
    values = table.numbers(marker.header, signed=marker.header == "CENTILOIDS")
    if marker.table == ELECSYS:  # which may leave the cell empty, and comment "Tau<80, PTau<8"
        pattern = re.compile(rf"\b{marker.header} *[<>] *(\d+)", re.IGNORECASE)
        limits = map(pattern.search, table.text("COMMENT"))
        return [float(limit[1]) if limit else x for x, limit in zip(values, limits, strict=True)]
    if marker.table == FDG:  # each scan has a row for the region, and one for its reference
        scans = list(zip(table.rids, table.dates(*_DATES), strict=True))
        region, pons = (_where(table, "ROINAME", n, values) for n in ("MetaROI", "Top50PonsVermis"))
        references = {scan: x for scan, x in zip(scans, pons, strict=True) if x}
        return [
            x / references[s] if x and s in references else None
            for s, x in zip(scans, region, strict=True)
        ]
    return _where(table, "TRACER", marker.tracer, values) if marker.tracer else values


def _where(
    table: AdniTable, column: str, wanted: str, values: list[float | None]
) -> list[float | None]:
    table.require(column)
    own = (header_key(cell) == header_key(wanted) for cell in table.text(column))
    return [value if mine else None for value, mine in zip(values, own, strict=True)]


def _alleles(table: AdniTable, allele: str) -> list[float | None]:
    """Older exports have a column for each of the two."""
    cells = map("".join, zip(table.text("APGEN1"), table.text("APGEN2"), strict=True))
    written = [new or old for new, old in zip(table.text("GENOTYPE"), cells, strict=True)]
    found = [re.fullmatch(r"([234])(?:/|\.0)?([234])(?:\.0)?", cell) for cell in written]
    bad = [bool(cell) and not match for cell, match in zip(written, found, strict=True)]
    table.refuse("GENOTYPE", written, bad, "which is no genotype such as 3/4")
    return [match and float(match.groups().count(allele)) for match in found]


def _by_rid(table: AdniTable, values: list[float | None], marker: Marker) -> Values:
    """A row with a fault stays, without its value: ADNIMERGE is made from the same rows."""
    rows: Values = defaultdict(list)
    if not any(value is not None for value in values):
        return rows
    if not marker.lifelong:
        table.require(*_DATES)
    days = [None] * len(values) if marker.lifelong else table.dates(*_DATES)
    flags = (flag.casefold().removesuffix(".0") for flag in table.text("qc_flag"))
    for row, (rid, day, value, flag) in enumerate(
        zip(table.rids, days, values, flags, strict=True)
    ):
        if row in table.faults or flag in _FAILED_PET:
            rows[rid].append((day, None))
        elif value is not None:
            low, high = marker.limits or (value, value)
            rows[rid].append((day, min(max(value, low), high)))
    return rows
