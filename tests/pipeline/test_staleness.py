"""After any change, exactly the outdated steps run, and the tables are those of a fresh run."""

import os
import shutil
from importlib import metadata
from pathlib import Path

import pytest

import adgraph
from tests.pipeline.studies import Study, methods_trained, untrained

slow = pytest.mark.slow
BOTH_TOOLS = pytest.mark.parametrize(
    "command",
    [("snakemake", "--cores", "1"), pytest.param(("dvc", "repro"), marks=slow)],
    ids=["snakemake", "dvc"],
)


def test_dvc_runs_nothing_after_snakemake(study):
    (study / "dvc.lock").unlink()
    assert study.dvc("repro") == set()
    assert (study / "dvc.lock").exists()


@slow
def test_snakemake_runs_nothing_after_dvc(study, tmp_path):
    fresh = study.copy(tmp_path / "fresh", without=("results", ".snakemake", "cache", "dvc.lock"))
    assert methods_trained(fresh.dvc("repro")) == {"idgcn", "logistic", "gm-com"}
    assert "Nothing to be done" in fresh.call("snakemake", "--cores", "1")
    assert fresh.tables() == study.tables()


@BOTH_TOOLS
def test_a_methods_parameter_retrains_that_method_only(study, command):
    before = study.tables()
    study.set(methods__idgcn__max_epochs=5)
    steps = study.steps_run_by(*command)
    assert methods_trained(steps) == {"idgcn"}
    assert untrained(steps) == {"summary", "report"}
    assert study.tables() != before
    study.assert_equals_a_fresh_run()


@slow
@pytest.mark.parametrize("command", [("snakemake", "--cores", "1"), ("dvc", "repro")], ids=str)
def test_a_methods_source_file_retrains_that_method_only(study, tmp_path, command):
    package = shutil.copytree(Path(adgraph.__file__).parent, tmp_path / "code/adgraph")
    study = Study(study.folder, PYTHONPATH=str(package.parent))
    assert study.snakemake() == set()
    with (package / "methods/baselines/logistic.py").open("a") as source:
        source.write("\nEDITED = True\n")
    assert methods_trained(study.steps_run_by(*command)) == {"logistic"}


@slow
def test_the_reports_template_remakes_the_report_only(study, tmp_path):
    package = shutil.copytree(Path(adgraph.__file__).parent, tmp_path / "code/adgraph")
    with next((package / "report/templates").iterdir()).open("a") as template:
        template.write("\n")
    assert Study(study.folder, PYTHONPATH=str(package.parent)).snakemake() == {"report"}


@slow
def test_a_library_upgrade_reruns_what_used_it(study, tmp_path):
    record = tmp_path / "site/torch-99.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: torch\nVersion: 99.0\n")
    assert metadata.version("torch") != "99.0"
    steps = Study(study.folder, PYTHONPATH=str(record.parent)).snakemake()
    assert methods_trained(steps) == {"idgcn"}
    assert "report" in steps  # its methods paragraph names the versions


@slow
def test_two_parameters_that_swap_values_rerun(study):
    study.set(methods__idgcn__max_epochs=8, methods__idgcn__patience=3)
    study.snakemake("rank")
    study.set(methods__idgcn__max_epochs=3, methods__idgcn__patience=8)
    assert methods_trained(study.snakemake("rank")) == {"idgcn"}
    study.assert_equals_a_fresh_run()


@slow
def test_going_back_to_an_older_version_runs_nothing(study):
    older = study.tables()
    study.set(methods__logistic__C=1e-4)
    study.snakemake()
    study.commit()
    assert study.tables() != older
    study.call("git", "checkout", "HEAD~")
    study.call("dvc", "checkout")
    assert study.snakemake() == set()
    assert study.tables() == older


@slow
@pytest.mark.parametrize(
    ("stages", "expected"),
    [((), {"logistic"}), (("train",), {"logistic"}), (("rank", "report"), set())],
    ids=["all", "fits", "summaries"],
)
def test_old_results_beside_new_parameters_rerun(study, stages, expected):
    study.set(methods__logistic__C=1e-4)
    study.snakemake()
    study.commit()
    newer = study.tables()
    study.call("git", "checkout", "HEAD~", "--", "dvc.lock")
    study.call("dvc", "checkout", *stages)
    steps = study.snakemake()
    assert methods_trained(steps) == expected
    assert untrained(steps) == {"summary", "report"}
    assert study.tables() == newer


