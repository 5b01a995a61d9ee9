"""The rules and the DVC stages say what the steps really read and write."""

import json
import re
from contextlib import chdir
from copy import deepcopy

import pytest
from ruamel.yaml import YAML

from adgraph.pipeline.plan import make_plan
from adgraph.pipeline.receipts import settings_of
from adgraph.pipeline.settings import load_settings, resolve
from adgraph.workflow.template import TEMPLATE
from tests.pipeline.studies import methods_trained

SOURCES = {"features/participants", "features/aal90", "features/desikan68", "features", "cohort"}


@pytest.fixture
def blank(study, tmp_path):
    return study.copy(tmp_path / "blank", without=("results", ".snakemake", "cache"))


def test_each_job_waits_for_exactly_the_steps_that_it_reads(blank):
    blank.set(nested_cv__leave_site_out=True, nested_cv__permutations=2)
    second = {"participants": "data/raw/participants.tsv", "aal90": ["data/raw/aal90"]}
    blank.set(hold_out={"where": {"sex": ["F"]}, "cohorts": {"b": second}, "adapt_on": 5})
    listing = blank.call("snakemake", "--dry-run")
    with chdir(blank.folder):
        plan = make_plan(load_settings())
    declared = {}
    for inputs, outputs in re.findall(r"input: (.*)\n\s+output: (.*)", listing):
        paths = [re.findall(r"results/[^\s,]+", each) for each in (inputs, outputs)]
        step = plan.maker(paths[1][0])
        if paths[1][0] in step.outputs:
            assert paths[1] == step.outputs
            declared[step.prefix] = [plan.maker(path) for path in paths[0]]

    def ancestors(step, parents):
        return {name for each in parents(step) for name in (each.prefix, *ancestors(each, parents))}

    for step in plan.steps:
        by_rule = ancestors(step, lambda each: declared[each.prefix])
        assert by_rule == ancestors(step, plan.needed_by), step.prefix


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "steps"),
    [
        ("features/aal90_mean.nii.gz", {"features/aal90"}),
        ("features/participants.receipt.json", {"features/participants"}),
        ("cohort/exclusions.tsv", SOURCES),
        (
            "fits/nested-cv/AD-NC/logistic/part0/predictions.tsv",
            {*SOURCES, "cohort/tasks/nested-cv/AD-NC", "fits/nested-cv/AD-NC/logistic/part0"},
        ),
        (
            "fits/frozen/NC-MCI/idgcn/label-ratio/model.safetensors",
            {*SOURCES, "cohort/tasks/label-ratio/NC-MCI", "fits/frozen/NC-MCI/idgcn/label-ratio"},
        ),
    ],
)
def test_one_file_is_made_with_only_what_it_needs(blank, finished_study, path, steps):
    assert blank.snakemake(f"results/{path}") == steps
    assert (blank / "results" / path).read_bytes() == (
        finished_study / "results" / path
    ).read_bytes()


def test_every_result_file_can_be_asked_for(finished_study, blank):
    files = [path for path in finished_study.folder.glob("results/**/*") if path.is_file()]
    names = [path.relative_to(finished_study.folder) for path in files]
    listing = blank.call("snakemake", "--dry-run", "--", *names)
    made = set(re.findall(r"results/[^\s,]+", " ".join(re.findall("output: .*", listing))))
    assert made == set(map(str, names))


def test_a_deleted_figure_is_made_again_and_a_mistyped_path_is_refused(study):
    figure = "results/report/figures/roc_nested-cv.png"
    (study / figure).unlink()
    assert study.snakemake(figure) == {"report"}
    assert (study / figure).exists()
    typo = "results/fits/nested-cv/AD-NC/logistics/part0/splits.tsv"
    assert "Nothing in params.yaml asks for" in study.call("snakemake", typo, fails=True)


