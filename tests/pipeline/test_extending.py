"""The recipes of docs/development.md, followed in a copy of the package."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import adgraph
from adgraph.sources.simulator.cohort import simulate
from tests.pipeline.studies import Study

DOCS = (Path(__file__).parents[2] / "docs/development.md").read_text()


def follow_the_recipes(package):
    """A `python` block is a new file, and a `diff` block the entry in a catalogue."""
    for name, text in re.findall(r"```python\n# (\S+)\n(.*?)```", DOCS, re.DOTALL):
        (package / name).write_text(text)
    for name, text in re.findall(r"```diff\n# (\S+)\n(.*?)```", DOCS, re.DOTALL):
        content = (package / name).read_text()
        for hunk in text.split("...\n"):
            lines = hunk.splitlines(keepends=True)
            old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
            assert content.count(old) == 1, old
            content = content.replace(old, new)
        (package / name).write_text(content)


@pytest.mark.slow
def test_a_new_method_atlas_source_and_analysis_reach_the_report_and_predict(tmp_path):
    follow_the_recipes(shutil.copytree(Path(adgraph.__file__).parent, tmp_path / "code/adgraph"))
    cohort = simulate(0, maps={"AD": 15, "NC": 15}, freesurfer={})
    cohort.write_participants(tmp_path / "people.tsv")
    lobes = {
        f"{lobe}_{side}": cohort.aal90.filter(regex=f"{lobe}.*_{side}").sum(axis=1)
        for lobe in ("Frontal", "Temporal")
        for side in "LR"
    }
    pd.DataFrame(lobes).to_csv(tmp_path / "lobes.csv")
    (tmp_path / "pet").mkdir()
    for person, row in (cohort.aal90.mean() / cohort.aal90).iterrows():
        uptake = {"precuneus": row["Precuneus_L"], "cingulate": row["Cingulum_Post_L"]}
        (tmp_path / f"pet/{person}.json").write_text(json.dumps(uptake))

    shell = Study(tmp_path, PYTHONPATH=str(tmp_path / "code"))
    inputs = ("--participants=people.tsv", "--lobes=lobes.csv", "--amyloid=pet")
    shell.call("adgraph", "init", "study", *inputs, "--protocol=quick", "--method=centroid")
    study = Study(tmp_path / "study", **shell.environment)
    study.set(nested_cv__feature_set="amyloid", half_size={"run": True})
    assert "No problems" in study.call("adgraph", "check", ".")
    study.snakemake()
    assert list(study.table("summary/half_size")["method"]) == ["centroid"]
    report = (study / "results/report/report.html").read_text()
    for text in ("Nearest centroid", "volume (Lobes)", "SUVR (Amyloid PET)", "half the training"):
        assert text in report
    for given in inputs[1:]:
        said = shell.call("adgraph", "predict", "study", "--task=AD-NC", given, "-o", "new.tsv")
        assert "Wrote 30 subjects" in said
