"""Desikan features in the tables of FreeSurfer, ENIGMA, Clinica and adgraph itself."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from statistics import median

from adgraph.atlases.desikan import ATLAS, HEMISPHERES, NOT_IN_DKT, PARCELS, REGIONS, STRUCTURES
from adgraph.data.identity import Conventions, split_id
from adgraph.errors import StudyError
from adgraph.sources.freesurfer.files import CLINICA_TABLE
from adgraph.sources.freesurfer.layout import HEAD_SIZE, OTHER_ATLAS, Layout
from adgraph.sources.tables.features import Reading, table_readings
from adgraph.sources.tables.id_columns import FREESURFER_CORNER
from adgraph.sources.tables.numbers import read_numbers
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
        for kind in ("volume", "thickness", "thicknessstd", "area"):
            headers[f"{region}_{kind}"] = f"{region}_{kind}"
        headers[_CLINICA_CORTEX.format(region)] = f"{region}_thickness"
        # ENIGMA's own script drops the letters "na" from two names.
        for parcel in (region[2:], region[2:].replace("na", "")):
            headers[f"{region[0]}{parcel}_thickavg"] = f"{region}_thickness"
            headers[f"{region[0]}{parcel}_surfavg"] = f"{region}_area"
    for side in ("Left", "Right"):
        for structure, short in zip(STRUCTURES, _ENIGMA_STRUCTURES, strict=False):
            headers[side[0] + short] = f"{side}-{structure}_subcortical"
        for structure in STRUCTURES:
            feature = f"{side}-{structure}_subcortical"
            headers[feature] = headers[ATLAS.regions[f"{side}-{structure}"].label] = feature
            for name in (f"{side}-{structure}", f"{side}-{structure}-Proper"):
                headers[name] = headers[_CLINICA_VOLUME.format(name)] = feature
    for name in (
        "eTIV",
        "ICV",
        "EstimatedTotalIntraCranialVol",
        "IntraCranialVol",
        "total intracranial",
    ):
        # Joining tables in pandas or R turns eTIV into eTIV_x and eTIV_y.
        for header in (name, f"{name}_x", f"{name}_y", _CLINICA_VOLUME.format(name)):
            headers[header] = HEAD_SIZE
    return {header_key(header): feature for header, feature in headers.items()}


_FEATURES = _spellings()
# SynthSeg and CAT12 name no measure. FreeSurfer's own tables use SynthSeg's names for other things.
_CAT12 = {region[0] + region[3:]: f"{region}_thickness" for region in REGIONS}
_ELSEWHERE = {header_key(f"ctx-{region}"): f"{region}_volume" for region in REGIONS} | _CAT12
_ONE_SIDE = header_key(_CLINICA_CORTEX.format(PARCELS[0]))
_OTHER_MEASURE = re.compile("gyri|depth|sulc|fractal|torogi|area|curv|(?<![a-z])l?gi(?![a-z])")
# Any other word in a name may be a measure.
_NO_MEASURE = {"features", "data", "table", "sheet"}
_USUAL_THICKNESS_MM = (2, 3.2)
_MM3_IN = (1e6, 1e3, 1)  # a litre, a millilitre and itself


def read_desikan_table(
    path: Path, layout: Layout, conventions: Conventions, *, named: bool
) -> list[Reading]:
    """Read every sheet that has features. Head size alone counts only in a `named` file."""
    if name := CLINICA_TABLE.fullmatch(path.name):
        return _clinica_readings(path, name["scan"], name["measure"], layout)
    tables = read_tables(
        path,
        lambda key: (
            key in _FEATURES
            or key in _ELSEWHERE
            or key == _ONE_SIDE
            or FREESURFER_CORNER.fullmatch(key)
        ),
        conventions,
    )
    return _readings(path, (_in_full(_one_row_a_subject(t), path) for t in tables), layout, named)


def _readings(path: Path, tables: Iterable[Table], layout: Layout, named: bool) -> list[Reading]:
    wanted = set(layout.features)
    readings, useful = [], False
    for table in tables:
        present = {_FEATURES.get(header_key(header), "") for header in table.header} - {""}
        present -= _stray_areas(present, layout)
        used = wanted & present
        columns = {key: name for key, name in _FEATURES.items() if name in used}
        # asegstats2table heads intensities and voxel counts with the same names as volumes.
        corner = header_key(table.header[0])
        if corner.startswith("measure") and corner != "measurevolume":
            continue
        if present - {HEAD_SIZE} or (present and named and not corner.startswith(("lh", "rh"))):
            _check_columns(table, present, layout)
            useful = True
            if not present.isdisjoint(wanted):
                readings += _in_mm3(table_readings(table, columns, layout.thicknesses))
    if not useful:
        raise NotTheseFeaturesError(
            f"{path}: has no Desikan volumes or thicknesses, in columns such as "
            "lh_bankssts_volume or L_bankssts_thickavg. Another atlas (Destrieux's a2009s) or "
            "measure (curvature) will not do: run aparcstats2table with --parc aparc and --meas "
            "volume or thickness, or give the FreeSurfer subjects folder. Other tables go to "
            "--table, and ADNI's to --adni. "
            "Other headers can be renamed with --header OLD=NEW (data.headers in params.yaml)."
        )
    return readings


def _stray_areas(present: set[str], layout: Layout) -> set[str]:
    """Areas that make up no whole hemisphere are of another atlas, or were picked for some use."""
    sides = ({c for c in layout.by_type["area"] if c.startswith(side)} for side in HEMISPHERES)
    return set() if any(side <= present for side in sides) else {c for c in present if "_area" in c}


def _in_full(table: Table, path: Path) -> Table:
    """Add the side and the measure to headers that leave them to the corner or to the tool."""
    keys = list(map(header_key, table.header))
    if _ONE_SIDE in keys:
        raise StudyError(
            f"{table.name}: Clinica's merged table keeps one hemisphere only, as both have the "
            "same headers. Give the CAPS folder instead."
        )
    foreign = not any(map(FREESURFER_CORNER.fullmatch, keys)) and not any(
        key in _FEATURES for key in keys if key.startswith("lh")
    )
    # The sheet's name, if there is one, says more than the file's.
    names = [table.name.removeprefix(str(path)).removesuffix(" (transposed)"), path.stem]
    names = [name.casefold() for name in names]
    known = _ELSEWHERE if foreign and not _is_other_measure(names) else {}
    if known and (cat12 := [at for at, key in enumerate(keys) if key in _CAT12]):
        _check_thickness(table, cat12, names)
    header, corner = [], None
    for name, key in zip(table.header, keys, strict=True):
        corner = re.fullmatch(r"([lr]h)\.aparc\S*\.([a-z]+)", name) or corner
        bare = corner and name in PARCELS and f"{corner[1]}_{name}_{corner[2]}"
        header.append(bare or known.get(key, name))
    return replace(table, header=header)


def _is_other_measure(names: list[str]) -> bool:
    told = next((name for name in names if "thick" in name or _OTHER_MEASURE.search(name)), "")
    return bool(_OTHER_MEASURE.search(told))


def _check_thickness(table: Table, columns: list[int], names: list[str]) -> None:
    """CAT12 heads every measure alike, so something else must show that this is thickness."""
    told = next((name for name in names if set(re.findall("[a-z]+", name)) - _NO_MEASURE), "")
    if "thick" in told:
        return
    if not told:
        cells = read_numbers(table, columns, set(columns))
        values = [cell for at in columns for cell in cells[at] if isinstance(cell, float)]
        if values and _USUAL_THICKNESS_MM[0] < median(values) < _USUAL_THICKNESS_MM[1]:
            return
    raise StudyError(
        f"{table.name}: CAT12 heads every measure alike ({table.header[columns[0]]}), and nothing "
        "shows that this one is thickness. If it is, put the word thickness in the name of the "
        "file (in a workbook, the sheet), or rename the headers to lh_bankssts_thickness and the "
        "like with --header OLD=NEW (data.headers in params.yaml). If not, leave it out."
    )


def _in_mm3(readings: list[Reading]) -> list[Reading]:
    """A table may give head size in millilitres or litres. No head is near another unit's size."""
    sizes = [size for each in readings if isinstance(size := each.values.get(HEAD_SIZE), float)]
    unit = next((unit for unit in _MM3_IN if sizes and median(sizes) * unit < 1e7), 1)
    return [
        each._replace(values={**each.values, HEAD_SIZE: size * unit})
        if isinstance(size := each.values.get(HEAD_SIZE), float)
        else each
        for each in readings
    ]


