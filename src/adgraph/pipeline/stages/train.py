"""train: one method on some of one task's splits, in one of the analyses."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from adgraph.analyses.fitting import inductive as nested_cv
from adgraph.analyses.fitting import transductive as label_ratio
from adgraph.analyses.fitting.preparation import Conditions
from adgraph.analyses.fitting.result import Cost, Outcome, cost_of
from adgraph.analyses.fitting.tuning import Method, NotApplicable, log_softmax
from adgraph.data.confounds import Confounds
from adgraph.data.dataset import Task
from adgraph.data.dataset_files import read_partitions, read_task
from adgraph.data.splits import Partition
from adgraph.files import read_json, write_json, write_tsv
from adgraph.methods.interface import Compute, Graph, Setting
from adgraph.pipeline.stages.graph import read_graph
from adgraph.progress import Progress
from adgraph.scoring.metrics import classification_metrics

Tables = Iterator[tuple[str, pd.DataFrame]]
"""Rows for the named tables, as they are made."""


@dataclass(frozen=True)
class Training:
    spec: dict[str, Any]
    method: Method
    task: Task
    conditions: Conditions
    compute: Compute
    out: Path

    def partitions(self) -> dict[int, Partition]:
        numbered = list(enumerate(read_partitions(Path(self.spec["splits_file"]))))
        return dict(numbered[slice(*self.spec["range"])])

    def graph(self) -> Graph | None:
        return read_graph(Path(self.spec["graph"])) if self.spec.get("graph") else None


def run(spec: dict[str, Any], out: Path) -> None:
    method = Method(**spec["method"])
    confounds = Confounds(**spec["conditions"]["confounds"])
    conditions = Conditions(**spec["conditions"] | {"confounds": confounds})
    compute = Compute(
        **spec["compute"], progress=Progress(spec["title"], "fits", spec["fits"]).advance
    )
    try:
        task = method.view(read_task(Path(spec["task"])))
        rows = list(
            _ANALYSES[spec["analysis"]](Training(spec, method, task, conditions, compute, out))
        )
    except NotApplicable as reason:
        logging.getLogger("adgraph").info(f"{spec['title']} is left out: {reason}")
        write_json({"reason": str(reason)}, out / "left_out.json")
        return
    for name in {name for name, _ in rows}:
        write_tsv(pd.concat(frame for of, frame in rows if of == name), out / f"{name}.tsv")


def _fit_label_ratio(
    job: Training, settings: Sequence[Setting]
) -> Iterator[tuple[int, label_ratio.SplitFits]]:
    partitions = job.partitions()
    fitted = label_ratio.fit_splits(
        job.method,
        settings,
        job.task,
        list(partitions.values()),
        job.conditions,
        job.graph(),
        job.compute,
    )
    return zip(partitions, fitted, strict=True)


def _label_ratio(job: Training) -> Tables:
    top = job.spec["top"]
    for number, fitted in _fit_label_ratio(job, job.method.settings):
        outcome = label_ratio.choose(job.method, fitted, top)
        if job.spec["ranker"]:
            outcome = label_ratio.with_top_region_accuracy(outcome, fitted, job.task.labels, top)
        yield from _outcome_tables(job, number, fitted.partition, outcome)


def _sensitivity(job: Training) -> Tables:
    varied = [(name, value) for name, values in job.spec["vary"].items() for value in values]
    settings = [{**job.method.settings[0], name: value} for name, value in varied]
    for number, fitted in _fit_label_ratio(job, settings):
        test = fitted.partition.test
        yield "splits", _split_row(job, number, fitted.partition, cost_of(fitted.fits, fitted.row))
        rows = [
            {"split": number, "parameter": name, "value": value}
            | classification_metrics(job.task.labels[test], scores[test])
            for (name, value), scores in zip(varied, fitted.fits.scores[fitted.row], strict=True)
        ]
        yield "sensitivity", pd.DataFrame(rows)


def _nested_cv(job: Training) -> Tables:
    for number, partition in job.partitions().items():
        outcome = nested_cv.evaluate(job.method, job.task, partition, job.conditions, job.compute)
        yield from _outcome_tables(job, number, partition, outcome)


def _regression(job: Training) -> Tables:
    given = job.task.covariates.filter(job.spec["scores"]).dropna(axis=1, how="all")
    if given.columns.empty:
        raise NotApplicable(f"the participants table has no {' or '.join(job.spec['scores'])}")
    for score, values in given.items():
        conditions = replace(job.conditions, clinical=[str(score)])
        known = values.notna().to_numpy()
        for number, whole in job.partitions().items():
            partition = replace(whole, train=whole.train & known, test=whole.test & known)
            if min(job.task.take(partition.train).class_sizes().values()) < 2:
                raise NotApplicable(f"too few subjects of one class have a value of {score}")
            outcome = nested_cv.evaluate(job.method, job.task, partition, conditions, job.compute)
            yield "splits", _split_row(job, number, partition, outcome.cost, outcome)
            truth = values[partition.test]
            columns = {"participant_id": truth.index, "truth": truth.to_numpy()}
            rows = {"split": number, "score": score, **columns, "prediction": outcome.scores[:, 0]}
            yield "predictions", pd.DataFrame(rows)


def _permutation(job: Training) -> Tables:
    for number in range(*job.spec["range"]):
        score, cost = nested_cv.permuted_score(
            job.method,
            job.task,
            number,
            **job.spec["folds"],
            conditions=job.conditions,
            compute=job.compute,
        )
        yield "splits", pd.DataFrame([{"split": number, **vars(cost)}])
        yield "permutations", pd.DataFrame([{"permutation": number, "balanced_accuracy": score}])


def _frozen(job: Training) -> Tables:
    # Imported here, so that the experiments' results do not depend on these modules.
    from adgraph.analyses.fitting.frozen import freeze
    from adgraph.analyses.fitting.model_files import save_model
    from adgraph.data.identity import match_key

    frozen, validation, cost = freeze(
        job.method, job.task, **job.spec["folds"], conditions=job.conditions, compute=job.compute
    )
    head_sizes = job.task.covariates.get("head_size", pd.Series()).dropna()
    learned = {
        "module": job.method.module,
        "classes": job.task.classes,
        "features": list(job.task.features.columns),
        "validation": validation,
        "training_people": sorted(map(match_key, job.task.features.index)),
        "usual_head_size": head_sizes.median() if len(head_sizes) else None,
        **read_json(Path(job.spec["task"], "task.json"))["source"],
    }
    save_model(frozen, job.spec["description"] | learned, job.out)
    yield "splits", pd.DataFrame([{"split": 0, **vars(cost)}])


_ANALYSES = {
    "label-ratio": _label_ratio,
    "sensitivity": _sensitivity,
    "nested-cv": _nested_cv,
    "leave-site-out": _nested_cv,
    "regression": _regression,
    "permutation": _permutation,
    "frozen": _frozen,
}


def _outcome_tables(job: Training, number: int, partition: Partition, outcome: Outcome) -> Tables:
    yield "splits", _split_row(job, number, partition, outcome.cost, outcome)
    if outcome.importance is not None and job.method.inputs != "demographics":
        importance = pd.DataFrame(outcome.importance[None], columns=job.task.features.columns)
        importance.insert(0, "split", number)
        yield "importance", importance
    if job.method.output != "ranking":
        classes, scores = np.array(job.task.classes), outcome.scores.astype(float)
        shown = np.exp(log_softmax(scores)) if job.method.has_probabilities else scores
        rows = {
            "split": number,
            "participant_id": job.task.features.index[partition.test],
            "truth": classes[job.task.labels[partition.test]],
            "prediction": classes[scores.argmax(axis=1)],
        }
        by_class = {f"score_{name}": column for name, column in zip(classes, shown.T, strict=True)}
        yield "predictions", pd.DataFrame(rows | by_class)


def _split_row(
    job: Training, number: int, partition: Partition, cost: Cost, outcome: Outcome | None = None
) -> pd.DataFrame:
    row = {
        "split": number,
        "label_ratio": partition.label_ratio,
        "repeat": partition.repeat,
        "held_out_site": partition.held_out_site,
        "n_train": partition.train.sum(),
        "n_test": partition.test.sum(),
        **vars(cost),
    }
    if outcome:
        tuned = [name for name, values in job.method.grid.items() if len(values) > 1]
        setting = json.dumps({name: outcome.setting[name] for name in tuned})
        row |= {"setting": setting, **outcome.diagnostics}
    return pd.DataFrame([row])
