"""Find the files that Desikan-68 features come from, quickly and without opening any."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from adgraph.readers.ids import Scan, split_ids

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".table", ".dat", ".xlsx", ".xlsm", ".xls")
# What follows `lh.` or `rh.`, in order of preference. FastSurfer writes the `mapped` ones.
APARC_FILES = {
    "desikan": ("aparc.stats",),
    "dkt": (
        "aparc.DKTatlas.stats",
        "aparc.DKTatlas.mapped.stats",
        "aparc.mapped.stats",
        "aparc.stats",
    ),
}
CLINICA_TABLE = re.compile(
    r"(?P<scan>sub-[^_]+_ses-[^_]+)_"
    r"(?:parcellation-desikan_(?P<measure>volume|thickness)|segmentationVolumes)\.tsv"
)
_STATS_FILES = {"aseg.stats"} | {
    f"{side}.{name}" for side in ("lh", "rh") for names in APARC_FILES.values() for name in names
}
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
    """What one path holds. Tables found in a folder may be about something else."""

    subjects: list[Subject] = field(default_factory=list)
    tables: list[Path] = field(default_factory=list)


def input_files(paths: Iterable[Path | str]) -> list[Path]:
    """Every file whose content or presence can change what `read_desikan68` returns."""
    files = []
    for path in paths:
        sources = find_sources(Path(path))
        files += sources.tables
        for subject in sources.subjects:
            # A failed run has no files, but is still someone to exclude.
            files += [subject.stats / name for name in sorted(subject.files) or ["lh.aparc.stats"]]
    return files


def find_sources(path: Path) -> Sources:
    """Look in a table, a subject's folder, a subjects folder, a CAPS or a folder of tables."""
    if not path.is_dir():
        return Sources(tables=[path])
    if _stats_files(path):
        return Sources(_subjects({path.resolve().parent.name: path}))
    names = _names(path)
    if _stats_files(path / "stats") or {"mri", "surf", "scripts"} <= set(names):
        return Sources(_subjects({path.resolve().name: path / "stats"}))
    root = path / "subjects" if "subjects" in names else path
    folders, clinica_tables = {}, []
    for name in _names(root):
        inside = _names(root / name)
        if _is_run(root / name, inside):
            folders[name] = root / name / "stats"
        for session in (entry for entry in inside if entry.startswith("ses-")):
            runs, tables = _session(root / name / session)
            folders |= runs
            clinica_tables += tables
    subjects = _subjects(folders)
    if clinica_tables or any(subject.files for subject in subjects):
        # Tables beside the subjects were made from them, perhaps long ago.
        return Sources(subjects, clinica_tables)
    return Sources(tables=list(tables_in(path)))


def tables_in(folder: Path) -> Iterator[Path]:
    for name in _names(folder):
        if name.lower().endswith(TABLE_SUFFIXES) and not (folder / name).is_dir():
            yield folder / name


def _session(folder: Path) -> tuple[dict[str, Path], list[Path]]:
    """The run in sub-X/ses-Y, or else Clinica's tables of it."""
    name = f"{folder.parent.name}_{folder.name}"
    inside = _names(folder)
    if _is_run(folder, inside):
        return {name: folder / "stats"}, []
    clinica = folder / "t1" / "freesurfer_cross_sectional"
    measures = clinica / "regional_measures"
    tables = [measures / table for table in _names(measures) if CLINICA_TABLE.fullmatch(table)]
    if tables and not _stats_files(clinica / name / "stats"):
        return {}, tables
    return ({name: clinica / name / "stats"} if clinica.is_dir() else {}), []


def _is_run(folder: Path, inside: list[str]) -> bool:
    if not inside:
        return folder.is_symlink() and not folder.exists()
    # recon-all lists the time points of a base template in base-tps.
    return "base-tps" not in inside and not {"stats", "mri", "surf"}.isdisjoint(inside)


def _subjects(folders: dict[str, Path]) -> list[Subject]:
    scans = split_ids([name for name in folders if not _TEMPLATE.fullmatch(name)])
    return [
        Subject(scan, folders[name], _stats_files(folders[name])) for name, scan in scans.items()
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
