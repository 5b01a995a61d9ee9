"""People who only test the final models: the study's own, and a second cohort."""

import shutil

import numpy as np
import pandas as pd
import pytest

import adgraph
from adgraph.errors import StudyError
from adgraph.pipeline.settings import read_params, resolve
from tests.pipeline.validated import HELD_OUT, write_inputs
from tests.sources.adni_samples import adni_download

PRIMARY = "method == 'fusion' and task == 'AD-NC'"


@pytest.fixture
def study(validated_study, tmp_path):
    return validated_study.copy(tmp_path / "study")


def edit(study, name, change):
    path = study / f"data/raw/{name}"
    table = pd.read_csv(path, index_col=0, dtype=str)
    change(table)
    table.to_csv(path)


def held_out(study):
    people = pd.read_csv(study / "data/raw/participants.csv", index_col=0)
    return people.index[people["site"] == HELD_OUT]


def test_held_out_people_are_in_no_dataset_and_all_are_accounted_for(validated_study):
    study, apart = validated_study, held_out(validated_study)
    for path in study.folder.glob("results/cohort/tasks/**/subjects.tsv"):
        assert not pd.read_csv(path, sep="\t")["participant_id"].isin(apart).any()
    folder = "fits/hold-out/AD-NC/fusion/held-out_multimodal"
    tested, others = (study.table(f"{folder}/{name}") for name in ("predictions", "not_tested"))
    assert sorted([*tested["participant_id"], *others["participant_id"]]) == sorted(apart)
    assert {"a relative of a training subject", "a training subject"} <= set(others["reason"])
    assert f"{len(apart)} held out" in study.call("adgraph", "check", ".")


@pytest.mark.parametrize("task", ["AD-NC", "conversion", "mmse"])
def test_the_second_cohort_scores_as_it_does_in_predict(validated_study, task):
    second = validated_study / "second"
    table = adgraph.predict(
        validated_study.folder,
        task,
        method="fusion",
        participants=second / "participants.csv",
        desikan68=second / "desikan68.csv",
        tables={"lab": second / "lab.csv"},
    )
    rows = validated_study.table("summary/scores").query(
        "cohort == 'second' and method == 'fusion'"
    )
    rows = rows[rows["task"] == task].set_index("metric")
    assert len(rows) >= 3
    for metric, row in rows.iterrows():
        own = [table.attrs["validation"][metric + end] for end in ("", "_ci_low", "_ci_high")]
        assert own == pytest.approx(list(row[["mean", "ci_low", "ci_high"]]))


def test_a_model_is_left_out_of_a_cohort_that_lacks_its_features(validated_study):
    runs = validated_study.table("fits/runs").query("cohort == 'second' and method == 'idgcn-plus'")
    assert set(runs["left_out"]) == {"the cohort has none of the model's features"}


def test_the_report_says_which_inputs_a_cohort_lacked(validated_study):
    assert "(who lacked volume (AAL-90))" in " ".join(
        (validated_study / "results/report/findings.txt").read_text().split()
    )
    rows = validated_study.table("report/tables/held_out_inputs").set_index(["Task", "They"])
    own = rows.loc["AD-NC, the cohort second"]
    assert 0 < own["People"]["lack all of lab"] < own["People"]["lack all of aal90"] == 60


@pytest.mark.slow
def test_an_adni_download_can_be_the_second_cohort(study):
    adni_download(study / "adni", ["AD", "NC"])
    cohort = {"adni": "adni", "other_people": True}  # It names no families, and the study does.
    study.set(hold_out__cohorts={"adni": cohort}, hold_out__adapt_on=0)
    assert "The cohort adni: 20 participants" in study.call("adgraph", "check", ".")
    study.snakemake()
    folder = "fits/hold-out/AD-NC/fusion/adni_multimodal"
    tested, others = (study.table(f"{folder}/{name}") for name in ("predictions", "not_tested"))
    alone = adgraph.predict(study.folder, "AD-NC", adni=study / "adni", other_people=True)
    assert len(tested) == alone.attrs["validation"]["n"] > 10
    assert len({*tested["participant_id"], *others["participant_id"]}) == 20


def test_adapting_on_a_shifted_scanners_controls_mends_it_and_they_are_not_tested(validated_study):
    rows = validated_study.table("summary/overall").query(PRIMARY).set_index("cohort")
    assert set(rows["tested"][["second-adapted", "second-unadapted"]]) == {
        rows["tested"]["second"] - 10
    }
    found = validated_study.table("summary/usefulness").query(
        f"{PRIMARY} and metric == 'calibration_intercept'"
    )
    intercepts = found.set_index("cohort")["value"].abs()
    assert intercepts["second-adapted"] < intercepts["second-unadapted"] / 2


