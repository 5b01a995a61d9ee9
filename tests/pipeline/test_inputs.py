"""A study reads what the user's paths name now, and old results never pass for new ones."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from adgraph.atlases.aal import REGIONS
from adgraph.sources.simulator.cohort import simulate
from tests.pipeline.studies import Study
from tests.sources.grey_matter import save
from tests.sources.reading import read_aal90

QUICK = ("--protocol=quick", "--method=logistic")


@pytest.fixture
def project(tmp_path):
    """A folder of inputs, in which `people.tsv` is a link to the first of two versions."""
    (tmp_path / "project").mkdir()
    shell, cohort = Study(tmp_path / "project"), simulate(0, {}, {"AD": 12, "NC": 12})
    cohort.write_participants(shell / "v1.tsv")
    cohort.participants[1:].to_csv(shell / "v2.tsv", sep="\t")
    (shell / "people.tsv").symlink_to("v1.tsv")
    cohort.desikan68.to_csv(shell / "features.csv")
    return shell


def init(shell, folder="study", people="people.tsv", features="features.csv", fails=False):
    inputs = ("--participants", people, "--desikan68", features)
    return shell.call("adgraph", "init", folder, *inputs, *QUICK, fails=fails)


@pytest.mark.parametrize("absolute", [False, True])
def test_a_copied_project_reads_its_own_table_and_follows_the_users_link(project, absolute):
    init(project, people=project / "people.tsv" if absolute else "people.tsv")
    copy = project.copy(project.folder.with_name("copy"))
    (copy / "people.tsv").unlink()
    (copy / "people.tsv").symlink_to("v2.tsv")
    checked = copy.call("adgraph", "check", "study")
    assert f"participants: {(copy / 'v2.tsv').resolve()}" in checked
    assert "24 people: 23 used" in checked


def test_init_takes_inputs_where_its_links_would_be_or_refuses_whole(project):
    (project / "data/raw/desikan68").mkdir(parents=True)
    shutil.copy(project / "v1.tsv", project / "data/raw/participants.tsv")
    shutil.copy(project / "features.csv", project / "data/raw/desikan68")
    assert "is there already" in init(project, ".", fails=True)
    assert not (project / "Snakefile").exists()
    init(project, ".", "data/raw/participants.tsv", "data/raw/desikan68")
    assert "24 people: 24 used" in project.call("adgraph", "check", ".")


def test_check_names_the_column_that_would_match_and_what_it_decided(project):
    people = pd.read_csv(project / "v1.tsv", sep="\t").rename(columns={"participant_id": "code"})
    people.assign(ID=range(24), notes="").to_csv(project / "v1.tsv", sep="\t", index=False)
    init(project)
    said = project.call("adgraph", "check", "study", fails=True)
    assert "the person is in 'ID' (0, 1, 2 and 21 more)" in said
    assert "these columns are neither label nor covariate: code, years_followed" in said
    assert "The column 'code' of the participants table holds 24 of those IDs" in said


def test_a_clinical_score_that_is_asked_for_must_be_there(project):
    pd.read_csv(project / "v1.tsv", sep="\t").assign(adas=None).to_csv(
        project / "v1.tsv", sep="\t", index=False
    )
    init(project)
    Study(project / "study").set(nested_cv__clinical_scores=["mmse", "adas"])
    assert "the column 'adas'" in project.call("adgraph", "check", "study", fails=True)


def test_maps_of_two_tools_must_be_harmonised_by_tool(tmp_path):
    shell = Study(tmp_path)
    for n in range(40):
        save(shell / (f"cat/mwp1s{n}.nii" if n < 20 else f"spm/mwc1s{n}.nii"))
    (shell / "people.csv").write_text(
        "id,diagnosis\n" + "".join(f"s{n},{['AD', 'NC'][n % 2]}\n" for n in range(40))
    )
    shell.call(
        "adgraph",
        "init",
        "study",
        "--participants=people.csv",
        "--aal90=cat",
        "--aal90=spm",
        *QUICK,
    )
    refusal = "its maps come from different tools (CAT12 (mwp1): 20, SPM (mwc1): 20)"
    assert refusal in shell.call("adgraph", "check", "study", fails=True)
    Study(shell / "study").set(confounds__harmonise=True, confounds__batch=["software"])
    assert "No problems" in shell.call("adgraph", "check", "study")
    assert "different tools" in shell.call(
        "adgraph", "extract", "aal90", "cat", "spm", "-o", "t.tsv", fails=True
    )


def test_a_table_of_two_tools_volumes_must_be_harmonised_by_tool(tmp_path):
    shell, ids = Study(tmp_path), pd.Index([f"s{n}" for n in range(40)], name="id")
    volumes = np.random.default_rng(0).normal(5000, 500, (40, len(REGIONS)))
    pd.DataFrame(volumes, ids, list(REGIONS)).to_csv(shell / "aal.csv")
    people = {"diagnosis": ["AD", "NC"] * 20, "tool": ["CAT12"] * 20 + ["SPM"] * 20}
    pd.DataFrame(people, ids).to_csv(shell / "people.csv")
    shell.call("adgraph", "init", "study", "--participants=people.csv", "--aal90=aal.csv", *QUICK)
    refusal = "different tools (CAT12: 20, SPM: 20)"
    assert refusal in shell.call("adgraph", "check", "study", fails=True)
    assert read_aal90([shell / "aal.csv"]).provenance["tools"] == [], "a run refuses them too"
    Study(shell / "study").set(confounds__harmonise=True, confounds__batch=["tool"])
    assert "No problems" in shell.call("adgraph", "check", "study")


def test_a_stored_table_never_stands_in_for_an_input_that_was_here(study):
    table = study / "data/raw/participants.tsv"
    table.unlink()
    assert "is in params.yaml, but does not exist" in study.call("snakemake", "-n", fails=True)
    shutil.rmtree(study / ".snakemake")
    table.symlink_to("moved.tsv")
    assert "links to moved.tsv, which is not there" in study.call("snakemake", "-n", fails=True)
    assert (study / "results/report/report.html").exists()


@pytest.mark.parametrize(
    ("change", "command"),
    [
        ({"nested_cv__folds": 20}, ["snakemake"]),
        ({"protcol": "quick"}, ["snakemake"]),
        pytest.param({"protcol": "quick"}, ["dvc", "repro"], marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_a_failed_run_leaves_no_report_or_metrics_that_pass_for_current(study, change, command):
    report = (study / "results/report/report.html").read_bytes()
    (study / "results/report/my notes.txt").touch()
    study.set(**change)
    study.call(*command, fails=True)
    left = {path.name for path in study.folder.glob("results/[sr][ue]*/**/*")}
    assert left == {"my notes.txt"}
    assert (study / "outdated/report/report.html").read_bytes() == report


@pytest.mark.slow
def test_a_mended_run_clears_the_old_results_and_labels_stay_text(study):
    path = study / "data/raw/participants.tsv"
    people = pd.read_csv(path, sep="\t").replace({"diagnosis": {"AD": "=1+1"}})
    people.to_csv(path, sep="\t", index=False)
    study.call("snakemake", fails=True)
    study.set(cohort__standard_labels=False, tasks={"AD-NC": ["=1+1", "NC"]})
    study.snakemake()
    assert not (study / "outdated").exists()
    assert set(study.table("summary/scores")["positive"]) == {"'=1+1"}
    assert "in =1+1 than NC" in (study / "results/report/report.html").read_text()
    assert json.loads((study / "results/summary/metrics.json").read_text())["data"] == "real"
    study.call(
        "adgraph",
        "predict",
        ".",
        "--task=AD-NC",
        "--desikan68=data/raw/desikan68/freesurfer",
        "-o",
        "p.tsv",
    )
    assert set(pd.read_csv(study / "p.tsv", sep="\t")["prediction"]) == {"'=1+1", "NC"}
