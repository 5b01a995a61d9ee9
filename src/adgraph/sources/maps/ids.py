"""The person and the visit that a map's name and folders stand for."""

import re
from collections.abc import Sequence
from pathlib import Path

from adgraph.data.identity import Scan, split_id, split_months, visit_key
from adgraph.sources.maps.kinds import kind_of, stem
from adgraph.sources.paths import origin

_ADNI_VISIT = r"(?i:(4_)?(bl|baseline|sc|scmri|init|(m|y|v|tp|visit)\d+)|ses-[^_]+|\d{4}-\d\d-\d\d)"
_STANDARD_IDS = (
    re.compile(rf"(?<!\d)\d{{3}}_S_\d{{4,5}}(?!\d)(_{_ADNI_VISIT}(?=_|$))?"),
    re.compile(r"OAS\d_\d{4}(_MR\d+)?"),
    re.compile(r"sub-.+?_ses-[^_]+|sub-.+?(?=_[a-z]+-|_T1w|$)"),
)
_LEVELS_UP = 4  # sub-01/ses-1/anat/mri
_REPEAT = re.compile(r"_(?:acq|rec|run)-[^_]+")
_ADNI_IMAGE = re.compile(r"_I\d+$")
_SCAN_WORDS = re.compile(
    r"((^|[_.-])(t1w?|mprage|anat|struc|brain|orig|mri|gm|vbm|spm\d*|cat12|pet|suvr))+$",
    re.IGNORECASE,
)
_VISIT_FOLDER = re.compile(
    r"(ses-.+|(tp|visit)\d+|baseline|bl)$|\d{4}-\d\d-\d\d(?=_|$)", re.IGNORECASE
)


def map_scans(
    maps: Sequence[Path], root: Path | None, pattern: str | None = None
) -> dict[Path, Scan]:
    """The scan of each map. `root` is the folder that they were found in, if any."""
    names = {path: _SCAN_WORDS.sub("", _unmarked(path)) for path in maps}
    realigned = [path for path in maps if not pattern and _is_realigned(path, names[path])]
    # CAT12's longitudinal stream puts an r before every name. Elsewhere an ID may start with one.
    realigned = realigned if len(realigned) == len(maps) else []
    names |= {path: names[path][1:] for path in realigned}
    above = origin(root).parts[-_LEVELS_UP:] if root else ()
    session = [folder for folder in above[-1:] if folder.startswith("ses-")]
    by_folder, by_name = {}, {}
    for path, name in names.items():
        below = (
            path.parts[len(root.parts) : -1] if root else origin(path).parent.parts[-_LEVELS_UP:]
        )
        by_folder[path] = _scan("", (*above, *below)[::-1], pattern) or Scan(stem(path))
        by_name[path] = (name and _scan(name, (*session, *below)[::-1], pattern)) or by_folder[path]
    shared = set(names.values())
    unnamed = (
        len(shared) == 1 and not _standard_id(*shared) and _people(by_folder) > _people(by_name)
    )
    scans = by_folder if unnamed else split_months(by_name)
    return scans | {path: scans[path]._replace(longitudinal=True) for path in realigned}


def _unmarked(path: Path) -> str:
    """`p012` is a person, though SPM would so name a map of native space."""
    name = stem(path)
    return name if re.match(r"r?[pc]\d", name) else kind_of(path).mark.sub("", name)


def _is_realigned(path: Path, name: str) -> bool:
    one_of_several = not name[1:] or split_id(name[1:]).visit or _standard_id(name[1:])
    return path.name.startswith("mwmwp1r") or (
        path.name.startswith("mwp1r") and bool(one_of_several)
    )


def _people(scans: dict[Path, Scan]) -> int:
    return len({scan.person for scan in scans.values()})


def _scan(name: str, folders: Sequence[str], pattern: str | None) -> Scan | None:
    """`folders` has the innermost first."""
    if pattern and (own := next((t for t in (name, *folders) if re.search(pattern, t)), "")):
        return split_id(own, pattern)
    plain = (_SCAN_WORDS.sub("", folder) for folder in folders if not _VISIT_FOLDER.match(folder))
    identifier = (
        next(filter(None, map(_standard_id, (name, *folders))), "")
        or name
        or next(filter(None, plain), "")
    )
    if not identifier:
        return None
    person, visit, *_ = split_id(identifier)
    visits = (found[0] for found in map(_VISIT_FOLDER.match, folders) if found)
    visit = visit or visit_key(next(visits, ""))
    # ADNI's image numbers tell repeats apart, but without a visit they may be years apart.
    repeats = _REPEAT.findall(name) + (_ADNI_IMAGE.findall(name) if visit else [])
    return Scan(person, visit, "".join(repeats))


def _standard_id(text: str) -> str:
    return next((found[0] for pattern in _STANDARD_IDS if (found := pattern.search(text))), "")
