import inspect

import pytest
from ruamel.yaml import YAML

import adgraph
from adgraph.errors import StudyError
from adgraph.methods.catalog import METHODS
from adgraph.params import PROTOCOLS
from adgraph.pipeline.plan import make_plan
from adgraph.pipeline.settings import SCHEMA, load_settings, read_params, resolve
from adgraph.pipeline.stages.train import Fit
from adgraph.workflow.template import TEMPLATE
from tests.pipeline.studies import init

MINIMAL = {
    "data": {"simulated": True},
    "tasks": {"AD-NC": ["AD", "NC"]},
    "methods": {"idgcn": None},
}


def every_method(protocol):
    return resolve(MINIMAL | {"protocol": protocol, "methods": dict.fromkeys(METHODS)})


def keys(section, prefix=""):
    for key, value in section.items():
        nested = isinstance(value, dict) and key not in ("tasks", "methods")
        yield from keys(value, f"{prefix}{key}.") if nested and value else [prefix + key]


def test_params_yaml_shows_every_key_and_method_at_its_default():
    written = YAML(typ="safe").load(TEMPLATE / "params.yaml")
    shipped, defaults = resolve(written), every_method("standard")
    assert set(keys(written)) == set(keys(SCHEMA(**MINIMAL).model_dump()))
    assert shipped.methods == defaults.methods
    own = {"tasks": True, "methods": True}
    assert shipped.params.model_dump(exclude=own) == defaults.params.model_dump(exclude=own)
    assert [t.name for t in shipped.tasks if t.experiment == "nested-cv"] == ["AD-NC", "NC-MCI"]


@pytest.mark.parametrize("name", ["idgcn", "gcn", "glcn", "agnn", "rfslda"])
def test_an_estimator_takes_the_pipelines_settings(name):
    defaults = inspect.signature(getattr(adgraph, name.upper())).parameters
    for key, values in every_method("paper").methods[name].grid.items():
        assert defaults[key].default in values


@pytest.mark.parametrize(
    ("protocol", "expected"),
    [
        ("quick", {"idgcn": 2, "gcn": 2, "glcn": 2, "agnn": 2, "rfslda": 2, "gm-gmv": 2, "svm": 2}),
        (
            "standard",
            {
                "idgcn": 8,
                "idgcn-plus": 8,
                "gcn": 4,
                "glcn": 4,
                "agnn": 4,
                "rfslda": 4,
                "gm-gmv": 16,
            },
        ),
        ("paper", {"idgcn": 392, "idgcn-l2": 392, "gcn": 9, "rfslda": 9, "gm-gmv": 150}),
    ],
)
def test_a_protocol_has_its_number_of_settings(protocol, expected):
    methods = every_method(protocol).methods
    assert {name: methods[name].size for name in expected} == expected


def test_a_written_value_wins_over_the_protocols():
    written = {
        "methods": {"idgcn": {"lambda0": 3, "hidden": [8, 16]}},
        "label_ratio": {"splits": 2},
    }
    settings = resolve(MINIMAL | written)
    grid = settings.methods["idgcn"].grid
    assert (grid["lambda0"], grid["hidden"], grid["lambda2"]) == ([3], [8, 16], [0.25, 0.5])
    assert settings.params.label_ratio.splits == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"protcol": "quick"}, "protcol is unknown. Did you mean protocol?"),
        ({"nested_cv": {"fold": None}}, "nested_cv.fold is unknown. Did you mean folds?"),
        ({"methods": {"idgnc": {}}}, "methods.idgnc is unknown. Did you mean idgcn?"),
        ({"methods": {"lasso-ct": {"lambda3": 1}}}, "methods.lasso-ct.lambda3 is unknown"),
        ({"methods": {"gcn": {"dropout": [0.5, 1]}}}, "methods.gcn.dropout is 1. .* less than 1"),
        ({"methods": {"gcn": {"patience": True}}}, "methods.gcn.patience is True"),
        ({"methods": {"svm": {"C": []}}}, "methods.svm.C is .*at least 1 item"),
        ({"tasks": {"../up": ["a", "b"]}}, "tasks.../up is '../up'"),
        ({"tasks": {"same": ["a", "a"]}}, "a value is listed twice"),
        ({"data": {"simulated": True, "aal90": "maps"}}, "set data.simulated: false"),
        ({"data": {"adni": "tables", "visit": "m24"}}, "data.adni gives baseline diagnoses"),
        ({"methods": {"own": {"estimator": "a.B", "depth": []}}}, "a setting with no value to try"),
        ({"data": {"adni": "tables"}, "desikan68": {"parcellation": "dkt"}}, "are not DKT"),
        ({"nested_cv": {"tasks": ["3class"]}}, "3class, which is no two-class or continuous task"),
        ({"experiments": ["nested_cv"]}, "experiment nested_cv is unknown. Did you mean nested-cv"),
        ({"experiments": ["nested-cv"]}, "experiments names nested-cv, but no method is for it"),
        (
            {"tasks": {"t": [*"abc"]}, "methods": {"gm-ct": {}}},
            "nested-cv has no task that its methods predict",
        ),
        ({"label_ratio": {"feature_set": "eeg"}}, "feature_set is eeg, for which data names no"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises(StudyError, match=message):
        resolve(MINIMAL | change)


def test_a_key_written_twice_is_refused(tmp_path):
    (tmp_path / "params.yaml").write_text("seed: 1\nseed: 2\n")
    with pytest.raises(StudyError, match='duplicate key "seed"'):
        load_settings(tmp_path / "params.yaml")


def test_the_papers_grid_is_cut_into_short_jobs_that_cover_every_split():
    plan = make_plan(resolve(MINIMAL | {"protocol": "paper"}))
    parts = [step for step in plan.of(Fit) if step.analysis.name == "label-ratio"]
    assert [n for step in parts for n in range(step.start, step.stop)] == list(range(80))
    assert sum(step.fits for step in parts) == 392 * 80
    assert max(step.fits * step.method.seconds_per_fit for step in plan.of(Fit)) < 180


def test_an_experiment_can_be_left_out():
    everything = MINIMAL | {"methods": dict.fromkeys(METHODS)}
    plan = make_plan(resolve(everything | {"experiments": "nested-cv"}))
    assert {step.task.experiment for step in plan.of(Fit)} == {"nested-cv"}
    assert {step.analysis.name for step in plan.of(Fit)} == {"nested-cv", "regression", "frozen"}


def test_leading_zeros_stay_in_sites_and_labels(tmp_path):
    text = (TEMPLATE / "params.yaml").read_text().replace("where: {}", "where: {site: [002, 128]}")
    (tmp_path / "params.yaml").write_text(text)
    assert load_settings(tmp_path / "params.yaml").params.cohort.where == {"site": ["002", "128"]}


def test_an_ablation_takes_what_is_written_for_its_method():
    whole = {"gamma": 0.5, "hidden": 8, "lambda2": 1.0}
    study = {"data": {"simulated": True}, "tasks": {"t": ["AD", "NC"]}}
    methods = resolve(study | {"methods": {"idgcn-np": {"hidden": 4}, "idgcn": whole}}).methods
    assert [methods["idgcn-np"].grid[name] for name in whole] == [[0.5], [4], [0.0]]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_values_that_init_writes_out_change_no_protocols_grid(tmp_path, protocol):
    written = read_params(init(tmp_path, "--demo") / "params.yaml")
    made, template = (
        resolve(each | {"protocol": protocol}).methods
        for each in (written, read_params(TEMPLATE / "params.yaml"))
    )
    assert made == template
