"""What users of Snakemake and DVC do every day."""

import json

import pytest

from tests.pipeline.studies import SCRIPTS, methods_trained, untrained


def test_the_public_tables_have_their_columns(finished_study):
    starts = {
        "features/aal90": "participant_id Precentral_L Precentral_R",
        "features/desikan68": "participant_id lh_bankssts_volume",
        "cohort/exclusions": "participant_id reason",
        "summary/scores": "experiment task positive method label_ratio metric mean sd n",
        "summary/regions": "experiment task method region rank frequency",
        "summary/cost": "method fits epochs",
    }
    for name, start in starts.items():
        assert " ".join(finished_study.table(name).columns).startswith(start)
    assert finished_study.table("features/desikan68").shape == (36, 224)


def test_no_participant_id_is_in_the_report_or_in_git(study):
    (study / "predictions.tsv").write_text((study / "results/cohort/subjects.tsv").read_text())
    study.call("git", "add", "--all")
    tracked = [study / name for name in study.call("git", "ls-files").splitlines()]
    shared = [path for path in study.folder.glob("results/[rs][eu]*/**/*") if path.is_file()]
    assert study / "dvc.lock" in tracked
    assert study / "results/report/report.html" in shared
    ids = [
        name.removeprefix("sub-").encode()
        for name in study.table("cohort/subjects")["participant_id"]
    ]
    assert ids[0] in (study / "predictions.tsv").read_bytes()
    for path in tracked + shared:
        content = path.read_bytes()
        assert not any(name in content for name in ids), path


def test_a_dry_run_lists_the_outdated_jobs_and_changes_nothing(study):
    before = study.tables()
    study.set(methods__logistic__C=1e-4)
    listing = study.call("snakemake", "-n")
    assert "method=logistic" in listing
    assert "method=idgcn" not in listing
    assert study.tables() == before
    study.call("git", "checkout", "params.yaml")
    assert "Nothing to be done" in study.call("snakemake", "-n")


@pytest.mark.slow
def test_one_stage_runs_alone_under_either_tool(study):
    study.set(label_ratio__neighbours=3)
    graphs = {"graphs/label-ratio/AD-NC", "graphs/label-ratio/NC-MCI"}
    assert study.snakemake("--until", "graph") == graphs
    steps = study.dvc("repro", "--single-item", "train")
    assert (methods_trained(steps), untrained(steps)) == ({"idgcn"}, set())
    assert study.snakemake("rank") == {"summary"}


@pytest.mark.slow
def test_a_forced_stage_reruns_with_what_follows_it(study):
    before = study.tables()
    steps = study.snakemake("-R", "train")
    assert methods_trained(steps) == {"idgcn", "logistic", "gm-com"}
    assert untrained(steps) == {"summary", "report"}
    assert study.tables() == before


@pytest.mark.slow
def test_snakemake_draws_the_dag_and_writes_its_own_report(study):
    dag = study.call("snakemake", "--dag")
    assert all(stage in dag for stage in ("extract", "subset", "graph", "train", "rank", "report"))
    assert all(name in dag for name in ("task: NC-MCI", "method: gm-com", "analysis: frozen"))
    study.call("snakemake", "--report", "workflow.html")
    assert "scores.tsv" in (study / "workflow.html").read_text()


@pytest.mark.slow
def test_dvc_experiments_metrics_plots_and_diffs(study):
    assert "balanced_accuracy" in study.call("dvc", "metrics", "show")
    assert "index.html" in study.call("dvc", "plots", "show")

    steps = study.dvc("exp", "run", "-S", "methods.logistic.C=0.0001", "--name", "stiff")
    assert methods_trained(steps) == {"logistic"}
    assert "stiff" in study.call("dvc", "exp", "show", "--csv")
    changed = json.loads(study.call("dvc", "params", "diff", "--json"))
    assert changed == {"params.yaml": {"methods.logistic.C": {"old": None, "new": 0.0001}}}
    metrics = json.loads(study.call("dvc", "metrics", "diff", "--json"))
    assert {name.split(".")[2] for name in metrics["results/summary/metrics.json"]} == {"logistic"}
    study.call("dvc", "plots", "diff")
    assert "HEAD" in (study / "dvc_plots/index.html").read_text()


@pytest.mark.slow
def test_an_experiment_in_a_temporary_copy_runs_from_the_stored_features(study):
    before = study.tables()
    study.environment["PATH"] += f":{SCRIPTS}"
    output = study.call("dvc", "exp", "run", "--temp", "-S", "methods.gm-com.C=0.001")
    assert "its stored table is used" in output
    assert "method=gm-com" in output
    assert "method=idgcn" not in output
    assert study.tables() == before
