"""A new cohort that is named and coded otherwise than the model's study."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import adgraph
from adgraph.analyses.fitting.model_files import load_model, read_description, save_model
from adgraph.cli import app
from adgraph.errors import StudyError
from adgraph.methods.catalog import METHODS

SAVED = Path(__file__).parent / "saved/format2"
INPUTS = {"desikan68": "features.tsv", "participants": "people.tsv"}
EXPECTED = pd.read_csv(SAVED / "expected.tsv", sep="\t")["logistic"].tolist()


@pytest.fixture
def tables(tmp_path, monkeypatch):
    """The model's study wrote F as 1 and M as 2, and 999 for a missing value."""
    monkeypatch.chdir(tmp_path)
    model = shutil.copytree(SAVED / "logistic", tmp_path / "model")
    coding = {"codes": {"sex": {"1": "F", "2": "M"}}, "missing_values": ["999"]}
    description = read_description(model).model_copy(update=coding)
    save_model(load_model(model, METHODS["logistic"].model), description, model)
    return [pd.read_csv(SAVED / name, sep="\t") for name in INPUTS.values()]


def write(*tables):
    for table, name in zip(tables, INPUTS.values(), strict=True):
        table.to_csv(name, sep="\t", index=False)


def command(*options):
    inputs = [f"--{flag}={name}" for flag, name in INPUTS.items()]
    arguments = ["predict", "model", "--task=AD-NC", "--other-people", "-o", "o.tsv", *inputs]
    said = CliRunner().invoke(app, [*arguments, *options], catch_exceptions=False).output
    return pd.read_csv("o.tsv", sep="\t")["p_AD"].tolist(), said


def test_the_studys_codes_are_printed_and_a_cohorts_own_replace_them(tables):
    features, people = tables
    write(features, people.assign(sex=people["sex"].map({"F": 1, "M": 2})))
    probabilities, said = command()
    assert probabilities == pytest.approx(EXPECTED, abs=1e-6)
    assert "read with --code sex:1=F, --code sex:2=M, --missing-value 999." in said
    validation = json.loads(Path("o_validation.json").read_text())

    labels = people["diagnosis"].map({"AD": 1, "NC": 0})
    write(features, people.assign(sex=people["sex"].map({"M": 1, "F": 2}), diagnosis=labels))
    codes = ("sex:1=M", "sex:2=F", "label:1=AD", "label:0=NC")
    probabilities, said = command(*(f"--code={code}" for code in codes), "--missing-value=")
    assert probabilities == pytest.approx(EXPECTED, abs=1e-6)
    assert json.loads(Path("o_validation.json").read_text()) == validation
    assert f"read with --code {', --code '.join(codes)}." in said


def test_a_cohort_has_its_own_headers_ids_visit_and_missing_values(tables):
    features, people = tables
    ids = [f"P{number}" for number in range(len(people))]
    features = features.rename(columns={"lh_bankssts_thickness": "first"})
    scans = [
        table.assign(participant_id=[f"{name}w{visit}" for name in ids])
        for visit, table in ((1, features.assign(first=2.0)), (2, features))
    ]
    people = people.assign(participant_id=ids, age=[-9, *people["age"][1:]])
    write(pd.concat(scans), people.rename(columns={"age": "years"}))
    with pytest.raises(StudyError, match=r"Give predict .* --header for data.headers"):
        command()
    probabilities, _ = command(
        *("--header=first=lh_bankssts_thickness", "--column=age=years", "--missing-value=-9"),
        *(r"--id-pattern=(?P<person>P\d)w(?P<visit>\d)", "--visit=2"),
    )
    assert probabilities == pytest.approx(EXPECTED[1:], abs=1e-6)
    assert "P0\tno age" in Path("o_excluded.tsv").read_text()


def test_python_takes_numbers_as_codes(tables):
    features, people = tables
    write(features, people.assign(sex=people["sex"].map({"M": 1, "F": 2})))
    codes = {"sex": {1: "M", 2: "F"}}
    table = adgraph.predict("model", "AD-NC", codes=codes, missing_values=[-9], **INPUTS)
    assert list(table["p_AD"]) == pytest.approx(EXPECTED, abs=1e-6)
    coding = {"codes": {"sex": {"1": "M", "2": "F"}}, "missing_values": ["-9"]}
    assert table.attrs["coding"] == coding


def test_options_that_cannot_apply_are_refused(tables):
    write(*tables)
    with pytest.raises(StudyError, match=r"--id-pattern: .* needs the group"):
        command("--id-pattern=P")
    with pytest.raises(StudyError, match="Write --code with its column"):
        command("--code=1=M")
    with pytest.raises(StudyError, match="describe --participants"):
        adgraph.predict("model", "AD-NC", desikan68="features.tsv", missing_values=[9])
    with pytest.raises(StudyError, match="drop --visit"):
        adgraph.predict("model", "AD-NC", adni=".", visit="m12")
