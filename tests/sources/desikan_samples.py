"""Made-up measurements, written as FreeSurfer and its table tools write them."""

import random

from adgraph.atlases.desikan import HEMISPHERES, NOT_IN_DKT, PARCELS, REGIONS, SUBCORTICAL

DKT_PARCELS = [parcel for parcel in PARCELS if parcel not in NOT_IN_DKT]
DEFAULT_COLUMNS = [f"{region}_{kind}" for kind in ("volume", "thickness") for region in REGIONS]
DEFAULT_COLUMNS.append("eTIV")
NUCLEI = [f"{name}_subcortical" for name in SUBCORTICAL]
AREAS = [f"{region}_area" for region in REGIONS]
ETIV_LINE = "EstimatedTotalIntraCranialVol, eTIV, Estimated Total Intracranial Volume, {}, mm^3"


def measurements(name):
    """Every feature of one scan; the same name always gives the same values."""
    rng = random.Random(name)
    values = {"eTIV": round(rng.uniform(1.2e6, 1.8e6), 6)}
    for region in REGIONS:
        values[f"{region}_volume"] = float(rng.randrange(800, 25000))
        values[f"{region}_thickness"] = round(rng.uniform(1.5, 3.8), 3)
        values[f"{region}_thicknessstd"] = round(rng.uniform(0.3, 0.9), 3)
    for structure in SUBCORTICAL:
        values[f"{structure}_subcortical"] = round(rng.uniform(400, 9000), 1)
    return values | {f"{region}_area": float(rng.randrange(200, 7000)) for region in REGIONS}


def is_scan(extraction, person, name=None):
    """Whether all of a person's features are exactly those of that scan."""
    row, expected = extraction.features.loc[person].dropna(), measurements(name or person)
    return len(row) > 0 and all(value == expected[column] for column, value in row.items())


def aparc_text(values, side, parcels=PARCELS, version="7.4.1", measures=(), headers=None):
    headers = headers or ["StructName", "NumVert", "GrayVol", "ThickAvg", "ThickStd", "CurvInd"]
    lines = [f"# cvs_version {version}", f"# hemi {side}"]
    lines += [f"# Measure {measure}" for measure in measures]
    lines.append("# ColHeaders " + " ".join(headers))
    for parcel in parcels:
        cells = {
            "StructName": parcel.ljust(30),
            "NumVert": "1234",
            "GrayVol": f"{values[f'{side}_{parcel}_volume']:.0f}",
            "ThickAvg": f"{values[f'{side}_{parcel}_thickness']:.3f}",
            "ThickStd": f"{values[f'{side}_{parcel}_thicknessstd']:.3f}",
            "CurvInd": "1.8",
        }
        lines.append(" ".join(cells[header] for header in headers))
    return "\n".join(lines) + "\n"


def aseg_text(values, version="7.4.1", measures=(ETIV_LINE,)):
    lines = [f"# cvs_version {version}"]
    lines += [f"# Measure {measure.format(values['eTIV'])}" for measure in measures]
    lines.append("# ColHeaders  Index SegId NVoxels Volume_mm3 StructName normMean")
    lines += [
        f"{index:3} {index + 3:3} 999 {values[f'{name}_subcortical']:9.1f}  {name}  80.5"
        for index, name in enumerate(SUBCORTICAL, start=1)
    ]
    return "\n".join(lines) + "\n"


def write_subject(root, name, aparc="aparc", version="7.4.1", **options):
    stats = root / name / "stats"
    stats.mkdir(parents=True, exist_ok=True)
    values = measurements(name)
    for side in HEMISPHERES:
        text = aparc_text(values, side, version=version, **options)
        (stats / f"{side}.{aparc}.stats").write_text(text)
    (stats / "aseg.stats").write_text(aseg_text(values, version))
    return stats


def table_rows(names, columns=DEFAULT_COLUMNS, corner="participant_id"):
    values = {name: measurements(name) for name in names}
    return [[corner, *columns], *([name, *(values[name][c] for c in columns)] for name in names)]


def write_rows(path, rows, delimiter="\t"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(delimiter.join(map(str, row)) + "\n" for row in rows))
    return path


def write_aparc_tables(folder, names, parcels=PARCELS, delimiter="\t", stem="aparc"):
    """Four tables, each with a summary column and without head size, as FreeSurfer 5 made them."""
    paths = []
    for side in HEMISPHERES:
        for kind in ("volume", "thickness"):
            columns = [f"{side}_{parcel}_{kind}" for parcel in parcels]
            header, *rows = table_rows(names, columns, f"{side}.{stem}.{kind}")
            rows = [[*header, f"{side}_MeanThickness_{kind}"], *([*row, 2.5] for row in rows)]
            paths.append(write_rows(folder / f"{side}.{stem}.{kind}.txt", rows, delimiter))
    return paths


def write_aseg_table(path, names, corner="Measure:volume"):
    columns = [*NUCLEI, "eTIV"]
    header = [name.replace("Thalamus", "Thalamus-Proper") for name in SUBCORTICAL]
    rows = table_rows(names, columns)[1:]
    return write_rows(path, [[corner, *header, "EstimatedTotalIntraCranialVol"], *rows])
