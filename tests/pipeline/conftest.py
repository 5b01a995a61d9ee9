import fcntl
import os

import pytest

from adgraph.sources.simulator.cohort import simulate
from tests.pipeline.studies import Study, init
from tests.pipeline.validated import make_validated_study


def _make_tiny_study(root):
    """Both feature sets in real files, two tasks, and a method of each kind, run to the end."""
    sizes = {"AD": 12, "MCI": 12, "NC": 12}
    cohort = simulate(1, maps=sizes, freesurfer=sizes)
    # In so few people, only gross atrophy gives final models that are shown to beat chance.
    for measures in (cohort.aal90, cohort.desikan68):
        measures.loc[cohort.participants["diagnosis"] == "AD", measures.columns[:20]] *= 0.7
    inputs = root / "inputs"
    inputs.mkdir()
    cohort.write_participants(inputs / "participants.tsv")
    cohort.write_maps(inputs / "maps")
    cohort.write_freesurfer(inputs / "freesurfer")
    study = init(
        root / "study",
        *("--participants", inputs / "participants.tsv", "--protocol", "quick"),
        *("--aal90", inputs / "maps", "--desikan68", inputs / "freesurfer"),
        *("--method", "idgcn", "--method", "logistic", "--method", "gm-com"),
    )
    study.own_its_inputs()
    study.set(
        tasks={"AD-NC": ["AD", "NC"], "NC-MCI": ["MCI", "NC"]},
        label_ratio__ratios=[0.4],
        label_ratio__splits=2,
        nested_cv__tasks=["AD-NC"],
        nested_cv__folds=3,
        nested_cv__inner_folds=2,
        methods__idgcn__max_epochs=20,
    )
    study.snakemake()
    study.commit()


def _made_once(tmp_path_factory, name, make):
    """For all of pytest-xdist's workers. Tests must not change it."""
    base = tmp_path_factory.getbasetemp()
    root = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with root.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (root / "made").exists():
            root.mkdir()
            make(root)
            (root / "made").touch()
    return Study(root / "study")


@pytest.fixture(scope="session")
def finished_study(tmp_path_factory):
    return _made_once(tmp_path_factory, "tiny", _make_tiny_study)


@pytest.fixture(scope="session")
def validated_study(tmp_path_factory):
    return _made_once(tmp_path_factory, "validated", make_validated_study)


@pytest.fixture
def study(finished_study, tmp_path):
    """A finished study of the test's own, in a path with a space."""
    return finished_study.copy(tmp_path / "my study")
