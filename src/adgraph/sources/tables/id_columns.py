"""The person and the visit of each row of a table."""

import logging
import re
from collections import defaultdict
from datetime import date
from pathlib import PurePosixPath
from typing import NamedTuple

from adgraph.data import identity
from adgraph.data.identity import AT_AGE, Scan, match_key, split_id, visit_key
from adgraph.errors import StudyError
from adgraph.sources.tables.dates import read_dates
from adgraph.sources.tables.numbers import read_numbers
from adgraph.sources.tables.table import Table, header_key, is_missing, some_of

# In order of preference. The first kind is a person's by its name; the second may be a scan's.
_OF_PEOPLE = (
    *("participantid", "subjectid", "subjid", "subid", "ptid", "patientid", "participant"),
    *("subject", "subj"),
)
_OF_ROWS = ("sub", "id", "fsid")
_OF_IMAGES = ("imageid", "imageuid", "imagedataid", "scanid", "mrid", "mrsession", "names")
ID_HEADERS = (*_OF_PEOPLE, *_OF_ROWS, "rid", "fsidbase", "corner", *_OF_IMAGES)
_VISITS = ("sessionid", "session", "viscode2", "viscode", "visitid", "visit", "timepoint")
DATES = ("examdate", "scandate", "acqdate", "acqtime", "visitdate", "date")
# aparcstats2table and asegstats2table head the IDs with `lh.aparc.thickness` or `Measure:volume`.
FREESURFER_CORNER = re.compile(r"[lr]haparc\w{0,32}|measure(volume|mean|std|nvoxels)")
# What pandas, R and spreadsheets add to a header that occurs twice.
_COPY = re.compile(r"[._ ]+\(?(\d+|[xy])\)?$")
_SUMMARY_ROWS = ("total", "totals", "grandtotal", "sum", "mean", "average", "median")

decisions = logging.getLogger("adgraph.decisions")


class Rows(NamedTuple):
    """By line: the scan, and the row's own name where another column says whose it is.

    `days` are read only where they are asked for.
    """

    scans: dict[int, Scan]
    names: dict[int, str]
    columns: set[int]
    days: dict[int, date]


def is_id_header(key: str) -> bool:
    return key in ID_HEADERS or bool(FREESURFER_CORNER.fullmatch(key))


def names_the_row(header: str) -> bool:
    """Whether a column says whose row it is and of when, or only counts the rows."""
    key = header_key(header)
    copied = header_key(_COPY.sub("", header))
    return is_id_header(copied) or key in (*_VISITS, *DATES, "", "unnamed0", "index")


def read_rows(
    table: Table, ids: int | None = None, visits: int | None = None, dated: bool = False
) -> Rows:
    """Totals and base templates describe no scan. `ids` and `visits` are the user's choices."""
    kinds = _id_columns(table)
    first = next(iter(kinds), None) if ids is None else ids
    if first is None:
        raise StudyError(
            f"{table.name}: has no column of IDs among {some_of(table.header, 8)}. "
            "Name that column participant_id."
        )
    lines = [
        line
        for line, row in table.rows.items()
        if not any(header_key(row[at]) in _SUMMARY_ROWS for at in (first, *kinds))
    ]
    cells = {at: _cells(table, at, lines, kinds.get(at)) for at in (first, *kinds)}
    _check_ids(table, cells[first])
    person, own = _weigh(table, cells, kinds, named=ids is not None)
    written = {line: cells[person].get(line, name) for line, name in cells[first].items()}
    split = identity.split_ids(set(written.values()), table.conventions.id_pattern)
    scans = {line: split[name] for line, name in written.items() if name in split}
    names = {} if own is None else {n: name for n, name in cells[own].items() if n in scans}
    visits, said = _visits(table, scans, names, visits)
    scans = {line: s._replace(visit=s.visit or said.get(line, "")) for line, s in scans.items()}
    days = _days(table, scans) if dated or table.conventions.dated else {}
    if len(set(scans.values())) < len(scans):  # nothing has told a person's rows apart yet
        column, said = _stand_ins(table, scans, days, names)
        scans = {line: s._replace(visit=s.visit or said.get(line, "")) for line, s in scans.items()}
        visits = column if visits is None else visits
    _check_spellings(table, scans)
    decisions.debug(_describe(table, scans, person, own, visits))
    keys = {*cells, *([] if visits is None or _is_age(table, visits) else [visits])}
    return Rows(scans, names, keys, days)


