"""Who an ID names, which visit it names, and which of a person's scans a study takes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple, TypeVar

from adgraph.errors import StudyError, SubjectError

K = TypeVar("K")

_PTID = r"(?:sub-)?(?:ADNI_?)?\d{3}_?S_?\d{4,5}"
_ADNI = re.compile(r"(?:(?:adni_?)?\d{3}_s_|adni\d{3}s|adni_rid_)(\d{1,5})")
# What follows the ID in the names of ADNI's images. Its numbers do not give their order in time.
_ADNI_IMAGE = r"(?:mr_|[is]\d{4}).*"
# Tried in turn. `repeat` tells apart the scans of one visit.
_NAMINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<person>.+?)[_/]ses-(?P<visit>[^_/]+)(?P<repeat>.*)",
        r"(?P<person>sub-.+?)(?P<visit>)(?P<repeat>_(?:run-|acq-|rec-|T1w).*)",
        rf"(?P<person>{_PTID})_(?P<visit>{_ADNI_IMAGE}|[^_]+)(?P<repeat>.*)",
        r"(?P<person>OAS\d_?\d{4})_(?:[a-z0-9]+_(?=d))?(?P<visit>(?:MR|d)\d+)(?P<repeat>)",
        r"(?P<person>.+)[_.-](?P<visit>(?:tp|visit)\d+|bl|baseline|follow-?up\d*)(?P<repeat>)",
    )
]
_TEMPLATE_AFFIX = re.compile(r"^(base|template)[_.-]|[_.-](base|template|long-\w+)$", re.I)
# In order of preference, where a person has several.
BASELINES = ("bl", "scmri", "sc", "screening", "init", "pre")


class Scan(NamedTuple):
    """What an ID says. `visit` and `repeat` are empty where it says nothing of them."""

    person: str
    visit: str = ""
    repeat: str = ""
    longitudinal: bool = False


def split_id(identifier: str) -> Scan:
    """Split `sub-01_ses-M12`, `002_S_0295_m12`, `OAS2_0001_MR2` or `tp2.long.base`."""
    name, _, base = identifier.strip().partition(".long.")
    for naming in _NAMINGS:
        if found := naming.fullmatch(name):
            return Scan(found["person"], visit_key(found["visit"]), found["repeat"], bool(base))
    if base:
        return Scan(_TEMPLATE_AFFIX.sub("", base), visit_key(name), longitudinal=True)
    return Scan(name)


def split_ids(identifiers: Collection[str]) -> dict[str, Scan]:
    """Split the IDs of one source, leaving out the base templates of a longitudinal run.

    `a.long.b` also shows that `a` is a visit of the person `b`, whatever `a` is called.
    """
    scans = {identifier: split_id(identifier) for identifier in identifiers}
    for identifier in [name for name in scans if ".long." in name]:
        timepoint, _, base = identifier.partition(".long.")
        if timepoint in scans:
            scans[timepoint] = split_id(identifier)._replace(longitudinal=False)
        if base != timepoint:
            scans.pop(base, None)
    return split_months(scans)


def split_months(scans: Mapping[K, Scan]) -> dict[K, Scan]:
    """Beside `p01_bl`, `p01_m12` is a visit. Elsewhere it may be a whole ID, as `AD_M01` is."""
    split = dict(scans)
    if any(scan.visit == "bl" for scan in scans.values()):
        for key, scan in scans.items():
            if not scan.visit and (found := re.fullmatch(r"(.+)[_.-]([mM]\d+)", scan.person)):
                split[key] = scan._replace(person=found[1], visit=visit_key(found[2]))
    return split


def match_key(identifier: str) -> str:
    """IDs name the same person if their keys are equal.

    The key leaves out the visit, letter case, a leading `sub-`, and the leading zeros of an ID
    that is all digits, which spreadsheets drop. An ADNI ID in any spelling is reduced to its RID.
    """
    person = split_id(unicodedata.normalize("NFKC", identifier)).person
    key = person.casefold().removeprefix("sub-")
    if adni := _ADNI.fullmatch(key):
        return f"adni_rid_{int(adni[1])}"
    if number := re.fullmatch(r"0*([0-9]+)(\.0)?", key):
        return number[1]
    return key


def visit_key(visit: str) -> str:
    """One spelling for `ses-M006` and `m06`, and for `baseline`, `bl` and `M00`."""
    key = visit.strip().casefold().removeprefix("ses-").removesuffix(".0")
    key = re.sub(r"(?<![0-9])0+(?=[0-9])", "", key)
    return "bl" if key in ("baseline", "m0") else key


def baseline_visit(visits: Collection[str]) -> str:
    """The first of one person's visits, given as keys. SubjectError if their order is unknown."""
    if len(visits) == 1:
        return next(iter(visits))
    for name in BASELINES:
        if name in visits:
            return name
    numbers = {visit: [int(n) for n in re.findall(r"[0-9]{1,20}", visit)] for visit in visits}
    numbered_alike = len({re.sub(r"[0-9]+", "#", visit) for visit in visits}) == 1
    # A date sorts only with its year first: 01/02/2024 has two readings.
    ordered = numbered_alike and all(len(n) == 1 or n[0] > 1900 for n in numbers.values())
    if ordered and not any(re.fullmatch(_ADNI_IMAGE, visit) for visit in visits):
        return min(visits, key=numbers.__getitem__)
    listed = ", ".join(sorted(visit or "(unnamed)" for visit in visits))
    raise SubjectError(
        f"cannot tell which of the visits {listed} is the baseline; set data.visit in params.yaml"
    )


def choose_scans(
    scans: Iterable[Scan], visit: str | None = None
) -> tuple[dict[str, list[Scan]], dict[str, str]]:
    """Take one scan a person: that of `visit`, or else the baseline.

    Returns, by participant ID, the spellings of the chosen scan (several if sources differ),
    and the reason for each person who has none.
    """
    people: dict[str, list[Scan]] = defaultdict(list)
    for scan in sorted(set(scans)):
        people[match_key(scan.person)].append(scan)
    visits = [{scan.visit for scan in own if scan.visit} for own in people.values()]
    known = set().union(*visits)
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


def _choose(scans: list[Scan], wanted: str | None, follows_up: bool) -> list[Scan]:
    visits = {scan.visit for scan in scans}
    if len(visits - {""}) == 1:
        visits.discard("")  # a source that names no visit describes the only one
    if wanted is None or visits == {""}:
        wanted = baseline_visit(visits)
        # A later scan would be paired with the baseline's diagnosis.
        if follows_up and re.fullmatch(r"m[0-9]+|follow-?up[0-9]*", wanted):
            raise SubjectError(f"has no baseline visit; the first is {wanted}")
    elif wanted not in visits:
        raise SubjectError(f"has no visit {wanted}")
    scans = [scan for scan in scans if scan.visit == wanted or len(visits) == 1]
    # Longitudinal output has seen the person's later scans, so it is the last resort.
    first = min((scan.longitudinal, scan.repeat) for scan in scans)
    return [scan for scan in scans if (scan.longitudinal, scan.repeat) == first]
