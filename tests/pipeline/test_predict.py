import json
import re
import shutil
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import adgraph
from adgraph.analyses.fitting.model_files import read_description
from adgraph.errors import StudyError
from adgraph.sources.catalog import AllData
from adgraph.sources.simulator.cohort import simulate
from adgraph.study.final_models import choose_model


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    """Another cohort, whose IDs happen to be those of the training cohort."""
    folder = tmp_path_factory.mktemp("new")
    sizes = {"AD": 10, "NC": 10, "MCI": 2}
    cohort = simulate(2, maps=sizes, freesurfer=sizes)
    cohort.write_participants(folder / "participants.tsv")
    cohort.write_maps(folder / "maps")
    cohort.write_freesurfer(folder / "freesurfer")
    cohort.desikan68.iloc[:, :136].assign(eTIV=1.5e6).to_csv(folder / "table.csv")
    return folder


def test_the_command_writes_probabilities_validation_and_sheets(finished_study, new, tmp_path):
    shutil.copytree(new / "freesurfer", tmp_path / "freesurfer")
    broken = min((tmp_path / "freesurfer").glob("sub-*"))
    (broken / "stats/rh.aparc.stats").unlink()
    message = finished_study.call(
        *(
            "adgraph",
            "predict",
            ".",
            "--other-people",
            "--task",
            "AD-NC",
            "--desikan68",
            tmp_path / "freesurfer",
        ),
        *(
            "--participants",
            new / "participants.tsv",
            "-o",
            tmp_path / "out.tsv",
            "--sheets",
            tmp_path / "sheets",
        ),
    )
    table = pd.read_csv(tmp_path / "out.tsv", sep="\t", index_col="participant_id")
    assert list(table.columns[:3]) == ["prediction", "p_AD", "p_NC"]
    np.testing.assert_allclose(table["p_AD"] + table["p_NC"], 1)
    assert ((table["p_AD"] > 0.5) == (table["prediction"] == "AD")).all()
    assert f"1 excluded, listed in {tmp_path / 'out_excluded.tsv'}:\n  {broken.name}" in message

    truth = pd.read_csv(new / "participants.tsv", sep="\t", index_col=0)["diagnosis"][table.index]
    scored = truth.isin(["AD", "NC"])
    validation = json.loads((tmp_path / "out_validation.json").read_text())
    assert validation["n"] == scored.sum()
    assert validation["accuracy"] == pytest.approx((table["prediction"] == truth)[scored].mean())
    assert validation["brier"] == pytest.approx(
        ((table["p_AD"] - (truth == "AD")) ** 2)[scored].mean()
    )
    assert validation["auc_ci_low"] < validation["auc"] <= validation["auc_ci_high"]
    deviations = pd.read_csv(tmp_path / "out_deviations.tsv", sep="\t", index_col="participant_id")
    assert list(deviations.index) == list(table.index)
    assert deviations["lh_entorhinal_thickness"].groupby(truth).mean().idxmin() == "AD"
    assert {sheet.stem for sheet in (tmp_path / "sheets").iterdir()} == set(table.index)


def test_deviations_replace_no_file_of_the_users(finished_study, new, tmp_path):
    (tmp_path / "out_deviations.tsv").write_text("participant_id\tmine\n")
    options = ("--task", "AD-NC", "--desikan68", new / "table.csv", "-o", tmp_path / "out.tsv")
    assert "would be replaced" in finished_study.call(
        "adgraph", "predict", ".", *options, fails=True
    )


def test_dataframes_give_what_their_files_give_and_are_named_in_errors(finished_study, new):
    def predict(**inputs):
        return adgraph.predict(finished_study.folder, "AD-NC", other_people=True, **inputs)

    features = pd.read_csv(new / "table.csv", index_col=0, float_precision="round_trip")
    people = pd.read_csv(new / "participants.tsv", sep="\t")
    expected = predict(desikan68=new / "table.csv", participants=new / "participants.tsv")
    for frame in (
        features,
        features.reset_index(),
        features.rename_axis(None),
        [features[:5], features[5:]],
    ):
        table = predict(desikan68=frame, participants=people)
        pd.testing.assert_frame_equal(table, expected)
        assert table.attrs["validation"] == expected.attrs["validation"] != {}
    with pytest.raises(StudyError, match=r"^the DataFrame for participants: .*age"):
        predict(desikan68=features, participants=people.assign(age=400))


