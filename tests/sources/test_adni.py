import csv
import json
import re
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adgraph.data.identity import match_key
from adgraph.errors import StudyError
from adgraph.sources.adni.codes import CODES
from tests.sources.adni_samples import day, history, ptid, scan, visit, write_download, write_table
from tests.sources.desikan_samples import AREAS, DEFAULT_COLUMNS, NUCLEI, is_scan
from tests.sources.reading import read_adni

ONE = ptid(1)


@pytest.fixture
def read(tmp_path):
    """Reads a download in which person 1 has a scan and is a control, unless told otherwise."""

    def read(options=None, **tables):
        tables = {"UCSFFSX7": [scan(1)], "DXSUM": history(1, {0: 1})} | tables
        tables = {name: rows for name, rows in tables.items() if rows}
        people, found = read_adni(write_download(tmp_path, **tables), **options or {})
        scanned = {row["RID"] for n, rows in tables.items() if n[:4] == "UCSF" for row in rows}
        assert len(found.features) + len(found.excluded) == len(scanned)
        assert {*found.features.index, *found.excluded} <= set(people.index)
        return people, found

    return read


def test_codes_agree_with_the_published_ones(real_data):
    with (real_data / "adni" / "ucsffsx_desikan68.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 68
    for row in rows:
        for kind in ("volume", "thickness"):
            assert CODES[f"{row['hemi']}_{row['region']}_{kind}"] == row[f"{kind}_column"]


# ADNI's dictionary from ST11 to ST62, and again for the right from ST70. `-` is not a feature.
DICTIONARY = """
AccumbensArea Amygdala Bankssts CaudalAnteriorCingulate CaudalMiddleFrontal Caudate - - - - - -
Cuneus Entorhinal FrontalPole Fusiform - - Hippocampus InfLatVent
InferiorParietal InferiorTemporal -
IsthmusCingulate LateralOccipital LateralOrbitofrontal LateralVentricle Lingual MedialOrbitofrontal
MiddleTemporal - Pallidum Paracentral Parahippocampal ParsOpercularis ParsOrbitalis ParsTriangularis
Pericalcarine Postcentral PosteriorCingulate Precentral Precuneus Putamen RostralAnteriorCingulate
RostralMiddleFrontal SuperiorFrontal SuperiorParietal SuperiorTemporal Supramarginal TemporalPole
Thalamus TransverseTemporal
"""


def test_every_code_has_the_name_that_adnis_dictionary_gives_it():
    names = {129: "LeftInsula", 130: "RightInsula"}
    for side, first in (("Left", 11), ("Right", 70)):
        names |= dict(enumerate((side + name for name in DICTIONARY.split()), first))
    kinds = {
        "CV": "volume",
        "TA": "thickness",
        "TS": "thicknessstd",
        "SV": "subcortical",
        "SA": "area",
    }
    for feature, code in CODES.items() - {("eTIV", "ST10CV")}:
        spelled = feature.replace("lh_", "left").replace("rh_", "right").replace("-", "")
        assert spelled.lower() == f"{names[int(code[2:-2])]}_{kinds[code[-2:]]}".lower()


def test_well_known_codes_land_in_their_columns(read):
    cells = {"ST10CV": 1500000, "ST24TA": 3.1, "ST83CV": 1900, "ST29SV": 3500, "ST24TS": 0.7}
    _, found = read({"subcortical": True, "thickness_sd": True}, UCSFFSX7=[scan(1, **cells)])
    columns = ["eTIV", "lh_entorhinal_thickness", "rh_entorhinal_volume"]
    columns += ["Left-Hippocampus_subcortical", "lh_entorhinal_thicknessstd"]
    assert found.features.loc[ONE, columns].tolist() == list(cells.values())
    assert len(set(CODES.values())) == len(CODES) == found.features.shape[1]


@pytest.mark.parametrize("case", [str, str.lower, str.title])
def test_a_current_download_gives_label_covariates_and_features(read, case):
    people, found = read(
        case=case,
        PTDEMOG=[visit(1, PTGENDER=2, PTDOB="03/1941", PTDOBYY="1941-01-01")],
        MMSE=[{"RID": 1, "VISDATE": day(m), "MMSCORE": s} for m, s in ((12, 22), (-1, 29))],
    )
    assert people.to_dict("index") == {
        ONE: {"label": "NC", "age": 70.0, "sex": "F", "site": "999", "mmse": 29.0}
        | {"software": "FreeSurfer 7"}
    }
    assert list(found.features) == DEFAULT_COLUMNS + NUCLEI + AREAS
    assert is_scan(found, ONE)
    assert "999_S" not in json.dumps(found.provenance)


def test_an_old_download_with_only_rids_matches_maps_named_by_ptid(read):
    people, found = read(
        without=["PTID"],
        UCSFFSX7=None,
        UCSFFSX_11_02_15=[scan(1)],
        DXSUM=None,
        DXSUM_PDXCONV_ADNIALL=[visit(1, DXCURREN=3, DXCHANGE=-4)],
        PTDEMOG=[visit(1, PTGENDER=1, PTDOBMM=9, PTDOBYY=1930, SITEID=7), visit(1, PTGENDER=-4)],
        MMSE=[{"RID": 1, "EXAMDATE": "", "USERDATE": day(days=3), "MMSCORE": 21}],
    )
    assert people.to_dict("index") == {
        "ADNI_RID_0001": {"label": "AD", "age": 80.5, "sex": "M", "site": "7", "mmse": 21.0}
        | {"field_strength": "1.5T", "software": "FreeSurfer 4.3"}
    }
    assert match_key("ADNI_RID_0001") == match_key(ONE) == match_key("sub-ADNI999S0001")
    assert found.provenance["software"] == {"FreeSurfer 4.3": 1}
    assert "No table gives the PTID of 1 people" in found.provenance["notes"][-1]


def test_a_five_digit_rid_is_all_that_follows_the_s(read):
    rows = [*history(10023, {0: 1}), *history(23, {0: 3})]
    people, _ = read(without=["RID"], UCSFFSX7=[scan(10023), scan(23)], DXSUM=rows)
    assert people["label"].to_dict() == {"999_S_0023": "AD", "999_S_10023": "NC"}


@pytest.mark.parametrize(
    ("column", "codes"),
    [
        ("DIAGNOSIS", {1: "NC", 2: "MCI", 3: "AD", "3.0": "AD", "CN": "NC", "Dementia": "AD"}),
        ("DXCURREN", {1: "NC", 2: "MCI", 3: "AD", "NL": "NC"}),
        ("DXCHANGE", {1: "NC", 7: "NC", 9: "NC", 2: "MCI", 4: "MCI", 8: "MCI"}),
        ("DXCHANGE", {3: "AD", 5: "AD", 6: "AD", "Reversion: Dementia to MCI": "MCI"}),
    ],
)
def test_every_coding_of_the_diagnosis(read, column, codes):
    people, _ = read(DXSUM=[visit(rid, **{column: code}) for rid, code in enumerate(codes, 1)])
    assert people["label"].tolist() == list(codes.values())


@pytest.mark.parametrize(
    ("diagnoses", "horizon", "label"),
    [
        ({0: 2, 12: 2, 24: 3}, 36, "MCIp"),
        ({0: 2, 24: 2, 37: 3}, 36, "MCIp"),  # the three-year visit, a little late
        ({0: 2, 35: 2}, 36, "MCIn"),  # and a little early
        ({0: 2, 36: 2, 60: 3}, 36, "MCIn"),
        ({0: 2, 12: 1, 48: 1}, 36, "MCIn"),
        ({0: 2, 24: 2}, 36, "MCI"),
        ({0: 2, 24: 2, 48: 3}, 36, "MCI"),  # may have converted on either side of the horizon
        ({0: 2, 24: 2, 48: 3}, 24, "MCIn"),
        ({0: 2, 24: 2, 48: 3}, 48, "MCIp"),
        ({0: 2, 36: -4}, 36, "MCI"),
        ({0: 1, 12: 3}, 36, "NC"),
        ({-24: 1, -2: 1, 1: 2, 12: 3}, 36, "MCIp"),  # the nearest diagnosis, not the first
    ],
)
def test_conversion(read, diagnoses, horizon, label):
    people, _ = read({"horizon_months": horizon}, DXSUM=history(1, diagnoses)[::-1])
    assert people.at[ONE, "label"] == label


def test_undated_dementia_rules_out_stable_mci(read):
    people, _ = read(DXSUM=[*history(1, {0: 2, 40: 2}), visit(1, DIAGNOSIS=3, EXAMDATE="")])
    assert people.at[ONE, "label"] == "MCI"


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        (history(1, {4: 3}), "no diagnosis within 90 days of the first scan"),
        (history(1, {0: 1}) + history(1, {0: 3}), "has different diagnoses on 2011-03-20"),
    ],
)
def test_no_label_is_guessed(read, rows, problem):
    people, _ = read(DXSUM=rows)
    assert people["label"].isna().all()
    assert people.at[ONE, "problem"] == problem


