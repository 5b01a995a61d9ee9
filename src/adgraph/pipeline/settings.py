"""Reads params.yaml, and fills in what it leaves to the protocol."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from adgraph.errors import StudyError
from adgraph.methods.catalog import PRESETS, SENSITIVITY, Preset, classifier_preset
from adgraph.params import Params, as_list, distinct

Grid = dict[str, list[Any]]

_SPLITS: dict[str, dict[str, dict[str, Any]]] = {
    "quick": {
        "label_ratio": {"ratios": [0.1, 0.4], "splits": 3},
        "nested_cv": {"repeats": 1, "folds": 5},
        "final_models": {"folds": 3},
    },
    "papers": {
        "label_ratio": {"ratios": [0.1, 0.2, 0.3, 0.4], "splits": 20},
        "nested_cv": {"repeats": 10, "folds": 10},
        "final_models": {"folds": 5},
    },
}
_LABEL_RATIO_ONLY = ("AD-MCI", "MCIn-MCIp")


@dataclass(frozen=True)
class Settings:
    """`params` with nothing left to the protocol, and each method's preset and grid."""

    params: Params
    feature_sets: list[str]
    methods: dict[str, tuple[Preset, Grid]]


class _ZerosKept(SafeConstructor):
    """`002` is a site or a label, and not the number 2."""

    def number_or_text(self, node: Any) -> Any:
        return node.value if re.fullmatch(r"0[0-9]+", node.value) else self.construct_yaml_int(node)


_ZerosKept.add_constructor("tag:yaml.org,2002:int", _ZerosKept.number_or_text)


def load_settings(path: Path = Path("params.yaml")) -> Settings:
    yaml = YAML(typ="safe")
    yaml.Constructor = _ZerosKept
    try:
        written = yaml.load(path)
    except (OSError, YAMLError) as error:
        raise StudyError(f"{path} cannot be read: {error}") from None
    return resolve(written)


def resolve(written: Any) -> Settings:
    try:
        params = Params.model_validate(written)
    except ValidationError as error:
        raise StudyError(*_explain(error)) from None
    methods, problems = {}, list(_contradictions(params))
    for name, entry in params.methods.items():
        try:
            methods[name] = _method(name, entry or {}, params)
        except StudyError as error:
            problems += error.problems
    if problems:
        raise StudyError(*problems)
    _fill_in(params)
    return Settings(params, _feature_sets(params), methods)


def _feature_sets(params: Params) -> list[str]:
    data, simulation = params.data, params.simulation
    given = {
        "aal90": sum(simulation.maps.values()) if data.simulated else data.aal90,
        "desikan68": sum(simulation.freesurfer.values())
        if data.simulated
        else data.desikan68 or data.adni,
    }
    return [name for name, present in given.items() if present]


def _fill_in(params: Params) -> None:
    def default(section: Any, values: Mapping[str, Any]) -> None:
        for key, value in values.items():
            if getattr(section, key) is None:
                setattr(section, key, value)

    for name, values in _SPLITS["quick" if params.protocol == "quick" else "papers"].items():
        default(getattr(params, name), values)
    sets = _feature_sets(params)
    for section, preferred in ((params.label_ratio, sets[0]), (params.nested_cv, sets[-1])):
        default(section, {"feature_set": preferred})
        default(section, {"head_size_correction": section.feature_set == "desikan68"})
    varied = {name: each.values(params.protocol) for name, each in SENSITIVITY.items()}
    default(params.label_ratio.sensitivity, varied)
    pairs = [name for name, classes in params.tasks.items() if len(classes) == 2]
    skipped = _LABEL_RATIO_ONLY if params.cohort.standard_labels else ()
    default(params.nested_cv, {"tasks": [name for name in pairs if name not in skipped] or pairs})


