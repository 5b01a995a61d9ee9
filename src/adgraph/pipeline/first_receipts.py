"""Receipts of the first release, which have a `spec` in place of `settings`.

They must still vouch for a study's final models, and for features whose scans are not at hand.
"""

from functools import reduce
from typing import Any

from adgraph.pipeline.step import Step

_MOVED = {key: f"layout.{key}" for key in ("parcellation", "subcortical", "thickness_sd")} | {
    "visit": "conventions.visit"
}
# The settings that there were not yet, with the values that stand for what was done.
_SINCE: dict[str, Any] = {
    "id_pattern": None,
    "headers": {},
    "codes": {},
    "missing_values": [],
    "batch": ["site"],
    "all_visits": False,
    "outcomes": {},
    "held_out": {},
    "controls": [],
    "predictors": {"leave_out": [], "allow": [], "mri": []},
}
_FORMER_IDGCN: dict[str, list[float]] = {"edge_sign": [1], "alpha_start": [0.01]}
_USERS_KEYS = ("columns", "rename", "where", "classes")
_SELECTION = ("standard_labels", "rename", "where", "leave_out", "max_loss")


def with_former_defaults(written: dict[str, Any]) -> dict[str, Any]:
    """Valid contents of params.yaml, with what they leave empty as the first release filled it."""

    def filled(section: dict[str, Any] | None, defaults: dict[str, Any]) -> dict[str, Any]:
        return defaults | {
            key: value for key, value in (section or {}).items() if value is not None
        }

    idgcn = _FORMER_IDGCN | {"gamma": [0.01], "weight_decay": [1e-4]}
    if written.get("protocol") in (None, "standard"):
        idgcn["lambda1"] = [0.001, 0.01]
    methods = dict(written["methods"])
    if "idgcn" in methods:
        methods["idgcn"] = filled(methods["idgcn"], idgcn)
    return filled(written, {"class_weights": False}) | {"methods": methods}


def agrees(spec: dict[str, Any], settings: dict[str, Any]) -> bool:
    """Whether each setting that bears on features or final models still has its recorded value."""
    recorded, settings = _recorded(spec), _with_one_feature_set(settings)
    try:
        now = {path: reduce(dict.__getitem__, path.split("."), settings) for path in recorded}
    except KeyError:
        return False
    return bool(recorded) and now == recorded and _as_it_was(settings)


def _with_one_feature_set(settings: dict[str, Any]) -> dict[str, Any]:
    """A task or a recipe that has just one, with its design and reader where they were then."""
    settings = {
        k: _with_one_feature_set(v) if isinstance(v, dict) else v for k, v in settings.items()
    }
    if len(designs := settings.get("designs", ())) == 1:
        name = designs[0]["feature_set"]
        reader = settings.get("readers", {}).get(name, [None, None])[1]
        settings |= {"design": designs[0], "feature_set": name, "reader": reader}
    return settings


def _as_it_was(settings: Any) -> bool:
    return not isinstance(settings, dict) or all(
        value == _SINCE[key] if key in _SINCE else key in _USERS_KEYS or _as_it_was(value)
        for key, value in settings.items()
    )


def inputs(step: Step) -> list[str]:
    """Those that the step had then."""
    since: tuple[str, ...] = (
        "/blocks.json",
        "/keys.tsv",
        "/controls",
        "_software.tsv",
        "_dates.tsv",
        "_longitudinal.tsv",
    )
    if "/tasks/" in step.folder:
        since += ("_visits.tsv", "_excluded.tsv")
    return [path for path in step.inputs if not path.endswith(since)]


def _recorded(spec: dict[str, Any]) -> dict[str, Any]:
    """By their paths in today's settings."""
    if "source" in spec:
        source = {_MOVED.get(key, key): value for key, value in spec["options"].items()}
        source |= {
            k if k == "at_entry" else f"options.{k}": v for k, v in spec.get("adni", {}).items()
        }
        source["paths"] = spec["paths"]
        if "simulation" in spec:
            return _under("source.reader", source) | {"source.simulator": spec["simulation"]}
        return _under("source", source)
    if "registry" in spec:
        rules = {key: spec[key] for key in ("classes", "needed", "registry", "use_head_size")}
        return _under("rules", rules) | _under("rules.selection", {k: spec[k] for k in _SELECTION})
    if "design" in spec:
        task = {"classes": spec["classes"]} | _under("design", spec["design"])
        return (
            _under("task", task)
            | _under("confounds", spec["confounds"])
            | {"standard_labels": spec["standard_labels"]}
        )
    if spec.get("analysis") == "frozen":
        recipe = spec["description"] | _under("design", spec["description"]["design"])
        del recipe["design"], recipe["method_label"]
        final = spec["folds"] | _under("recipe", recipe)
        conditions = _under("conditions", spec["conditions"])
        conditions |= _under("conditions.confounds", conditions.pop("conditions.confounds"))
        grid = spec["method"]["grid"] | (_FORMER_IDGCN if recipe["method"] == "idgcn" else {})
        return _under("analysis", final) | conditions | {"method.grid": grid}
    return {}


def _under(parent: str, values: dict[str, Any]) -> dict[str, Any]:
    return {f"{parent}.{key}": value for key, value in values.items()}