@pytest.mark.parametrize("code", ["sc", "scmri", "bl", "init", "nv", ""])
def test_the_first_scan_is_found_by_date_whatever_its_code(read, code):
    _, found = read(UCSFFSX7=[scan(1, 12, name="later", VISCODE="bl"), scan(1, VISCODE=code)])
    assert is_scan(found, ONE)


@pytest.mark.parametrize(
    "worse",
    [
        {"OVERALLQC": "Fail"},
        {"OVERALLQC": ""},
        {"IMAGETYPE": "Accelerated T1"},
        {"RUNDATE": "2015-01-15"},
        {"IMAGEUID": 0, "ST24TA": ""},
    ],
)
def test_the_best_of_a_visits_rows_is_taken(read, worse):
    rows = [scan(1, name="worse", **worse), scan(1, IMAGETYPE="Non-Accelerated T1")]
    assert is_scan(read(UCSFFSX7=rows)[1], ONE)
    assert is_scan(read(UCSFFSX7=rows[::-1])[1], ONE)


def test_the_newest_freesurfer_is_preferred_and_a_mix_is_reported(read):
    _, found = read(UCSFFSX51=[scan(1, name="old"), scan(2)], UCSFFSX51_ADNI1_3T=[scan(3)])
    assert is_scan(found, ONE)
    assert found.provenance["software"] == {"FreeSurfer 5.1": 2, "FreeSurfer 7": 1}
    assert "mixes software versions" in found.provenance["notes"][1]


