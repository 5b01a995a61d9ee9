"""Interrupted, doubled and mistaken runs."""

import fcntl
import json
import os
import random
import signal
import subprocess
import sys
import time

import pytest

from tests.pipeline.studies import methods_trained


def start(study):
    return subprocess.Popen(
        study.command("snakemake", "--cores", "2"),
        cwd=study.folder,
        env=study.environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


@pytest.mark.slow
def test_kill_at_ten_random_moments_then_the_same_command_gives_the_same_tables(study, tmp_path):
    def blank(name):
        return study.copy(tmp_path / name, without=("results", ".snakemake", "cache"))

    began = time.monotonic()
    assert start(blank("undisturbed")).wait() == 0
    whole = time.monotonic() - began
    rng, killed = random.Random(0), 0
    for trial in range(10):
        interrupted = blank(f"killed {trial}")
        run = start(interrupted)
        time.sleep(whole * (trial + rng.random()) / 11)
        if run.poll() is None:
            # Half of the time only Snakemake dies, and its jobs run on beside the next run's.
            (os.killpg if trial % 2 else os.kill)(run.pid, signal.SIGKILL)
        killed += run.wait() == -signal.SIGKILL
        interrupted.call("snakemake", "--cores", "2")
        assert interrupted.tables() == study.tables()
        assert (interrupted / "results/report/report.html").exists()
    assert killed >= 5


@pytest.mark.slow
def test_a_write_that_fails_half_way_leaves_no_half_written_result(study):
    """A limit on file size stands in for a full disk."""
    features = study / "results/features/desikan68.tsv"
    before = study.tables()
    study.set(desikan68__subcortical=True)
    study.call("snakemake", "--dry-run")
    job = "-m adgraph.workflow.job results/features/desikan68.tsv logs/extract/desikan68.log"
    limit = features.stat().st_size // 2048
    assert "File too large" in study.call(
        "bash", "-c", f'ulimit -f {limit}; "$0" {job}', sys.executable, fails=True
    )
    assert study.tables() == before
    assert "features/desikan68" in study.snakemake("rank")
    study.assert_equals_a_fresh_run()


def test_a_second_run_in_the_folder_is_refused(study):
    with (study / ".snakemake/adgraph/lock").open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "Another run is at work" in study.call("snakemake", fails=True)


def test_a_typo_stops_before_any_job_and_suggests_the_key(study):
    study.set(methods__idgcn__patiense=3)
    message = study.call("snakemake", fails=True)
    assert "methods.idgcn.patiense is unknown. Did you mean patience?" in message
    assert "Traceback" not in message


def test_run_ends_with_the_findings_or_with_a_mistake_in_the_settings(study):
    study.set(top_regions=5)
    lines = study.call("adgraph", "run", ".", "--cores", "1").splitlines()
    assert lines[-1] == "The report is results/report/report.html"
    assert any(line.startswith("AD-NC. Among 24 people") for line in lines)
    assert not any("jobid" in line for line in lines)
    study.set(top_region=5)
    message = study.call("adgraph", "run", ".", fails=True)
    assert message.startswith("adgraph: params.yaml: top_region is unknown")
    assert not (study / "results/report/report.html").exists()


@pytest.mark.slow
def test_an_interrupted_run_says_so_and_the_same_command_finishes_it(study, tmp_path):
    blank = study.copy(tmp_path / "blank", without=("results", ".snakemake", "logs"))
    command = blank.command("adgraph", "run", ".", "--cores", "1")
    run = subprocess.Popen(
        command, cwd=blank.folder, stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    while run.poll() is None and not (blank / "results/cohort/subjects.tsv").exists():
        time.sleep(0.1)
    os.killpg(run.pid, signal.SIGINT)  # as a terminal does
    assert run.communicate()[1].endswith("Stopped. The same command goes on from here.\n")
    blank.call(*command)
    assert blank.tables() == study.tables()


def test_a_failed_job_ends_with_its_cause_and_its_log(study):
    study.set(nested_cv__folds=20)
    message = study.call("adgraph", "run", ".", "--cores", "1", fails=True)
    assert "the class 'AD' has 12 subjects, and its splits need 20" in message[-1000:]
    assert "Log: logs/subset/nested-cv/AD-NC.log" in message[-500:]
    assert "Traceback" not in message + (study / "logs/subset/nested-cv/AD-NC.log").read_text()


def test_a_job_on_its_own_refuses_inputs_that_other_settings_made(study):
    """As on a cluster, where a job reads params.yaml when its turn comes."""
    study.set(methods__logistic__C=1e-4)
    job = ("-m", "adgraph.workflow.job", "results/summary/scores.tsv", "logs/rank.log")
    assert "params.yaml has changed since" in study.call(sys.executable, *job, fails=True)


@pytest.mark.slow
def test_a_worker_that_dies_fails_its_job_and_the_next_run_goes_on(study):
    dying = "import os\nfrom sklearn.dummy import DummyClassifier\n"
    (study / "mine.py").write_text(f"{dying}os.kill(os.getpid(), 9)\n")
    study.set(methods__own={"estimator": "mine.DummyClassifier"})
    assert "died. It may have run out of memory" in study.call("snakemake", fails=True)
    (study / "mine.py").write_text(dying)
    assert methods_trained(study.snakemake("rank")) == {"own"}


@pytest.mark.slow
def test_a_classifier_of_the_users_own_runs_and_reruns_when_edited(study):
    source = "from sklearn.tree import DecisionTreeClassifier as Tree\n"
    (study / "mine").mkdir()
    (study / "mine/trees.py").write_text(source)
    study.set(methods__tree={"estimator": "mine.trees.Tree", "max_depth": [1, 2]})
    assert "No problems" in study.call("adgraph", "check", ".")
    assert methods_trained(study.snakemake()) == {"tree"}
    assert study.snakemake() == set()
    scores = study.table("summary/scores").query("method == 'tree'")
    assert set(scores["experiment"]) == {"label-ratio", "nested-cv"}
    (study / "mine/trees.py").write_text(source.replace("DecisionTree", "ExtraTree"))
    assert methods_trained(study.snakemake("rank")) == {"tree"}


@pytest.mark.slow
def test_a_classifiers_receipt_has_all_that_it_imports(study):
    study.set(methods__own={"estimator": "adgraph.MultiKernelSVC"})
    folder = "results/fits/nested-cv/AD-NC/own/part0"
    study.snakemake(f"{folder}/splits.tsv")
    receipt = json.loads((study / folder / "receipt.json").read_text())
    assert "adgraph/methods/matching/smo.py" in receipt["code"]
    assert "numba" in receipt["libraries"]
