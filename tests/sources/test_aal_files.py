import subprocess
import sys

import pytest

from adgraph.errors import StudyError
from adgraph.sources.maps.files import input_files
from adgraph.sources.maps.offers import gather
from tests.sources.grey_matter import touch

ADNI = "ADNI_002_S_0001_MR_MPR__GradWarp__N3__Scaled_Br_20070101120000000_S10001_I20001.nii"
CAPS = "subjects/sub-01/ses-M000/t1/spm"
CLINICA = "sub-01_ses-M000_T1w_segm-graymatter_space-Ixi549Space_modulated-on_probability.nii.gz"


def scans(*paths):
    return sorted(scan[:3] for scan in gather(paths).maps)


@pytest.mark.parametrize(
    ("name", "person", "visit", "repeat"),
    [
        ("mwp1sub-01_T1w.nii", "sub-01", "", ""),
        ("mwp1999_S_0001_M24.nii", "999_S_0001", "m24", ""),
        ("mwp1999_S_0001_2011-03-20.nii", "999_S_0001", "2011-3-20", ""),
        ("mwp1rsub-01_ses-2_acq-mprage_run-1_T1w.nii", "sub-01", "2", "_acq-mprage_run-1"),
        ("mwc1sub-A_01_T1w.nii.gz", "sub-A_01", "", ""),
        ("sub-01/mri/mwp1T1.nii", "sub-01", "", ""),
        ("sub-01/ses-M12/anat/mri/mwp1scan.nii", "sub-01", "m12", ""),
        ("AD/P 07/baseline/mri/mwp1MPRAGE.nii", "P 07", "bl", ""),
        ("controls/mwc1007_T1.NII", "007", "", ""),
        (f"mri/mwp1{ADNI}", "002_S_0001", "", ""),
        (f"002_S_0001/MPR/2006-04-18_08_20_30.0/mwp1{ADNI}", "002_S_0001", "2006-4-18", "_I20001"),
        ("mwp1002_S_10001_m06.nii", "002_S_10001", "m6", ""),
        (f"{CAPS}/dartel/group-A/{CLINICA}", "sub-01", "bl", ""),
        ("struc/con_12_struc_GM_to_template_GM_mod.nii.gz", "con_12", "", ""),
        ("1001/T1/T1_vbm/T1_GM_to_template_GM_mod.nii.gz", "1001", "", ""),
        ("mwrc1OAS1_0001_MR1_mpr_anon_fslswapdim_bet.nii.gz", "OAS1_0001", "mr1", ""),
        ("sub-01_gm.nii.gz", "sub-01", "", ""),
    ],
)
def test_a_path_gives_the_person_and_the_visit(tmp_path, name, person, visit, repeat):
    assert scans(touch(tmp_path, name)) == [(person, visit, repeat)]
    assert scans(tmp_path / name) == [(person, visit, repeat)]


def test_folders_give_the_ids_when_all_maps_share_a_name(tmp_path):
    touch(tmp_path, "P1/mri/mwp1series3.nii", "P2/mri/mwp1series3.nii")
    assert scans(tmp_path) == [("P1", "", ""), ("P2", "", "")]


def test_one_persons_visits_may_share_a_name(tmp_path):
    touch(tmp_path, "visit1/mwp1P1.nii", "visit2/mwp1P1.nii")
    assert scans(tmp_path) == [("P1", "visit1", ""), ("P1", "visit2", "")]


def test_a_linked_subject_folder_keeps_its_own_name(tmp_path):
    touch(tmp_path, "0007/mri/mwp1T1.nii")
    (tmp_path / "sub-01").symlink_to("0007")
    assert scans(tmp_path / "sub-01") == [("sub-01", "", "")]


def test_folders_of_one_session_each_name_the_visit(tmp_path):
    touch(tmp_path, "ses-1/mwp1sub-01.nii", "ses-2/mwp1sub-01.nii")
    assert scans(*tmp_path.iterdir()) == [("sub-01", "1", ""), ("sub-01", "2", "")]


def test_months_beside_a_baseline_are_visits(tmp_path):
    touch(tmp_path, "mwp1p01_bl.nii", "mwp1p01_m12.nii")
    assert scans(tmp_path) == [("p01", "bl", ""), ("p01", "m12", "")]