def test_quality_ratings(read):
    ratings = ["Pass", "", "Partial", "Hippocampus Only", "Fail"]
    rows = [scan(rid, OVERALLQC=rating) for rid, rating in enumerate(ratings, 1)]
    _, found = read(UCSFFSX7=[*rows, scan(5, 12)])
    assert list(found.features.index) == [ptid(1), ptid(2)]
    assert found.excluded[ptid(5)] == "the first scan's OVERALLQC is Fail, not in adni.accepted_qc"
    assert "1 of the 2 FreeSurfer runs have no visual" in found.provenance["notes"][-1]
    _, found = read({"accepted_qc": ["pass", "Partial"]}, UCSFFSX7=rows)
    assert list(found.features.index) == [ptid(1), ptid(3)]
    with pytest.raises(StudyError, match=r"accepted_qc has Good\. Use Pass, Unrated"):
        read({"accepted_qc": ["Good"]})


@pytest.mark.parametrize("code", [-4, -1])
def test_missing_codes_are_not_numbers(read, code):
    people, found = read(
        UCSFFSX7=[scan(1, ST24TA=code)], MMSE=[visit(1, MMSCORE=code), visit(1, 2, MMSCORE=0)]
    )
    assert f"ST24TA (lh_entorhinal_thickness) is {code}, ADNI's code" in found.excluded[ONE]
    assert people.at[ONE, "mmse"] == 0


def test_adnimerge_fills_gaps_and_overrules_nothing(read):
    merged = {"AGE": 70.0, "PTGENDER": "Female", "MMSE": 28, "EXAMDATE_bl": day(-12)}
    people, _ = read(
        UCSFFSX7=[scan(1), scan(2)],
        DXSUM=[visit(1, days=-20, DIAGNOSIS=1)],
        ADNIMERGE=[visit(rid, DX="Dementia", **merged) for rid in (1, 2)],
        ADNIMERGE_DICT=[{"FLDNAME": "RID"}],
    )
    assert people["label"].tolist() == ["NC", "AD"]
    assert people.loc[ptid(2), ["age", "sex", "mmse"]].tolist() == [71.0, "F", 28.0]


