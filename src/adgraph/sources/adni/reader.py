"""A Desikan-68 cohort from a folder of ADNI's downloaded tables."""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import date
from pathlib import Path

import pandas as pd

from adgraph.data.extraction import Extraction
from adgraph.data.visits import ALSO_CALLED
from adgraph.errors import SubjectError
from adgraph.sources.adni.clinical import Clinical
from adgraph.sources.adni.markers import read_markers
from adgraph.sources.adni.scans import Run, accepted_ratings, best_run, first_visits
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
}


def read_adni(
    folder: Path,
    layout: Layout,
    at_entry: bool,
    horizon_months: int,
    window_days: int,
    accepted_qc: Collection[str],
    markers: bool = False,
) -> tuple[pd.DataFrame, Extraction]:
    """Participants, as `read_participants` gives them, and their scans' features or `markers`.

    Everyone is described on the day of their first scan in the tables, or of their first
    visit if they have no scan. That scan may be years after they joined; `at_entry` refuses
    such scans, for a study whose labels must also fit the same people's baseline maps, and adds
    the `visit` that a map must be of.
    """
    accepted = accepted_ratings(accepted_qc)
    tables, notes = read_adni_tables(folder, markers)
    clinical = Clinical(tables)
    scans = first_visits(tables, layout)
    known = ptids(tables.values())
    sites = {rid: ptid[:3] for rid, ptid in known.items()} or _site_ids(tables)

    people, chosen, excluded, days = {}, {}, {}, {}
    for rid in {*scans, *clinical.entries}:
        person = known.get(rid, f"ADNI_RID_{rid:04d}")
        day = clinical.entries.get(rid)
        if rid in scans:
            try:
                day = _scan_day(scans[rid], day if at_entry else None, window_days)
                chosen[person] = best_run(scans[rid], accepted)
            except SubjectError as error:
                excluded[person] = str(error)
        people[person] = _describe(clinical, rid, day, window_days, horizon_months)
        if day and "label" in people[person]:
            days[person] = rid, day
        people[person]["site"] = sites.get(rid)
        if run := chosen.get(person):
            people[person] |= {"field_strength": run.field_strength, "software": run.software}
        if at_entry and day:
            people[person] |= {"visit": f"bl{ALSO_CALLED}{day}", "date": str(day)}

    if markers:
        return _frame(people), read_markers(tables, days, window_days)
    runs = dict(sorted(chosen.items()))
    features = pd.DataFrame(
        [run.values for run in runs.values()],
        index=pd.Index(list(runs), name="participant_id", dtype=str),
        columns=layout.features,
        dtype=float,
    )
    features = features.loc[:, features.notna().any() | ~features.columns.isin(layout.optional)]
    notes += fault_notes(tables) + gap_notes(features)
    provenance = _provenance(runs.values(), horizon_months, len(scans.keys() - known.keys()), notes)
    return _frame(people), Extraction(features, dict(sorted(excluded.items())), provenance)


def _scan_day(runs: list[Run], entry: date | None, window_days: int) -> date:
    if not runs:
        raise SubjectError("no scan has an EXAMDATE")
    day = min(run.day for run in runs)
    if entry and (day - entry).days > window_days:
        raise SubjectError(f"the first scan is {(day - entry).days} days after the baseline")
    return day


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
    runs: Collection[Run], horizon_months: int, unnamed: int, unused: list[str]
) -> dict[str, object]:
    software = Counter(sorted(run.software for run in runs))
    notes = [
        "Each ADNI participant's first scan is used, with the diagnosis nearest to it. MCIp had "
        f"dementia within {horizon_months} months; MCIn was followed that long without it. "
        "Those with dementia of another stated cause are neither AD, MCIp nor MCIn.",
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
