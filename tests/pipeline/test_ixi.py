"""Real data, where age stands in for the disease."""

import pandas as pd
import pytest

import adgraph
from tests.pipeline.studies import init


@pytest.mark.slow
def test_old_against_young_and_a_model_of_two_sites_on_the_third(real_data, tmp_path):
    ixi = real_data / "ixi"
    study = init(
        tmp_path / "study",
        *("--participants", ixi / "participants.tsv", "--desikan68", ixi, "--protocol=quick"),
        *("--label=age_group", "--task=old:young", "--method=idgcn", "--method=gm-com"),
    )
    study.snakemake()
    scores = study.table("summary/overall").set_index("method")["mean"]
    assert scores["gm-com"] >= 0.86
    assert scores["idgcn"] >= 0.78
    assert "Site alone predicts the label" in (study / "results/report/report.html").read_text()

    study.set(hold_out__where={"site": ["IOP"]})
    study.snakemake("rank")
    people = pd.read_csv(ixi / "participants.tsv", sep="\t").query("site == 'IOP'")
    table = adgraph.predict(study.folder, "old-young", desikan68=ixi, participants=people)
    assert table.attrs["validation"]["n"] == 54
    assert table.attrs["validation"]["auc"] > 0.85
    scores = study.table("summary/scores").query("experiment == 'hold-out' and metric == 'auc'")
    assert (
        scores.set_index("method")["mean"][table["method"][0]] == table.attrs["validation"]["auc"]
    )