def _id_columns(table: Table) -> dict[int, str]:
    """The kind of each column that could name the person, most preferred first."""
    keys = (header_key(_COPY.sub("", header)) for header in table.header)
    kinds = {at: "corner" if FREESURFER_CORNER.fullmatch(k) else k for at, k in enumerate(keys)}
    kinds = {at: kind for at, kind in kinds.items() if kind in ID_HEADERS}
    if "rid" in kinds.values():  # ADNI numbers its records in a column ID
        numbered = [at for at in kinds if all(map(str.isdigit, table.column(at)))]
        kinds = {at: kind for at, kind in kinds.items() if not (kind == "id" and at in numbered)}
    # pandas and R leave their index unnamed. Plain numbers there only count the rows.
    if not kinds and table.header[:1] == [""] and not any(map(str.isdigit, table.column(0))):
        return {0: "id"}
    return dict(sorted(kinds.items(), key=lambda pair: ID_HEADERS.index(pair[1])))


def _cells(table: Table, position: int, lines: list[int], kind: str | None) -> dict[int, str]:
    cells = {line: table.rows[line][position].strip() for line in lines}
    if kind == "corner":  # these tools repeat each subject as it was typed, often as a path
        paths = [PurePosixPath(cell).parts or (cell,) for cell in cells.values()]
        return dict(zip(cells, identity.names_in_paths(paths), strict=True))
    return cells


def _weigh(
    table: Table, cells: dict[int, dict[int, str]], kinds: dict[int, str], named: bool
) -> tuple[int, int | None]:
    """The column that names the person, and that which tells a person's rows apart, if any.

    Two codes for the same people are no conflict. Two lists of one code in different orders are.
    """
    person, *others = cells
    own, pattern = None, table.conventions.id_pattern
    for other in others:
        cells[other] = {line: cell for line, cell in cells[other].items() if not is_missing(cell)}
        pairs = {
            line: tuple(
                match_key(split_id(name, pattern).person) for name in (cells[person][line], cell)
            )
            for line, cell in cells[other].items()
            if line in cells[person] and line not in table.ragged
        }
        if not (differing := [line for line, (one, two) in pairs.items() if one != two]):
            continue
        distinct = set(pairs.values())
        ours, theirs = map(set, zip(*distinct, strict=True))
        copy = kinds.get(person) == kinds[other]
        repeats = not copy and len(ours) == len(distinct) > len(theirs)
        doubtful = copy or ours & theirs or not len(ours) == len(theirs) == len(distinct)
        if not copy and len(theirs) == len(distinct) > len(ours):
            own = other if own is None else own
        elif repeats and _outweighs(kinds[other], kinds.get(person)):
            own, person = person if own is None else own, other
        elif (doubtful and not named) or (repeats and kinds[other] in _OF_PEOPLE):
            line = differing[0]
            raise StudyError(
                f"{table.name}: columns {person + 1} ({table.header[person]!r}) and {other + 1} "
                f"({table.header[other]!r}) could each name the person, but differ on line {line} "
                f"({cells[person][line]} and {cells[other][line]}). If tables were pasted side by "
                "side, join them by ID instead. If one is no ID, rename it, in the file or with "
                "--header OLD=NEW (data.headers in params.yaml)."
            )
    return person, own


def _outweighs(repeating: str, unique: str | None) -> bool:
    """Beside another ID of people, a `subject` that repeats may only count them within a site."""
    of_scans = unique in (*_OF_ROWS, *_OF_IMAGES, "corner")
    return repeating in ("ptid", "rid", "fsidbase") or (repeating in _OF_PEOPLE and of_scans)


