"""Drives real study folders through the real commands."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from ruamel.yaml import YAML

SCRIPTS = Path(sysconfig.get_path("scripts"))
# The steps that only list what others made.
LISTINGS = {"cohort/tasks", "graphs/graphs", "fits/runs"}
IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Test"), ("EMAIL", "test@localhost"))
}


class Study:
    def __init__(self, folder, **environment):
        self.folder = Path(folder)
        self.environment = os.environ | IDENTITY | environment

    def __truediv__(self, name):
        return self.folder / name

    def command(self, program, *arguments):
        found = SCRIPTS / program
        return [str(found) if found.exists() else program, *map(str, arguments)]

    def call(self, program, *arguments, fails=False):
        """Returns all that the program printed."""
        done = subprocess.run(
            self.command(program, *arguments),
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert bool(done.returncode) == fails, done.stdout
        return done.stdout

    def steps_run_by(self, program, *arguments):
        """The steps that did work, such as `features/aal90` or `fits/nested-cv/AD-NC/svm/part0`."""
        shutil.rmtree(self / "logs", ignore_errors=True)
        self.call(program, *arguments)
        logs = "".join(log.read_text() for log in (self / "logs").rglob("*.log"))
        return set(re.findall(r"Running results/(.*)[/.]receipt\.json", logs)) - LISTINGS

    def snakemake(self, *arguments):
        return self.steps_run_by("snakemake", "--cores", "1", *arguments)

    def dvc(self, *arguments):
        return self.steps_run_by("dvc", *arguments)

    def commit(self):
        self.call("dvc", "commit", "--force")
        self.call("git", "add", "--all")
        self.call("git", "commit", "--message", "Results")

    @contextmanager
    def params(self):
        yaml = YAML()
        params = yaml.load(self / "params.yaml")
        yield params
        yaml.dump(params, self / "params.yaml")

    def set(self, **values):
        """`methods__gcn__hidden=4` sets methods.gcn.hidden."""
        with self.params() as params:
            for path, value in values.items():
                *parents, key = path.split("__")
                section = params
                for parent in parents:
                    section = section[parent]
                section[key] = value

    def own_its_inputs(self):
        """Copies in place of links, so that each test can change its own."""
        shutil.copytree(self / "data/raw", self / "data/copied")
        shutil.rmtree(self / "data/raw")
        (self / "data/copied").rename(self / "data/raw")

    def copy(self, folder, *, without=()):
        ignore = shutil.ignore_patterns(*without)
        shutil.copytree(self.folder, folder, symlinks=True, ignore=ignore)
        return Study(folder, **self.environment)

    def table(self, name):
        return pd.read_csv(self / f"results/{name}.tsv", sep="\t")

    def tables(self):
        files = [
            *self.folder.glob("results/[cs]*/*.tsv"),
            *self.folder.glob("results/features/*.tsv"),
        ]
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in sorted(files)}

    def assert_equals_a_fresh_run(self):
        folder = self.folder.with_name(f"{self.folder.name} fresh")
        fresh = self.copy(folder, without=("results", ".snakemake", ".git"))
        fresh.snakemake("rank")
        assert "results/summary/scores.tsv" in fresh.tables()
        assert self.tables() == fresh.tables()


def init(folder, *options):
    subprocess.run([sys.executable, "-m", "adgraph", "init", folder, *options], check=True)
    return Study(folder)


def methods_trained(steps):
    return {step.split("/")[3] for step in steps if step.startswith("fits/")}


def untrained(steps):
    return {step for step in steps if not step.startswith("fits/")}
