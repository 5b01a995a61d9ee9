import pytest

from adgraph.data.identity import Conventions, Scan, choose_scans, match_key, split_id, split_ids
from adgraph.errors import StudyError


@pytest.mark.parametrize(
    "spellings",
    [
        ("sub-01", "01", " 01 ", "SUB-01", "1", "1.0", "sub-01_ses-M12", "sub-01_run-2_T1w"),
        ("999_S_0295", "sub-ADNI999S0295", "ADNI_999_S_0295", "999_S_0295_m12", "ADNI_RID_0295"),
        ("sub-ADNI999S10295_ses-M000", "999_S_10295"),
        ("OAS2_0001", "OAS2_0001_MR2"),
        ("OAS30001", "OAS30001_MR_d0129", "OAS30001_Freesurfer53_d0757"),
        ("Zo\u00eb", "Zoe\u0308"),
    ],
)
def test_spellings_of_one_person_match(spellings):
    assert len({match_key(spelling) for spelling in spellings}) == 1


def test_different_people_do_not_match():
    people = ["1", "10", "A1", "A01", "AD_M01", "AD_M02", "295", "999_S_0295", "999_S_10295", "0"]
    assert len({match_key(person) for person in people}) == len(people)


def test_a_longitudinal_run_ties_time_points_to_their_person():
    scans = split_ids(
        ["x2019", "x2021", "anna_base", "x2019.long.anna_base", "x2021.long.anna_base"]
    )
    assert "anna_base" not in scans
    assert choose_scans(scans.values()) == ({"anna": [Scan("anna", "x2019")]}, {})


@pytest.mark.parametrize(
    "visits",
    [
        ("2", "10"),
        ("M000", "M006", "M102"),
        ("bl", "sc", "m06"),
        ("baseline", "12months"),
        ("pre", "post"),
        ("2019-12-01", "2020-01-15"),
    ],
)
def test_the_baseline_is_the_first_visit_in_time(visits):
    scans = [split_id(f"sub-1_ses-{visit}") for visit in visits]
    assert choose_scans(reversed(scans)) == ({"sub-1": [scans[0]]}, {})


@pytest.mark.parametrize("visits", [("first", "again"), ("01.02.2020", "02.01.2020"), ("m6", "y1")])
def test_visits_in_no_known_order_are_not_guessed(visits):
    chosen, excluded = choose_scans(Scan("a", visit) for visit in visits)
    assert not chosen
    assert "is the baseline; set data.visit" in excluded["a"]


def test_a_follow_up_does_not_stand_in_for_a_missing_baseline():
    scans = [split_id(name) for name in ("a_ses-M00", "a_ses-M12", "b_ses-M24")]
    assert choose_scans(scans)[1] == {"b": "has no baseline visit; the first is m24"}


def test_months_beside_a_baseline_are_visits_and_otherwise_part_of_the_id():
    scans = split_ids(["p1_bl", "p1_m12", "p2_baseline", "p2_followup", "p3_M12", "p3_M24"])
    chosen, excluded = choose_scans(scans.values())
    assert chosen == {"p1": [Scan("p1", "bl")], "p2": [Scan("p2", "bl")]}
    assert excluded == {"p3": "has no baseline visit; the first is m12"}
    assert list(split_ids(["AD_M01", "AD_M02"]).values()) == [Scan("AD_M01"), Scan("AD_M02")]


@pytest.mark.parametrize("name", ["999_S_0001_I{}", "ADNI_999_S_0001_MR_MPR_Br_{}_S1000_I2000"])
def test_adnis_image_numbers_do_not_say_which_scan_came_first(name):
    chosen, excluded = choose_scans(split_id(name.format(number)) for number in (20070, 20080))
    assert not chosen
    assert "cannot tell which" in str(excluded)


def test_a_named_visit():
    scans = [split_id(name) for name in ("a_ses-M00", "a_ses-M012", "b_ses-M00")]
    assert choose_scans(scans, Conventions("ses-m12")) == (
        {"a": [scans[1]]},
        {"b": "has no visit m12"},
    )
    with pytest.raises(StudyError, match=r"'m13', which nobody has\. Use one of: bl, m12"):
        choose_scans(scans, Conventions("m13"))


def test_the_first_repeat_of_a_visit_is_taken():
    scans = [split_id(f"sub-1_ses-1_run-{run}") for run in (1, 2)]
    assert choose_scans(scans)[0] == {"sub-1": [scans[0]]}