def _visits(
    table: Table, scans: dict[int, Scan], names: dict[int, str], named: int | None
) -> tuple[int | None, dict[int, str]]:
    """The column that gives the visits where the IDs do not, and what it says by line."""

    def said(position: int) -> dict[int, str]:
        cells = {line: table.rows[line][position].strip() for line in scans}
        return {line: cell for line, cell in cells.items() if not is_missing(cell)}

    def in_name(line: int, cell: str) -> str:
        found = split_id(cell, table.conventions.id_pattern)
        return found.visit * (match_key(found.person) == match_key(scans[line].person))

    column = table.find(*_VISITS) if named is None else named
    # SES, in capitals, is socioeconomic status.
    if column is None and "ses" in table.header:
        column = table.header.index("ses")
    if column is not None and _is_age(table, column):
        return column, _ages(table, column, scans)
    visits = {} if column is None else {n: visit_key(cell) for n, cell in said(column).items()}
    # A cell such as OAS30001_MR_d0129 says more than a session's accession number does.
    if named is None and scans and (not visits or identity.are_serials(visits.values())):
        line = next(iter(scans))
        for position, cell in enumerate(table.rows[line]):
            if not cell.replace(".", "").isdigit() and in_name(line, cell):
                return position, {n: in_name(n, name) for n, name in said(position).items()}
    if column is not None:
        return column, visits
    if names and (dates := table.find(*DATES)) is not None:
        return dates, {line: visit_key(cell[:10]) for line, cell in said(dates).items()}
    return None, {line: identity.visit_in(name, scans[line].person) for line, name in names.items()}


def _days(table: Table, scans: dict[int, Scan]) -> dict[int, date]:
    if (at := table.find(*DATES)) is None:
        return {}
    dates = zip(table.rows, read_dates(table, table.header[at], table.column(at)), strict=True)
    return {line: day for line, day in dates if day and line in scans}


def _stand_ins(
    table: Table, scans: dict[int, Scan], days: dict[int, date], names: dict[int, str]
) -> tuple[int | None, dict[int, str]]:
    """What can name the visits where no column does. Age may only where all visits are wanted."""
    if days or not table.conventions.all_visits:
        return table.find(*DATES) if days else None, {line: str(day) for line, day in days.items()}
    if names or (at := table.find("age")) is None:
        return None, {line: visit_key(name) for line, name in names.items()}
    return at, _ages(table, at, scans)


def _is_age(table: Table, position: int) -> bool:
    return bool(re.match(r"age(?![a-z])|ageat", table.header[position].casefold()))


def _ages(table: Table, position: int, scans: dict[int, Scan]) -> dict[int, str]:
    ages = zip(table.rows, read_numbers(table, [position], [position])[position], strict=True)
    return {n: f"{AT_AGE}{age:g}" for n, age in ages if n in scans and isinstance(age, float)}


def _check_ids(table: Table, names: dict[int, str]) -> None:
    problems = []
    if not names:
        problems.append("has a header but no rows. Check that the file is whole.")
    if blank := [
        line
        for line, name in names.items()
        if name.casefold() in ("", "n/a") or (name[0] == "#" and is_missing(name))
    ]:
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
    """`07` and `7` in one table may be one person, or two."""
    spellings = defaultdict(set)
    for scan in scans.values():
        spellings[table.conventions.key(scan.person)].add(scan.person)
    if alike := [" and ".join(sorted(names)) for names in spellings.values() if len(names) > 1]:
        raise StudyError(
            f"{table.name}: the IDs {some_of(alike)} count as the same person. Spell them alike "
            "if they are. If they are not, give --id-pattern '(?P<person>.+)' (data.id_pattern in "
            "params.yaml), which takes IDs as they are written."
        )


def _describe(
    table: Table, scans: dict[int, Scan], person: int, own: int | None, visits: int | None
) -> str:
    people = dict.fromkeys(scan.person for scan in scans.values())
    text = f"{table.name}: the person is in {table.header[person]!r} ({some_of(people, 3)})"
    if len(people) < len(scans):
        text += f", by which {len(scans)} rows are {len(people)} people"
    if own is not None:
        text += f", and {table.header[own]!r} names their scans"
    if seen := sorted({scan.visit for scan in scans.values()} - {""}):
        where = next(at for at in (visits, own, person) if at is not None)
        return f"{text}. The visit is in {table.header[where]!r} ({some_of(seen, 3)})."
    return f"{text}. No column names a visit."