def _check_columns(table: Table, present: set[str], layout: Layout) -> None:
    parcels = {name.split("_")[1] for name in present if name.startswith(("lh_", "rh_"))}
    is_dkt = "dkt" in header_key(table.header[0]) or (
        len(parcels) > 25 and parcels.isdisjoint(NOT_IN_DKT)
    )
    if len(parcels) > 25 and is_dkt != (layout.parcellation == "dkt"):
        raise OtherAtlasError(f"{table.name}: {OTHER_ATLAS[layout.parcellation]}.")
    missing = []
    for columns in layout.required.values():
        # The other hemisphere may be in another table.
        for side in (columns[: len(columns) // 2], columns[len(columns) // 2 :]):
            if not present.isdisjoint(side):
                missing += [column for column in side if column not in present]
    if missing:
        raise StudyError(
            f"{table.name}: has no column for {some_of(missing)}. Make the table again with "
            "every region (--common-parcs drops those that any subject lacks). If it has another "
            "header there, rename that with --header OLD=NEW (data.headers in params.yaml)."
        )


def _one_row_a_subject(table: Table) -> Table:
    """Undo the --transpose of aparcstats2table and asegstats2table."""
    if any(header_key(header) in _FEATURES for header in table.header):
        return table
    if not any(header_key(cell) in _FEATURES or cell in PARCELS for cell in table.column(0)):
        return table
    table.refuse_ragged()
    header, *rows = map(list, zip(table.header, *table.rows.values(), strict=True))
    return Table(
        f"{table.name} (transposed)",
        [cell.strip() for cell in header],
        dict(enumerate(rows, start=2)),
        delimiter=table.delimiter,
        unterminated=table.unterminated,
        conventions=table.conventions,
    )


def _clinica_readings(path: Path, scan: str, measure: str | None, layout: Layout) -> list[Reading]:
    """A table in regional_measures describes one scan, so its faults are that subject's."""
    try:
        return _readings(path, [_clinica_table(path, scan, measure)], layout, named=False)
    except OtherAtlasError:
        raise
    except StudyError as error:
        features = layout.by_type[measure] if measure else layout.accessory
        return [Reading(split_id(scan), str(path), dict.fromkeys(features, str(error)))]


def _clinica_table(path: Path, scan: str, measure: str | None) -> Table:
    table = read_table(path, ("labelname", "labelvalue").__contains__, "label_name and label_value")
    labels, values = table.find("label_name"), table.find("label_value")
    if labels is None or values is None or table.unterminated:
        raise StudyError(f"{path}: is not a whole table of label_name and label_value")
    table.refuse_ragged()
    names = table.column(labels)
    if all(names.count(parcel) == 2 for parcel in PARCELS):  # the left side, and then the right
        names = [f"{HEMISPHERES[n in names[:at]]}_{n}" for at, n in enumerate(names)]
    header = [f"{name}_{measure}" if name in REGIONS else name for name in names]
    return Table(str(path), ["participant_id", *header], {2: [scan, *table.column(values)]})
