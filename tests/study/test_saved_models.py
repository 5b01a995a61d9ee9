"""Models saved in every format so far must give what they gave then."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import adgraph
from adgraph.analyses.fitting import model_files
from adgraph.analyses.fitting.model_files import FORMAT
from adgraph.errors import StudyError
from adgraph.methods.catalog import METHODS
from adgraph.params import CLASS, EVENT, NUMBER
from adgraph.pipeline.settings import load_settings

SAVED = Path(__file__).parent / "saved"
MODELS = sorted(path.parent for path in SAVED.glob("*/*/model.json"))


def predict(model, **options):
    inputs = {
        "desikan68": model.parent / "features.tsv",
        "participants": model.parent / "people.tsv",
    }
    return adgraph.predict(model, "AD-NC", **inputs | options)


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_saved_model_predicts_as_it_did(model):
    expected = pd.read_csv(model.parent / "expected.tsv", sep="\t")[model.name]
    assert expected.std() > 0.01
    assert list(predict(model)["p_AD"]) == pytest.approx(list(expected), abs=1e-6)


@pytest.mark.parametrize("model", sorted(SAVED.glob("*/outcomes/*/")), ids=lambda path: path.name)
def test_a_saved_model_of_another_outcome_predicts_as_it_did(model):
    expected = pd.read_csv(model.parent / "expected.tsv", sep="\t")[model.name]
    table = adgraph.predict(
        model, model.name.partition("-")[0], participants=model.parent / "people.csv"
    )
    assert expected.std() > 0.01
    assert list(table["prediction"]) == pytest.approx(list(expected), abs=1e-6)


@pytest.mark.parametrize(
    "model", sorted(SAVED.glob("format2/*/model.json")), ids=lambda p: p.parent.name
)
def test_a_saved_model_has_the_intervals_and_the_norms_that_it_had(model):
    expected, name = pd.read_csv(SAVED / "format2/expected.tsv", sep="\t"), model.parent.name
    table = predict(model.parent, deviations=True)
    assert list(table["ci_low"]) == pytest.approx(list(expected[f"{name} ci_low"]), abs=1e-6)
    mean = table.filter(like="z_").mean(axis=1)
    assert list(mean) == pytest.approx(list(expected[f"{name} mean z"]), abs=1e-6)


def test_a_model_of_format_1_still_gives_sheets_and_cannot_be_adapted(tmp_path):
    table = predict(SAVED / "format1/logistic", sheets=tmp_path, deviations=True)
    text = min(tmp_path.iterdir()).read_text()
    assert table["ci_low"].isna().all()
    assert table.filter(like="z_").notna().all(axis=None)
    assert "training subjects labelled NC" in text
    assert "95% interval" not in text
    with pytest.raises(StudyError, match="cannot be adapted, as it has no norms"):
        predict(SAVED / "format1/logistic", adapt={"diagnosis": "NC"})


def test_the_printed_sign_matters_to_a_saved_idgcn(monkeypatch):
    """So the test above shows that these models have kept it."""
    kept = predict(SAVED / "format1/idgcn")["p_AD"]
    monkeypatch.setitem(model_files._FORMER_SETTINGS, "idgcn", {"edge_sign": -1})
    assert (predict(SAVED / "format1/idgcn")["p_AD"] - kept).abs().max() > 1e-5


def test_the_current_format_has_a_model_of_every_kind():
    folder = SAVED / f"format{FORMAT}"
    kept = {json.loads(path.read_text())["module"] for path in folder.rglob("model.json")}
    frozen = [
        m.predicting(kind) for m in METHODS.values() if m.frozen for kind in (CLASS, NUMBER, EVENT)
    ]
    assert kept == {each.module.rpartition(".")[2] for each in frozen if each}


@pytest.mark.parametrize("params", sorted(SAVED.glob("*/params.yaml")), ids=lambda p: p.parent.name)
def test_a_studys_settings_still_load(params):
    assert load_settings(params).params.confounds.harmonise


def test_a_newer_format_and_a_damaged_file_are_refused(tmp_path):
    model = shutil.copytree(MODELS[0].parent, tmp_path / "saved") / MODELS[0].name
    (model / "model.safetensors").write_bytes((model / "model.safetensors").read_bytes()[:-8])
    with pytest.raises(StudyError, match=r"model\.safetensors cannot be read"):
        predict(model)
    (model / "model.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(StudyError, match=f"a model of format {FORMAT + 1}.* Upgrade adgraph"):
        predict(model)


@pytest.mark.parametrize("saved", ["format1", "format2"])
def test_every_damaged_key_or_value_of_a_description_is_a_clear_error(tmp_path, saved):
    model = shutil.copytree(SAVED / saved, tmp_path / saved) / "logistic"
    text = (model / "model.json").read_text()
    content = json.loads(text)
    damaged = [text[:-9], "[]", "null", ""]
    damaged += [text.replace(f'"{key}":', f'"{key}x":') for key in [*content, *content["values"]]]
    damaged += [
        json.dumps(content | {key: value})
        for key, value in [
            *[("format", other) for other in (0, "2", 3 - content["format"])],
            ("module", "other"),
            ("values", []),
            ("classes", ["AD"]),
            ("features", content["features"][1:]),
            ("validation", {}),
        ]
    ]
    for each in damaged:
        (model / "model.json").write_text(each)
        with pytest.raises(StudyError, match="damaged"):
            predict(model)


def test_a_description_is_verified_before_a_model_is_chosen_by_it(tmp_path):
    model = shutil.copytree(SAVED / "format2/logistic", tmp_path / "model")
    path = model / "model.json"
    path.write_text(path.read_text().replace('"task": "AD-NC"', '"task": "AD-MCI"'))
    with pytest.raises(StudyError, match="damaged, edited, or of different models"):
        adgraph.predict(model, "AD-NC", desikan68=SAVED / "format2/features.tsv")


def test_a_model_of_format_1_flags_by_its_ids_and_validates_on_the_others(tmp_path):
    model = shutil.copytree(SAVED / "format1", tmp_path / "saved") / "logistic"
    before = predict(model)
    assert before.attrs["validation"]["n"] == len(before)
    for name in ("features.tsv", "people.tsv"):
        path = model.parent / name
        path.write_text(path.read_text().replace("sub-simulated001", "sub-simulated003"))
    table = predict(model)
    assert list(table["participant_id"][table["in_training"]]) == ["sub-simulated003"]
    assert table.attrs["validation"]["n"] == len(before) - 1
