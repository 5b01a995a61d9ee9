"""Who an ID names, which visit it names, and which of a person's scans a study takes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from adgraph.errors import StudyError, SubjectError
from adgraph.params import Data
from adgraph.rows import row_name

K = TypeVar("K")

_PTID = r"(?:sub-)?(?:ADNI_?)?\d{3}_?S_?\d{4,5}"
_ADNI = re.compile(r"(?:(?:adni_?)?\d{3}_s_|adni\d{3}s|adni_rid_)(\d{1,5})")
# What follows the ID in the names of ADNI's images. Its numbers do not give their order in time.
_ADNI_IMAGE = r"(?:mr_|[is]\d{4}).*"
# Nor does an archive's accession number. Days and dates do.
_SERIAL = rf"{_ADNI_IMAGE}|(?!d\d|day)\D*\d{{4,}}"
_DAY = r"(0[1-9]|1[0-2])([0-2]\d|3[01])"
_YEAR_FIRST = rf"\D*(19|20)\d\d({_DAY})?|\d\d?{_DAY}"
# Tried in turn. `repeat` tells apart the scans of one visit.
_NAMINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<person>.+?)[_/]ses-(?P<visit>[^_/]+)(?P<repeat>.*)",
        r"(?P<person>sub-.+?)(?P<visit>)(?P<repeat>_(?:run-|acq-|rec-|T1w).*)",
        rf"(?P<person>{_PTID})_(?P<visit>{_ADNI_IMAGE}|(?:4_)?[^_]+)(?P<repeat>.*)",
        r"(?P<person>OAS\d_?\d{4})_(?:[a-z0-9]+_(?=d))?(?P<visit>(?:MR|d)\d+)(?P<repeat>)",
        r"(?P<person>.+)[_.-](?P<visit>(?:tp|visit)\d+|bl|baseline|follow-?up\d*)(?P<repeat>)",
        r"(?P<person>.*\d.*?)[_.-](?P<visit>v\d\d?|(?:tp|visit)\d+)(?P<repeat>(?:[_.-].*)?)",
    )
]
_TOOLS_FOLDER = re.compile(r"(free|fast)[_-]?surfer.*|fs[\d._-]*|recon([_-]?all)?", re.I)
_TEMPLATE_AFFIX = re.compile(r"^(base|template)[_.-]|[_.-](base|template|long-\w+)$", re.I)
# In order of preference, where a person has several.
BASELINES = ("bl", "scmri", "sc", "screening", "init", "pre")
# How the name of a visit starts that is known only by the person's age.
AT_AGE = "age "


@dataclass(frozen=True)
class Conventions:
    """How a cohort's files are written: the settings of these names under `data`.

    If they are `dated`, every table's dates are read.
    """

    visit: str | None = None
    id_pattern: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    all_visits: bool = False
    dated: bool = False

    @classmethod
    def of(cls, data: Data) -> "Conventions":
        return cls(data.visit, data.id_pattern, data.headers, data.all_visits, data.all_visits)

    def key(self, person: str) -> str:
        """IDs in one input name one person if their keys are equal."""
        return plain_key(person) if self.id_pattern else match_key(person)


USUAL = Conventions()


class Scan(NamedTuple):
    """What an ID says. `visit` and `repeat` are empty where it says nothing of them."""

    person: str
    visit: str = ""
    repeat: str = ""
    longitudinal: bool = False


def split_id(identifier: str, pattern: str | None = None) -> Scan:
    """Split `sub-01_ses-M12`, `002_S_0295_m12` or `tp2.long.base`, or by the user's `pattern`."""
    name, _, base = identifier.strip().partition(".long.")
    if pattern and (own := re.search(pattern, name)) and own["person"]:
        visit = visit_key(own.groupdict().get("visit") or "")
        return Scan(own["person"], visit, name[own.end() :], bool(base))
    for naming in _NAMINGS:
        if found := naming.fullmatch(name):
            return Scan(found["person"], visit_key(found["visit"]), found["repeat"], bool(base))
    if base:
        person = _TEMPLATE_AFFIX.sub("", base)
        return Scan(person, visit_in(name, person) or visit_key(name), longitudinal=True)
    return Scan(name)


