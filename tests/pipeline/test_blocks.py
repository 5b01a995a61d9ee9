"""A study without MRI, from `init` to `predict`."""

import re

import numpy as np
import pandas as pd
import pytest

import adgraph
from adgraph.errors import StudyError
from tests.pipeline.studies import init, methods_trained


def write_cohort(folder, seed, n):
    """A third lack spinal fluid. The table's IDs are spelled differently."""
    random, sick = np.random.default_rng(seed), np.arange(n) % 2
    people = pd.DataFrame(
        {
            "participant_id": [f"sub-Q{seed}{number:03}" for number in range(n)],
            "state": np.where(sick, "ill", "well"),
            "age": random.normal(72, 6, n).round(1),
            "site": np.resize(list("abcde"), n),
            "APOE": np.where(random.random(n) < 0.2 + 0.4 * sick, "3/4", "3/3"),
            "MMSE": 29 - 6 * sick,
            "=recall": random.normal(10 - 2 * sick, 2).round(2),
        }
    )
    fluid = pd.DataFrame(random.normal(50 + 6 * sick, 5, (3, n)).T, columns=["tau", "age", "ptau"])
    fluid.insert(0, "PTID", people["participant_id"].str.removeprefix("sub-"))
    folder.mkdir(exist_ok=True)
    people.to_csv(folder / "people.csv", index=False)
    fluid[np.arange(n) % 3 > 0].to_csv(folder / "csf.csv", index=False, sep=";", decimal=",")
    return {"participants": folder / "people.csv", "tables": {"csf": folder / "csf.csv"}}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blocks")
    write_cohort(folder, 0, 90)
    study = init(
        folder / "study",
        *("--participants", folder / "people.csv", "--label", "state", "--task", "ill:well"),
        *("--table", f"csf={folder / 'csf.csv'}", "--block", "genes=APOE"),
        *("--block", "tests=MMSE,=recall", "--protocol", "quick"),
        *("--method", "fusion", "--method", "logistic", "--method", "svm"),
    )
    study.set(confounds__regress=["age"], experiments=["multimodal", "nested-cv"])
    study.set(
        nested_cv__feature_set=["csf"], nested_cv__leave_site_out=True, nested_cv__permutations=3
    )
    study.snakemake()
    return study


def test_everyone_is_used_and_each_block_has_its_row(study):
    tested = study.table("summary/overall").set_index(["experiment", "method"])["tested"]
    assert set(tested["multimodal"]) == {tested["leave-site-out", "fusion"]} == {90}
    assert set(tested["nested-cv"]) == {60}
    assert "fusion" in set(study.table("summary/permutation")["method"])
    blocks = study.table("summary/blocks")
    assert " ".join(blocks).startswith(
        "task block people metric alone without added ci_low ci_high"
    )
    assert blocks.set_index("block")["people"].to_dict() == {"csf": 60, "genes": 90, "tests": 90}
    assert set(study.table("summary/regions")["region"]) == {
        *("tau", "csf.age", "ptau", "APOE_e4", "APOE_e2", "'=recall")
    }


def test_the_report_says_what_was_left_out_and_names_nobody(study):
    page = (study / "results/report/report.html").read_text()
    assert "The diagnosis rests on MMSE, so it was left out of ill-well." in page
    assert (study / "results/report/figures/blocks.pdf").exists()
    assert not re.search(r"Q0\d\d\d\b", re.sub(r"base64,\S+", "", page))
    for model in study.folder.glob("results/fits/frozen/*/*/*/model.*"):
        assert b"Q0001" not in model.read_bytes()


def test_new_people_are_predicted_from_whatever_they_have(study, tmp_path):
    inputs = write_cohort(tmp_path, 1, 60)
    table = adgraph.predict(study.folder, "ill-well", method="fusion", sheets=tmp_path, **inputs)
    assert table["missing"].value_counts().to_dict() == {"": 40, "csf": 20}
    assert not table["regions"][table["missing"] == "csf"].str.contains("tau").any()
    assert (table.attrs["validation"]["n"], table.attrs["excluded"]) == (60, {})
    assert table.attrs["validation"]["auc"] > 0.8
    assert sum("did without: csf" in page.read_text() for page in tmp_path.glob("*.html")) == 20

    alone = adgraph.predict(
        study.folder, "ill-well", method="fusion", participants=inputs["participants"]
    )
    both = table.merge(alone, on="participant_id").query("missing_x == 'csf'")
    assert list(both["p_ill_x"]) == pytest.approx(list(both["p_ill_y"]))


def test_training_people_are_known_again(study, tmp_path):
    table = adgraph.predict(study.folder, "ill-well", **write_cohort(tmp_path, 0, 90))
    assert table["in_training"].all()


def test_one_persons_gross_value_is_flagged(study, tmp_path):
    (tmp_path / "csf.csv").write_text("id,tau,age,ptau\na,52,52,52\nb,0.05,52,52\nc,52,-999,52\n")
    (tmp_path / "people.csv").write_text("id,age\na,70\nb,70\nc,70\n")
    inputs = {"participants": tmp_path / "people.csv", "tables": {"csf": tmp_path / "csf.csv"}}
    assert list(adgraph.predict(study.folder, "ill-well", **inputs)["unlike_training"]) == [
        False,
        True,
        True,
    ]


def test_another_unit_or_an_unknown_block_is_refused(study, tmp_path):
    inputs = write_cohort(tmp_path, 1, 30)
    fluid = pd.read_csv(tmp_path / "csf.csv", sep=";", decimal=",")
    fluid.assign(tau=fluid["tau"] / 1000).to_csv(tmp_path / "csf.csv", index=False)
    with pytest.raises(StudyError, match=r"tau \(csf\) has a median of 0.05"):
        adgraph.predict(study.folder, "ill-well", **inputs)
    with pytest.raises(StudyError, match="takes no block pet, only csf, genes, tests"):
        adgraph.predict(
            study.folder, "ill-well", **inputs | {"tables": {"pet": tmp_path / "csf.csv"}}
        )


@pytest.mark.slow
def test_dvc_sees_a_changed_table_and_a_changed_guard(study, tmp_path):
    own = study.copy(tmp_path / "study")
    write_cohort(tmp_path, 0, 90)
    for link, name in (("participants.csv", "people.csv"), ("csf/csf.csv", "csf.csv")):
        (own / f"data/raw/{link}").unlink()
        (own / f"data/raw/{link}").symlink_to(tmp_path / name)
    own.commit()
    assert not own.dvc("repro")
    (tmp_path / "csf.csv").write_text((tmp_path / "csf.csv").read_text().replace(";5", ";4", 1))
    assert methods_trained(own.dvc("repro")) == {"fusion", "logistic", "svm"}
    own.set(predictors__leave_out=["genes"])
    own.dvc("repro")
    assert list(own.table("summary/blocks")["block"]) == ["csf", "tests"]
    own.assert_equals_a_fresh_run()
