"""The package works away from its checkout."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.pipeline.studies import Study, methods_trained

CHECKOUT = Path(__file__).parents[2]


def test_dvc_finds_one_pipeline_in_the_checkout(tmp_path):
    Study(tmp_path).call("git", "clone", CHECKOUT, "clone")
    stages = Study(tmp_path / "clone").call("dvc", "stage", "list", "--all", "--name-only")
    assert stages.split() == [
        "fingerprint",
        "extract",
        "subset",
        "graph",
        "train",
        "rank",
        "report",
    ]


def wheel(folder):
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, CHECKOUT], check=True
    )
    return next(folder.glob("adgraph-*.whl"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "source", [wheel, lambda _: f"git+{CHECKOUT.as_uri()}"], ids=["wheel", "git"]
)
def test_init_and_run_unactivated_in_a_path_with_spaces_and_no_git_identity(source, tmp_path):
    environment = tmp_path / "my tools"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([environment / "bin/pip", "install", "--no-deps", source(tmp_path)], check=True)
    # The dependencies are borrowed, which saves minutes. The checkout's own path is not.
    site = next(environment.glob("lib/*/site-packages"))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    shell = Study(tmp_path)
    shell.environment = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1"}
    program = environment / "bin/adgraph"
    where = shell.call(environment / "bin/python", "-c", "import adgraph; print(adgraph.__file__)")
    assert where.startswith(str(site))
    shell.call(
        program, "init", "my study", "--demo", "--protocol=quick", "--method=svm", "--task=AD:NC"
    )
    study = Study(tmp_path / "my study")
    study.set(simulation__maps={"AD": 10, "NC": 10}, simulation__freesurfer={"AD": 10, "NC": 10})
    shell.call(program, "run", "my study", "--cores", "1")
    assert "simulated" in (study / "results/report/report.html").read_text()
    assert "Start the study" in study.call("git", "log")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_jobs_run_in_a_conda_environment(study, tmp_path):
    (tmp_path / "condarc").write_text("channels: [conda-forge]\nchannel_priority: strict\n")
    study.environment["CONDARC"] = str(tmp_path / "condarc")
    study.set(methods__logistic__C=1e-4)
    assert methods_trained(study.snakemake("--sdm", "conda")) == {"logistic"}
    assert list(study.folder.glob(".snakemake/conda/*/lib/*/site-packages/numpy"))
    assert study.snakemake() == set()
    study.assert_equals_a_fresh_run()
