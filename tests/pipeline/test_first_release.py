"""A study folder as the first release left it, less the report's large files.

Its data are simulated. `new/expected.tsv` has what that release predicted for the people in `new`.
"""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import adgraph
from adgraph.errors import StudyError
from tests.pipeline.studies import SCRIPTS, Study, methods_trained

ARCHIVE = Path(__file__).parents[1] / "study/saved/first_study.tar.xz"


@pytest.fixture
def old(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path / "old study", filter="data")
    study = Study(tmp_path / "old study")
    (study / ".tools").symlink_to(SCRIPTS)
    study.call("git", "init")
    return study


def assert_predicts_as_it_did(study):
    expected = pd.read_csv(study / "new/expected.tsv", sep="\t")
    for (method, features), rows in expected.groupby(["method", "features"]):
        inputs = {
            features: study / f"new/{features}.tsv",
            "participants": study / "new/participants.tsv",
        }
        table = adgraph.predict(study.folder, "AD-NC", method=method, **inputs)
        assert rows["p_AD"].std() > 1e-3
        assert list(table["p_AD"]) == pytest.approx(list(rows["p_AD"]), abs=1e-6)


def test_its_models_predict_the_same_without_retraining(old):
    before = {path: path.read_bytes() for path in old.folder.glob("results/**/*.*")}
    assert_predicts_as_it_did(old)
    assert {path: path.read_bytes() for path in old.folder.glob("results/**/*.*")} == before


def test_its_tables_load_unless_its_data_have_changed(old):
    tables = adgraph.load(old.folder)
    assert list(tables.scores["mean"]) == list(old.table("summary/scores")["mean"])
    old.set(seed=1)
    with pytest.raises(StudyError, match="is outdated"):
        adgraph.load(old.folder)


def test_settings_that_it_left_empty_keep_the_defaults_of_their_time(old):
    old.set(class_weights=None, methods__idgcn__gamma=None, methods__idgcn__weight_decay=None)
    assert_predicts_as_it_did(old)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"methods__logistic__C": 1e-4},
        {"class_weights": True},
        {"methods__idgcn__edge_sign": -1},
        {"methods__idgcn__gamma": 1.0},
        {"data__missing_values": [70]},
        {"confounds__batch": ["sex"]},
        {"confounds__regress": ["sex"]},
        {"cohort__leave_out": ["*001"]},
        {"tasks": {"AD-NC": ["NC", "AD"]}},
        {"data__visit": "m12"},
        {"desikan68__subcortical": True},
        {"desikan68__head_size_litres": [1.4, 2.4]},
        {"nested_cv__head_size_correction": False},
        {"nested_cv__inner_folds": 3},
        {"label_ratio__neighbours": 3},
        {"final_models__folds": 4},
    ],
    ids=lambda change: next(iter(change)),
)
def test_its_models_are_refused_after_a_change_of_settings(old, change):
    old.set(**change)
    with pytest.raises(StudyError, match="is outdated: its settings changed"):
        assert_predicts_as_it_did(old)


@pytest.mark.parametrize("name", ["data/raw/participants.tsv", "results/cohort/subjects.tsv"])
def test_its_models_are_refused_after_a_change_of_data(old, name):
    (old / name).write_text((old / name).read_text().replace("\tAD\t", "\tNC\t", 1))
    with pytest.raises(StudyError, match=r"is outdated: its (inputs|files) changed"):
        assert_predicts_as_it_did(old)


@pytest.mark.slow
@pytest.mark.parametrize("scans", ["here", "absent"])
@pytest.mark.parametrize("command", [("snakemake", "--cores", "1"), ("dvc", "repro")], ids=str)
def test_it_runs_with_its_own_workflow_files(old, command, scans):
    before = old.table("summary/scores")
    if scans == "absent":
        shutil.rmtree(old / "data")
    assert methods_trained(old.steps_run_by(*command)) == {"idgcn", "logistic", "gm-com"}
    assert (old / "results/report/report.html").exists()
    assert old.steps_run_by(*command) == set()
    same = before["method"] != "idgcn"  # whose graph now learns
    after = old.table("summary/scores")["mean"]
    assert list(after[same]) == pytest.approx(list(before["mean"][same]), abs=0.005)
    inputs = {"desikan68": old / "new/desikan68.tsv", "participants": old / "new/participants.tsv"}
    for path in inputs.values():  # The simulator gave them the IDs of training subjects.
        path.write_text(path.read_text().replace("sub-simulated", "sub-new"))
    assert adgraph.predict(old.folder, "AD-NC", **inputs).attrs["validation"]["n"] == 4
