"""Reads params.yaml into typed settings, and says what is wrong with it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError, create_model
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from adgraph.analyses.analysis import Analysis, Task
from adgraph.analyses.catalog import ANALYSES, EXPERIMENTS
from adgraph.analyses.final import FinalSettings
from adgraph.errors import Problems, StudyError
from adgraph.methods.baselines.declared import own_estimator
from adgraph.methods.catalog import METHODS
from adgraph.methods.method import Method
from adgraph.params import HOLD_OUT, MEASURED, Needs, Params, S, as_list, distinct
from adgraph.sources import catalog as sources
from adgraph.sources.source import FeatureSet


def _schema() -> type[Params]:
    """The shared settings, with each feature set's paths and every declared section."""
    kinds = [*sources.SECTIONS, *(each.section for each in ANALYSES.values() if each.section)]
    sections = {"data": sources.AllData} | {k.key: k for k in kinds}
    fields: dict[str, Any] = {
        key: (kind, Field({}, validate_default=True)) for key, kind in sections.items()
    }
    return create_model("Params", __base__=Params, **fields)


SCHEMA = _schema()


@dataclass(frozen=True)
class Settings:
    """`params`, and what they choose. Each of the `methods` has its grid."""

    params: Params
    feature_sets: dict[str, FeatureSet]
    methods: dict[str, Method]
    analyses: list[type[Analysis]]
    tasks: list[Task]

    @property
    def needs(self) -> Needs:
        confounds = self.params.confounds
        regress = frozenset(confounds.regress)
        own = Needs(regress.union(confounds.batch) if confounds.harmonise else regress, regress)
        return reduce(or_, (analysis.needs(self.params) for analysis in self.analyses), own)


class _ZerosKept(SafeConstructor):
    """`002` is a site or a label, and not the number 2."""

    def number_or_text(self, node: Any) -> Any:
        return node.value if re.fullmatch(r"0[0-9]+", node.value) else self.construct_yaml_int(node)


_ZerosKept.add_constructor("tag:yaml.org,2002:int", _ZerosKept.number_or_text)


def load_settings(path: Path = Path("params.yaml")) -> Settings:
    return resolve(read_params(path))


def read_params(path: Path = Path("params.yaml")) -> Any:
    yaml = YAML(typ="safe")
    yaml.Constructor = _ZerosKept
    try:
        return yaml.load(path)
    except (OSError, YAMLError) as error:
        raise StudyError(f"{path} cannot be read: {error}") from None


def validated(kind: type[S], written: Any) -> S:
    try:
        protocol = written.get("protocol") if isinstance(written, dict) else None
        return kind.model_validate(written, context=protocol)
    except ValidationError as error:
        raise StudyError(*_explain(error)) from None


def resolve(written: Any) -> Settings:
    params = validated(SCHEMA, written)
    problems, sets, methods = Problems(_contradictions(params)), sources.feature_sets(params), {}
    chosen = [name for name in EXPERIMENTS if name in params.experiments] or list(EXPERIMENTS)
    tasks = []
    for name in chosen if sets else ():
        with problems.gathered():
            tasks += EXPERIMENTS[name].tasks(params, sets)
    further = {task.experiment for task in tasks if _has_further_blocks(task, sets)}
    for name in params.methods:
        with problems.gathered():
            method = _method(name, params)
            idle = () if further.intersection(method.experiments) else method.further_shares
            methods[name] = method.but(grid=method.grid | {key: [0.0] for key in idle})
    problems.stop_if_any()
    tasks = _with_methods(tasks, methods, params)
    used = {*sources.FEATURE_SETS, *(name for task in tasks for name in task.feature_sets)}
    sets = {name: each for name, each in sets.items() if name in used}
    analyses = [each for each in ANALYSES.values() if set(each.experiments) & set(chosen)]
    return Settings(params, sets, methods, analyses, tasks)


def _has_further_blocks(task: Task, sets: dict[str, FeatureSet]) -> bool:
    first, *others = task.designs
    measures = {measure.name for measure in first.measures(sets[first.feature_set].block())}
    return bool(others) or not measures or bool(measures - {"volume", "thickness"})


def _runs_on(task: Task, method: Method) -> bool:
    return task.experiment in method.experiments and method.predicting(task.kind) is not None