def split_ids(identifiers: Collection[str], pattern: str | None = None) -> dict[str, Scan]:
    """Split the IDs of one source, leaving out the base templates of a longitudinal run.

    `a.long.b` also shows that `a` is a visit of the person `b`, whatever `a` is called.
    """
    scans = {identifier: split_id(identifier, pattern) for identifier in identifiers}
    for identifier in [name for name in scans if ".long." in name]:
        timepoint, _, base = identifier.partition(".long.")
        if timepoint in scans:
            scans[timepoint] = split_id(identifier, pattern)._replace(longitudinal=False)
        if base != timepoint:
            scans.pop(base, None)
    return split_months(scans)


def visit_in(name: str, person: str) -> str:
    """What a scan's name adds to that of its person, if it starts with that: `1` in `P101_1`."""
    found = re.fullmatch(rf"{re.escape(person)}(?:[_. -]+|(?=[^0-9]))(.+)", name)
    return visit_key(found[1]) if found else ""


def names_in_paths(paths: Sequence[Sequence[str]]) -> list[str]:
    """The ID in each path to a run: its last part, unless all share that or it names the tool."""
    ends = {path[-1] for path in paths}
    shared = len(ends) == 1 < len(set(map(tuple, paths))) and all(len(path) > 1 for path in paths)
    if shared and not any(re.search(r"\d{3}|^s(es|ub)-", end) for end in ends):
        return names_in_paths([path[:-1] for path in paths])
    own = [path[:-1] if path[1:] and is_tools_folder(path[-1]) else path for path in paths]
    return ["_".join(path[-2:] if path[-1].startswith("ses-") else path[-1:]) for path in own]


def is_tools_folder(name: str) -> bool:
    return bool(_TOOLS_FOLDER.fullmatch(name)) and not re.search(r"\d\d\d?$", name)


def split_months(scans: Mapping[K, Scan]) -> dict[K, Scan]:
    """Beside `p01_bl`, `p01_m12` is a visit. Elsewhere it may be a whole ID, as `AD_M01` is."""
    split = dict(scans)
    if any(scan.visit == "bl" for scan in scans.values()):
        for key, scan in scans.items():
            if not scan.visit and (found := re.fullmatch(r"(.+)[_.-]([mM]\d+)", scan.person)):
                split[key] = scan._replace(person=found[1], visit=visit_key(found[2]))
    return split


def plain_key(person: str) -> str:
    return unicodedata.normalize("NFKC", person).casefold().removeprefix("sub-")


def match_key(identifier: str) -> str:
    """IDs name the same person if their keys are equal.

    The key leaves out the visit, letter case, a leading `sub-`, and the leading zeros of an ID
    that is all digits, which spreadsheets drop. An ADNI ID in any spelling is reduced to its RID.
    """
    key = plain_key(split_id(unicodedata.normalize("NFKC", identifier)).person)
    if adni := _ADNI.fullmatch(key):
        return f"adni_rid_{int(adni[1])}"
    if number := re.fullmatch(r"0*([0-9]+)(\.0)?", key):
        return number[1]
    return key


def visit_key(visit: str) -> str:
    """One spelling for `ses-M006` and `m06`, and for `baseline`, `bl` and `M00`."""
    key = (
        unicodedata.normalize("NFKC", visit)
        .strip()
        .casefold()
        .removeprefix("ses-")
        .removesuffix(".0")
    )
    key = re.sub(r"(?<![0-9])0+(?=[0-9])", "", key)
    key = re.sub(rf"^4_(?=({'|'.join(BASELINES)})$)", "", key)  # ADNI's fourth phase
    return "bl" if key in ("baseline", "m0") else key