def test_labels_fit_baseline_maps_when_asked(read):
    tables = {"UCSFFSX7": [scan(1, 60)], "DXSUM": history(1, {0: 1, 60: 3}) + history(2, {0: 3})}
    people, found = read(**tables)
    assert people["label"].tolist() == ["AD", "AD"]
    people, found = read({"at_entry": True}, **tables)
    assert people["label"].tolist() == ["NC", "AD"]
    assert found.excluded == {ONE: "the first scan is 1826 days after the baseline"}


@pytest.mark.parametrize("pattern", ["%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%F 00:00:00"])
def test_dates_saved_by_a_spreadsheet(read, pattern):
    rows = history(1, {0: 2, 35.5: 3})
    for row in rows:
        row["EXAMDATE"] = date.fromisoformat(row["EXAMDATE"]).strftime(pattern)
    assert read(DXSUM=rows)[0].at[ONE, "label"] == "MCIp"


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"DXSUM_old": history(1, {0: 1})}, "could each be ADNI's DXSUM table. Keep one"),
        ({"DXSUM": None}, "has no diagnoses. Download DXSUM"),
        ({"UCSFFSX7": None, "UCSFFSL51": [scan(1)]}, "has no cross-sectional FreeSurfer table"),
        ({"without": ["ST24TA"]}, r"has no column ST24TA \(lh_entorhinal_thickness\)"),
        ({"without": ["DIAGNOSIS"]}, "has no column DIAGNOSIS or DXCURREN or DXCHANGE"),
        ({"DXSUM": history(1, {0: 4})}, "line 2: DIAGNOSIS is '4', which is not one of ADNI's"),
        ({"DXSUM": history(1, {0: -2, 12: 0, 24: 1})}, "DIAGNOSIS is '-2'"),
        ({"UCSFFSX7": [scan(1, PTID=ptid(2))]}, "RID is '1', which is not the number in a PTID"),
        ({"UCSFFSX7": [scan(1, EXAMDATE="03/04/2011")]}, "either number could be the month"),
        ({"UCSFFSX7": [scan(1, EXAMDATE="40622")]}, "EXAMDATE is '40622', which is not a date"),
    ],
)
def test_problems_with_the_download_are_named(read, tables, message):
    with pytest.raises(StudyError, match=message):
        read(**tables)


@pytest.mark.parametrize("search", ["AD_Prediction", "My_Dict", "MMSE_study"])
def test_a_search_may_have_any_name(tmp_path, search):
    tables = {"UCSFFSX7": [scan(1)], "DXSUM": history(1, {0: 3}), "CDR": [visit(1, CDRSB=4)]}
    write_download(tmp_path, **{f"{search}_{name}": rows for name, rows in tables.items()})
    people, found = read_adni(tmp_path)
    assert people.at[ONE, "label"] == "AD"
    assert is_scan(found, ONE)


def test_look_alikes_are_told_from_the_table_by_their_columns(read, tmp_path):
    fields = [{"Phase": "ADNI1", "FLDNAME": name} for name in ("RID", "DIAGNOSIS")]
    remote = [{"PTID": "", "Gender": 0}]
    write_download(tmp_path, RMT_PTDEMOG=remote, DICT_DXSUM=fields, UCSFFSX51_DICT=fields)
    people, found = read()
    assert "sex" not in people
    assert "named like ADNI's PTDEMOG table has no column PTGENDER" in found.provenance["notes"][1]
    people, found = read(PTDEMOG=[visit(1, PTGENDER=2)])
    assert people.loc[ONE, ["label", "sex"]].tolist() == ["NC", "F"]
    assert len(found.provenance["notes"]) == 1
    with pytest.raises(StudyError, match="could each be ADNI's PTDEMOG table"):
        read(Other_PTDEMOG=[visit(1, PTGENDER=1)])


