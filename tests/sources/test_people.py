"""Who each row and each folder is, and which visit is taken."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adgraph.data.cohort import build_cohort
from adgraph.data.identity import Conventions, choose_scans, split_ids
from adgraph.data.matching import matched
from adgraph.data.members import Rules
from adgraph.errors import StudyError
from adgraph.params import Selection
from adgraph.sources.maps.offers import gather
from adgraph.sources.tables.participants import read_participants
from tests.data.people import block_of
from tests.sources.desikan_samples import (
    DKT_PARCELS,
    is_scan,
    table_rows,
    write_rows,
    write_subject,
)
from tests.sources.grey_matter import touch
from tests.sources.reading import read_desikan68

QUICK = settings(max_examples=60, deadline=None, derandomize=True, database=None)
# How cohorts name a person, and a person's visits in the order of time.
NAMINGS = [
    ("sub-{p:03}", "{}_ses-{}", ["M00", "M06", "M120"]),
    ("sub-A{p}", "{}_ses-{}_T1w", ["1", "2", "10"]),
    ("999_S_{p:04}", "{}_{}", ["4_sc", "4_m12", "4_m24"]),
    ("999_S_{p:04}", "{}_{}", ["bl", "m06", "m12"]),
    ("OAS3{p:04}", "{}_MR_{}", ["d0090", "d0700", "d2400"]),
    ("ZZ{p}", "{}_{}_MR", ["V1", "V2", "V10"]),
    ("P{p}", "{0}_{1}.long.{0}", ["1", "2", "10"]),
    ("p{p}", "{}_{}", ["tp1", "tp2", "tp3"]),
]
COHORTS = st.dictionaries(st.integers(1, 999), st.integers(1, 3), min_size=1, max_size=6)


def features(path, names, corner="id", **before):
    """A table of the scans of those names, with further columns before the features."""
    rows = table_rows(names, corner=corner)
    for header, cells in reversed(before.items()):
        rows = [[cell, *row] for cell, row in zip([header, *cells], rows, strict=True)]
    return write_rows(path / "features.tsv", rows)


def participants(path, rows, **options):
    return read_participants(write_rows(path / "people.tsv", rows), "dx", {}, **options)


def cohort_of(people, found):
    rules = Rules(Selection(), {"desikan68": [["AD", "NC"]]})
    return build_cohort(
        people, {"desikan68": found}, {"desikan68": block_of(found.features)}, rules
    )


@QUICK
@given(st.sampled_from(NAMINGS), COHORTS, st.randoms())
def test_each_person_gets_their_first_visit_in_any_naming_and_order(naming, visits, random):
    person, scan, order = naming
    names = {p: [scan.format(person.format(p=p), v) for v in order[:n]] for p, n in visits.items()}
    every = [name for own in names.values() for name in own]
    random.shuffle(every)
    scans = split_ids(every)
    expected = {person.format(p=p): [scans[own[0]]] for p, own in names.items()}
    assert choose_scans(scans.values()) == (expected, {})


@QUICK
@given(COHORTS, st.sampled_from(["PTID", "fsid-base", "RID", "Subject"]), st.randoms())
def test_a_repeating_column_names_the_person_beside_any_image_id(
    tmp_path_factory, visits, header, random
):
    scans = [(str(1000 + p), visit) for p, n in {**visits, 0: 2}.items() for visit in range(n)]
    images = [f"I{number}" for number in random.sample(range(10**4, 10**5), len(scans))]
    rows = [[image, p, 70 + visit, "AD"] for image, (p, visit) in zip(images, scans, strict=True)]
    first = {p: image for image, p, age, _ in rows if age == 70}
    random.shuffle(rows)
    folder = tmp_path_factory.mktemp("images")
    people = participants(folder, [["ID", header, "age", "dx"], *rows])
    found = read_desikan68([features(folder, images)])
    assert cohort_of(people, found).counts()["people"] == len(first)
    assert people["scans"].str.partition(" ")[0].to_dict() == first


@QUICK
@given(
    st.permutations(["a1", "a2", "a3", "a4"]), st.sampled_from(["id", "id.1", "ID_y", "subject"])
)
def test_a_second_list_of_the_ids_must_be_in_the_same_order(tmp_path_factory, order, header):
    names = sorted(order)
    path = features(tmp_path_factory.mktemp("pasted"), names, **{header: order})
    if order == names:
        assert is_scan(read_desikan68([path]), "a1")
    else:
        with pytest.raises(StudyError, match=r"could each name the person.*data\.headers"):
            read_desikan68([path])


@QUICK
@given(*[st.sets(st.sampled_from(["7", "07", "007", "sub-07", "a", "A", "8"]))] * 2)
def test_no_id_is_ever_paired_twice(ids, known):
    pairs = matched(ids, known)
    assert len(set(pairs.values())) == len(pairs)
    assert {new: old for old, new in pairs.items()} == matched(known, ids)


def test_a_second_code_for_the_same_people_is_no_conflict(tmp_path):
    people = participants(
        tmp_path, [["participant_id", "subject", "dx"], ["a", "x9", "AD"], ["b", "x1", "NC"]]
    )
    assert people["label"].to_dict() == {"a": "AD", "b": "NC"}


def test_adnis_record_number_is_not_the_person(tmp_path):
    people = participants(tmp_path, [["ID", "RID", "dx"], [12, 11, "AD"], [13, 12, "NC"]])
    assert people["label"].to_dict() == {"11": "AD", "12": "NC"}


def test_a_qdec_table_gives_each_person_their_first_scan(tmp_path):
    rows = [[f"{p}_{n}", p, dx] for p in "ab" for n, dx in ((2, "AD"), (1, "NC"))]
    people = participants(tmp_path, [["fsid", "fsid-base", "dx"], *rows])
    cohort = cohort_of(people, read_desikan68([features(tmp_path, [row[0] for row in rows])]))
    assert cohort.subjects["label"].to_dict() == {"a": "NC", "b": "NC"}
    assert cohort.exclusions.empty


def test_scans_with_different_labels_and_no_order_are_refused(tmp_path):
    with pytest.raises(StudyError, match="rows with the same ID differ"):
        participants(tmp_path, [["imageuid", "PTID", "dx"], [52, "a", "AD"], [17, "a", "MCI"]])


def test_a_name_that_holds_the_day_outweighs_an_accession_number(tmp_path):
    names = ["OAS30001_MR_d2400", "OAS30001_MR_d0100"]
    further = {"Subject": ["OAS30001"] * 2, "Session": ["CENTRAL_E90200", "CENTRAL_E90700"]}
    found = read_desikan68([features(tmp_path, names, "FS_FSDATA ID", **further)])
    assert is_scan(found, "OAS30001", names[1])
    found = read_desikan68([features(tmp_path, ["x", "y"], "note", **further)])
    assert "cannot tell which of the visits" in found.excluded["OAS30001"]


def test_socioeconomic_status_is_no_session(tmp_path):
    assert "visit" not in participants(tmp_path, [["id", "SES", "dx"], ["a", 3, "AD"]])
    assert participants(tmp_path, [["id", "ses", "dx"], ["a", 3, "AD"]])["visit"]["a"] == "3"


def test_one_pattern_covers_tables_folders_and_maps(tmp_path):
    pattern, names = r"(?P<person>K\d+)w(?P<visit>\d)", ["K1w2", "K1w1", "K2w1"]
    for name in names:
        write_subject(tmp_path / "runs", name)
    for path in (tmp_path / "runs", features(tmp_path, names)):
        found = read_desikan68([path], id_pattern=pattern)
        assert list(found.features.index) == ["K1", "K2"]
        assert is_scan(found, "K1", "K1w1")
    conventions = Conventions(id_pattern=pattern)
    maps = gather([touch(tmp_path / "maps", *(f"mwp1{name}.nii" for name in names))], conventions)
    assert [scan[:2] for scan in maps.maps] == [("K1", "1"), ("K1", "2"), ("K2", "1")]
    people = participants(
        tmp_path, [["id", "dx"], ["K1w2", "AD"], ["K1w1", "NC"]], conventions=conventions
    )
    assert people["label"].to_dict() == {"K1": "NC"}


def test_ids_that_differ_by_zeros_are_two_people_under_a_pattern(tmp_path):
    path, pattern = features(tmp_path, ["sub-07", "sub-007"]), "(?P<person>.+)"
    with pytest.raises(StudyError, match=r"count as the same person.*data\.id_pattern"):
        read_desikan68([path])
    rows = [["id", "dx"], ["007", "AD"], ["07", "NC"]]
    people = participants(tmp_path, rows, conventions=Conventions(id_pattern=pattern))
    cohort = cohort_of(people, read_desikan68([path], id_pattern=pattern))
    assert cohort.subjects["label"].to_dict() == {"007": "AD", "07": "NC"}


@pytest.mark.parametrize("inner", ["freesurfer", "T1"])
def test_a_run_in_a_folder_of_one_name_goes_by_the_folder_above(tmp_path, inner):
    for name in ("sub-a", "sub-b"):
        (tmp_path / "data" / name).mkdir(parents=True)
        write_subject(tmp_path, name).parent.rename(tmp_path / "data" / name / inner)
    header, *rows = table_rows(["sub-a", "sub-b"], corner="lh.aparc.volume")
    table = write_rows(tmp_path / "t.tsv", [header, *([f"{r[0]}/{inner}", *r[1:]] for r in rows)])
    inputs = [[table], list(tmp_path.glob("data/*/*")), *[[tmp_path / "data"]] * (inner != "T1")]
    for paths in inputs:
        assert is_scan(read_desikan68(paths), "sub-b")


@pytest.mark.parametrize("template", ["sub-01", "sub-01_base"])
def test_fastsurfers_template_is_nobody_and_marks_its_time_points(tmp_path, template):
    touch(tmp_path / template, "mri/norm.mgz", "surf/lh.white")
    (tmp_path / template / "base-tps.fastsurfer").write_text("sub-01_ses-1\nsub-01_ses-2\n")
    for name in ("sub-01_ses-1", "sub-01_ses-2"):
        write_subject(tmp_path, name, "aparc.DKTatlas.mapped", parcels=DKT_PARCELS)
    found = read_desikan68([tmp_path], parcellation="dkt")
    assert (is_scan(found, "sub-01", "sub-01_ses-1"), found.excluded) == (True, {})
    assert "longitudinal output" in " ".join(found.provenance["notes"])


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["mwp1sub-01_ses-M24_UNIT1.nii"], [("sub-01", "m24", "", False)]),
        (["mwmwp1rP1_tp1.nii"], [("P1", "tp1", "", True)]),
        (["mwp1rsub-01_ses-1_T1w.nii"], [("sub-01", "1", "", True)]),
        (["mwp1r001.nii", "mwp1r002.nii"], [("r001", "", "", False), ("r002", "", "", False)]),
        (["sub-01_space-MNI-modulated_label-GM_probseg.nii"], [("sub-01", "", "", False)]),
    ],
)
def test_a_maps_name_gives_its_person_and_visit(tmp_path, names, expected):
    assert list(gather([touch(tmp_path, *names)]).maps) == expected


def test_a_family_is_one_group(tmp_path):
    rows = [["a", "AD", "f1"], ["b", "NC", "n/a"], ["c", "NC", "f1"], ["d", "AD", ""]]
    people = participants(tmp_path, [["id", "dx", "Family ID"], *rows])
    cohort = cohort_of(people, read_desikan68([features(tmp_path, list("abcd"))]))
    assert cohort.subjects["split_group"].equals(pd.Series(list("abad"), people.index))


def test_a_code_for_no_relatives_is_no_family(tmp_path):
    names = [f"p{n}" for n in range(14)]
    rows = [["id", "dx", "family"], *([name, "AD", int(n < 2)] for n, name in enumerate(names))]
    found = read_desikan68([features(tmp_path, names)])
    with pytest.raises(StudyError, match=r"12 of 14 people are in the family '0'.*data\.codes"):
        cohort_of(participants(tmp_path, rows), found)
    people = participants(tmp_path, rows, codes={"family": {"0": "n/a"}})
    assert cohort_of(people, found).subjects["split_group"].nunique() == 13


@pytest.mark.parametrize("header", ["participant_id", "code"])
@pytest.mark.parametrize("cells", [(1, 2, 1), ("unknown", "x", "unknown")])
def test_a_subject_that_repeats_beside_an_id_of_people_is_refused(tmp_path, header, cells):
    rows = [[name, cell, "AD"] for name, cell in zip(("A1", "A2", "B1"), cells, strict=True)]
    path = write_rows(tmp_path / "people.tsv", [[header, "subject", "dx"], *rows])
    with pytest.raises(StudyError, match="could each name the person"):
        read_participants(path, "dx", {"participant_id": header})
    conventions = Conventions(headers={"subject": "number"})
    assert len(read_participants(path, "dx", {"participant_id": header}, (), (), conventions)) == 3


def test_strangers_whose_ids_look_like_visits_are_not_merged(tmp_path):
    rows = [["id", "sex", "dx"], ["S1_V01", "F", "AD"], ["S1_V02", "M", "NC"]]
    with pytest.raises(StudyError, match=r"one person differ in sex: S1 \(lines 2, 3\)"):
        participants(tmp_path, rows)
    assert (
        len(participants(tmp_path, rows, conventions=Conventions(id_pattern="(?P<person>.+)"))) == 2
    )


@pytest.mark.parametrize("cell", ["P1_bl", "P1_v2.nii"])
def test_a_file_name_does_not_outweigh_the_visit_column(tmp_path, cell):
    rows = [["P1", visit, cell, dx] for visit, dx in (("m24", "AD"), ("m12", "NC"))]
    people = participants(tmp_path, [["id", "visit", "scan", "dx"], *rows])
    assert list(people.loc["P1", ["visit", "label"]]) == ["m12", "NC"]


@pytest.mark.parametrize(
    "visits", [("0", "365", "1095"), ("ses-090304", "ses-190304"), ("20190304", "20200101")]
)
def test_days_and_dates_are_no_accession_numbers(tmp_path, visits):
    rows = [["a", visit, "NC" if visit == visits[0] else "AD"] for visit in reversed(visits)]
    assert participants(tmp_path, [["id", "visit", "dx"], *rows])["label"]["a"] == "NC"


@pytest.mark.parametrize(("ages", "first"), [((70, 70), "I900"), (("n/a", 70), "I1000")])
def test_the_first_scan_is_the_youngest_known_and_then_the_lowest(tmp_path, ages, first):
    rows = [[image, "a", age, "AD"] for image, age in zip(("I900", "I1000"), ages, strict=True)]
    people = participants(tmp_path, [["imageuid", "PTID", "age", "dx"], *rows])
    assert people["scans"]["a"].split()[0] == first


def test_a_total_is_no_person_under_any_id_column(tmp_path):
    rows = [["imageuid", "PTID", "dx"], ["I1", "a", "AD"], ["Total", "", ""]]
    assert list(participants(tmp_path, rows).index) == ["a"]
