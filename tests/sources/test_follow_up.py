"""Times to an event, as tables, ADNI and the simulator give them."""

import numpy as np
import pandas as pd
import pytest

from adgraph.data.identity import Conventions
from adgraph.data.outcome import Events
from adgraph.errors import StudyError
from adgraph.params import Continuous, Data, TimeToEvent
from adgraph.scoring.agreement import kaplan_meier
from adgraph.sources.adni.measures import made_alike
from adgraph.sources.adni.source import CONVERSION
from adgraph.sources.simulator.cohort import simulate
from adgraph.sources.tables.participants import read_participants
from tests.sources.adni_samples import history, ptid, scan, visit, write_download
from tests.sources.desikan_samples import measurements
from tests.sources.reading import read_adni


@pytest.fixture
def read(tmp_path):
    def read(text, all_visits=False, codes=None, columns=None, **spec):
        (tmp_path / "people.csv").write_text(text.replace(" | ", "\n") + "\n")
        time, event = text.split(" | ")[0].split(",")[-2:]
        task = (
            Continuous(**spec)
            if "continuous" in spec
            else TimeToEvent(time=time, event=event, **spec)
        )
        how = {"conventions": Conventions.of(Data(all_visits=all_visits)), "codes": codes}
        return read_participants(
            tmp_path / "people.csv", None, columns or {}, outcomes={"t": task}, **how
        )

    return read


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        ("id,time,ad | a,2,1 | b,0.5,0", {}),
        ("id,Follow-up (months),ad | a,24,Yes | b,6,no", {}),
        ("id,fu_days,ad | a,730.5,TRUE | b,182.625,FALSE", {}),
        ("id,time,ad | a,24,1.0 | b,6,0.0", {"unit": "months"}),
        ("id,age,last_age,ad | a,70,72,1 | b,80.25,80.75,0", {"since": "age"}),
        (
            "id,seen,last,ad | a,2020-01-01,2022-01-01,1 | b,2020-01-01,2020-07-01,0",
            {"since": "seen"},
        ),
        (
            "id,time,censored | a,2,0 | b,0.5,1",
            {"codes": {"censored": {"1": "censored", "0": "event"}}},
        ),
        ("id,time,status | a,2,2 | b,0.5,1", {"codes": {"status": {"1": "0", "2": "1"}}}),
    ],
)
def test_times_are_read_as_years(read, text, spec):
    people = read(text, **spec)
    assert list(people["t:value"]) == pytest.approx([2, 0.5], abs=0.003)
    assert list(people["t:event"]) == [1, 0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,2,1 | b,soon,0", "time on line 3 is 'soon', which is not a number"),
        ("a,2,1 | b,>5,0", "time on line 3 is '>5'"),
        ("a,2,1 | b,3,2", "ad on line 3 is '2'. An event is 1 if"),
        ("a,2,AD | b,3,0", "ad on line 2 is 'AD'"),
        ("a,2,1 | b,999,0", "time on line 3 is 999, which is no follow-up in years"),
        ("a,2,1 | b,-99,0", "time on line 3 is -99"),
        ("a,72,1 | b,85,0", "If it is an age, name the age at the visit"),
        ("a,2,1 | b,3,1 | c,,", "is 1 for everyone who has a time, and line 4 has none"),
        ("a,2,0 | a,1,1", r"ad differs between the rows of a \(lines 2, 3\)"),
        ("a,2021-03-04,1", "A column of dates needs the visit's date"),
    ],
)
def test_a_bad_cell_is_named(read, rows, message):
    with pytest.raises(StudyError, match=message):
        read(f"id,time,ad | {rows}")


def test_a_header_that_says_otherwise_is_not_overruled(read):
    with pytest.raises(StudyError, match="may be 1 for those who were censored"):
        read("id,time,censored | a,2,0 | b,0.5,1")
    with pytest.raises(StudyError, match="is in months, but its column is headed 'days'"):
        read("id,days,ad | a,200,0 | b,50,1", unit="months")


def test_the_date_from_which_the_time_is_counted_is_the_rows(read):
    people = read("id,seen,last,ad | a,21.03.2020,21.03.2022,1", since="seen")
    assert list(people["date"]) == ["2020-03-21"]


def test_the_order_of_visits_is_not_guessed(read):
    with pytest.raises(
        StudyError, match="nothing gives the order of the visits a @ fu1, a @ initial"
    ):
        read("id,visit,time,ad | a,initial,2,1 | a,fu1,1,1", all_visits=True)


def test_a_measure_is_not_predicted_from_another_of_its_own_test():
    assert made_alike("ADAS13") == ["adas11", "adas13"]
    assert "centiloids" in made_alike("AV45")
    assert made_alike("TAU") == ["csf_tau"]


def test_a_bad_number_is_named(read):
    rows = " | ".join(f"p{n},{n},x" for n in range(12))
    with pytest.raises(StudyError, match="adas on line 14 is 999, and all others are 0 to 11"):
        read(f"id,adas,other | {rows} | q,999,x", continuous="adas")


