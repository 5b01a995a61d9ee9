"""Finds the saved model to predict with."""

from contextlib import chdir
from pathlib import Path

from adgraph.analyses.final import Final
from adgraph.analyses.fitting.model_files import Description, read_description
from adgraph.errors import StudyError
from adgraph.files import read_json
from adgraph.methods.fusion.declared import FUSION
from adgraph.params import Data
from adgraph.pipeline.first_receipts import with_former_defaults
from adgraph.pipeline.folder import require_study
from adgraph.pipeline.hashes import Hashes
from adgraph.pipeline.plan import Plan, make_plan
from adgraph.pipeline.receipts import read_receipt, why_outdated
from adgraph.pipeline.settings import load_settings, read_params, resolve
from adgraph.pipeline.stages.extract import Read
from adgraph.pipeline.stages.subset import Join, Prepare
from adgraph.pipeline.stages.train import Fit
from adgraph.pipeline.step import SUMMARY
from adgraph.prediction.saved import feature_sets_of
from adgraph.sources.catalog import IN_ADNI


def choose_model(folder: Path, task: str, method: str | None, inputs: Data) -> Path:
    """Of the models for this task and these features, the primary method's, or else the best.

    That has the lowest out-of-fold loss. Losses on different features or people cannot be compared.
    So it must use as many of the `inputs` as any model does, need as few others, and then have the
    largest cohort.
    """
    saved = [folder] if (folder / "model.json").exists() else current_models(folder)
    if not saved:
        raise StudyError(
            f"{folder} has no final models: see final_models and methods in params.yaml."
        )
    models = {path: read_description(path) for path in saved}
    for key, allowed, what in (
        ("task", [task], f"the task {task}"),
        ("method", [method] if method else None, f"the method {method}"),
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

    def suitability(model: Description) -> tuple[int, int, int, list[str]]:
        given = sum(bool(kind.paths(inputs)) for kind in feature_sets_of(model.readers).values())
        given += bool(inputs.adni and IN_ADNI in model.readers and not inputs.paths(IN_ADNI))
        return given, given - len(model.readers), model.people, list(model.readers)

    best = max(map(suitability, models.values()))
    if not best[0]:
        there = sorted({name for model in models.values() for name in model.readers})
        raise StudyError(
            f"{folder} has no final model for these features, only for {', '.join(there)}."
        )
    own = (path for path, model in models.items() if suitability(model) == best)
    named = read_params(folder / "params.yaml").get("primary_method") if saved != [folder] else None
    primary = named or FUSION.name
    return min(own, key=lambda path: (models[path].method != primary, models[path].loss))


def is_of_first_release(study: Path) -> bool:
    receipt = study / SUMMARY / "receipt.json"
    return receipt.exists() and "spec" in read_json(receipt)


def current_models(study: Path) -> list[Path]:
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
    return [folder for folder in folders if (folder / "model.json").exists()]


def _frozen(plan: Plan) -> list[Fit]:
    return [step for step in plan.of(Fit) if isinstance(step.analysis, Final)]
