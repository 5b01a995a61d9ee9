"""What each block adds: fusion is fitted anew with and without it, on the multimodal splits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from adgraph.analyses.analysis import Analysis, Summary, Tables, Task, Work
from adgraph.analyses.fitting.preparation import fit_preparation, plain_data
from adgraph.analyses.fitting.result import Cost
from adgraph.analyses.fitting.tuning import make_split
from adgraph.analyses.multimodal import Multimodal
from adgraph.analyses.training import Training
from adgraph.data.dataset import Dataset
from adgraph.data.outcome import Classes, Events
from adgraph.data.splits import Partition
from adgraph.data.visits import person_weights
from adgraph.gaps import Filling, scaling
from adgraph.methods.fusion.declared import FUSION
from adgraph.methods.interface import Compute, Floats, State
from adgraph.methods.method import Method
from adgraph.params import Params
from adgraph.rows import person_of

if TYPE_CHECKING:
    from adgraph.scoring.finished_runs import FinishedRun

MRI = "mri"
# No block of a user's can have a space in its name.
_DEMOGRAPHICS = {"age": "age and sex", "sex": "age and sex", "site": "the site"}
_USUAL_MODELS = 12


class Models(NamedTuple):
    """The blocks of each model that is compared, for one row of the table."""

    alone: frozenset[str]
    without: frozenset[str]
    whole: frozenset[str]
    demographics: frozenset[str]
    with_demographics: frozenset[str]


@dataclass(frozen=True)
class AddedValue(Analysis):
    name = "blocks"
    title = "What each block adds"
    experiments = Multimodal.experiments
    tables: ClassVar = {
        name: "task block people metric alone without added ci_low ci_high weight "
        "demographics beyond_demographics beyond_ci_low beyond_ci_high "
        "alone_ci_low alone_ci_high without_ci_low without_ci_high"
    }

    @classmethod
    def plan(cls, params: Params, task: Task, method: Method) -> Work | None:
        if method.name != FUSION.name:
            return None
        return replace(Multimodal.plan(params, task, method), analysis=cls(), fits=_USUAL_MODELS)

    def run(self, job: Training) -> Tables:
        """Each model fills gaps from its own blocks, so that none learns of one that it lacks."""
        dataset, models = job.dataset, _numbered(comparisons(job.dataset))
        people, kinds = demographics(dataset)
        blocks = np.array([column.measure.block_name for column in dataset.columns] + kinds)
        for number, partition in job.partitions.items():
            preparation = fit_preparation(dataset.take(partition.train), job.conditions.confounds)
            mean, sd = scaling(
                known := people[partition.train],
                known,
                person_weights(dataset.people[partition.train]),
            )
            z_scores = preparation.z_scores(dataset.features, dataset.covariates)
            z_scores, weights, tables = np.hstack([z_scores, (people - mean) / sd]), {}, []
            for used, model in models.items():
                own = np.isin(blocks, list(used))
                scores, state = _fit(job, partition, z_scores[:, own], blocks[own])
                tables.append(job.predictions(number, scores, logits=True).assign(model=model))
                if state and used == {part.name for part in dataset.parts}:
                    weights = dict(zip(sorted(used), state["shares"], strict=True))
            row = job.split_row(number, partition, Cost(len(models)))
            yield "splits", row.assign(**{f"weight {name}": x for name, x in weights.items()})
            yield "predictions", pd.concat(tables)
            job.compute.progress(_USUAL_MODELS)

    @classmethod
    def summarise(cls, run: "FinishedRun", top: int) -> Summary:
        return {cls.name: _rows(run)}


def comparisons(dataset: Dataset) -> dict[str, Models]:
    """For each block, and for all those from MRI together."""
    rows = {part.name: frozenset([part.name]) for part in dataset.parts}
    whole, people = frozenset(rows), frozenset(demographics(dataset)[1])
    if mri := frozenset(part.name for part in dataset.parts if part.mri):
        rows[MRI] = mri
    return {
        name: Models(own, whole - own, whole, people, own | people) for name, own in rows.items()
    }


def demographics(dataset: Dataset) -> tuple[Floats, list[str]]:
    """Age, sex and site as features, as far as they are known; and each feature's block."""
    features, blocks = [np.empty((len(dataset), 0))], []
    for name, values in dataset.covariates.filter(list(_DEMOGRAPHICS)).items():
        if values.nunique() > 1:
            coded = pd.get_dummies(values.to_frame()).astype(float).where(values.notna(), axis=0)
            features.append(coded.to_numpy())
            blocks += [_DEMOGRAPHICS[str(name)]] * coded.shape[1]
    return np.hstack(features), blocks


