"""What the inputs offer for AAL-90: rows of tables, and maps that are yet to be opened."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from adgraph.atlases.aal import REGIONS
from adgraph.atlases.aal_labels import is_later_version
from adgraph.data.identity import USUAL, Conventions, Scan
from adgraph.errors import Problems, StudyError
from adgraph.sources import limits
from adgraph.sources.maps.files import Source, find_sources
from adgraph.sources.maps.ids import map_scans
from adgraph.sources.maps.kinds import CLINICA, FSL, UNUSABLE, kind_of
from adgraph.sources.paths import origin
from adgraph.sources.tables.features import READY_TABLE, Reading, table_readings
from adgraph.sources.tables.id_columns import is_id_header
from adgraph.sources.tables.table import Table, header_key, read_tables, some_of

_COLUMNS = {header_key(name): name for name in REGIONS}
# In the headers of Clinica's region tables, and of CAT12's for AAL3.
_FOREIGN = ("labelname",)
_CAT12_AAL3 = re.compile(r"[lr](sfg|precg|ofcmed)")
_MAPS = (
    "modulated, unsmoothed grey-matter maps in MNI space (CAT12's mwp1*, SPM's mwc1*, Clinica's "
    "*_modulated-on_probability or FSL-VBM's *_GM_to_template_GM_mod)"
)


@dataclass(frozen=True)
class Offer:
    rows: list[Reading] = field(default_factory=list)
    maps: dict[Scan, list[Path]] = field(default_factory=lambda: defaultdict(list))


def gather(paths: Iterable[Path | str], conventions: Conventions = USUAL) -> Offer:
    """Raises one StudyError with the problems of all the paths."""
    offer, problems = Offer(), Problems()
    for source in find_sources(paths):
        with problems.gathered():
            if source.table:
                offer.rows.extend(_table_rows(source.table, conventions))
                continue
            for path, scan in map_scans(
                _usable_maps(source), source.path, conventions.id_pattern
            ).items():
                if all(path.resolve() != other.resolve() for other in offer.maps[scan][:2]):
                    offer.maps[scan].append(path)
    is_fsl = {kind_of(maps[0]) is FSL: maps[0] for maps in offer.maps.values()}
    if True in is_fsl and (False in is_fsl or offer.rows):
        problems.append(
            f"{is_fsl[True]}: FSL-VBM's maps are corrected for head size, and the study's other "
            "inputs may not be. Process everyone with one tool."
        )
    problems.stop_if_any()
    return offer


def _usable_maps(source: Source) -> list[Path]:
    where = source.path or "The images given"
    if not source.images:
        raise StudyError(f"{where}: holds no .nii or .nii.gz files. Give a folder of {_MAPS}.")
    found = [
        f"{some_of((image.name for image in images), 1)}: {kind.name}"
        for kind, images in source.images.items()
    ]
    if next(iter(source.images)) in UNUSABLE:
        raise StudyError(
            f"{where}: by their names, none of the images can be used. {'; '.join(found)}. "
            f"Give {_MAPS}."
        )
    folders = {origin(path).parent.name for path in source.images.get(CLINICA, ())}
    if len(groups := sorted(name for name in folders if name.startswith("group-"))) > 1:
        found = [f"Clinica's template {group}" for group in groups]
    if len(found) > 1:
        raise StudyError(
            f"{where}: holds maps from more than one kind of processing, whose volumes differ "
            f"systematically. {'; '.join(found)}. Give a folder with one kind; links will do."
        )
    [maps] = source.images.values()
    limits.check_limit(where, len(maps), limits.SUBJECTS, "maps")
    return maps


def _table_rows(path: Path, conventions: Conventions) -> list[Reading]:
    tables = read_tables(
        path, lambda key: key in _COLUMNS or is_id_header(key) or key in _FOREIGN, conventions
    )
    with_regions = [table for table in tables if len(_missing(table)) < len(REGIONS)]
    if len(with_regions) > 1:
        raise StudyError(
            f"{some_of(table.name for table in with_regions)}: each could be the table. "
            "Save the right sheet as a file of its own."
        )
    for table in with_regions or tables:
        if _is_later_atlas(table):
            raise StudyError(
                f"{table.name}: this is a table of AAL2 or AAL3, as Clinica and CAT12 write, and "
                f"their regions are not those of AAL-90. Give the folder of {_MAPS}."
            )
    if not with_regions:
        raise StudyError(
            f"{path}: has no columns named after AAL regions (Precentral_L to Temporal_Inf_R). "
            f"Give such a table, or a folder of {_MAPS}."
        )
    [table] = with_regions
    if missing := _missing(table):
        raise StudyError(f"{table.name}: has no column for {some_of(missing)}. Add all 90 regions.")
    return [row._replace(software=READY_TABLE) for row in table_readings(table, _COLUMNS)]


def _missing(table: Table) -> list[str]:
    present = set(map(header_key, table.header))
    return [name for key, name in _COLUMNS.items() if key not in present]


def _is_later_atlas(table: Table) -> bool:
    """Clinica lists the regions down a column."""
    cells = [*table.header, *(cell for row in list(table.rows.values())[:200] for cell in row[:3])]
    return is_later_version(" ".join(cells)) or any(
        _CAT12_AAL3.fullmatch(header_key(header)) for header in table.header
    )
