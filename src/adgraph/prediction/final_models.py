"""Finds the saved model to predict with."""

from collections.abc import Collection
from contextlib import chdir
from pathlib import Path

from adgraph.analyses.final import Final
from adgraph.analyses.fitting.model_files import read_description
from adgraph.errors import StudyError
from adgraph.pipeline.first_receipts import with_former_defaults
from adgraph.pipeline.folder import require_study
from adgraph.pipeline.hashes import Hashes
from adgraph.pipeline.plan import Plan, make_plan
from adgraph.pipeline.receipts import read_receipt, why_outdated
from adgraph.pipeline.settings import load_settings, read_params, resolve
from adgraph.pipeline.stages.extract import Read
from adgraph.pipeline.stages.subset import Join, Prepare
from adgraph.pipeline.stages.train import Fit


def choose_model(
    folder: Path, task: str, method: str | None, feature_sets: Collection[str]
) -> Path:
    """Of the models for this task and these features, that with the lowest out-of-fold log loss.

    Losses of different cohorts cannot be compared, so the largest cohort's feature set is taken.
    """
    saved = [folder] if (folder / "model.json").exists() else _current_models(folder)
    models = {path: read_description(path) for path in saved}
    for key, allowed, what in (
        ("task", [task], f"the task {task}"),
        ("method", [method] if method else None, f"the method {method}"),
        ("feature_set", feature_sets, f"{' or '.join(feature_sets)} features"),
    ):
        there = sorted({getattr(model, key) for model in models.values()})
        models = {
            path: model
            for path, model in models.items()
            if not allowed or getattr(model, key) in allowed
        }
        if not models:
            raise StudyError(
                f"{folder} has no final model for {what}, only for {', '.join(there)}."
            )
    largest = max(models.values(), key=lambda model: (model.people, model.feature_set)).feature_set
    own = (path for path, model in models.items() if model.feature_set == largest)
    return min(own, key=lambda path: models[path].validation["log_loss"])


def _current_models(study: Path) -> list[Path]:
    """Models must match the study's settings and data. They need not match the installed code."""
    require_study(study)
    with chdir(study):
        plan, hashes = make_plan(load_settings()), Hashes()
        if any("spec" in read_receipt(step) for step in _frozen(plan)):
            plan = make_plan(resolve(with_former_defaults(read_params())))
        frozen = _frozen(plan)
        for step in (*plan.of(Read), *plan.of(Join), *plan.of(Prepare), *frozen):
            if reason := why_outdated(step, hashes, any_code=True):
                raise StudyError(
                    f"{study / step.folder} is outdated: {reason}. Run `adgraph run` first, or "
                    "give a model's own folder under results/fits/frozen to use it as it is."
                )
    folders = [study / step.folder for step in frozen]
    if models := [folder for folder in folders if (folder / "model.json").exists()]:
        return models
    raise StudyError(f"{study} has no final models: see final_models and methods in params.yaml.")


def _frozen(plan: Plan) -> list[Fit]:
    return [step for step in plan.of(Fit) if isinstance(step.analysis, Final)]
