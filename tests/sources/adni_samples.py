"""Made-up people in the layouts of ADNI's tables. No row comes from ADNI."""

import csv
from datetime import date, timedelta
from pathlib import Path

from adgraph.sources.adni.codes import CODES
from tests.sources.desikan_samples import measurements

START = date(2011, 3, 20)
COURSES = {"NC": {0: 1}, "AD": {0: 3}, "MCIp": {0: 2, 24: 3}, "MCIn": {0: 2, 36: 2}}


def day(months=0, days=0):
    return (START + timedelta(days=round(months * 30.4375) + days)).isoformat()


def ptid(rid, site=999):
    return f"{site:03d}_S_{rid:04d}"


def visit(rid, months=0, days=0, **cells):
    ids = {"PHASE": "ADNI2", "PTID": ptid(rid), "RID": rid, "VISCODE": "v02"}
    return ids | {"EXAMDATE": day(months, days)} | cells


def scan(rid, months=0, days=0, name=None, **cells):
    """Its values are `measurements(name)`, by default those of the PTID."""
    values = {CODES[feature]: value for feature, value in measurements(name or ptid(rid)).items()}
    usual = {"RUNDATE": "2020-01-15", "IMAGEUID": 1, "OVERALLQC": "Pass", "ST28SA": 999}
    return visit(rid, months, days, **usual) | values | {"update_stamp": "2024-01-01"} | cells


def history(rid, diagnoses):
    """`diagnoses` maps months to codes."""
    return [visit(rid, months, DIAGNOSIS=code) for months, code in diagnoses.items()]


def write_table(path, rows, without=(), case=str):
    header = [name for name in dict.fromkeys(k for row in rows for k in row) if name not in without]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(map(case, header))
        writer.writerows([row.get(name, "") for name in header] for row in rows)
    return path


def write_download(folder, without=(), case=str, **tables):
    for name, rows in tables.items():
        write_table(folder / f"{name}_01Jan2026.csv", rows, without, case)
    return folder


def adni_download(folder, labels, first=1):
    """Ten people for each label. The very last is from site 381."""
    people = dict(enumerate([label for label in labels for _ in range(10)], first))
    tables = {
        "UCSFFSX7": [scan(rid) for rid in people],
        "DXSUM": [row for rid, label in people.items() for row in history(rid, COURSES[label])],
        "PTDEMOG": [visit(rid, PTGENDER=1 + rid % 2, PTDOB=f"03/194{rid % 7}") for rid in people],
        "MMSE": [visit(rid, MMSCORE=20 + rid % 10) for rid in people],
    }
    for row in (row for rows in tables.values() for row in rows if row["RID"] == max(people)):
        row["PTID"] = ptid(row["RID"], site=381)
    return write_download(Path(folder), **tables)