FLAGGED = {"HAS_QC_ERROR": 1}
FAULTS = [
    (FLAGGED | {"DIAGNOSIS": 3}, "HAS_QC_ERROR = 1"),
    ({"DIAGNOSIS": 7}, "an unknown code in DIAGNOSIS"),
    ({"DIAGNOSIS": 3, "DXDDUE": 7}, "an unknown code in DXDDUE"),
]
OTHER_CAUSES = [
    {"DIAGNOSIS": 3, "DXDDUE": 2},
    {"DIAGNOSIS": "Dementia", "DXDDUE": "Dementia due to other etiology"},
    {"DXCURREN": 3, "DXOTHDEM": 1},
    {"DXCURREN": 3, "DXPCOG": 3},
]


@pytest.mark.parametrize("code", [10, "TEAM_NODX"])
def test_diagnosis_10_is_a_visit_without_one(read, code):
    rows = history(1, {0: 2, 12: code, 36: 2}) + history(2, {0: 2, 36: code})
    people, found = read(DXSUM=rows)
    assert people["label"].tolist() == ["MCIn", "MCI"]
    assert len(found.provenance["notes"]) == 1


@pytest.mark.parametrize(("cells", "fault"), FAULTS)
@pytest.mark.parametrize(
    ("sound", "months", "label"),
    [
        ({0: 2, 36: 2}, 24, "MCI"),
        ({0: 2, 35: 2}, 37, "MCI"),
        ({0: 2, 60: 2}, 48, "MCI"),
        ({0: 2, 36: 2}, 60, "MCIn"),
        ({0: 2, 24: 3}, 12, "MCIp"),
    ],
)
def test_a_lost_diagnosis_gives_no_wrong_outcome(read, cells, fault, sound, months, label):
    people, found = read(
        DXSUM=[*history(1, sound), visit(1, months, **cells)],
        ADNIMERGE=[visit(1, months, days=-9, DX="Dementia")],
    )
    assert people.at[ONE, "label"] == label
    assert found.provenance["notes"][1].endswith(f"are not used: 1 in DXSUM with {fault}.")


def test_an_undated_lost_diagnosis_could_be_any_visits(read):
    people, _ = read(
        DXSUM=[*history(1, {0: 2, 36: 2}), visit(1, DIAGNOSIS=3, EXAMDATE="", **FLAGGED)],
        ADNIMERGE=[visit(1, 24, DX="Dementia")],
    )
    assert people.at[ONE, "label"] == "MCI"


def test_a_flagged_row_gives_no_label_and_withholds_none_that_it_agrees_with(read):
    rows = history(1, {-1: 2, 36: 2}) + history(2, {0: 2})
    rows += [visit(rid, m, DIAGNOSIS=2, **FLAGGED) for rid, m in ((1, 0), (1, 12), (2, 36))]
    assert read(DXSUM=rows)[0]["label"].tolist() == ["MCIn", "MCI"]


@pytest.mark.parametrize(("cells", "fault"), FAULTS)
@pytest.mark.parametrize("sound", [{12: 3}, {-1: 2}])
def test_no_other_visit_stands_in_for_a_lost_baseline(read, cells, fault, sound):
    people, _ = read(
        {"at_entry": True},
        UCSFFSX7=[scan(1)],
        DXSUM=[row for rid in (1, 2) for row in (visit(rid, **cells), *history(rid, sound))],
        ADNIMERGE=[visit(1, days=3, DX="Dementia")],
    )
    assert people.at[ONE, "problem"] == f"the diagnosis nearest the first scan has {fault}"
    # Person 2 has no scan, so is described at entry, which a sound screening visit precedes.
    assert people["label"].dropna().to_dict() == ({ptid(2): "MCI"} if -1 in sound else {})


@pytest.mark.parametrize(
    ("cells", "fault"),
    [(FLAGGED, "HAS_QC_ERROR = 1"), ({"OVERALLQC": "Odd"}, "an unknown code in OVERALLQC")],
)
def test_a_lost_scan_yields_only_to_a_run_of_the_same_visit(read, cells, fault):
    rows = [scan(1, name="lost", **cells), scan(1, OVERALLQC="", HAS_QC_ERROR=0)]
    rows += [scan(2, **cells), scan(2, 12), scan(3, **cells), scan(3, OVERALLQC="Fail")]
    _, found = read(UCSFFSX7=rows)
    assert is_scan(found, ONE)
    assert found.excluded[ptid(2)] == f"a row of the first scan has {fault}"
    assert re.search(f"{fault}; .* OVERALLQC is Fail", found.excluded[ptid(3)])
    assert f"3 in UCSFFSX7 with {fault}" in found.provenance["notes"][1]


