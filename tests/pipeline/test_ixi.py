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

    study.set(cohort__where={"site": ["Guys", "HH"]})
    study.snakemake("train")
    people = pd.read_csv(ixi / "participants.tsv", sep="\t").query("site == 'IOP'")
    people.to_csv(tmp_path / "third.tsv", sep="\t", index=False)
    table = adgraph.predict(
        study.folder, "old-young", desikan68=ixi, participants=tmp_path / "third.tsv"
    )
    assert table.attrs["validation"]["n"] == 54
    assert table.attrs["validation"]["auc"] > 0.85