def test_the_command_adapts_on_the_controls_that_it_is_given(validated_study, tmp_path):
    people = pd.read_csv(validated_study / "second/participants.csv")
    people["role"] = np.where(
        (people["diagnosis"] == "NC") & (people.index < 40), "phantom", "study"
    )
    people.to_csv(tmp_path / "people.csv", index=False)
    command = (
        "adgraph",
        "predict",
        ".",
        "--task=AD-NC",
        "--method=fusion",
        "--desikan68=second/desikan68.csv",
    )
    command += ("--participants", tmp_path / "people.csv", "-o", tmp_path / "out.tsv")
    message = validated_study.call(*command, "--adapt=role=phantom")
    count = (people["role"] == "phantom").sum()
    assert f"  {count}: a control on whom the model was adapted" in message
    assert pd.read_csv(tmp_path / "out.tsv", sep="\t")["adapted_on"].sum() == count
    assert "who for this model are NC" in validated_study.call(
        *command, "--adapt=role=study", fails=True
    )


@pytest.mark.slow
def test_held_out_labels_and_features_change_no_other_result(study):
    def others():
        files = [
            path for path in study.folder.glob("results/*/**/*.*") if "receipt" not in path.name
        ]
        own = ("hold-out", "held_out", "features", "summary", "report")
        fixed = {
            p: p.read_bytes() for p in files if not set(own) & set(p.parts) and p.name != "runs.tsv"
        }
        tables = adgraph.load(study.folder)
        names = [path.stem for path in study.folder.glob("results/summary/*.tsv")]
        return fixed | {
            name: (rows[rows["experiment"] != "hold-out"] if "experiment" in rows else rows).to_csv(
                index=False
            )
            for name in names
            for rows in [tables[name]]
        }

    before, scores, apart = others(), study.table("summary/scores"), held_out(study)

    def relabel(table):
        table.loc[apart, "diagnosis"] = table.loc[apart, "diagnosis"].to_numpy()[::-1]
        table.loc[apart, "age"] = "70"

    def rescale(table):
        thickness = table.filter(like="thickness").columns
        table.loc[apart, thickness] = (table.loc[apart, thickness].astype(float) * 0.9).astype(str)

    def recode(table):
        table.loc[table.index.isin(apart), "smoker"] = "quit"

    for name, change in {
        "participants.csv": relabel,
        "desikan68/desikan68.csv": rescale,
        "lab/lab.csv": recode,
    }.items():
        edit(study, name, change)
    fitted = {step.split("/")[1] for step in study.snakemake("rank") if step.startswith("fits/")}
    assert fitted == {"hold-out"}
    assert others() == before
    assert not study.table("summary/scores").equals(scores)


@pytest.mark.slow
def test_dvc_retests_a_changed_second_cohort_and_its_stored_tables_stand_in(study):
    study.commit()
    shutil.rmtree(study / "second")
    write_inputs(study / "second", 3, second=True)
    steps = study.dvc("repro", "rank")
    assert {step for step in steps if "second" not in step} == {"summary"}
    assert "fits/hold-out/AD-NC/fusion/second_multimodal" in steps
    elsewhere = study.copy(study.folder.with_name("elsewhere"), without=(".snakemake",))
    shutil.rmtree(elsewhere / "second")
    assert elsewhere.snakemake("rank") == set()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hold_out": {"adapt_on": 5}}, "nobody is held out"),
        (
            {"hold_out": {"cohorts": {"b": {"desikan68": "x"}}}},
            "give one of hold_out.cohorts.b.participants",
        ),
        (
            {"hold_out": {"cohorts": {"b": {"participants": "x"}}}},
            "hold_out.cohorts.b has no features",
        ),
        ({"hold_out": {"cohorts": {"b": {"participant": "x"}}}}, "Did you mean participants"),
        (
            {"hold_out": {"cohorts": {"b": {"participants": "x", "tables": {"pet": "y"}}}}},
            "has pet, which the study lacks",
        ),
        ({"final_models": {"freeze": False}}, "set final_models.freeze: true"),
        ({"primary_method": "svm"}, "primary_method is svm, which is not under methods"),
    ],
)
def test_settings_that_cannot_work_are_refused(validated_study, change, message):
    with pytest.raises(StudyError, match=message):
        resolve(read_params(validated_study / "params.yaml") | change)


def test_a_value_that_nobody_has_and_a_cohort_without_outcomes_are_refused(study):
    second = pd.read_csv(study / "second/participants.csv")
    second[["participant_id", "age"]].to_csv(study / "second/participants.csv", index=False)
    assert "second have no column diagnosis" in study.call("adgraph", "check", ".", fails=True)
    study.set(hold_out__where={"site": ["IOP"]})
    assert "hold_out.where.site has IOP, which nobody has" in study.call(
        "adgraph", "check", ".", fails=True
    )