@slow
def test_a_clone_that_pulls_runs_nothing_and_then_runs_without_the_scans(study, tmp_path):
    study.call("dvc", "remote", "add", "--default", "shared", tmp_path / "remote")
    study.commit()
    study.call("dvc", "push")
    study.call("git", "clone", ".", tmp_path / "clone")
    clone = Study(tmp_path / "clone")
    clone.call("dvc", "pull")
    assert not (clone / "data").exists()
    assert "Nothing to be done" in clone.call("snakemake", "--cores", "1")

    for each in (clone, study):
        each.set(methods__logistic__C=1e-4, nested_cv__folds=4)
    assert methods_trained(clone.snakemake("rank")) == {"logistic", "gm-com"}
    study.snakemake("rank")
    assert clone.tables() == study.tables()

    clone.set(aal90__max_nan_share=0.5)
    message = clone.call("snakemake", "--cores", "1", fails=True)
    assert "the aal90 table cannot stand in for it, as its settings changed" in message


@slow
def test_an_input_replaced_by_an_older_file_of_the_same_size_reruns(study):
    study.snakemake()  # so that its hash is in the cache
    ids = study.table("cohort/tasks/nested-cv/AD-NC/subjects")["participant_id"][:2]
    first, second = (study / f"data/raw/desikan68/freesurfer/{name}/stats" for name in ids)
    stats = first / "lh.aparc.stats"
    times = stats.stat()
    rows = (second / "lh.aparc.stats").read_text().splitlines()[-34:]
    stats.write_text("\n".join(stats.read_text().splitlines()[:-34] + rows) + "\n")
    assert stats.stat().st_size == times.st_size
    os.utime(stats, ns=(times.st_atime_ns, times.st_mtime_ns))
    steps = study.snakemake("rank")
    assert "features/desikan68" in steps
    assert "features/aal90" not in steps
    assert methods_trained(steps) == {"logistic", "gm-com"}
    study.assert_equals_a_fresh_run()


@slow
def test_removing_and_adding_a_subject_reruns_what_depends_on_them(study, tmp_path):
    before = study.tables()
    scan = min(study.folder.glob("data/raw/aal90/*/*.nii*"))
    scan.rename(tmp_path / scan.name)
    assert methods_trained(study.snakemake("rank")) == {"idgcn", "logistic"}
    assert len(study.table("features/aal90")) == 35
    study.assert_equals_a_fresh_run()
    (tmp_path / scan.name).rename(scan)
    study.snakemake("rank")
    assert study.tables() == before


@slow
def test_a_removed_method_and_task_leave_the_summaries_and_the_report(study):
    assert "Logistic regression" in (study / "results/report/report.html").read_text()
    with study.params() as params:
        del params["methods"]["logistic"], params["tasks"]["NC-MCI"]
    assert methods_trained(study.snakemake()) == set()
    scores = study.table("summary/scores")
    assert (set(scores["method"]), set(scores["task"])) == ({"idgcn", "gm-com"}, {"AD-NC"})
    assert "Logistic regression" not in (study / "results/report/report.html").read_text()
    assert not list(study.folder.glob("results/report/**/*NC-MCI*"))
    study.assert_equals_a_fresh_run()


@slow
def test_an_edited_result_is_made_again(study):
    before = study.tables()
    (study / "results/fits/nested-cv/AD-NC/logistic/part0/predictions.tsv").write_text("split\n")
    assert study.snakemake("rank") == {"fits/nested-cv/AD-NC/logistic/part0", "summary"}
    assert study.tables() == before


@slow
@pytest.mark.parametrize("target", ["all", "results/summary/scores.tsv"])
def test_without_the_profile_nothing_is_stale(study, target):
    options = ("--workflow-profile", "none", "--scheduler", "greedy", "--", target)
    study.snakemake(*options)
    for value in (1e-4, 1e-3):
        study.set(methods__logistic__C=value)
        assert "logistic" in methods_trained(study.snakemake(*options))
    study.assert_equals_a_fresh_run()


@slow
def test_tables_are_the_same_on_two_cores_and_in_smaller_jobs(study, tmp_path):
    fresh = study.copy(tmp_path / "fresh", without=("results", ".snakemake"))
    fresh.call("snakemake", "--cores", "2", "rank")
    assert fresh.tables() == study.tables()
    fresh.set(compute__minutes_per_job=0.0002)
    assert "fits/nested-cv/AD-NC/gm-com/part1" in fresh.snakemake("rank")
    nested = [
        each.table("summary/scores").query("experiment == 'nested-cv'") for each in (fresh, study)
    ]
    assert nested[0].equals(nested[1])
