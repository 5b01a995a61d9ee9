"""The person and the visit of each row of a table."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from adgraph.data.identity import Scan, match_key, split_ids, visit_key
from adgraph.errors import StudyError
from adgraph.sources.tables.table import Table, header_key, is_missing, some_of

# In order of preference.
ID_HEADERS = (
    "participantid",
    "subjectid",
    "subjid",
    "subid",
    "ptid",
    "patientid",
    "participant",
    "subject",
    "subj",
    "sub",
    "id",
    "fsid",
    "rid",
)
VISIT_HEADERS = (
    "sessionid",
    "session",
    "ses",
    "viscode2",
    "viscode",
    "visitid",
    "visit",
    "timepoint",
)
# aparcstats2table and asegstats2table head the IDs with `lh.aparc.thickness` or `Measure:volume`.
FREESURFER_CORNER = re.compile(r"[lr]haparc\w{0,32}|measure(volume|mean|std|nvoxels)")
_SUMMARY_ROWS = ("total", "totals", "grandtotal", "sum", "mean", "average", "median")


def is_id_header(key: str) -> bool:
    return key in ID_HEADERS or bool(FREESURFER_CORNER.fullmatch(key))


def id_column(table: Table) -> int:
    corners = [i for i, h in enumerate(table.header) if FREESURFER_CORNER.fullmatch(header_key(h))]
    # Tables pasted side by side must list the same people in the same order.
    corner = table.one_of(corners) if corners else None
    for position in (table.find(*ID_HEADERS), corner):
        if position is not None:
            return position
    # pandas and R leave their index unnamed. Plain numbers there only count the rows.
    if table.header[:1] == [""] and not any(cell.isdigit() for cell in table.column(0)):
        return 0
    raise StudyError(
        f"{table.name}: has no column of IDs among {some_of(table.header, 8)}. "
        "Name that column participant_id."
    )


def row_scans(table: Table, ids: int | None = None, visits: int | None = None) -> dict[int, Scan]:
    """The scan that each line describes. Totals and base templates describe none.

    `ids` and `visits` are column positions, found by their usual headers if not given.
    """
    ids = id_column(table) if ids is None else ids
    visits = table.find(*VISIT_HEADERS) if visits is None else visits
    names = {
        line: name
        for line, name in zip(table.rows, table.column(ids), strict=True)
        if header_key(name) not in _SUMMARY_ROWS
    }
    _check_ids(table, names)
    if FREESURFER_CORNER.fullmatch(header_key(table.header[ids])):
        # These tools repeat each subject as it was typed, often as a path.
        names = {
            line: PurePosixPath(name.replace("/ses-", "_ses-")).name or name
            for line, name in names.items()
        }
    split = split_ids(names.values())
    scans = {line: split[name] for line, name in names.items() if name in split}
    if visits is not None:
        for line, scan in scans.items():
            visit = table.rows[line][visits].strip()
            if not is_missing(visit) and not scan.visit:
                scans[line] = scan._replace(visit=visit_key(visit))
    _check_spellings(table, scans)
    return scans


def _check_ids(table: Table, names: dict[int, str]) -> None:
    problems = []
    if not names:
        problems.append("has a header but no rows. Check that the file is whole.")
    if blank := [line for line, name in names.items() if name.casefold() in ("", "n/a")]:
        problems.append(f"no ID on line {some_of(blank)}. Add the ID or remove the row.")
    if broken := [line for line, name in names.items() if re.search(r"[\x00-\x1f]", name)]:
        problems.append(f"the ID on line {some_of(broken)} holds a control character. Retype it.")
    if rounded := [name for name in names.values() if re.fullmatch(r"\d[.,]\d+[eE]\+\d+", name)]:
        problems.append(
            f"a spreadsheet has rounded the IDs {some_of(rounded)}. "
            "Restore them, in a column formatted as text."
        )
    if problems:
        raise StudyError(*(f"{table.name}: {problem}" for problem in problems))


def _check_spellings(table: Table, scans: dict[int, Scan]) -> None:
    """`07` and `7` in one table may be two people, whom other files could not tell apart."""
    spellings = defaultdict(set)
    for scan in scans.values():
        spellings[match_key(scan.person)].add(scan.person)
    if alike := [" and ".join(sorted(names)) for names in spellings.values() if len(names) > 1]:
        raise StudyError(
            f"{table.name}: the IDs {some_of(alike)} count as the same person. "
            "Spell them alike if they are, and rename one if they are not."
        )
