"""What fusion is meant to reach. docs/methods/fusion.md gives the figures."""

import pandas as pd
import pytest

from benchmarks import fusion

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("real_data")]


@pytest.fixture(scope="module")
def mri():
    return pd.DataFrame([fusion.mri_row(*task) for task in fusion.MRI_TASKS]).mean()


@pytest.fixture(scope="module")
def csf():
    return fusion.csf_row(None)


def test_on_mri_it_is_no_worse_than_logistic_regression(mri):
    assert mri["fusion"] >= mri["logistic"]


@pytest.mark.xfail(strict=True, reason="it leads by 3.3")
def test_all_blocks_lead_the_cortex_by_4_points(mri):
    assert mri["fusion"] >= mri["logistic on the cortex"] + 4


def test_on_spinal_fluid_it_reaches_90_and_with_gaps_85(csf):
    draws = pd.DataFrame(map(fusion.csf_row, range(10)))
    assert csf["fusion"] >= 90
    assert draws["fusion"].mean() >= 85
    assert set(draws["people"]) == {333}


@pytest.mark.xfail(strict=True, reason="it leads by 1.8")
def test_on_spinal_fluid_it_leads_logistic_regression_by_2_points(csf):
    assert csf["fusion"] >= csf["logistic"] + 2
