"""The `stats` folder of one run of FreeSurfer or FastSurfer."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from adgraph.atlases.desikan import HEMISPHERES, NOT_IN_DKT, PARCELS, SUBCORTICAL
from adgraph.errors import SubjectError
from adgraph.sources import limits
from adgraph.sources.freesurfer.files import APARC_FILES, Subject
from adgraph.sources.freesurfer.layout import HEAD_SIZE, OTHER_ATLAS, Layout
from adgraph.sources.tables.features import Reading
from adgraph.sources.tables.numbers import Cell
from adgraph.sources.tables.table import some_of

CORTICAL_HEADERS = {
    "volume": "GrayVol",
    "thickness": "ThickAvg",
    "thicknessstd": "ThickStd",
    "area": "SurfArea",
}
_NUCLEI = {"subcortical": "Volume_mm3"}
# Anchored on the name and the unit, since the commas between them are not dependable.
_HEAD_SIZE = re.compile(r"# Measure (?:EstimatedTotal)?IntraCranialVol,.*,\s*([^,\s]+),\s*mm\^3")
_VERSION = re.compile(r"# cvs_version +(?:\$Id: (\S+),v )?(\S+)")
# Before version 7 the files give the revision of the program's source, not the release.
_RELEASES = {
    "mris_anatomical_stats.c 1.79": "6.0",
    "mri_segstats.c 1.121": "6.0",
    "mri_segstats.c 1.75.2.2": "5.1",
}


def read_subject(subject: Subject, layout: Layout) -> Reading:
    """A run's features. Those that cannot be read hold the reason."""
    values: dict[str, Cell] = {}
    texts = []
    try:
        for hemisphere in HEMISPHERES:
            path = _aparc_file(subject, hemisphere, layout.parcellation)
            texts.append(read_stats(path, hemisphere))
            values |= _cortex(path, texts[-1], hemisphere, layout)
        aseg = subject.stats / "aseg.stats"
        if aseg.name in subject.files or layout.subcortical:
            texts.insert(0, read_stats(aseg))
            values |= _columns(aseg, texts[0], SUBCORTICAL, _NUCLEI, layout)
        values[HEAD_SIZE] = head_size(subject, texts)
    except SubjectError as error:
        values = dict.fromkeys(layout.features, str(error))
    return Reading(subject.scan, str(subject.stats), values, software(subject, texts))


def head_size(subject: Subject, texts: list[str]) -> Cell:
    if found := next(filter(None, map(_HEAD_SIZE.search, texts)), None):
        return number(subject.stats, "head size", found[1])
    return f"{subject.stats / 'aseg.stats'} is missing or gives no head size"


def has_aparc(subject: Subject, parcellation: str, hemisphere: str) -> bool:
    return any(f"{hemisphere}.{name}" in subject.files for name in APARC_FILES[parcellation])


def _aparc_file(subject: Subject, hemisphere: str, parcellation: str) -> Path:
    names = [f"{hemisphere}.{name}" for name in APARC_FILES[parcellation]]
    for name in names:
        if name in subject.files:
            return subject.stats / name
    if any(has_aparc(subject, other, hemisphere) for other in APARC_FILES):
        raise SubjectError(f"{subject.stats} has no {names[0]}: it {OTHER_ATLAS[parcellation]}")
    return subject.stats / names[0]


def read_stats(path: Path, hemisphere: str | None = None) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limits.STATS_BYTES + 1)
    except FileNotFoundError as error:
        raise SubjectError(f"{path} is missing; check that recon-all finished") from error
    except OSError as error:
        raise SubjectError(f"{path} cannot be read ({error.strerror})") from error
    if len(data) > limits.STATS_BYTES:
        raise SubjectError(f"{path} has more than {limits.STATS_BYTES:,} bytes, so is not stats")
    text = data.decode(errors="replace")
    side = re.search(r"# hemi ([lr]h)", text)
    if hemisphere and side and side[1] != hemisphere:
        raise SubjectError(f"{path} describes the other hemisphere, {side[1]}")
    return text


