"""Blocks from ADNI, parcellations and maps, through the commands."""

import shutil

import nibabel as nib
import numpy as np
import pytest

import adgraph
from adgraph.errors import StudyError
from tests.pipeline.studies import init
from tests.sources import desikan_samples as samples
from tests.sources.adni_samples import history, ptid, scan, visit, write_download

NAMES = [f"sub-{number:02}" for number in range(24)]


def participants(folder):
    rows = [[name, ("AD", "NC")[number % 2]] for number, name in enumerate(NAMES)]
    return samples.write_rows(folder / "people.tsv", [["participant_id", "diagnosis"], *rows])


def test_adnis_people_without_a_scan_stay_when_scanners_are_harmonised(tmp_path):
    random, everyone = np.random.default_rng(0), range(1, 81)
    folder = write_download(
        tmp_path / "adni",
        UCSFFSX7=[scan(rid, FIELD_STRENGTH=("1.5T", "3T")[rid // 2 % 2]) for rid in range(1, 56)],
        DXSUM=[row for rid in everyone for row in history(rid, {0: (1, 3)[rid % 2]})],
        CDR=[visit(rid, CDGLOBAL=rid % 2) for rid in everyone],
        FAQ=[visit(rid, FAQTOTAL=random.integers(12) + 4 * (rid % 2)) for rid in everyone],
    )
    rows = [[ptid(rid), visit(rid, 48 * (rid > 70))["EXAMDATE"], rid % 7] for rid in everyone]
    blood = samples.write_rows(tmp_path / "blood.tsv", [["PTID", "EXAMDATE", "x"], *rows])
    options = ("--table", f"blood={blood}", "--method", "fusion", "--protocol", "quick")
    study = init(tmp_path / "study", "--adni", folder, *options)
    study.set(confounds__harmonise=True, confounds__batch=["field_strength", "software"])
    study.snakemake("rank")
    people = study.table("summary/blocks").set_index("block")["people"]
    assert people[["mri", "area", "cognition", "blood"]].tolist() == [55, 55, 80, 70]
    assert "cdr_global" not in set(study.table("summary/regions")["region"])
    table = adgraph.predict(study.folder, "AD-NC", adni=folder)
    assert (len(table), table["in_training"].all()) == (80, True)


def test_a_parcellations_block_can_be_given_to_a_papers_experiment(tmp_path):
    for name in NAMES:
        stats = samples.write_subject(tmp_path / "subjects", name)
        for side in ("lh", "rh"):
            headers = ["StructName", "NumVert", "GrayVol", "ThickAvg", "CurvInd"]
            text = samples.aparc_text(samples.measurements(f"{name}!"), side, headers=headers)
            (stats / f"{side}.other.stats").write_text(text.replace("NumVert", "SurfArea"))
    inputs = ("--participants", participants(tmp_path), "--desikan68", tmp_path / "subjects")
    study = init(tmp_path / "study", *inputs, "--parcellation", "own=other", "--protocol", "quick")
    study.set(nested_cv__feature_set=["thickness", "own_thickness"])
    said = study.call("adgraph", "check", ".")
    assert (
        "nested-cv, AD-NC: 12 AD, 12 NC\n  people by block: thickness 24, own_thickness 24\n"
        in said
    )


def test_a_model_of_maps_needs_its_own_label_image(tmp_path):
    labels = np.repeat([1, 2, 3, 4], 25).reshape(4, 5, 5).astype(np.int16)
    (tmp_path / "pet").mkdir()
    for name, values in {"atlas": labels, "other": labels[::-1]}.items():
        nib.save(nib.Nifti1Image(values, np.eye(4)), tmp_path / f"{name}.nii")
    for number, name in enumerate(NAMES):
        values = np.random.default_rng(number).uniform(1, 2, labels.shape) + number % 2
        nib.save(nib.Nifti1Image(values, np.eye(4)), tmp_path / f"pet/{name}_pet.nii")
    maps = ("--maps", f"pet={tmp_path / 'pet'}", "--atlas", f"pet={tmp_path / 'atlas.nii'}")
    options = (
        "--participants",
        participants(tmp_path),
        "--method",
        "fusion",
        "--protocol",
        "quick",
    )
    study = init(tmp_path / "study", *maps, *options)
    study.snakemake("train")
    new = {"maps": {"pet": tmp_path / "pet"}}
    expected = adgraph.predict(study.folder, "AD-NC", **new)
    assert list(expected["prediction"]) == ["AD", "NC"] * 12

    model = shutil.copytree(
        study / "results/fits/frozen/AD-NC/fusion/multimodal", tmp_path / "model"
    )
    found = adgraph.predict(model, "AD-NC", atlases={"pet": tmp_path / "atlas.nii"}, **new)
    assert list(found["p_AD"]) == list(expected["p_AD"])
    with pytest.raises(StudyError, match="measured in another label image"):
        adgraph.predict(model, "AD-NC", atlases={"pet": tmp_path / "other.nii"}, **new)
