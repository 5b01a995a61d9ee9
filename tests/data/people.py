"""Small cohorts, made in memory."""

from dataclasses import replace

import numpy as np
import pandas as pd

from adgraph.atlases import desikan
from adgraph.data.block import Block, Measure, Origin
from adgraph.data.dataset import Dataset
from adgraph.data.outcome import Classes, Events, Numbers
from adgraph.rows import row_name
from adgraph.sources.freesurfer.source import Desikan68
from adgraph.sources.maps.source import Aal90
from adgraph.sources.own.columns import columns_of

COLUMNS = Aal90().block().by_name | Desikan68(subcortical=True).block().by_name


def block_of(names, name="desikan68", title="Desikan-68"):
    return Block(name, title, tuple(COLUMNS[column] for column in names))


def dataset_of(classes, labels, features, covariates):
    """Everyone is their own group."""
    keys = pd.DataFrame({"visit": None, "group": features.index}, features.index)
    outcome = Classes(list(classes), np.asarray(labels))
    return Dataset(keys, (block_of(features.columns),), features, covariates, outcome)


def with_values(dataset, years=None, happened=None, values=None, horizon=3.0):
    """With a time to an event, or else a number, as its outcome."""
    outcome = Numbers.of(values) if years is None else Events.of(years, happened, horizon)
    return replace(dataset, outcome=outcome)


def followed(n=200, seed=0, effect=0.5, leaving=0.2, visits=1):
    """A time to an event, and each row's true risk by 3 years. Later visits are a year apart."""
    random, task = np.random.default_rng([seed, 1]), random_task(n, 0, seed)
    rate = 0.15 * np.exp(effect * (task.features.iloc[:, [0, 1, 10, 11]].sum(axis=1) - 40))
    onset, last = random.exponential(1 / rate), random.exponential(1 / leaving, n).clip(max=8)
    years = np.minimum(onset, last)
    task = repeated(with_values(task, years, onset <= last), np.ceil(years).clip(max=visits))
    years = task.outcome.values - task.keys["visit"].astype(float).to_numpy()
    risks = -np.expm1(-3 * rate.to_numpy())[task.people]
    return replace(task, outcome=replace(task.outcome, values=years)), risks


def repeated(dataset, visits):
    """With so many equal rows of each person."""
    visits = np.broadcast_to(visits, len(dataset)).astype(int)
    rows = dataset.take(np.repeat(np.arange(len(dataset)), visits))
    numbers = [str(number) for count in visits for number in range(count)]
    names = pd.Index(map(row_name, rows.keys.index, numbers), name="participant_id")
    tables = {name: getattr(rows, name).set_axis(names) for name in ("features", "covariates")}
    return replace(rows, **tables, keys=rows.keys.assign(visit=numbers).set_axis(names))


def labelled(labels):
    """With no feature."""
    nothing = pd.DataFrame(index=range(len(labels)))
    return dataset_of(map(str, range(max(labels) + 1)), labels, nothing, nothing)


def relabel(dataset, labels):
    return replace(dataset, outcome=replace(dataset.outcome, labels=labels))


def unequal(dataset, ratio):
    """With one in `ratio` of the first class."""
    first = dataset.outcome.labels == 0
    return dataset.take(~first | (first.cumsum() % ratio == 0))


def volumes(dataset):
    return dataset.select(dataset.features.filter(like="_volume").columns)


def random_task(n=60, effect=1.5, seed=0, classes=("AD", "NC"), parcels=5):
    """Volumes and thicknesses, of which the first two of each carry the label."""
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"s{number:03}" for number in range(n)], name="participant_id")
    labels = np.arange(n) % len(classes)
    regions = [f"{side}_{parcel}" for parcel in desikan.PARCELS[:parcels] for side in ("lh", "rh")]
    columns = [f"{region}_{kind}" for kind in ("volume", "thickness") for region in regions]
    features = rng.normal(10, 1, (n, len(columns)))
    features[:, [0, 1, len(regions), len(regions) + 1]] += effect * labels[:, None]
    covariates = {
        "age": rng.uniform(60, 90, n),
        "sex": rng.choice(["F", "M"], n),
        "site": rng.choice(["a", "b"], n),
        "mmse": 20 + 5 * labels + rng.normal(size=n),
    }
    return dataset_of(
        classes, labels, pd.DataFrame(features, ids, columns), pd.DataFrame(covariates, ids)
    )


def with_block(dataset, name, mri=False, **columns):
    """With a block of the user's own beside the others."""
    table = pd.DataFrame(columns, dataset.features.index, dtype=float)
    described = columns_of([Origin(header) for header in columns], Measure(name, name))
    blocks = (*dataset.blocks, Block(name, name, tuple(described), mri))
    return replace(dataset, blocks=blocks, features=dataset.features.join(table))