def _contradictions(params: Params) -> Iterator[str]:
    data, sets = params.data, _feature_sets(params)
    if data.simulated and (data.participants or data.adni or data.aal90 or data.desikan68):
        yield "params.yaml: data names input files, so set data.simulated: false."
    if not data.simulated and bool(data.participants) == bool(data.adni):
        yield "params.yaml: give one of data.participants and data.adni."
    if data.adni and data.desikan68:
        yield "params.yaml: data.adni holds the Desikan-68 features, so empty data.desikan68."
    if data.adni and (data.visit or data.columns or data.label != "diagnosis"):
        yield "params.yaml: data.adni gives baseline diagnoses: drop data.visit, columns and label."
    if data.adni and params.desikan68.parcellation != "desikan":
        yield "params.yaml: ADNI's tables are not DKT. Set desikan68.parcellation: desikan."
    if not sets:
        yield "params.yaml: there are no features. Give data.aal90 or data.desikan68."
    for name in ("label_ratio", "nested_cv"):
        if (chosen := getattr(params, name).feature_set) and chosen not in sets:
            yield f"params.yaml: {name}.feature_set is {chosen}, for which data names no input."
    for task in params.nested_cv.tasks or []:
        if len(params.tasks.get(task, [])) != 2:
            yield f"params.yaml: nested_cv.tasks names {task}, which is no two-class task in tasks."
    if (
        params.nested_cv.thickness_scale == "own"
        and (params.nested_cv.feature_set or [*sets[-1:], ""][0]) == "aal90"
    ):
        yield "params.yaml: nested_cv.thickness_scale: own needs Desikan-68 features."
    if {"label", "site", data.label} & set(params.confounds.regress):
        yield "params.yaml: confounds.regress may hold neither the label nor site (see harmonise)."


def _method(name: str, entry: dict[str, Any], params: Params) -> tuple[Preset, Grid]:
    if name not in PRESETS:
        if "estimator" not in entry:
            raise StudyError(
                f"{_unknown(f'methods.{name}', name, PRESETS)} A method of your own needs "
                "`estimator:`, the dotted name of a scikit-learn classifier."
            )
        if [] in entry.values():
            raise StudyError(f"params.yaml: methods.{name} has a setting with no value to try.")
        return classifier_preset(name), {key: as_list(value) for key, value in entry.items()}

    preset = PRESETS[name]
    problems = [
        _unknown(f"methods.{name}.{key}", key, preset.tunable)
        for key in entry
        if key not in preset.tunable
    ]
    grid = {key: [value] for key, value in preset.fixed.items()}
    for key, hyperparameter in preset.tunable.items():
        grid[key] = hyperparameter.values(params.protocol)
        if entry.get(key) is not None:
            kind: Any = hyperparameter.kind
            values = Annotated[list[kind], Field(min_length=1), AfterValidator(distinct)]
            try:
                grid[key] = TypeAdapter(values).validate_python(as_list(entry[key]), strict=True)
            except ValidationError as error:
                problems += _explain(error, "methods", name, key)
    if problems:
        raise StudyError(*problems)
    if "beta_subcortical" in grid and not params.desikan68.subcortical:
        grid["beta_subcortical"] = [0.0]
    return preset, grid


def _explain(error: ValidationError, *within: str) -> Iterator[str]:
    for fault in error.errors():
        keys = [key for key in (*within, *fault["loc"]) if isinstance(key, str) and key != "[key]"]
        where = ".".join(keys) or "the file"
        if fault["type"] == "extra_forbidden":
            section: Any = Params
            for key in keys[:-1]:
                section = section.model_fields[key].annotation
            yield _unknown(where, keys[-1], section.model_fields)
        elif fault["type"] == "missing":
            yield f"params.yaml: {where} is missing."
        else:
            yield f"params.yaml: {where} is {fault['input']!r}. {fault['msg']}."


def _unknown(where: str, key: str, known: Collection[str]) -> str:
    if close := get_close_matches(key, known, n=1):
        return f"params.yaml: {where} is unknown. Did you mean {close[0]}?"
    return f"params.yaml: {where} is unknown. Allowed here: {', '.join(known) or 'nothing'}."
