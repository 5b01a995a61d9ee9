"""What `predict` refuses, and how its validation accounts for everyone."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

import adgraph
from adgraph.errors import StudyError
from adgraph.sources.simulator.cohort import simulate

MODEL = "results/fits/frozen/AD-NC/logistic/nested-cv"


@pytest.fixture(scope="module")
def new():
    cohort = simulate(2, {}, {"AD": 10, "NC": 10})
    ids = pd.Index([f"n{number:02}" for number in range(20)], name="participant_id")
    labels = (
        cohort.participants[["diagnosis"]].set_axis(ids).sort_values("diagnosis", kind="stable")
    )
    return cohort.desikan68.set_axis(ids).loc[labels.index], labels


@pytest.fixture
def model(finished_study, tmp_path):
    """Away from its study, as when it has been passed on."""
    return shutil.copytree(finished_study / MODEL, tmp_path / "model")


@pytest.fixture
def predict(finished_study, tmp_path):
    def call(features, people=None, model=finished_study.folder, **options):
        features.rename_axis("participant_id").to_csv(tmp_path / "features.csv")
        if people is not None:
            people.rename_axis("participant_id").to_csv(people := tmp_path / "people.csv")
        return adgraph.predict(
            model,
            "AD-NC",
            desikan68=tmp_path / "features.csv",
            participants=people,
            method="logistic",
            **options,
        )

    return call


def trained_on(study):
    subjects = study.table("cohort/tasks/nested-cv/AD-NC/subjects").set_index("participant_id")
    features = study.table("features/desikan68").set_index("participant_id").loc[subjects.index]
    others = [f"other{number}" for number in range(len(subjects))]
    return features.set_axis(others), subjects["label"].rename("diagnosis").set_axis(
        others
    ).to_frame()


@pytest.mark.parametrize("digits", [3, 6])
def test_a_training_scan_is_known_under_another_id_and_rounding(
    finished_study, model, predict, new, digits
):
    features, people = trained_on(finished_study)
    rounded = features.map(lambda value: float(f"{value:.{digits}g}"))
    table = predict(
        pd.concat([rounded, new[0]]), pd.concat([people, new[1]]), model, other_people=True
    )
    assert table.set_index("participant_id")["in_training"].to_dict() == {
        name: name.startswith("other") for name in table["participant_id"]
    }
    assert table.attrs["validation"]["n"] == 20


def test_another_scan_of_a_training_subject_validates_nothing(finished_study, predict, new):
    features, people = trained_on(finished_study)
    again = features * np.random.default_rng(0).normal(1, 0.02, features.shape)
    table = predict(pd.concat([again, new[0]]), pd.concat([people, new[1]]))
    assert set(table.attrs["not_validated"]) == set(features.index)


def test_a_model_away_from_its_study_is_validated_only_on_the_users_word(
    finished_study, model, predict, new
):
    features, people = trained_on(finished_study)
    again = features * np.random.default_rng(0).normal(1, 0.03, features.shape)
    table = predict(again, people, model)
    assert list(table["p_AD"]) == list(predict(again, people)["p_AD"])
    assert table.attrs["validation"] == {}
    reasons = table.attrs["not_validated"]
    assert set(reasons) == set(features.index)
    unflagged = table["participant_id"][~table["in_training"]]
    assert len(unflagged)
    assert all("--other-people" in reasons[name] for name in unflagged)

    at_home = predict(*new).attrs["validation"]
    assert at_home["n"] == 20
    assert predict(*new, model, other_people=True).attrs["validation"] == at_home


@pytest.mark.parametrize("change", ["someone has left", "other people"])
def test_a_study_with_another_cohort_does_not_vouch_for_a_model(study, predict, new, change):
    assert predict(*new, study / MODEL).attrs["validation"]["n"] == 20
    path = study / "results/cohort/tasks/nested-cv/AD-NC/subjects.tsv"
    subjects = pd.read_csv(path, sep="\t")
    if change == "other people":
        subjects[list(subjects.filter(like="thickness"))] *= 1.2
    else:
        subjects = subjects.iloc[1:]
    subjects.to_csv(path, sep="\t", index=False)
    assert predict(*new, study / MODEL).attrs["validation"] == {}


def test_a_model_holds_no_id_and_a_linear_one_no_features(finished_study, model):
    ids = finished_study.table("cohort/subjects")["participant_id"].str.removeprefix("sub-")
    for folder in finished_study.folder.glob("results/fits/frozen/*/*/*"):
        content = b"".join(path.read_bytes() for path in folder.iterdir())
        assert not any(name.encode() in content for name in ids)
    of_people = {
        k: v.shape for k, v in load_file(model / "model.safetensors").items() if 24 in v.shape
    }
    assert of_people == {"members.sketches": (24, 16)}


@pytest.mark.parametrize("damage", ["one bit", "another model's", "edited"])
def test_a_damaged_or_mismatched_model_is_refused(finished_study, model, predict, new, damage):
    arrays = bytearray((model / "model.safetensors").read_bytes())
    arrays[-20] ^= damage == "one bit"
    (model / "model.safetensors").write_bytes(arrays)
    if damage == "another model's":
        shutil.copy(
            finished_study / MODEL.replace("logistic", "gm-com") / "model.safetensors", model
        )
    if damage == "edited":
        content = json.loads((model / "model.json").read_text())
        (model / "model.json").write_text(json.dumps(content | {"classes": ["NC", "AD"]}))
    with pytest.raises(StudyError, match="damaged, edited, or of different models"):
        predict(new[0], model=model)


def test_a_batch_in_another_unit_is_refused_and_one_such_person_excluded(predict, new):
    features = new[0].copy()
    volumes = features.columns.str.endswith("volume")
    features.iloc[0, volumes] /= 1000
    assert "another unit" in predict(features).attrs["excluded"][features.index[0]]
    features.iloc[1:, volumes] /= 1000
    with pytest.raises(StudyError, match=r"For most of the new subjects, volume is 0\.00\d+ times"):
        predict(features)


def test_everyone_given_is_validated_or_has_a_reason(predict, new):
    features, people = new[0].copy(), new[1].copy()
    ids = list(features.index)
    features.loc["z copy"], people.loc["z copy"] = features.iloc[0].round(1), "AD"
    features.iloc[1, 0] = 0
    people.iloc[2], people.iloc[3], people.iloc[-2] = None, "MCI", "control"
    table = predict(features.drop(ids[4]), people.drop(ids[5]))
    assert table.attrs["not_validated"] == {
        ids[1]: "excluded",
        ids[2]: "no label",
        ids[3]: "the label MCI is not in the task",
        ids[4]: "no features",
        ids[5]: "no row of participants for this scan",
        "z copy": "another scan of a brain that is counted",
    }
    assert table.attrs["validation"]["n"] == 21 - 6


def test_controls_alone_validate_nothing_and_ids_must_match(predict, new):
    features, people = new
    table = predict(features[10:], people[10:])
    assert table.attrs["validation"] == {}
    assert set(table.attrs["not_validated"].values()) == {
        "nobody of the class AD is there to compare with"
    }
    with pytest.raises(StudyError, match=r"(?s)No ID of the new subjects.*The column 'code'"):
        predict(features, people.assign(code=people.index).reset_index(drop=True))


def test_other_software_is_told(finished_study, tmp_path):
    simulate(2, {}, {"AD": 1, "NC": 1}).write_freesurfer(tmp_path)
    for stats in min(tmp_path.iterdir()).glob("stats/*"):
        stats.write_text(stats.read_text().replace("cvs_version simulated", "cvs_version 7.4.1"))
    table = adgraph.predict(finished_study.folder, "AD-NC", desikan68=tmp_path)
    assert list(table["other_software"]) == [True, False]


def test_the_output_never_replaces_a_file_of_the_study(study):
    command = (
        "adgraph",
        "predict",
        ".",
        "--task=AD-NC",
        "--desikan68=results/features/desikan68.tsv",
    )
    for name in ("data/raw/participants.tsv", "results/cohort/subjects.tsv"):
        before = (study / name).read_bytes()
        assert "holds something else" in study.call(*command, "-o", name, fails=True)
        assert (study / name).read_bytes() == before


@pytest.mark.slow
def test_the_studys_visit_and_naming_hold_for_new_subjects(study, predict, new):
    study.set(data__visit="2", data__id_pattern=r"(?P<person>n\d+)w(?P<visit>\d)")
    study.snakemake("train")
    features, people = (
        pd.concat(
            [table.rename(index=f"{{}}w{visit}".format) for visit, table in enumerate(tables, 1)]
        )
        for tables in ((new[0] * 1.1, new[0]), (new[1].assign(diagnosis="MCI"), new[1]))
    )
    table, plain = predict(features, people, study.folder), predict(*new)
    assert table.attrs["validation"] == plain.attrs["validation"] != {}


def test_a_training_subjects_relatives_validate_nothing(study, predict, new):
    path = study / "results/cohort/tasks/nested-cv/AD-NC/subjects.tsv"
    subjects = pd.read_csv(path, sep="\t")
    subjects.join(pd.Series(["007"], name="family")).to_csv(path, sep="\t", index=False)
    features, people = new
    # A spreadsheet drops the zeros.
    twins = people.assign(family_id=["007", "7", "f2", "f2", *[None] * 16])
    table = predict(features, twins, study / MODEL)
    assert table.attrs["not_validated"] == dict.fromkeys(
        people.index[:2], "a relative of a training subject"
    )
    assert predict(features, twins, study / MODEL, other_people=True).attrs["validation"]["n"] == 20

    unsaid = predict(features, people, study / MODEL).attrs
    assert unsaid["validation"] == {}
    assert all("may be a relative" in unsaid["not_validated"][each] for each in people.index)


def test_a_large_new_family_is_validated_as_one_person(study, predict, new):
    features, people = new
    unrelated, mostly, wholly = (
        predict(features, people.assign(family=family), study / MODEL).attrs["validation"]
        for family in (None, ["k1"] * 12 + [None] * 8, "k1")
    )
    assert unrelated["accuracy"] == mostly["accuracy"] == wholly["accuracy"]
    assert mostly["accuracy_ci_low"] < unrelated["accuracy_ci_low"]
    assert "accuracy_ci_low" not in wholly
