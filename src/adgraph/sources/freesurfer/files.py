"""Find the files that Desikan-68 features come from, quickly."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from adgraph.data.identity import Scan, is_tools_folder, names_in_paths, split_ids
from adgraph.sources.paths import origin

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".table", ".dat", ".xlsx", ".xlsm", ".xls")
# What follows `lh.` or `rh.`, in order of preference. FastSurfer writes the `mapped` ones.
APARC_FILES = {
    "desikan": ("aparc.stats",),
    "dkt": (
        "aparc.DKTatlas.stats",
        "aparc.DKTatlas40.stats",
        "aparc.DKTatlas.mapped.stats",
        "aparc.mapped.stats",
        "aparc.stats",
    ),
}
CLINICA_TABLE = re.compile(
    r"(?P<scan>sub-[^_]+_ses-[^_]+)_"
    r"(?:parcellation-desikan_(?P<measure>volume|thickness|area)|segmentationVolumes)\.tsv"
)
_STATS_FILES = {"aseg.stats"} | {
    f"{side}.{name}" for side in ("lh", "rh") for names in APARC_FILES.values() for name in names
}
_FASTSURFER_TIME_POINTS = "base-tps.fastsurfer"
_TEMPLATE = re.compile(
    r"fsaverage.*|[lr]h\.EC_average|cvs_avg35.*|V1_average|bert|lost\+found|sub-[^_]+_long-.+"
)


@dataclass(frozen=True)
class Subject:
    """One run of FreeSurfer, with the names of the useful files in its `stats` folder."""

    scan: Scan
    stats: Path
    files: frozenset[str]


@dataclass(frozen=True)
class Sources:
    """What one path holds, or all the runs that were named one by one.

    Tables found in a folder may be about something else. `templates` are FastSurfer's lists of time
    points, whose folders it names as it does a single scan's.
    """

    path: Path
    subjects: list[Subject] = field(default_factory=list)
    tables: list[Path] = field(default_factory=list)
    templates: list[Path] = field(default_factory=list)


def input_files(paths: Iterable[Path | str]) -> list[Path]:
    """Every file whose content or presence can change what `read_freesurfer` returns."""
    files = []
    for sources in find_sources(paths):
        files += sources.tables + sources.templates
        for subject in sources.subjects:
            # A failed run has no files, but is still someone to exclude.
            files += [subject.stats / name for name in sorted(subject.files) or ["lh.aparc.stats"]]
    return files


def find_sources(paths: Iterable[Path | str], pattern: str | None = None) -> list[Sources]:
    """Runs named one by one are taken together, so that templates and visits are known as such."""
    sources, runs, templates = [], {}, []
    for path in map(Path, paths):
        inside = set(_names(path))
        if not path.is_dir():
            sources.append(Sources(path, tables=[path]))
        elif inside & _STATS_FILES:
            runs[path] = origin(path).parent.parts
        elif _is_template(inside):
            templates += [path / _FASTSURFER_TIME_POINTS] * (_FASTSURFER_TIME_POINTS in inside)
        elif _stats_files(path / "stats") or {"mri", "surf"} <= inside:
            runs[path / "stats"] = origin(path).parts
        else:
            sources.append(_search(path, pattern))
    if runs:
        names = dict(zip(runs, names_in_paths(list(runs.values())), strict=True))
        subjects = _subjects(names, templates, pattern)
        sources.append(Sources(next(iter(runs)).parent, subjects, templates=templates))
    return sources


def _search(path: Path, pattern: str | None) -> Sources:
    """Look in a subjects folder, a CAPS, one person's folder of sessions or a folder of tables."""
    names = _names(path)
    root = path / "subjects" if "subjects" in names else path
    people = {name: root / name for name in _names(root)}
    if any(name.startswith("ses-") and _session(path / name, name) != ({}, []) for name in names):
        people = {origin(path).name: path}
    folders: dict[Path, str] = {}
    clinica_tables, templates = [], []
    for name, folder in people.items():
        inside = _names(folder)
        folders |= _run(folder, inside, origin(path).name if is_tools_folder(name) else name)
        templates += [folder / _FASTSURFER_TIME_POINTS] * (_FASTSURFER_TIME_POINTS in inside)
        for session in (entry for entry in inside if entry.startswith("ses-")):
            runs, tables = _session(folder / session, f"{name}_{session}")
            folders |= runs
            clinica_tables += tables
    subjects = _subjects(folders, templates, pattern)
    if clinica_tables or any(subject.files for subject in subjects):
        # Tables beside the subjects were made from them, perhaps long ago.
        return Sources(path, subjects, clinica_tables, templates)
    tables = [path / name for name in names if name.lower().endswith(_TABLE_SUFFIXES)]
    return Sources(path, tables=[table for table in tables if not table.is_dir()])


def _run(folder: Path, inside: list[str], name: str) -> dict[Path, str]:
    """The run that a folder is, or that it holds in a folder named for the tool."""
    if _is_run(folder, inside):
        return {folder / "stats": name}
    held = (folder / entry for entry in inside if is_tools_folder(entry))
    return {run / "stats": name for run in held if _is_run(run, _names(run))}


def _session(folder: Path, name: str) -> tuple[dict[Path, str], list[Path]]:
    """The run in sub-X/ses-Y, or else Clinica's tables of it."""
    if run := _run(folder, _names(folder), name):
        return run, []
    clinica = folder / "t1" / "freesurfer_cross_sectional"
    measures = clinica / "regional_measures"
    tables = [measures / table for table in _names(measures) if CLINICA_TABLE.fullmatch(table)]
    if tables and not _stats_files(clinica / name / "stats"):
        return {}, tables
    return ({clinica / name / "stats": name} if clinica.is_dir() else {}), []


def _is_template(inside: Iterable[str]) -> bool:
    """recon-all and FastSurfer list the time points of a base template in it."""
    return not {"base-tps", _FASTSURFER_TIME_POINTS}.isdisjoint(inside)


def _is_run(folder: Path, inside: list[str]) -> bool:
    if not inside:
        return folder.is_symlink() and not folder.exists()
    return not _is_template(inside) and not {"stats", "mri", "surf"}.isdisjoint(inside)


def _subjects(names: dict[Path, str], templates: list[Path], pattern: str | None) -> list[Subject]:
    """`names` has the name of the run for each `stats` folder."""
    bases = {run: each.parent.name for each in templates for run in each.read_text().split()}
    names = {at: f"{run}.long.{bases[run]}" if run in bases else run for at, run in names.items()}
    scans = split_ids([name for name in names.values() if not _TEMPLATE.fullmatch(name)], pattern)
    return [
        Subject(scans[name], stats, _stats_files(stats))
        for stats, name in names.items()
        if name in scans
    ]


def _stats_files(folder: Path) -> frozenset[str]:
    return frozenset(_STATS_FILES.intersection(_names(folder)))


def _names(folder: Path) -> list[str]:
    """What a folder holds, but for hidden files and Excel's lock files."""
    try:
        names = os.listdir(folder)  # noqa: PTH208 (several times faster than iterdir)
    except PermissionError:
        return ["stats"]  # counts as a run, whose exclusion then names the folder
    except OSError:
        return []
    return sorted(name for name in names if not name.startswith((".", "~$")))