def test_load_gives_the_tables_and_refuses_outdated_ones(study):
    tables = adgraph.load(study.folder)
    pd.testing.assert_frame_equal(tables.scores, study.table("summary/scores"), check_dtype=False)
    assert len(tables["subjects"]) == len(tables.features_aal90) == 36
    assert "regions" in dir(tables)
    study.set(methods__logistic__C=1e-4)
    with pytest.raises(StudyError, match="is outdated: its settings changed"):
        adgraph.load(study.folder)


def test_every_public_name_can_be_found():
    assert {"load", "predict", "IDGCNPlus"} <= set(adgraph.__all__) <= set(dir(adgraph))
    source = Path(adgraph.__file__).read_text().partition("__all__")[0]
    for name in adgraph.__all__:
        assert re.search(rf"from {getattr(adgraph, name).__module__} import .*\b{name}\b", source)


def test_prevalence_moves_the_odds_by_bayes_rule(finished_study, new, tmp_path):
    equal = adgraph.predict(finished_study.folder, "AD-NC", desikan68=new / "table.csv")
    options = ("--task", "AD-NC", "--desikan68", new / "table.csv", "-o", tmp_path / "out.tsv")
    message = finished_study.call("adgraph", "predict", ".", *options, "--prevalence", "0.1")
    rare = pd.read_csv(tmp_path / "out.tsv", sep="\t")
    assert (equal["prevalence"][0], rare["prevalence"][0]) == ("AD 50%, NC 50%", "AD 10%, NC 90%")
    assert "assume these class shares: AD 10%, NC 90%." in message
    np.testing.assert_allclose(rare["p_AD"] / rare["p_NC"], equal["p_AD"] / equal["p_NC"] / 9)


@pytest.mark.parametrize("method", ["idgcn", "logistic"])
def test_a_subjects_probability_is_the_same_alone_and_in_a_batch(finished_study, new, method):
    scans = sorted((new / "maps").glob("*.nii*"))
    batch, alone = (
        adgraph.predict(finished_study.folder, "AD-NC", aal90=paths, method=method)
        for paths in (scans, scans[0])
    )
    assert batch["p_AD"].std() > 0
    assert alone["p_AD"][0] == pytest.approx(batch["p_AD"][0], abs=1e-9)
    assert alone["regions"][0] == batch["regions"][0]


def test_the_default_model_is_the_best_out_of_fold(finished_study, new):
    def model(**options):
        return adgraph.predict(
            finished_study.folder, "AD-NC", desikan68=new / "table.csv", **options
        ).attrs["model"]

    losses = {name: model(method=name)["validation"]["log_loss"] for name in ("logistic", "gm-com")}
    assert model()["method"] == min(losses, key=losses.get)


def test_the_primary_methods_model_comes_before_the_best(study, new):
    for name in ("logistic", "gm-com"):
        study.set(primary_method=name)
        assert (
            adgraph.predict(study.folder, "AD-NC", desikan68=new / "table.csv")["method"][0] == name
        )


def test_the_default_model_never_comes_from_comparing_two_cohorts(tmp_path, finished_study):
    model = read_description(finished_study / "results/fits/frozen/AD-NC/logistic/nested-cv")
    models = {
        tmp_path / name: model.model_copy(
            update={
                "readers": {name: (name, {})},
                "people": people,
                "validation": {"log_loss": loss},
            }
        )
        for name, people, loss in (("aal90", 24, 0.1), ("desikan68", 40, 0.6))
    }
    with (
        patch("adgraph.study.final_models.current_models", return_value=list(models)),
        patch("adgraph.study.final_models.read_description", models.get),
    ):
        (tmp_path / "params.yaml").write_text("seed: 0")
        inputs = AllData(aal90=["maps"], desikan68=["table"])
        assert choose_model(tmp_path, "AD-NC", None, inputs).name == "desikan68"