def _with_methods(tasks: list[Task], methods: dict[str, Method], params: Params) -> list[Task]:
    """The tasks that some method runs on. An experiment that is asked for by name must have one."""
    served = {name for method in methods.values() for name in method.experiments}
    tasks = [task for task in tasks if any(_runs_on(task, each) for each in methods.values())]
    running = {task.experiment for task in tasks}
    problems = Problems()
    named = [name for name in params.experiments if name != HOLD_OUT]
    for name in named or (() if tasks else sorted(served)):
        if name not in served:
            problems.append(f"params.yaml: experiments names {name}, but no method is for it.")
        elif name not in running:
            problems.append(
                f"params.yaml: {name} has no task that its methods predict. Graph matching and "
                "LASSO need two classes, and a time to an event needs fusion or logistic."
            )
    problems.stop_if_any()
    return tasks


def _contradictions(params: Params) -> Iterator[str]:
    yield from (f"params.yaml: {problem}" for problem in sources.contradictions(params))
    for name in params.experiments:
        if name not in (known := [*EXPERIMENTS, HOLD_OUT]):
            yield _unknown(f"the experiment {name}", name, known)
    if (primary := params.primary_method) and primary not in params.methods:
        yield f"params.yaml: primary_method is {primary}, which is not under methods."
    held = params.section(sources.HoldOut)
    if (held.where or held.cohorts) and not params.section(FinalSettings).freeze:
        yield "params.yaml: hold_out tests the final models, so set final_models.freeze: true."
    if {"label", "site", params.data.label} & set(params.confounds.regress):
        yield "params.yaml: confounds.regress may hold neither the label nor site (see harmonise)."
    if params.data.all_visits and params.data.visit:
        yield "params.yaml: data.all_visits takes every visit, so empty data.visit."
    if {"label", params.data.label} & set(params.confounds.batch):
        yield "params.yaml: confounds.batch may not hold the label."


def _method(name: str, params: Params) -> Method:
    entry = params.methods[name] or {}
    if name not in METHODS:
        if "estimator" not in entry:
            raise StudyError(
                f"{_unknown(f'methods.{name}', name, METHODS)} A method of your own needs "
                "`estimator:`, the dotted name of a scikit-learn estimator."
            )
        if [] in entry.values():
            raise StudyError(f"params.yaml: methods.{name} has a setting with no value to try.")
        return own_estimator(name, {key: as_list(value) for key, value in entry.items()})
    method, written = METHODS[name], _written(name, entry)
    if whole := method.ablation_of:  # from which it must differ in nothing else
        written = _written(whole, params.methods.get(whole) or {}) | written
    return method.tuning(params.protocol, **written)


def _written(name: str, entry: dict[str, Any]) -> dict[str, list[Any]]:
    parameters, written, problems = METHODS[name].parameters, {}, Problems()
    for key, value in entry.items():
        if key not in parameters:
            problems.append(_unknown(f"methods.{name}.{key}", key, parameters))
        elif value is not None:
            kind: Any = parameters[key].kind
            values = Annotated[list[kind], Field(min_length=1), AfterValidator(distinct)]
            try:
                written[key] = TypeAdapter(values).validate_python(as_list(value), strict=True)
            except ValidationError as error:
                problems += _explain(error, "methods", name, key)
    problems.stop_if_any()
    return written


def _explain(error: ValidationError, *within: str) -> Iterator[str]:
    for fault in error.errors():
        keys = [key for key in (*within, *fault["loc"]) if isinstance(key, str) and key[:1] != "["]
        where = ".".join(keys) or "the file"
        if fault["type"] == "extra_forbidden":
            task = next((MEASURED[key] for key in fault["loc"] if key in MEASURED), None)
            section: Any = task or SCHEMA
            for key in () if task else keys[:-1]:
                named = get_args(section)  # as the cohorts are, by the user
                section = named[-1] if named else section.model_fields[key].annotation
            yield _unknown(where, keys[-1], section.model_fields)
        elif fault["type"] == "missing":
            yield f"params.yaml: {where} is missing."
        else:
            yield f"params.yaml: {where} is {fault['input']!r}. {fault['msg']}."


def _unknown(where: str, key: str, known: Collection[str]) -> str:
    if close := get_close_matches(key, known, n=1):
        return f"params.yaml: {where} is unknown. Did you mean {close[0]}?"
    return f"params.yaml: {where} is unknown. Allowed here: {', '.join(known) or 'nothing'}."
