"""A Desikan-68 cohort from a folder of ADNI's downloaded tables."""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import date
from pathlib import Path

import pandas as pd

from adgraph.data.extraction import Extraction
from adgraph.data.outcome_columns import event_column, value_column
from adgraph.data.visits import ALSO_CALLED, VISIT_NUMBER
from adgraph.errors import StudyError, SubjectError
from adgraph.params import Continuous, Measured
from adgraph.rows import row_name, visit_of_row
from adgraph.sources.adni.clinical import Clinical
from adgraph.sources.adni.markers import read_markers
from adgraph.sources.adni.measures import marker_named
from adgraph.sources.adni.rows import Visit, visits_of
from adgraph.sources.adni.scans import Run, accepted_ratings, best_run, read_values, scan_visits
from adgraph.sources.adni.source import CONVERSION, WhichRows
from adgraph.sources.adni.tables import AdniTable, fault_notes, ptids, read_adni_tables
from adgraph.sources.freesurfer.layout import ATLAS_NAMES, Layout, gap_notes, version_notes

_COLUMN_TYPES = {
    "label": "str",
    "age": "float",
    "sex": "str",
    "site": "str",
    "mmse": "float",
    "field_strength": "str",
    "software": "str",
    "visit": "str",
    "date": "str",
    "problem": "str",
    VISIT_NUMBER: "float",
}


def read_adni(
    folder: Path,
    layout: Layout,
    at_entry: bool,
    rows: WhichRows,
    outcomes: Mapping[str, Measured],
    horizon_months: int,
    window_days: int,
    accepted_qc: Collection[str],
    markers: bool = False,
) -> tuple[pd.DataFrame, Extraction]:
    """Participants, as `read_participants` gives them, and their scans' features or `markers`.

    Everyone is described on the day of their first scan in the tables, or of their first
    visit if they have no scan. That scan may be years after they joined; `at_entry` refuses
    such scans, for a study whose labels must also fit the same people's baseline maps, and adds
    the `visit` that a map must be of. `rows` may add later visits.
    """
    accepted = accepted_ratings(accepted_qc)
    numbers = {task: _number(task, each) for task, each in outcomes.items()}
    of_markers = set(numbers.values()) - {None, "age", "mmse"}
    tables, notes = read_adni_tables(folder, markers or bool(of_markers))
    clinical, scans, known = Clinical(tables), scan_visits(tables), ptids(tables.values())
    sites = {rid: ptid[:3] for rid, ptid in known.items()} or _site_ids(tables)
    visits = {
        row_name(known.get(rid, f"ADNI_RID_{rid:04d}"), visit.name): (rid, number, visit)
        for rid in {*scans, *clinical.entries}
        for number, visit in enumerate(
            visits_of(rid, scans.get(rid), clinical, rows, window_days), 1
        )
    }
    read_values(tables, [run for *_, visit in visits.values() for run in visit.runs or ()], layout)

    people, chosen, excluded, days = {}, {}, {}, {}
    for name, (rid, number, visit) in visits.items():
        day, entry = visit.day, clinical.entries.get(rid) if at_entry and not visit.name else None
        if visit.runs is not None:
            try:
                day = entry or day
                day = _scan_day(visit, entry, window_days)
                chosen[name] = best_run(visit.runs, accepted)
            except SubjectError as error:
                excluded[name] = str(error)
        row = people[name] = _describe(clinical, rid, day, window_days, horizon_months)
        if day and "label" in row:
            days[name] = rid, day
        row["site"] = sites.get(rid)
        if run := chosen.get(name):
            row |= {"field_strength": run.field_strength, "software": run.software}
        if rows == "all":
            row |= {VISIT_NUMBER: number, "date": day and str(day)}
        elif visit.name:
            del row["label"]  # it is there for conversion alone
        elif at_entry and day:
            row |= {"visit": f"bl{ALSO_CALLED}{day}", "date": str(day)}

    frame = _frame(people)
    measures = frame.filter(["age", "mmse"])
    if of_markers:
        measures = measures.combine_first(read_markers(tables, days, window_days).features)
    for task, column in numbers.items():
        if column:
            own = measures.reindex(columns=[column])[column]
            frame[value_column(task)] = own[
                [rows == "all" or not visit_of_row(n) for n in own.index]
            ]
        else:
            followed = {n: clinical.follow_up(*each, window_days) for n, each in days.items()}
            for place, key in enumerate((value_column(task), event_column(task))):
                frame[key] = pd.Series({n: x[place] for n, x in followed.items() if x}, dtype=float)
    if markers:
        return frame, read_markers(tables, days, window_days)
    runs = dict(sorted(chosen.items()))
    features = pd.DataFrame(
        [run.values for run in runs.values()],
        index=pd.Index(list(runs), name="participant_id", dtype=str),
        columns=layout.features,
        dtype=float,
    )
    features = features.loc[:, features.notna().any() | ~features.columns.isin(layout.optional)]
    notes += fault_notes(tables) + gap_notes(features)
    provenance = _provenance(
        runs.values(), rows, horizon_months, len(scans.keys() - known.keys()), notes
    )
    return frame, Extraction(features, dict(sorted(excluded.items())), provenance)


