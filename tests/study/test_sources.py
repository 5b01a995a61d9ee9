"""Each kind of input, through the commands that its page in docs/inputs gives."""

from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from adgraph.cli import app
from adgraph.pipeline.settings import load_settings
from adgraph.sources.maps.offers import gather
from adgraph.sources.paths import expand
from tests.pipeline.studies import Study
from tests.sources import oasis_samples
from tests.sources.adni_samples import COURSES, adni_download, ptid
from tests.sources.desikan_samples import is_scan, write_aparc_tables, write_rows, write_subject
from tests.sources.grey_matter import save, touch
from tests.sources.reading import read_desikan68

QUICK = ("--protocol", "quick", "--method", "logistic")
# Spaces, brackets and braces mean something to shells, patterns and Snakemake.
AWKWARD = "my data [v2] {x}"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def adgraph(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def each(option, paths):
    return [part for path in paths for part in (option, path)]


def adni_maps(folder, rids, session="M000"):
    for rid in rids:
        save(Path(folder, f"mwp1sub-ADNI999S{rid:04d}_ses-{session}_T1w.nii"), scale=1 - rid / 100)
    return folder


def test_adnis_tables_give_all_the_papers_tasks():
    made = adgraph("init", "study", "--adni", adni_download(AWKWARD, COURSES), *QUICK)
    assert "AD-NC, AD-MCI, NC-MCI, MCIn-MCIp, 3class, 4class" in made
    checked = adgraph("check", "study")
    assert "40 people: 39 used, 1 not selected, 0 excluded" in checked
    assert "label-ratio, 4class: 10 AD, 10 MCIp, 9 MCIn, 10 NC" in checked
    assert "label-ratio, AD-MCI: 10 AD, 19 MCI" in checked


def test_maps_are_matched_to_adnis_people():
    download, maps = adni_download("download", ["AD", "NC"]), adni_maps(AWKWARD, range(3, 20))
    adni_maps(maps, [2], "M024")
    adgraph("init", "study", "--adni", download, "--aal90", maps, *QUICK)
    checked = adgraph("check", "study")
    assert "20 people: 19 used, 1 not selected, 0 excluded" in checked
    assert "excluded from aal90: 999_S_0002: the label is of the visit bl" in checked
    assert "label-ratio, AD-NC: 8 AD, 9 NC" in checked
    assert "nested-cv, AD-NC: 10 AD, 9 NC" in checked


def test_a_label_is_not_paired_with_a_scan_of_another_visit():
    rows = [[f"sub-{n}", "ses-1", ["AD", "NC"][n % 2]] for n in range(20)]
    write_rows(Path("people.tsv"), [["participant_id", "session_id", "diagnosis"], *rows])
    for n in range(20):
        write_subject(Path("runs"), f"sub-{n}_ses-{2 if n == 7 else 1}")
    adgraph("init", "study", "--participants", "people.tsv", "--desikan68", "runs", *QUICK)
    checked = adgraph("check", "study")
    assert "20 people: 19 used, 0 not selected, 1 excluded (label and scan of diff" in checked
    assert "sub-7: the label is of the visit 1, but the scan of 2" in checked


@pytest.mark.slow
def test_an_adni_study_runs_and_predicts_another_download(tmp_path):
    download, maps = adni_download(AWKWARD, ["AD", "NC"]), adni_maps("maps", range(2, 20))
    adni_maps(maps, [1], "M024")
    adgraph("init", "study", "--adni", download, "--aal90", maps, *QUICK)
    study = Study(tmp_path / "study")
    study.call("adgraph", "run", ".", "--cores", "1")
    subjects = study.table("cohort/subjects").set_index("participant_id")
    row = subjects.loc[
        ptid(7), ["label", "age", "sex", "site", "mmse", "has_aal90", "has_desikan68"]
    ]
    assert (len(subjects), row.tolist()) == (19, ["AD", 71.0, "F", 999, 27, True, True])
    assert list(subjects.index[~subjects["has_aal90"]]) == [ptid(1)]
    assert "_S_" not in (study / "results/report/report.html").read_text()

    new = adni_download("new", ["AD", "NC", "MCIn"], first=101)
    said = adgraph("predict", "study", "--task", "AD-NC", "--adni", new, "-o", "new.tsv")
    predicted = pd.read_csv("new.tsv", sep="\t")
    assert (len(predicted), predicted["in_training"].any()) == (30, False)
    assert "External validation, also in new_validation.json: n 20," in said

    write_rows(Path("later.tsv"), [["id", "visit", "diagnosis"], ["a", 1, "AD"], ["b", 2, "AD"]])
    for name in ("a_ses-1", "b_ses-1"):
        write_subject(Path("runs"), name)
    inputs = ("--desikan68", "runs", "--participants", "later.tsv")
    said = adgraph("predict", "study", "--task", "AD-NC", *inputs, "-o", "new.tsv")
    assert "b: the label is of the visit 2, but the scan of 1" in said


def test_oasis_is_fetched_into_the_study(monkeypatch):
    oasis_samples.go_offline(monkeypatch)
    table = "ID,M/F,Age,MMSE,CDR\n" + "".join(
        f"OAS1_{n:04}_MR1,F,{57 + n},25,{n % 2 / 2}\n" for n in range(1, 24)
    )
    oasis_samples.write_download(Path("study/data/raw"), table)
    assert "Data Use Agreement" in adgraph("init", "study", "--oasis1", "--accept-terms", *QUICK)
    checked = adgraph("check", "study")
    # Two are under 60, and nilearn has no map for number 8.
    assert "20 people: 20 used, 0 not selected, 0 excluded" in checked
    assert "label-ratio, AD-NC: 11 AD, 9 NC" in checked


def test_enigmas_real_tables_have_thickness_only(real_data):
    people, thickness = (real_data / "enigma" / name for name in ("cov.csv", "metr2_CortThick.csv"))
    task = ("--label", "Dx", "--task", "1:0", "--protocol", "quick")
    adgraph("init", "study", "--participants", people, "--desikan68", thickness, *task)
    checked = adgraph("check", "study")
    assert "20 people: 20 used, 0 not selected, 0 excluded" in checked
    assert "nested-cv, 1-0: 10 1, 10 0" in checked
    assert "gm-gmv will be left out" in checked


def linked(feature_set, paths):
    """The paths by which a new study reaches these inputs."""
    write_rows(Path("people.tsv"), [["id", "diagnosis"], ["sub-01", "AD"], ["sub-02", "NC"]])
    adgraph("init", "study", "--participants", "people.tsv", *each(f"--{feature_set}", paths))
    with chdir("study"):
        return expand(getattr(load_settings().params.data, feature_set))


CLINICA_RUN = "subjects/{0}/{1}/t1/freesurfer_cross_sectional/{0}_{1}"


@pytest.mark.parametrize(
    ("layout", "named"),
    [
        ("{}_{}", "."),
        ("{}_{}", "*"),
        ("{}_{}", "*/stats"),
        ("{}/{}", "*"),
        ("{}/{}", "*/*"),
        (CLINICA_RUN, "."),
        (CLINICA_RUN, "subjects/*"),
    ],
)
def test_freesurfers_folders_may_be_named_at_any_level(layout, named):
    root, people = Path(AWKWARD), ["sub-01", "sub-02"]
    for person in people:
        for session in ("ses-M00", "ses-M12"):
            run = root / layout.format(person, session)
            run.parent.mkdir(parents=True, exist_ok=True)
            write_subject(Path("made"), f"{person}_{session}").parent.rename(run)
    paths = linked("desikan68", [root] if named == "." else root.glob(named))
    with chdir("study"):
        found = read_desikan68(paths)
    assert (list(found.features.index), found.excluded) == (people, {})
    assert all(is_scan(found, person, f"{person}_ses-M00") for person in people)


def test_tables_named_one_by_one_are_merged_with_a_single_subject():
    tables = write_aparc_tables(Path(AWKWARD), ["sub-01", "sub-02"])
    paths = linked("desikan68", [*tables, write_subject(Path("more"), "sub-02").parent])
    with chdir("study"):
        found = read_desikan68(paths)
    assert is_scan(found, "sub-02")
    assert found.excluded == {"sub-01": "no input gives eTIV"}


@pytest.mark.parametrize(
    "names",
    [
        ("sub-01/ses-1/mri/mwp1T1.nii", "sub-02/ses-2/mri/mwp1T1.nii"),
        ("sub-01/ses-1/mwp1first.nii", "sub-02/ses-2/mwp1second.nii"),
        ("ses-1/mwp1sub-01.nii", "ses-2/mwp1sub-02.nii"),
    ],
)
def test_maps_named_one_by_one_keep_what_their_folders_say(names):
    root = touch(Path(AWKWARD), *names)
    paths = linked("aal90", [root / name for name in names])
    with chdir("study"):
        assert [found[:2] for found in gather(paths).maps] == [("sub-01", "1"), ("sub-02", "2")]


def test_a_map_kept_in_an_annex_goes_by_the_name_of_its_link():
    Path("mwp1sub-01.nii").symlink_to(touch(Path("annex/bl"), "MD5E-s1.nii") / "MD5E-s1.nii")
    paths = linked("aal90", ["mwp1sub-01.nii"])
    with chdir("study"):
        assert [found[:2] for found in gather(paths).maps] == [("sub-01", "")]