def _cortex(path: Path, text: str, hemisphere: str, layout: Layout) -> dict[str, float]:
    is_desikan = any(f"\n{name} " in text for name in NOT_IN_DKT)
    # Having the last row tells DKT from a Desikan file that was cut short.
    is_dkt = not is_desikan and f"\n{PARCELS[-1]} " in text
    if is_desikan if layout.parcellation == "dkt" else is_dkt:
        raise SubjectError(f"{path} {OTHER_ATLAS[layout.parcellation]}")
    headers = {kind: CORTICAL_HEADERS[kind] for kind in (*layout.cortical_types, "area")}
    return _columns(path, text, layout.parcels, headers, layout, prefix=f"{hemisphere}_")


def _columns(
    path: Path,
    text: str,
    names: Sequence[str],
    headers: Mapping[str, str],
    layout: Layout,
    prefix: str = "",
) -> dict[str, float]:
    """`<prefix><name>_<type>` for each structure, from the column that `headers` gives a type.

    Optional ones that cannot be read are left out.
    """
    wanted = {f"{prefix}{name}_{kind}": (name, headers[kind]) for kind in headers for name in names}
    needed = [wanted[feature] for feature in wanted if feature not in layout.optional]
    values, rows = {}, {}
    with suppress(*([] if needed else [SubjectError])):
        rows = stats_rows(path, text, {header for _, header in needed})
    if missing := list(dict.fromkeys(name for name, _ in needed if name not in rows)):
        raise SubjectError(f"{path} has no row for {some_of(missing, 3)}")
    for feature, (name, header) in wanted.items():
        try:
            values[feature] = number(path, name, rows[name][header])
        except (KeyError, SubjectError):
            if feature not in layout.optional:
                raise
    return values


def stats_rows(path: Path, text: str, needed: Collection[str]) -> dict[str, dict[str, str]]:
    """Each structure's cells, by header. A value that may have been cut short is left out."""
    lines = text.partition("# ColHeaders")[2].splitlines() or [""]
    header = lines[0].split()
    if missing := [name for name in ("StructName", *sorted(needed)) if name not in header]:
        raise SubjectError(f"{path} is cut short or damaged: no {some_of(missing)} in ColHeaders")
    if header[-1] in needed and not text.endswith("\n"):
        raise SubjectError(f"{path} is cut short in its last row")
    whole, name_at = header if text.endswith("\n") else header[:-1], header.index("StructName")
    rows: dict[str, dict[str, str]] = {}
    for line in lines[1:]:
        cells = line.split()
        if not cells or cells[0].startswith("#"):
            continue
        if len(cells) != len(header):
            raise SubjectError(
                f"{path} is cut short or damaged: a row has {len(cells)} of {len(header)} values"
            )
        name = cells[name_at].removesuffix("*").removesuffix("-Proper")
        if rows.setdefault(name, row := dict(zip(whole, cells, strict=False))) != row:
            raise SubjectError(f"{path} has two different rows for {name}")
    return rows


def number(path: Path, what: str, cell: str) -> float:
    try:
        if "_" not in cell and math.isfinite(value := float(cell)):
            return value
    except ValueError:
        pass
    raise SubjectError(f"{path}: {what} is {cell[:40]!r}, which is not a number")


def software(subject: Subject, texts: list[str]) -> str:
    """Only digits are passed on: the report must hold nothing else from a subject's files."""
    stamps = [found for found in map(_VERSION.search, texts) if found]
    if any(stamp[2] == "simulated" for stamp in stamps):
        return "simulated"
    releases, revisions = [], []
    for stamp in stamps:
        if digits := re.search(r"\d+(\.\d+)+", stamp[2]):
            releases.append(_RELEASES.get(f"{stamp[1]} {digits[0]}") if stamp[1] else digits[0])
            revisions.append(f"(source revision {digits[0]})")
    version = next(filter(None, (*releases, *revisions)), "(unknown version)")
    fast = any("mapped" in name for name in subject.files)
    return f"FastSurfer with FreeSurfer {version}" if fast else f"FreeSurfer {version}"