def test_adnimerge_brings_back_no_lost_covariate(read):
    facts = [FLAGGED | {"PTGENDER": 1}, {"PTGENDER": 7}, {"PTGENDER": 1}]
    people, _ = read(
        PTDEMOG=[visit(rid, PTDOB="03/1941", **cells) for rid, cells in enumerate(facts, 1)],
        MMSE=[visit(1, days=-20, MMSCORE=12, **FLAGGED)],
        ADNIMERGE=[visit(rid, DX="CN", PTGENDER="Male", AGE=70, MMSE=12) for rid in (1, 2, 3)],
    )
    assert people[["sex", "age"]].dropna(how="all").to_dict("index") == {
        ptid(3): {"sex": "M", "age": 70.0}
    }
    assert people["mmse"].dropna().to_dict() == {ptid(2): 12, ptid(3): 12}


@pytest.mark.parametrize("cells", OTHER_CAUSES)
def test_dementia_of_another_cause_is_not_ad(read, cells):
    rows = [visit(1, days=20, **cells), visit(2, 24, **cells), visit(3, 24, **cells)]
    rows += [*history(2, {0: 2}), *history(3, {0: 2, 36: 2}), visit(4, DIAGNOSIS=3, DXDDUE=1)]
    people, _ = read(DXSUM=rows, ADNIMERGE=[visit(1, DX="Dementia"), visit(2, 18, DX="Dementia")])
    assert people.at[ONE, "problem"] == "has dementia of another cause than Alzheimer's disease"
    assert people["label"].fillna("").tolist() == ["", "MCI", "MCI", "AD"]


def test_field_strength_and_software_are_those_of_the_chosen_run(read):
    people, found = read(
        UCSFFSX7=[
            scan(1, FIELD_STRENGTH="3T", OVERALLQC="Fail"),
            scan(2, FIELD_STRENGTH="3.0"),
            scan(3, FIELD_STRENGTH="1.5T"),
        ],
        UCSFFSX=[scan(1, FLDSTRENG=1.5, IMAGEUID=2)],
        UCSFFSX51_ADNI1_3T=[scan(4)],
        UCSFFSX51=[scan(5), scan(6)],
        UCSFFSX6=[scan(7)],
        ADNIMERGE=[visit(r, DX="CN", IMAGEUID=r - 4, FLDSTRENG="3 Tesla MRI") for r in (5, 6)],
    )
    strengths = ["1.5T", "3T", "1.5T", "3T", "3T", "", "3T"]
    assert people["field_strength"].fillna("").tolist() == strengths
    versions = ["4.3", "7", "7", "5.1", "5.1", "5.1", "6.0"]
    assert people["software"].tolist() == [f"FreeSurfer {version}" for version in versions]
    assert people["software"].value_counts().to_dict() == found.provenance["software"]
    assert "mixes 1.5 T and 3 T" in found.provenance["notes"][-1]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.sampled_from(["UCSFFSX7", "DXSUM"]), st.floats(0, 1), st.text(',"\n x\0', max_size=2))
def test_a_table_cut_short_gives_a_message_or_right_values(tmp_path_factory, name, share, tail):
    tables = {
        "UCSFFSX7": [scan(rid) for rid in (1, 2, 3)],
        "DXSUM": [row for rid in (1, 2, 3) for row in history(rid, {0: rid})],
    }
    folder = write_download(tmp_path_factory.mktemp("adni"), **tables)
    path = write_table(folder / f"{name}_01Jan2026.csv", tables[name])
    data = path.read_bytes()
    path.write_bytes(data[: int(share * len(data))] + tail.encode())
    try:
        people, found = read_adni(folder)
    except StudyError as error:
        message = str(error)
    else:
        assert all(is_scan(found, person) for person in found.features.index)
        truth = {ptid(1): "NC", ptid(2): "MCI", ptid(3): "AD"}
        assert people["label"].dropna().to_dict().items() <= truth.items()
        return
    assert path.name in message