def test_only_the_modulated_grey_matter_is_listed(tmp_path):
    others = ["mwp2a.nii", "wp1a.nii", "m0wp1a.nii", "s8mwp1a.nii", "p0a.nii", "wma.nii", "a.nii"]
    touch(tmp_path, "mri/mwp1a.nii", "mri/._mwp1a.nii", ".trash/mwp1b.nii", "mwp1a.mat", *others)
    assert input_files([tmp_path]) == [tmp_path / "mri/mwp1a.nii"]
    assert scans(*tmp_path.glob("*.nii"), tmp_path / "mri/mwp1a.nii") == [("a", "", "")]


def test_links_are_followed_but_not_in_circles(tmp_path):
    touch(tmp_path, "maps/mwp1a.nii", "elsewhere/mwp1b.nii", "unrelated/mwp1c.nii")
    (tmp_path / "maps/more").symlink_to("../elsewhere")
    (tmp_path / "elsewhere/back").symlink_to("../maps")
    (tmp_path / "maps/up").symlink_to("..")
    assert [path.name for path in input_files([tmp_path / "maps"])] == ["mwp1b.nii", "mwp1a.nii"]


def test_a_file_reached_twice_is_one_map(tmp_path):
    touch(tmp_path, "mri/mwp1a.nii")
    assert list(gather([tmp_path, tmp_path / "mri"]).maps.values()) == [
        [tmp_path / "mri/mwp1a.nii"]
    ]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("wp1a.nii", "not modulated"),
        ("wc1a.nii", "not modulated"),
        (CLINICA.replace("-on", "-off"), "not modulated"),
        ("a_struc_GM_to_template_GM.nii.gz", "not modulated"),
        ("m0wp1a.nii", "already corrected for head size"),
        ("s8mwp1a.nii", "smoothed"),
        ("smwc1a.nii", "smoothed"),
        (CLINICA.replace("-on", "-on_fwhm-8mm"), "smoothed"),
        ("c1a.nii", "in native space"),
        ("mwp2a.nii", "other tissues"),
        (CLINICA.replace("gray", "white"), "other tissues"),
    ],
)
def test_near_misses_are_named_and_the_scans_beside_them_are_not_used(tmp_path, name, cause):
    with pytest.raises(StudyError, match=f"{name}: .*{cause}.*Give .*mwp1"):
        gather([touch(tmp_path, name, "sub-01_T1w.nii")])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["mwp1a.nii", "mwc1b.nii"], r"mwp1a.nii: CAT12 \(mwp1\); mwc1b.nii: SPM \(mwc1\)"),
        ([f"group-A/{CLINICA}", f"group-B/{CLINICA}"], "group-A.*group-B"),
    ],
)
def test_two_kinds_in_one_folder_are_refused(tmp_path, names, message):
    with pytest.raises(StudyError, match=f"more than one kind.*{message}"):
        gather([touch(tmp_path, *names)])
    assert len(input_files([tmp_path])) == 2


def test_clinicas_final_maps_are_taken_over_its_first(tmp_path):
    first = touch(tmp_path, f"{CAPS}/segmentation/normalized_space/{CLINICA}")
    assert input_files([first])[0].parent.name == "normalized_space"
    touch(tmp_path, f"{CAPS}/dartel/group-A/{CLINICA}")
    assert [path.parent.name for path in input_files([tmp_path])] == ["group-A"]


def test_fsl_is_not_mixed_with_true_volumes(tmp_path):
    touch(tmp_path, "fsl/a_GM_to_template_GM_mod.nii", "cat/mwp1b.nii")
    with pytest.raises(StudyError, match="FSL-VBM's maps are corrected for head size"):
        gather([tmp_path / "fsl", tmp_path / "cat"])


def test_the_problems_of_all_paths_come_at_once(tmp_path):
    with pytest.raises(StudyError) as raised:
        gather([tmp_path, tmp_path / "absent"])
    assert "holds no .nii or .nii.gz files" in raised.value.problems[0]
    assert "absent: cannot be read (No such file" in raised.value.problems[1]


def test_listing_needs_no_numerical_library():
    code = (
        "import sys, adgraph.sources.maps.files, adgraph.atlases.aal_labels;"
        "sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
