import shutil
from pathlib import Path

import pytest

WITH_SLURM = Path(__file__).parents[2] / "scripts/with-slurm"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("sbatch"), reason="needs Debian's slurm-wlm and munge")
def test_a_run_through_slurm_gives_the_local_runs_tables(study, tmp_path):
    remote = study.copy(tmp_path / "cluster", without=("results", ".snakemake", "cache"))
    options = ("--slurm-status-command=squeue", "--slurm-init-seconds-before-status-checks=2")
    command = remote.command("snakemake", "--profile", "profiles/slurm", *options)
    output = remote.call(WITH_SLURM, *command)
    fits = len(list(study.folder.glob("results/fits/*/*/*/*")))
    # 3 sources, the cohort, 3 tasks, 2 graphs, the summaries and the report.
    assert output.count("has been submitted with SLURM jobid") == 11 + fits
    assert remote.tables() == study.tables()
