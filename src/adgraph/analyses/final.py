"""Final models, which `adgraph predict` applies to new subjects."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from adgraph.analyses.analysis import Analysis, Conditions, Summary, Tables, Task, Work
from adgraph.analyses.fitting.coefficients import coefficients
from adgraph.analyses.fitting.frozen import freeze
from adgraph.analyses.fitting.model_files import (
    Controls,
    Description,
    Recipe,
    read_description,
    save_model,
)
from adgraph.analyses.fitting.tuning import subject_weights
from adgraph.analyses.label_ratio import LabelRatio, LabelRatioSettings
from adgraph.analyses.nested_cv import NestedCv, NestedCvSettings
from adgraph.analyses.training import Training
from adgraph.data.dataset import Dataset
from adgraph.data.stored import read_dataset
from adgraph.files import read_json
from adgraph.methods.method import MULTIMODAL, Method
from adgraph.params import Folds, Params, Section, Words

if TYPE_CHECKING:
    from adgraph.scoring.finished_runs import FinishedRun


_WITH_INTERVALS = ("balanced_accuracy", "auc", "brier", "log_loss", "mae", "rmse", "r2", "c_index")


class FinalSettings(Section):
    key = "final_models"
    quick: ClassVar = {"folds": 3}

    freeze: bool = True
    folds: Folds = 5
    controls: Words = Field(default=[])


@dataclass(frozen=True)
class Final(Analysis):
    name = "frozen"
    title = "Final models"
    experiments = (LabelRatio.name, NestedCv.name, MULTIMODAL)
    section = FinalSettings
    tables: ClassVar = {
        name: "experiment task method balanced_accuracy auc brier log_loss calibration_error "
        "mae rmse r2 c_index "
        + " ".join(f"{metric}_ci_low {metric}_ci_high" for metric in _WITH_INTERVALS),
        "coefficients": "experiment task method positive feature coefficient mean sd",
    }

    folds: int
    seed: int
    recipe: Recipe

    @classmethod
    def plan(cls, params: Params, task: Task, method: Method) -> Work | None:
        from adgraph.sources.catalog import feature_sets  # here, so that no fit depends on a reader

        own, nested = params.section(FinalSettings), params.section(NestedCvSettings)
        if not (own.freeze and method.frozen):
            return None
        sets = feature_sets(params)
        recipe = Recipe(
            method=method.name,
            method_label=method.label,
            experiment=task.experiment,
            task=task.name,
            designs=task.designs,
            measured=task.measured,
            readers={n: (sets[n].key, sets[n].model_dump()) for n in task.feature_sets},
            **params.model_dump(include={"adni"}),
            **params.data.model_dump(include=set(Recipe.model_fields) - {"adni"}),
            **params.cohort.model_dump(include={"standard_labels", "rename", "window_days"}),
        )
        conditions = Conditions.of(
            params,
            method,
            inner_folds=nested.inner_folds,
            clinical=nested.clinical_targets,
            neighbours=params.section(LabelRatioSettings).neighbours,
        )
        analysis, fits = (
            cls(own.folds, params.seed, recipe),
            (own.folds + 1) * method.fits(nested.inner_folds),
        )
        return Work(analysis, method, conditions, range(1), fits, folder=task.experiment)

    def run(self, job: Training) -> Tables:
        dataset = job.dataset
        controls = read_dataset(job.task.controls).select(dataset.features.columns)
        frozen, validation, cost = freeze(
            job.method, dataset, self.folds, self.seed, job.conditions, job.compute, controls
        )
        weights = subject_weights(dataset, job.conditions.class_weights)
        shares = (np.bincount(dataset.outcome.labels, weights) / len(dataset)).round(12)
        head_sizes = dataset.covariates.get("head_size", pd.Series()).dropna()
        description = Description(
            **dict(self.recipe),
            module=job.method.module.rpartition(".")[2],
            classes=job.task.classes,
            features=list(dataset.features.columns),
            blocks=dataset.blocks,
            validation=validation,
            horizons=dataset.outcome.horizons.tolist(),
            people=dataset.people.max() + 1,
            class_shares=dict(zip(job.task.classes, shares, strict=False)) or None,
            controls=_described(controls),
            software=sorted(set(dataset.covariates.get("software", pd.Series()).dropna())),
            usual_head_size=head_sizes.median() if len(head_sizes) else None,
            **read_json(f"{job.task.folder}/task.json")["source"],
        )
        save_model(frozen, description, job.out)
        yield "splits", pd.DataFrame([{"split": 0, **vars(cost)}])
        if not job.method.transductive:
            yield "coefficients", coefficients(frozen, dataset)

    def inputs(self, task: Task) -> list[str]:
        return [task.controls]

    @classmethod
    def summarise(cls, run: "FinishedRun", top: int) -> Summary:
        validation = read_description(run.folders[0]).validation
        key = run.key | {"experiment": run.task.experiment}
        weights: list[Any] = run.tables.get("coefficients", pd.DataFrame()).to_dict("records")
        return {cls.name: [key | validation], "coefficients": [key | row for row in weights]}


def _described(controls: Dataset) -> Controls:
    ages = controls.covariates.get("age", pd.Series()).dropna()
    span = (int(np.floor(ages.min())), int(np.ceil(ages.max()))) if len(ages) else None
    return Controls(label=controls.outcome.names[0], people=len(controls), ages=span)