def test_training_subjects_are_flagged_and_never_validate(finished_study, new):
    participants = finished_study / "data/raw/participants.tsv"
    features = finished_study / "results/features/desikan68.tsv"
    seen = adgraph.predict(
        finished_study.folder, "AD-NC", desikan68=features, participants=participants
    )
    assert seen["in_training"].sum() == 24
    assert seen.attrs["validation"] == {}
    later_scans = {"desikan68": new / "freesurfer", "study": finished_study.folder, "task": "AD-NC"}
    assert adgraph.predict(**later_scans)["in_training"].any()
    assert not adgraph.predict(**later_scans, other_people=True)["in_training"].any()


def test_someone_with_only_the_other_features_is_listed(finished_study, new):
    one_map = min((new / "maps").glob("*.nii*"))
    inputs = {"aal90": one_map, "desikan68": new / "table.csv", "method": "idgcn"}
    table = adgraph.predict(finished_study.folder, "AD-NC", **inputs)
    assert (
        list(table.attrs["excluded"].values()) == ["no aal90 features, which the model needs"] * 21
    )


def test_someone_unlike_the_cohort_is_flagged(finished_study, tmp_path):
    features = finished_study.table("features/desikan68").set_index("participant_id")
    typical = features.mean()
    odd = typical * np.where(typical.index.str.fullmatch("lh_.*_thickness"), 0.5, 1)
    pd.DataFrame([odd, typical], pd.Index(["odd", "typical"], name="participant_id")).to_csv(
        tmp_path / "t.csv"
    )
    table = adgraph.predict(finished_study.folder, "AD-NC", desikan68=tmp_path / "t.csv")
    assert list(table["unlike_training"]) == [True, False]


def test_a_model_that_disagrees_with_params_is_refused_unless_named(study, new):
    study.set(methods__logistic__C=1e-4)
    with pytest.raises(StudyError, match=r"logistic/.* is outdated: its settings changed"):
        adgraph.predict(study.folder, "AD-NC", desikan68=new / "table.csv")
    folder = study / "results/fits/frozen/AD-NC/logistic/nested-cv"
    assert len(adgraph.predict(folder, "AD-NC", desikan68=new / "table.csv")) == 22


def test_a_missing_model_is_named_with_what_there_is(finished_study, new):
    with pytest.raises(StudyError, match="no final model for the task AD, only for AD-NC, NC-MCI"):
        adgraph.predict(finished_study.folder, "AD", aal90=new / "maps")
    with pytest.raises(StudyError, match="no final model for these features, only for aal90"):
        adgraph.predict(finished_study.folder, "NC-MCI", desikan68=new / "table.csv")


@pytest.mark.slow
def test_a_study_with_every_control_for_confounds(study, new):
    people = pd.read_csv(study / "data/raw/participants.tsv", sep="\t")
    people["site"] = np.resize(["<b>01", "$02_%"], len(people))
    people["Education"] = np.arange(len(people)) % 7
    people.to_csv(study / "data/raw/participants.tsv", sep="\t", index=False)
    study.set(
        confounds={"regress": ["age", "sex", "Education"], "harmonise": True, "min_site_size": 4},
        class_weights=True,
        desikan68__subcortical=True,
        nested_cv__leave_site_out=True,
        nested_cv__permutations=3,
        nested_cv__clinical_targets=["mmse"],
        nested_cv__thickness_scale="own",
    )
    assert "No problems" in study.call("adgraph", "check", ".")
    study.snakemake()
    assert "leave-site-out" in set(study.table("summary/scores")["experiment"])
    assert "<b>01" not in (study / "results/report/report.html").read_text()

    with pytest.raises(StudyError, match="needs each subject's age"):
        adgraph.predict(study.folder, "AD-NC", desikan68=new / "freesurfer")
    people = people.drop(columns="diagnosis").head(22).assign(site=["<b>01", "new"] * 11)
    people.to_csv(study / "new.csv", index=False)
    table = adgraph.predict(
        study.folder, "AD-NC", desikan68=new / "freesurfer", participants=study / "new.csv"
    )
    assert list(table["unharmonised"]) == [False, True] * 11
