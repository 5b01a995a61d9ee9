"""nilearn's real loader, on invented people who are stored as it stores its download."""

import pytest

from adgraph.errors import StudyError
from adgraph.sources.oasis import fetch_oasis1
from adgraph.sources.tables.participants import read_participants
from tests.sources.oasis_samples import go_offline, write_download
from tests.sources.reading import read_aal90

TABLE = """\
ID,M/F,Hand,Age,Educ,SES,MMSE,CDR,eTIV,nWBV,ASF,Delay
OAS1_0001_MR1,M,R,60,1,1,30,0,1500,0.7,1.1,N/A
OAS1_0002_MR1,M,R,59,1,1,30,0,1500,0.7,1.1,N/A
OAS1_0003_MR1,M,R,81,1,1,25,0.5,1500,0.7,1.1,N/A
OAS1_0004_MR1,F,R,82,1,,15,2,1500,0.7,1.1,N/A
OAS1_0005_MR1,F,R,83,,,,,1500,0.7,1.1,N/A
OAS1_0006_MR1,F,R,19,,,,,1500,0.7,1.1,N/A
OAS1_0001_MR2,M,R,60,1,1,30,0,1500,0.7,1.1,10
"""


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    go_offline(monkeypatch)


@pytest.fixture
def downloaded(tmp_path):
    return write_download(tmp_path / "download", TABLE)


def test_the_old_and_rated_become_a_study(downloaded):
    table, maps = fetch_oasis1(downloaded)
    people = read_participants(table, "diagnosis", {})
    assert people["label"].to_dict() == {"OAS1_0001": "NC", "OAS1_0003": "AD", "OAS1_0004": "AD"}
    assert people.loc["OAS1_0004", ["age", "sex", "mmse"]].tolist() == [82, "F", 15]
    found = read_aal90([maps])
    assert not found.excluded
    assert list(found.features.index) == list(people.index)
    totals = found.features.sum(axis=1)
    assert list(totals.iloc[0] / totals) == pytest.approx([1, 3, 4])


def test_the_folder_can_be_fetched_again_and_moved(downloaded):
    assert fetch_oasis1(downloaded) == fetch_oasis1(downloaded)
    moved = downloaded.rename(downloaded.with_name("moved"))
    assert [path.is_file() for path in (moved / "maps").iterdir()] == [True] * 3


def test_a_failed_download_says_what_to_do(tmp_path):
    with pytest.raises(StudyError, match=r"could not be downloaded .*no network.*again"):
        fetch_oasis1(tmp_path)