@pytest.mark.slow
def test_a_further_file_can_be_forced_and_a_leftover_is_refused(study):
    part = "fits/nested-cv/AD-NC/logistic/part0"
    assert study.snakemake("--force", f"results/{part}/predictions.tsv") == {part}
    study.set(experiments=["label-ratio"], seed=1)
    leftover = "results/cohort/tasks/nested-cv/AD-NC/splits_nested-cv.tsv"
    assert "Nothing in params.yaml asks for" in study.call("snakemake", leftover, fails=True)


def test_a_fit_depends_on_no_summary_and_no_other_method(finished_study):
    def code(folder):
        receipt = json.loads((finished_study / f"results/{folder}/receipt.json").read_text())
        return {name.removeprefix("adgraph/") for name in receipt["code"]}

    fit = code("fits/nested-cv/AD-NC/logistic/part0")
    assert {"methods/baselines/logistic.py", "scoring/metrics.py"} <= fit
    assert not fit & {"scoring/statistics.py", "methods/graph/idgcn.py", "methods/catalog.py"}
    final = code("fits/frozen/AD-NC/logistic/nested-cv")
    assert not final & {"scoring/subgroups.py", "methods/graph/idgcn.py", "methods/catalog.py"}
    assert {"scoring/statistics.py", "scoring/subgroups.py"} <= code("summary")


def test_dvc_status_names_the_stages_that_read_an_edited_setting(study):
    def changed():
        return set(json.loads(study.call("dvc", "status", "--json"))) - {"fingerprint"}

    assert changed() == set()
    study.set(methods__logistic__C=1e-4)
    assert changed() == {"train", "report"}
    assert methods_trained(study.dvc("repro")) == {"logistic"}
    assert changed() == set()
    assert "snakemake" not in study.call("dvc", "repro")


@pytest.mark.slow
def test_dvc_runs_a_stage_whose_outdated_results_were_committed(study):
    study.set(methods__logistic__C=1e-4)
    study.commit()
    assert methods_trained(study.dvc("repro")) == {"logistic"}


CHANGES = {
    "seed": 1,
    "protocol": "quick",
    "device": "cpu",
    "data.visit": "m12",
    "simulation.seed": 1,
    "aal90.max_nan_share": 0.5,
    "desikan68.subcortical": True,
    "adni.window_days": 1,
    "cohort.where": {"scanner": "a"},
    "cohort.rename": {"a": "b"},
    "tasks.AD-NC": ["NC", "AD"],
    "experiments": ["label-ratio"],
    "primary_method": "svm",
    "hold_out.where": {"scanner": "a"},
    "final_models.controls": ["MCI"],
    "class_weights": False,
    "top_regions": 3,
    "predictors.allow": ["mmse"],
    "multimodal.folds": 3,
    "label_ratio.feature_set": ["csf"],
    "label_ratio.neighbours": 3,
    "label_ratio.splits": 3,
    "nested_cv.thickness_scale": "own",
    "nested_cv.folds": 3,
    "confounds.regress": ["education"],
    "final_models.folds": 2,
    "compute.memory_gb": 1,
    "methods.idgcn.dropout": 0.1,
}


@pytest.mark.parametrize("path", CHANGES)
def test_a_setting_reaches_each_dvc_stage_that_it_bears_on(path):
    """The first stage that it changes must list it. Later ones list it, or depend on that one."""
    written, stages = (
        YAML(typ="safe").load(TEMPLATE / name) for name in ("params.yaml", "dvc.yaml")
    )
    assert {each.partition(".")[0] for each in CHANGES} == set(written)
    edited = section = deepcopy(written)
    *parents, key = path.split(".")
    for parent in parents:
        section = section[parent]
    section[key] = CHANGES[path]
    before, after = (
        {(step.stage, settings_of(step)) for step in make_plan(resolve(each)).steps}
        for each in (written, edited)
    )
    changed = [name for name in stages["stages"] if name in {stage for stage, _ in before ^ after}]
    assert path.partition(".")[0] in stages["stages"][changed[0]]["params"]