def _numbered(rows: dict[str, Models]) -> dict[frozenset[str], int]:
    distinct = dict.fromkeys(model for models in rows.values() for model in models)
    return {model: number for number, model in enumerate(distinct)}


def _fit(
    job: Training, partition: Partition, z_scores: Floats, blocks: Any
) -> tuple[Floats, State | None]:
    """The test subjects' scores, from those with any of these features. Without any, all tie."""
    dataset, outcome = job.dataset, job.dataset.outcome
    train = partition.train & ~np.isnan(z_scores).all(axis=1)
    sizes = [
        len(set(dataset.people[train & (outcome.labels == k)])) for k in range(len(outcome.names))
    ]
    if (sizes[0] if isinstance(outcome, Events) else min(sizes)) < 2:
        usual = (
            0 if isinstance(outcome, Classes | Events) else outcome.values[partition.train].mean()
        )
        return np.full((partition.test.sum(), len(outcome.names)), usual), None
    filling = Filling(z_scores[train], person_weights(dataset.people[train]))
    data = replace(plain_data(dataset, filling.apply(z_scores)), types=blocks)
    split = make_split(dataset, train, train & False, 0, job.conditions.class_weights)
    middle = job.method.settings[job.method.size // 2]
    fits = job.method.model.fit_grid(data, [split], [middle], Compute(keep_state=True))
    return fits.scores[0, 0, partition.test], fits.states[0][0] if fits.states else None


def _rows(run: "FinishedRun") -> Iterator[dict[str, Any]]:
    """Every figure of a row is for the people who have its block."""
    dataset, rows = run.task.dataset, comparisons(run.task.dataset)
    from adgraph.scoring.yardsticks import DIFFERENCES

    metric, nothing = run.task.yardstick.added, run.task.yardstick.nothing
    possible = DIFFERENCES.get(metric, (-1, 1))
    numbers, tables = _numbered(rows), dict(list(run.tables["predictions"].groupby("model")))
    for block, models in rows.items():
        columns = [c.name for c in dataset.columns if c.measure.block_name in models.alone]
        people = dataset.features.index[dataset.features[columns].notna().any(axis=1)]
        own = [tables[numbers[model]] for model in models]
        scored = [run.predictions_in(table[table["participant_id"].isin(people)]) for table in own]
        alone, without, whole, baseline, beyond = (each.score(metric) for each in scored)
        ends = {
            f"{name}_{end}": max(each.summarise(metric)[end], least)
            for name, each, least in (
                ("alone", scored[0], -np.inf),
                ("without", scored[1], nothing),
            )
            for end in ("ci_low", "ci_high")
        }
        # Cross-validation can score a useless model below chance, which is no gain of the block's.
        without, baseline = without.at_least(nothing), baseline.at_least(nothing)
        weights = run.splits.reindex(columns=[f"weight {name}" for name in sorted(models.alone)])
        row = run.key | {
            "block": block,
            "people": len(set(map(person_of, people))),
            "metric": metric,
        }
        row |= {"alone": alone.by_split.mean(), "without": without.by_split.mean()}
        row |= {"weight": weights.mean().sum(min_count=1)} | ends
        added = scored[0].estimate(whole - without)
        row["added"], (row["ci_low"], row["ci_high"]) = added.mean, added.interval(*possible)
        if models.demographics:
            added = scored[0].estimate(beyond - baseline)
            row |= {"demographics": baseline.by_split.mean(), "beyond_demographics": added.mean}
            row["beyond_ci_low"], row["beyond_ci_high"] = added.interval(*possible)
        yield row
