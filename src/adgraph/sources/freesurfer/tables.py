"""Desikan features in the tables of FreeSurfer, ENIGMA, Clinica and adgraph itself."""

from collections.abc import Iterable
from pathlib import Path

from adgraph.atlases.desikan import NOT_IN_DKT, REGIONS, STRUCTURES
from adgraph.data.identity import split_id
from adgraph.errors import StudyError
from adgraph.sources.freesurfer.files import CLINICA_TABLE
from adgraph.sources.freesurfer.layout import HEAD_SIZE, OTHER_ATLAS, Layout
from adgraph.sources.tables.features import Reading, table_readings
from adgraph.sources.tables.id_columns import FREESURFER_CORNER
from adgraph.sources.tables.table import Table, header_key, read_table, read_tables, some_of

_ENIGMA_STRUCTURES = ("LatVent", "thal", "caud", "put", "pal", "hippo", "amyg", "accumb")
_CLINICA_CORTEX = "t1-freesurfer_atlas-desikan_ROI-{}_thickness"
_CLINICA_VOLUME = "t1-freesurfer_segmentation-volumes_ROI-{}_volume"


class NotTheseFeaturesError(StudyError):
    """A table about something else, which is no fault if it only lies in the same folder."""


class OtherAtlasError(NotTheseFeaturesError):
    pass


def _spellings() -> dict[str, str]:
    """The feature that each known header stands for."""
    headers = {}
    for region in REGIONS:
        for kind in ("volume", "thickness", "thicknessstd"):
            headers[f"{region}_{kind}"] = f"{region}_{kind}"
        for header in (f"{region[0]}{region[2:]}_thickavg", _CLINICA_CORTEX.format(region)):
            headers[header] = f"{region}_thickness"
    for side in ("Left", "Right"):
        for structure, short in zip(STRUCTURES, _ENIGMA_STRUCTURES, strict=True):
            feature = f"{side}-{structure}_subcortical"
            headers[feature] = headers[side[0] + short] = feature
            for name in (f"{side}-{structure}", f"{side}-{structure}-Proper"):
                headers[name] = headers[_CLINICA_VOLUME.format(name)] = feature
    for name in ("eTIV", "ICV", "EstimatedTotalIntraCranialVol", "IntraCranialVol"):
        # Joining tables in pandas or R turns eTIV into eTIV_x and eTIV_y.
        for header in (name, f"{name}_x", f"{name}_y", _CLINICA_VOLUME.format(name)):
            headers[header] = HEAD_SIZE
    return {header_key(header): feature for header, feature in headers.items()}


_FEATURES = _spellings()


def read_desikan_table(path: Path, layout: Layout, *, named: bool) -> list[Reading]:
    """Read every sheet that has features. Head size alone counts only in a `named` file."""
    if name := CLINICA_TABLE.fullmatch(path.name):
        return _clinica_readings(path, name["scan"], name["measure"], layout)
    tables = read_tables(path, lambda key: key in _FEATURES or FREESURFER_CORNER.fullmatch(key))
    return _readings(path, map(_one_row_a_subject, tables), layout, named)


def _readings(path: Path, tables: Iterable[Table], layout: Layout, named: bool) -> list[Reading]:
    wanted = set(layout.features)
    columns = {key: name for key, name in _FEATURES.items() if name in wanted}
    readings, useful = [], False
    for table in tables:
        present = {_FEATURES.get(header_key(header), "") for header in table.header} - {""}
        # asegstats2table heads intensities and voxel counts with the same names as volumes.
        corner = header_key(table.header[0])
        if corner.startswith("measure") and corner != "measurevolume":
            continue
        if present - {HEAD_SIZE} or (present and named and not corner.startswith(("lh", "rh"))):
            _check_columns(table, present, layout)
            useful = True
            if not present.isdisjoint(wanted):
                readings += table_readings(table, columns, layout.thicknesses)
    if not useful:
        raise NotTheseFeaturesError(
            f"{path}: has no Desikan volumes or thicknesses, in columns such as "
            "lh_bankssts_volume or L_bankssts_thickavg. Another atlas (Destrieux's a2009s) or "
            "measure (area) will not do: run aparcstats2table with --parc aparc and --meas volume "
            "or thickness, or give the FreeSurfer subjects folder. ADNI's tables go to --adni."
        )
    return readings


def _check_columns(table: Table, present: set[str], layout: Layout) -> None:
    parcels = {name.split("_")[1] for name in present if name.startswith(("lh_", "rh_"))}
    is_dkt = "dkt" in header_key(table.header[0]) or (
        len(parcels) > 25 and parcels.isdisjoint(NOT_IN_DKT)
    )
    if len(parcels) > 25 and is_dkt != (layout.parcellation == "dkt"):
        raise OtherAtlasError(f"{table.name}: {OTHER_ATLAS[layout.parcellation]}.")
    missing = []
    for columns in layout.by_type.values():
        # The other hemisphere may be in another table.
        for side in (columns[: len(columns) // 2], columns[len(columns) // 2 :]):
            if not present.isdisjoint(side):
                missing += [column for column in side if column not in present]
    if missing:
        raise StudyError(
            f"{table.name}: has no column for {some_of(missing)}. Make the table again with "
            "every region (--common-parcs drops those that any subject lacks)."
        )


def _one_row_a_subject(table: Table) -> Table:
    """Undo the --transpose of aparcstats2table and asegstats2table."""
    if any(header_key(header) in _FEATURES for header in table.header):
        return table
    if not any(header_key(cell) in _FEATURES for cell in table.column(0)):
        return table
    table.refuse_ragged()
    header, *rows = map(list, zip(table.header, *table.rows.values(), strict=True))
    return Table(
        f"{table.name} (transposed)",
        [cell.strip() for cell in header],
        dict(enumerate(rows, start=2)),
        delimiter=table.delimiter,
        unterminated=table.unterminated,
    )


def _clinica_readings(path: Path, scan: str, measure: str | None, layout: Layout) -> list[Reading]:
    """A table in regional_measures describes one scan, so its faults are that subject's."""
    try:
        return _readings(path, [_clinica_table(path, scan, measure)], layout, named=False)
    except OtherAtlasError:
        raise
    except StudyError as error:
        features = layout.by_type[measure] if measure else layout.beside_the_cortex
        return [Reading(split_id(scan), str(path), dict.fromkeys(features, str(error)))]


def _clinica_table(path: Path, scan: str, measure: str | None) -> Table:
    table = read_table(path, ("labelname", "labelvalue").__contains__, "label_name and label_value")
    labels, values = table.find("label_name"), table.find("label_value")
    if labels is None or values is None or table.unterminated:
        raise StudyError(f"{path}: is not a whole table of label_name and label_value")
    table.refuse_ragged()
    header = [f"{name}_{measure}" if name in REGIONS else name for name in table.column(labels)]
    return Table(str(path), ["participant_id", *header], {2: [scan, *table.column(values)]})
