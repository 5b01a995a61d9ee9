import nibabel
import numpy as np
import pandas as pd
import pytest

from adgraph.errors import StudyError
from adgraph.sources.simulator.cohort import simulate
from adgraph.sources.simulator.source import Simulator
from adgraph.sources.tables.participants import read_participants
from tests.data.people import COLUMNS
from tests.sources.reading import read_aal90, read_desikan68

TINY = {"AD": 3, "NC": 3}


@pytest.fixture(scope="module")
def large():
    counts = dict.fromkeys(("NC", "MCIn", "MCIp", "AD"), 1500)
    return simulate(0, counts, counts)


@pytest.fixture(scope="module")
def logs(large):
    return np.log(large.aal90.join(large.desikan68))


def write_all(cohort, folder):
    cohort.write_participants(folder / "participants.tsv")
    cohort.write_maps(folder / "maps")
    cohort.write_freesurfer(folder / "freesurfer")
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_the_default_cohort_has_the_papers_counts():
    cohort = Simulator(seed=0).simulate()
    labels = cohort.participants["diagnosis"]
    with_maps = labels[cohort.aal90.index].value_counts().to_dict()
    assert with_maps == {"AD": 51, "NC": 52, "MCIp": 43, "MCIn": 56}
    with_freesurfer = labels[cohort.desikan68.index].str[:3].value_counts().to_dict()
    assert with_freesurfer == {"AD": 198, "NC": 198, "MCI": 198}
    assert len(labels) == 594


def test_people_have_both_inputs_as_far_as_the_counts_allow():
    cohort = simulate(0, {"AD": 5, "MCIp": 3, "MCIn": 3}, {"AD": 2, "MCI": 4, "NC": 1})
    assert (len(cohort.participants), len(cohort.aal90), len(cohort.desikan68)) == (12, 11, 7)


def test_the_real_readers_get_the_simulated_values(tmp_path):
    cohort = simulate(1, TINY, TINY)
    write_all(cohort, tmp_path)
    pd.testing.assert_frame_equal(read_aal90([tmp_path / "maps"]).features, cohort.aal90, rtol=1e-3)
    found = read_desikan68([tmp_path / "freesurfer"], subcortical=True, thickness_sd=True)
    pd.testing.assert_frame_equal(found.features, cohort.desikan68, rtol=3e-3, check_like=True)
    people = read_participants(tmp_path / "participants.tsv", "diagnosis", {})
    assert list(people["label"]) == list(cohort.participants["diagnosis"])
    assert {"age", "sex", "site", "mmse"} < set(people)


def test_a_seed_gives_the_same_bytes_and_every_file_says_simulated(tmp_path):
    files = write_all(simulate(1, TINY, TINY), tmp_path / "first")
    assert files == write_all(simulate(1, TINY, TINY), tmp_path / "second")
    assert len(files) == 1 + 6 + 18
    for path, content in files.items():
        if path.suffix == ".gz":
            content = nibabel.load(tmp_path / "first" / path).header["descrip"].item()
        assert b"simulated" in content
    assert not simulate(2, TINY, TINY).aal90.equals(simulate(1, TINY, TINY).aal90)


@pytest.mark.parametrize(("maps", "freesurfer"), [(TINY, {}), ({}, TINY)])
def test_either_input_may_be_left_out(tmp_path, maps, freesurfer):
    cohort = simulate(0, maps, freesurfer)
    assert len(write_all(cohort, tmp_path)) == (7 if maps else 19)
    measured = [cohort.aal90 if maps else cohort.desikan68, *cohort.tables.values()]
    assert set(cohort.atrophy["region"]) < set().union(*measured)


@pytest.mark.parametrize(
    ("maps", "message"),
    [({"FTD": 3}, "simulation.maps: .* 'FTD'"), ({"AD": -1}, "0 or more"), ({}, "nobody")],
)
def test_impossible_counts_are_refused(maps, message):
    with pytest.raises(StudyError, match=message):
        simulate(0, maps, {})


def test_the_recorded_atrophy_is_what_a_regression_finds(large, logs):
    people = large.participants.query("diagnosis in ['AD', 'NC']")
    design = pd.get_dummies(people[["diagnosis", "age", "sex", "site"]], drop_first=True)
    design = design.assign(head=logs["eTIV"], one=1).astype(float)
    regions = logs.loc[people.index].drop(columns="eTIV").filter(regex="(?<!std)$")
    slopes, squares, *_ = np.linalg.lstsq(design, regions)
    found = slopes[design.columns.get_loc("diagnosis_NC")] / np.sqrt(squares / len(people))
    recorded = large.atrophy.set_index("region")["effect_sd"].reindex(regions.columns, fill_value=0)
    assert recorded["Hippocampus_L"] == recorded.max() > 1
    np.testing.assert_allclose(found, recorded, atol=0.13)


def test_atrophy_and_mmse_are_graded(large, logs):
    table = logs[["Hippocampus_L", "rh_entorhinal_thickness"]].join(large.participants["mmse"])
    means = table.groupby(large.participants["diagnosis"]).mean().loc[["NC", "MCIn", "MCIp", "AD"]]
    assert (means.diff().dropna() < 0).all(axis=None)
    assert large.participants["mmse"].between(10, 30).all()


def test_covariates_shape_the_brain_but_say_nothing_of_the_diagnosis(large, logs):
    people = large.participants
    volume = logs["lh_precentral_volume"]
    assert volume.corr(logs["eTIV"]) > 0.4
    assert volume.corr(people["age"]) < -0.15
    assert volume.corr(people["sex"] == "M") > 0.25
    assert logs.filter(like="_L").groupby(people["site"]).mean().std().mean() > 0.01
    covariates = pd.get_dummies(people[["age", "sex", "site"]]).join(logs["eTIV"])
    assert covariates.corrwith(people["diagnosis"] == "AD").abs().max() < 0.05


@pytest.mark.parametrize("measure", ["volume", "thickness"])
def test_controls_resemble_the_real_older_adults_of_ixi(real_data, large, measure):
    def read(name):
        return pd.read_csv(real_data / "ixi" / f"{name}.tsv", sep="\t", index_col=0)

    controls = large.desikan68[large.participants["diagnosis"] == "NC"].filter(regex=f"{measure}$")
    real = pd.concat([read(f"IXI_aparcstats_{measure}_{side}") for side in ("lh", "rh")], axis=1)
    real = real.reindex(read("participants").query("age >= 65").index)[controls.columns]
    np.testing.assert_allclose(controls.median(), real.median(), rtol=0.15)
    assert 0.8 < (controls.std() / real.std()).median() < 1.25
    pairs = (range(68), [controls.columns.get_loc(COLUMNS[name].homologue) for name in controls])
    simulated, observed = (table.corr("spearman").to_numpy() for table in (controls, real))
    assert simulated.mean() == pytest.approx(observed.mean(), abs=0.12)
    assert simulated[pairs].mean() == pytest.approx(observed[pairs].mean(), abs=0.12)


@pytest.mark.slow
def test_a_linear_model_scores_as_on_adni():
    from benchmarks.simulator_difficulty import difficulty

    scores = pd.DataFrame([difficulty(seed) for seed in range(10)]).mean()
    assert list(scores["aal90"]) == pytest.approx([0.84, 0.63, 0.70], abs=0.04)
    assert list(scores["desikan68"][:2]) == pytest.approx([0.84, 0.63], abs=0.04)