def baseline_visit(visits: Collection[str]) -> str:
    """The first of one person's visits, given as keys. SubjectError if their order is unknown."""
    if len(visits) == 1:
        return next(iter(visits))
    for name in BASELINES:
        if name in visits:
            return name
    if all(re.fullmatch(rf"{AT_AGE}\d+(\.\d+)?", visit) for visit in visits):
        return min(visits, key=lambda visit: float(visit.removeprefix(AT_AGE)))
    numbers = {visit: [int(n) for n in re.findall(r"[0-9]{1,20}", visit)] for visit in visits}
    numbered_alike = len({re.sub(r"[0-9]+", "#", visit) for visit in visits}) == 1
    # A date sorts only with its year first: 01/02/2024 has two readings.
    differing = sum(len(set(place)) > 1 for place in zip(*numbers.values(), strict=False))
    dated = any(re.search(r"\d[./-]\d+[./-]\d", visit) for visit in visits)
    ordered = numbered_alike and (
        all(n[0] > 1900 for n in numbers.values()) or (differing == 1 and not dated)
    )
    if ordered and not are_serials(visits):
        return min(visits, key=numbers.__getitem__)
    listed = ", ".join(sorted(visit or "(unnamed)" for visit in visits))
    raise SubjectError(
        f"cannot tell which of the visits {listed} is the baseline; set data.visit in params.yaml, "
        "or add a column of visits"
    )


def are_serials(visits: Collection[str]) -> bool:
    """Whether these are an archive's numbers. Counts of days include some that are short."""
    serials, dates = (all(re.fullmatch(form, v) for v in visits) for form in (_SERIAL, _YEAR_FIRST))
    return serials and not dates


def choose_scans(
    scans: Iterable[Scan], conventions: Conventions = USUAL
) -> tuple[dict[str, list[Scan]], dict[str, str]]:
    """Take one scan a person: that of the study's visit, or else the baseline. Or one a visit.

    Returns, by the row's name, the spellings of the chosen scan (several if sources differ),
    and the reason for each person who has none.
    """
    people: dict[str, list[Scan]] = defaultdict(list)
    for scan in sorted(set(scans)):
        people[conventions.key(scan.person)].append(scan)
    if conventions.all_visits:
        return {
            row_name(own[0].person, visit): _choose(own, visit, False)
            for own in people.values()
            for visit in sorted(_visits(own))
        }, {}
    visits = [{scan.visit for scan in own if scan.visit} for own in people.values()]
    known = set().union(*visits)
    visit = conventions.visit
    wanted = None if visit is None else visit_key(visit)
    if wanted is not None and known and wanted not in known:
        raise StudyError(
            f"params.yaml: data.visit is {visit!r}, which nobody has. "
            f"Use one of: {', '.join(sorted(known)[:12])}."
        )
    follows_up = not known.isdisjoint(BASELINES) and any(len(own) > 1 for own in visits)
    chosen, excluded = {}, {}
    for own in people.values():
        try:
            chosen[own[0].person] = _choose(own, wanted, follows_up)
        except SubjectError as error:
            excluded[own[0].person] = str(error)
    return chosen, excluded


def visit_of(scans: Iterable[Scan]) -> str:
    """The visit of a scan from `choose_scans`, if any of its spellings names one."""
    return max(scan.visit for scan in scans)


def _visits(scans: list[Scan]) -> set[str]:
    """A source that names no visit describes the only one."""
    visits = {scan.visit for scan in scans}
    return visits - {""} if len(visits - {""}) == 1 else visits


def _choose(scans: list[Scan], wanted: str | None, follows_up: bool) -> list[Scan]:
    visits = _visits(scans)
    if wanted is None or visits == {""}:
        wanted = baseline_visit(visits)
        # A later scan would be paired with the baseline's diagnosis.
        if follows_up and re.fullmatch(r"(4_)?m[0-9]+|follow-?up[0-9]*", wanted):
            raise SubjectError(f"has no baseline visit; the first is {wanted}")
    elif wanted not in visits:
        raise SubjectError(f"has no visit {wanted}")
    scans = [scan for scan in scans if scan.visit == wanted or len(visits) == 1]
    # Longitudinal output has seen the person's later scans, so it is the last resort.
    first = min((scan.longitudinal, scan.repeat) for scan in scans)
    return [scan for scan in scans if (scan.longitudinal, scan.repeat) == first]
