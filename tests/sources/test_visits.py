import pandas as pd
import pytest

from adgraph.data.identity import visit_key
from adgraph.data.visits import other_visits
from tests.sources.adni_samples import day, history, ptid, scan, write_download
from tests.sources.desikan_samples import write_subject
from tests.sources.reading import read_adni, read_desikan68


@pytest.mark.parametrize(
    ("row", "scanned", "differ"),
    [
        ("baseline", "ses-M000", False),
        ("sc", "bl", False),
        ("1", "MR1", False),
        ("2020-01-15", "2020-03-01", False),
        ("bl", "m24", True),
        ("1", "tp2", True),
        ("12", "m1", True),
        ("2020-01-15", "2021-01-15", True),
        ("bl", "2020-01-15", True),
    ],
)
def test_a_row_and_a_scan_must_name_one_visit(row, scanned, differ):
    people = pd.DataFrame({"visit": [visit_key(row), None]}, ["sub-01", "sub-02"])
    scans = dict.fromkeys(["sub-01", "sub-02", "sub-03"], visit_key(scanned))
    assert list(other_visits(people, scans)) == ["sub-01"] * differ


def test_the_reader_says_which_visit_it_took(tmp_path):
    for name in ("a_ses-1", "a_ses-2", "b_ses-2", "c"):
        write_subject(tmp_path, name)
    assert read_desikan68([tmp_path]).visits == {"a": "1", "b": "2"}


def test_adnis_label_fits_a_map_of_the_baseline_or_of_its_date(tmp_path):
    write_download(tmp_path, UCSFFSX7=[scan(1)], DXSUM=history(1, {0: 2, 24: 3}))
    people, _ = read_adni(tmp_path, at_entry=True)
    visits = ("M000", "scmri", day(1), "M024", day(24))
    differ = [bool(other_visits(people, {ptid(1): visit_key(name)})) for name in visits]
    assert differ == [False, False, False, True, True]