def test_with_all_visits_the_time_must_be_from_each_visit(read):
    text = "id,age,time,ad | a,70.5,3,1 | a,71.25,{},1 | b,9.5,5,0 | b,10.5,{},0"
    people = read(text.format(2, 4), all_visits=True)
    assert people["visit_number"].to_dict() == {
        "a @ age 70.5": 1,
        "a @ age 71.25": 2,
        "b @ age 10.5": 2,
        "b @ age 9.5": 1,
    }
    with pytest.raises(StudyError, match=r"does not fall from visit to visit, as at a @ age 71.25"):
        read(text.format(3, 5), all_visits=True)


def test_an_age_can_name_the_visits(read):
    text = "id,age,time,ad | a,67.5,3,1 | a,67.25,3.25,1"
    assert list(read(text, columns={"visit": "age"})["t:value"]) == [3.25]
    with pytest.raises(StudyError, match="--column visit=age"):
        read(text)


@pytest.mark.parametrize(
    ("course", "expected"),
    [
        ({0: 2, 12: 2, 18: 3, 30: 3}, (1.5, 1)),
        ({0: 2, 12: 2, 60: 3}, (5, 1)),
        ({0: 2, 6: 2, 12: 1}, (1, 0)),
        ({0: 2, 12: 3, 24: 2}, (1, 1)),
        ({1: 2}, (0, 0)),
        ({-12: 3, 0: 2, 12: 3}, (np.nan, np.nan)),
        ({0: 1, 12: 2, 24: 3}, (np.nan, np.nan)),
        ({0: 3, 12: 3}, (np.nan, np.nan)),
    ],
)
def test_adnis_conversion_runs_from_the_scan_to_dementia_or_the_last_visit(
    tmp_path, course, expected
):
    write_download(tmp_path, UCSFFSX7=[scan(1)], DXSUM=history(1, course))
    [found] = read_adni(tmp_path, outcomes={"c": CONVERSION})[0][["c:value", "c:event"]].to_numpy()
    assert list(found) == pytest.approx(expected, abs=0.01, nan_ok=True)


@pytest.fixture
def late_mci(tmp_path):
    return write_download(
        tmp_path,
        UCSFFSX7=[scan(1, months, name=f"m{months}") for months in (0, 12, 24, 36)],
        DXSUM=history(1, {0: 1, 12: 1, 24: 2, 36: 2, 48: 3}),
        MMSE=[visit(1, months, MMSCORE=30 - months // 12) for months in (0, 12, 24, 48)],
    )


def test_a_later_first_scan_with_mci_is_a_row_for_conversion_alone(late_mci):
    outcomes = {"c": CONVERSION, "m": Continuous(continuous="MMSE")}
    people, found = read_adni(late_mci, outcomes=outcomes)
    first, later = ptid(1), f"{ptid(1)} @ day730"
    assert people["label"].dropna().to_dict() == {first: "NC"}
    assert people["m:value"].dropna().to_dict() == {first: 30}
    assert people["c:value"].dropna().to_dict() == pytest.approx({later: 2}, abs=0.01)
    assert people["mmse"][later] == 28
    feature = "lh_entorhinal_volume"
    assert found.features[feature][later] == measurements("m24")[feature]
    assert list(read_adni(late_mci)[0].index) == [first]


def test_each_adni_visit_has_its_own_label_and_time(late_mci):
    people, found = read_adni(late_mci, all_visits=True, outcomes={"c": CONVERSION})
    people = people.sort_values("visit_number")
    assert list(people["label"]) == ["NC", "NC", "MCIp", "MCIp", "AD"]
    assert list(people["c:value"].dropna()) == pytest.approx([2, 1], abs=0.01)
    assert list(people["mmse"].fillna(0)) == [30, 29, 28, 0, 26]
    assert set(found.features.index) == set(people.index[:4])


def test_the_simulated_follow_up_agrees_with_the_labels_and_with_the_true_risk():
    people = simulate(0, {"MCIp": 430, "MCIn": 560, "NC": 5}, {"MCI": 4000}).participants
    assert people.loc[people["diagnosis"] == "NC", "years_followed"].isna().all()
    people = people.dropna()
    outcome = Events.of(people["years_followed"], people["conversion"], 3)
    assert outcome.cases[people["diagnosis"] == "MCIp"].all()
    assert outcome.controls[people["diagnosis"] == "MCIn"].all()
    assert np.mean(~(outcome.cases | outcome.controls)) > 0.2
    for rows in people.groupby(pd.qcut(people["true_risk"], 3), observed=True).indices.values():
        observed = kaplan_meier(outcome.take(rows), np.ones(len(rows)), np.array([3]))["risk"]
        assert observed.item() == pytest.approx(people["true_risk"].iloc[rows].mean(), abs=0.035)
