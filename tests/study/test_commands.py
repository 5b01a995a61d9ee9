import io
import sys

import pandas as pd
import pytest
from ruamel.yaml import YAML

from adgraph.cli import main
from adgraph.sources.simulator.cohort import simulate
from adgraph.study.links import distinct_tails
from tests.pipeline.studies import Study

OWN_DATA = (
    "--participants",
    "participants.tsv",
    "--desikan68",
    "freesurfer",
    "--protocol",
    "quick",
)


@pytest.fixture
def adgraph(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder with a small cohort. Returns its output and its error."""
    monkeypatch.chdir(tmp_path)
    cohort = simulate(0, maps={}, freesurfer={"AD": 10, "NC": 10})
    cohort.write_participants(tmp_path / "participants.tsv")
    cohort.write_freesurfer(tmp_path / "freesurfer")

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["adgraph", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return capsys.readouterr().out, stop.value.code

    return call


def params(folder):
    return YAML(typ="safe").load(folder / "params.yaml")


def edit_participants(change):
    change(pd.read_csv("participants.tsv", sep="\t")).to_csv(
        "participants.tsv", sep="\t", index=False
    )


def test_init_links_the_inputs_and_takes_the_tasks_that_the_labels_allow(adgraph, tmp_path):
    assert adgraph("init", "study", *OWN_DATA, "--method", "idgcn")[1] == 0
    written = params(tmp_path / "study")
    assert (written["tasks"], list(written["methods"])) == ({"AD-NC": ["AD", "NC"]}, ["idgcn"])
    assert written["methods"]["idgcn"]["patience"] == 50
    assert str(tmp_path) not in (tmp_path / "study/params.yaml").read_text()
    assert (tmp_path / "study/data/raw/desikan68/freesurfer").samefile("freesurfer")


def test_users_labels_stay_text_and_the_tasks_name_is_safe(adgraph, tmp_path):
    edit_participants(lambda table: table.assign(group=["01", "../$(x) y"] * 10))
    adgraph("init", "study", *OWN_DATA, "--label", "group", "--task", "01:../$(x) y")
    assert params(tmp_path / "study")["tasks"] == {"01-.._x_y": ["01", "../$(x) y"]}
    assert "nested-cv, 01-.._x_y: 10 01, 10 ../$(x) y" in adgraph("check", "study")[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--task", "AD:old"], "--task names 'old', which nobody has as a label"),
        (["--task", "AD"], "tasks.AD is ['AD']"),
        (["--label", "group"], "has no column 'group'"),
        (["--label", "sex"], "(F, M) allow none of the papers' tasks"),
        (["--method", "idgnc"], "Did you mean idgcn?"),
        (["--experiment", "nested"], "Did you mean nested-cv?"),
        (["--experiment", "nested-cv", "--method", "idgcn"], "but no method is for it"),
        (["--demo"], "Give one of --demo, --adni, --oasis1 and --participants"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(adgraph, tmp_path, options, message):
    assert message in adgraph("init", "study", *OWN_DATA, *options)[1]
    assert not (tmp_path / "study").exists()


def test_init_can_leave_an_experiment_out(adgraph, tmp_path):
    adgraph("init", "study", *OWN_DATA, "--experiment", "nested-cv")
    assert params(tmp_path / "study")["experiments"] == ["nested-cv"]
    output = adgraph("check", "study")[0]
    assert ("nested-cv, AD-NC" in output, "label-ratio" in output) == (True, False)


def test_init_never_overwrites_a_study(adgraph, tmp_path):
    adgraph("init", "study", *OWN_DATA)
    assert "already holds params.yaml" in adgraph("init", "study", "--demo")[1]
    assert not params(tmp_path / "study")["data"]["simulated"]


def test_oasis_is_not_downloaded_without_consent(adgraph, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "adgraph.sources.oasis.fetch_oasis1", lambda folder: folder.mkdir(parents=True)
    )
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    output, code = adgraph("init", "study", "--oasis1")
    assert ("Do you accept" in output, code, (tmp_path / "study").exists()) == (True, 1, False)
    assert adgraph("init", "study", "--oasis1", "--accept-terms")[1] == 0
    assert params(tmp_path / "study")["data"]["aal90"] == ["data/raw/maps"]


def test_links_keep_the_folders_that_tell_paths_apart(tmp_path):
    paths = [tmp_path / subject / "mri/mwp1T1.nii" for subject in ("sub-01", "sub-02")]
    assert distinct_tails(paths)[paths[1]] == ("sub-02", "mri", "mwp1T1.nii")


def test_check_names_the_excluded_and_ends_with_the_work(adgraph, tmp_path):
    adgraph("init", "study", *OWN_DATA, "--method", "svm")
    edit_participants(lambda table: table[1:])
    output, code = adgraph("check", "study")
    assert "20 people: 19 used, 0 not selected, 1 excluded (no label: 1)" in output
    assert "excluded: sub-simulated" in output
    # 6 splits of 2 settings; 5 folds, and twice 4 final models, of 5 x 2 settings and a refit.
    assert f"No problems. A run is {12 + 13 * 11} fits: roughly" in output.splitlines()[-1]
    assert (code, (tmp_path / "study/results").exists()) == (0, False)


def test_check_gives_every_problem_at_once(adgraph, tmp_path):
    adgraph("init", "study", *OWN_DATA)
    (tmp_path / "study/notes.csv").write_text("participant_id,colour\na,red\n")
    Study(tmp_path / "study").set(
        data__aal90=["notes.csv"],
        nested_cv__folds=11,
        methods__own={"estimator": "sklearn.Nothing"},
    )
    problems = adgraph("check", "study")[1]
    assert all(part in problems for part in ("notes.csv", "sklearn.Nothing", "its splits need 11"))


def test_extract_lists_whom_it_could_not_read_and_spares_its_inputs(adgraph, tmp_path):
    min(tmp_path.glob("freesurfer/*/stats/lh.aparc.stats")).write_text("")
    assert "Wrote 19 subjects" in adgraph("extract", "desikan68", "freesurfer", "-o", "out.tsv")[0]
    assert pd.read_csv("out.tsv", sep="\t").shape == (19, 224)
    assert len(pd.read_csv("out_excluded.tsv", sep="\t")) == 1
    assert "is one of the inputs" in adgraph("extract", "desikan68", "out.tsv", "-o", "out.tsv")[1]


def test_a_users_file_beside_the_output_is_never_replaced(adgraph, tmp_path):
    (tmp_path / "out_excluded.tsv").write_text("participant_id\treason\na\tmoved away\n")
    assert "would be replaced" in adgraph("extract", "desikan68", "freesurfer", "-o", "out.tsv")[1]
    assert "moved away" in (tmp_path / "out_excluded.tsv").read_text()


def test_an_unknown_label_is_named_and_can_then_be_mapped(adgraph, tmp_path, caplog):
    edit_participants(lambda table: table.assign(diagnosis=["SMC", *table["diagnosis"][1:]]))
    assert adgraph("init", "study", *OWN_DATA)[1] == 0
    assert "unknown label 'SMC'" in caplog.text
    assert "unknown label 'SMC'" in adgraph("check", "study")[1]
    Study(tmp_path / "study").set(cohort__rename={"SMC": "other"})
    assert "19 used, 1 not selected" in adgraph("check", "study")[0]
