"""What can be known, where a model lies, of the people that it was trained on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from adgraph.analyses.fitting.model_files import Description
from adgraph.data.checks import family_keys
from adgraph.data.identity import match_key, split_id
from adgraph.data.stored import read_rows
from adgraph.data.visits import row_weights
from adgraph.files import read_json
from adgraph.gaps import mean_of_known
from adgraph.prediction.saved import SavedModel
from adgraph.rows import person_of


@dataclass(frozen=True)
class TrainingPeople:
    """`keys` are their IDs, and `complete` says that everyone's is among them."""

    keys: frozenset[str]
    features: pd.DataFrame
    complete: bool
    families: frozenset[str]

    def named(self, ids: pd.Index, pattern: str | None) -> list[bool]:
        """An ID also counts as the study would read it, by its `pattern`."""
        return [
            not self.keys.isdisjoint(map(match_key, (name, split_id(name, pattern).person)))
            for name in map(person_of, ids)
        ]

    def relatives(self, people: pd.DataFrame) -> pd.Index:
        keys = family_keys(people)
        return keys.index[keys.isin(self.families)]


def training_people(saved: SavedModel) -> TrainingPeople:
    """A model of format 1 lists its people. Later ones leave that to their study."""
    folder, model, frozen = saved.folder, saved.description, saved.frozen
    listed = read_json(folder / "model.json").get("training_people", [])
    covariates = [*frozen.preparation.adjustment.covariates, "family"]
    table = _task_table(folder, model).reindex(
        columns=list(dict.fromkeys([*model.features, *covariates]))
    )
    features, people = table[model.features].astype(float), set(map(person_of, table.index))
    # The study may have changed since, or be another one that the model was copied into. Only the
    # model's own people have z-scores that average 0.
    complete = bool(listed) or (
        len(people) == model.people
        and np.allclose(
            mean_of_known(frozen.preparation.z_scores(features, table), row_weights(table.index)),
            0,
            atol=1e-6,
        )
    )
    keys = frozenset([*listed, *map(match_key, people)])
    return TrainingPeople(keys, features, bool(complete), frozenset(family_keys(table)))


def _task_table(folder: Path, model: Description) -> pd.DataFrame:
    """That of the study that the model lies in, or none."""
    results = folder.resolve().joinpath(*[".."] * 5)
    task = results / "cohort/tasks" / model.experiment / model.task
    if not all((task / name).exists() for name in ("subjects.tsv", "task.json")):
        return pd.DataFrame()
    return read_rows(task / "subjects.tsv", read_json(task / "task.json").get("text", ()))
