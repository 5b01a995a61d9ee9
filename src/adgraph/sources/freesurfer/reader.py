"""Desikan-68 features from any mix of FreeSurfer folders and tables."""

from dataclasses import replace
from pathlib import Path

from adgraph.atlases.desikan import HEMISPHERES
from adgraph.data.extraction import Extraction
from adgraph.data.identity import Conventions, match_key
from adgraph.errors import Problems, StudyError
from adgraph.sources import limits
from adgraph.sources.freesurfer.files import Sources, Subject, find_sources
from adgraph.sources.freesurfer.layout import (
    ATLAS_NAMES,
    HEAD_SIZE,
    OTHER_ATLAS,
    Layout,
    gap_notes,
    version_notes,
)
from adgraph.sources.freesurfer.stats import has_aparc, read_subject
from adgraph.sources.freesurfer.tables import (
    NotTheseFeaturesError,
    OtherAtlasError,
    read_desikan_table,
)
from adgraph.sources.tables.features import Reading, combine
from adgraph.sources.tables.table import some_of

_HOW_TO_GET = {
    "volume": "aparcstats2table --meas volume for both hemispheres",
    "thickness": "aparcstats2table --meas thickness for both hemispheres",
    "thicknessstd": "aparcstats2table --meas thicknessstd for both hemispheres",
    "subcortical": "asegstats2table",
}


def read_freesurfer(paths: list[Path], layout: Layout, conventions: Conventions) -> Extraction:
    """Merge the sources by person. Volume, thickness or head size is absent if none has it."""
    readings: list[Reading] = []
    problems = Problems()
    for sources in find_sources(paths, conventions.id_pattern):
        with problems.gathered():
            readings += _read_sources(sources, layout, conventions)
    problems.stop_if_any()
    features = _features(some_of(paths), readings, layout)
    # A table of head sizes or of optional values may list people who are not in this feature set.
    beside = {HEAD_SIZE, *layout.optional}
    measured = {match_key(r.scan.person) for r in readings if not r.values.keys() <= beside}
    found = combine(
        (r for r in readings if match_key(r.scan.person) in measured),
        features,
        conventions,
        layout.optional,
    )
    found.provenance["notes"] += version_notes(found.provenance["software"]) + gap_notes(
        found.features
    )
    return replace(found, provenance=found.provenance | {"atlas": ATLAS_NAMES[layout.parcellation]})


def _read_sources(sources: Sources, layout: Layout, conventions: Conventions) -> list[Reading]:
    path = sources.path
    readings = _read_subjects(path, sources.subjects, layout)
    problems: list[str] = []
    other_atlas: list[str] = []
    for table in sources.tables:
        try:
            readings += read_desikan_table(table, layout, conventions, named=table == path)
        except StudyError as error:
            if table == path or not isinstance(error, NotTheseFeaturesError):
                problems += error.problems
            elif isinstance(error, OtherAtlasError):
                other_atlas += error.problems
    if all(reading.values.keys() <= layout.accessory for reading in readings):
        problems += other_atlas
    if not (problems or readings) and path.is_dir():
        problems.append(
            f"{path}: holds no FreeSurfer subjects (SUBJECT/stats/lh.aparc.stats), no Clinica "
            "t1-freesurfer output and no table of Desikan regions. Give the folder that holds "
            "them directly."
        )
    if problems:
        raise StudyError(*problems)
    return readings


def _read_subjects(path: Path, subjects: list[Subject], layout: Layout) -> list[Reading]:
    """A fault that every run shares is the study's, not the subjects'."""
    limits.check_limit(path, len(subjects), limits.SUBJECTS, "subjects")
    readings = [read_subject(subject, layout) for subject in subjects]
    first = [reading.values[layout.features[0]] for reading in readings]
    if any(isinstance(value, float) for value in first):
        return readings
    if any(OTHER_ATLAS[layout.parcellation] in str(reason) for reason in first):
        raise StudyError(f"{path}: {OTHER_ATLAS[layout.parcellation]}.")
    for side in HEMISPHERES:
        if len(subjects) > 1 and not any(has_aparc(s, layout.parcellation, side) for s in subjects):
            raise StudyError(
                f"{path}: no subject has statistics for the hemisphere {side}. "
                f"Copy stats/{side}.aparc*.stats as well, or let recon-all finish."
            )
    return readings


def _features(source: str, readings: list[Reading], layout: Layout) -> list[str]:
    """The columns of every type that the sources have. They must have a required type in full."""
    beside = {HEAD_SIZE, *layout.optional}
    given = set().union(*(reading.values for reading in readings)) - beside
    given |= {c for c in beside if any(isinstance(r.values.get(c), float) for r in readings)}
    problems = []
    for kind, columns in layout.required.items():
        missing = [column for column in columns if column not in given]
        if 0 < len(missing) < len(columns):
            side = "left" if missing[0] == columns[0] else "right"
            problems.append(
                f"{source}: the {side} hemisphere's {kind} is missing ({some_of(missing, 2)}). "
                f"Add the output of {_HOW_TO_GET[kind]}."
            )
        elif missing and kind in ("subcortical", "thicknessstd"):
            problems.append(
                f"{source}: the study asks for {kind} values, and there are none. "
                f"Add the output of {_HOW_TO_GET[kind]}, or turn them off in params.yaml."
            )
    if given.isdisjoint(layout.by_type["volume"] + layout.by_type["thickness"]):
        problems.append(
            f"{source}: has no cortical volumes or thicknesses. "
            f"Add the output of {_HOW_TO_GET['thickness']}, and likewise for volume."
        )
    if problems:
        raise StudyError(*problems)
    return [column for column in layout.features if column in given]