def _number(task: str, outcome: Measured) -> str | None:
    """The column of a continuous outcome, or None for conversion."""
    if isinstance(outcome, Continuous):
        return marker_named(outcome.continuous)
    if outcome.columns != CONVERSION.columns:
        raise StudyError(
            f"Task {task}: the one time to an event that ADNI's tables give is "
            f"{':'.join(CONVERSION.headers)}."
        )
    return None


def _scan_day(visit: Visit, entry: date | None, window_days: int) -> date:
    if not (visit.runs and visit.day):
        raise SubjectError("no scan has an EXAMDATE")
    if entry and (visit.day - entry).days > window_days:
        raise SubjectError(f"the first scan is {(visit.day - entry).days} days after the baseline")
    return visit.day


def _describe(
    clinical: Clinical, rid: int, day: date | None, window_days: int, horizon_months: int
) -> dict[str, object]:
    if day is None:
        return {"problem": "has no dated diagnosis"}
    row = clinical.covariates(rid, day, window_days)
    try:
        return row | {"label": clinical.label(rid, day, window_days, horizon_months)}
    except SubjectError as error:
        return row | {"problem": str(error)}


def _site_ids(tables: Mapping[str, AdniTable]) -> dict[int, str]:
    """SITEID does not number sites as PTIDs do, so the two are never mixed."""
    sites: dict[int, str] = {}
    for table in tables.values():
        for rid, site in zip(table.rids, table.text("SITEID"), strict=True):
            if site:
                sites.setdefault(rid, site)
    return sites


def _frame(people: Mapping[str, Mapping[str, object]]) -> pd.DataFrame:
    index = pd.Index(sorted(people), name="participant_id", dtype=str)
    frame = pd.DataFrame([people[name] for name in index], index, list(_COLUMN_TYPES))
    empty = [name for name in frame if name != "label" and frame[name].isna().all()]
    return frame.astype(_COLUMN_TYPES).drop(columns=empty)


def _provenance(
    runs: Collection[Run], rows: WhichRows, horizon_months: int, unnamed: int, unused: list[str]
) -> dict[str, object]:
    software = Counter(sorted(run.software for run in runs))
    used = "Each ADNI visit" if rows == "all" else "Each ADNI participant's first scan"
    later = "Conversion is timed from the first scan with MCI, to dementia of any cause."
    notes = [
        f"{used} is used, with the diagnosis nearest to it. MCIp had "
        f"dementia within {horizon_months} months; MCIn was followed that long without it. "
        "Those with dementia of another stated cause are neither AD, MCIp nor MCIn.",
        *[later] * (rows == "conversion"),
        *version_notes(software),
        *unused,
    ]
    if {"1.5T", "3T"} <= {run.field_strength for run in runs}:
        notes.append("The cohort mixes 1.5 T and 3 T scans, whose measurements differ.")
    if unrated := sum(run.rating == "Unrated" for run in runs):
        notes.append(f"{unrated} of the {len(runs)} FreeSurfer runs have no visual quality rating.")
    if unnamed:
        notes.append(
            f"No table gives the PTID of {unnamed} people, so cohort.leave_out cannot match them "
            "by site. Add ROSTER or a recent PTDEMOG to the folder."
        )
    return {"software": dict(software), "notes": notes, "atlas": ATLAS_NAMES["desikan"]}
