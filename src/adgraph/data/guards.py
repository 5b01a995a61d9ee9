"""Keeps out the predictors that would make a result circular."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from math import lgamma, log

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adgraph.data.block import Block, Column
from adgraph.data.dataset import Dataset
from adgraph.data.labels import standard_label
from adgraph.data.outcome import Classes, Events, Numbers
from adgraph.errors import StudyError
from adgraph.params import Predictors

# MMSE, CDR and logical memory, under their usual names and under ADNI's and NACC's.
_DEFINES_THE_DIAGNOSIS = re.compile(
    r"mmse|mmscore|mini_?mental|cdr(?!\d)|^cd(global|memory|orient|judge|commun|home|care)"
    r"|clinical_?dementia_?rating|l(del|imm)total|logical_?mem|^logimem|^memunits"
)
_DISGUISED, _BY_CHANCE, _FEW_VALUES = 0.98, 1e-3, 20
# Of the variance. Ages in whole years give a time less exactly, and no measurement foretells it so.
_EXACT = {Numbers.kind: 0.999, Events.kind: 0.93}
_USUALLY_KNOWN, _ROWS_A_COLUMN = 0.9, 5
_CONVERSION = {"MCIp", "MCIn"}
_MEND = (
    "List it under predictors.leave_out in params.yaml, or under predictors.allow if the outcome "
    "was made without it."
)


def screened(
    dataset: Dataset,
    task: str,
    predictors: Predictors,
    mmse_header: str | None = None,
    outcome_headers: Collection[str] = (),
) -> tuple[Dataset, list[str]]:
    """Without what the user leaves out or what defines the diagnosis; and the latter's names."""
    unwanted, allowed = (
        _named(dataset, names) for names in (predictors.leave_out, predictors.allow)
    )
    own = set(map(plain, outcome_headers))
    unwanted |= {c.name for c in dataset.columns if c.origin and plain(c.origin.header) in own}
    columns = [column for column in dataset.columns if column.name not in unwanted]
    # Everyone in a task of conversion has the same diagnosis now.
    classes = set(map(standard_label, dataset.outcome.names))
    diagnostic = isinstance(dataset.outcome, Classes) and classes != _CONVERSION
    withheld = {
        column.name: column.origin.header
        for column in columns
        if column.origin and diagnostic and column.name not in allowed
        if _defines_the_diagnosis(column.origin.header, mmse_header)
    }
    headers = list(dict.fromkeys(withheld.values()))
    dataset = dataset.select([column.name for column in columns if column.name not in withheld])
    if not dataset.columns:
        why = f" The diagnosis is made from {', '.join(headers)}, so that is left out." * bool(
            headers
        )
        raise StudyError(
            f"Task {task}: no predictor is left.{why} See predictors.leave_out and "
            "predictors.allow in params.yaml."
        )
    independent = dataset.take(dataset.one_of_each_person())
    problems = list(_disguised_outcomes(independent, task, allowed))
    if problems := problems or list(_disguised_values(independent, task, allowed)):
        raise StudyError(*problems)
    return dataset, headers


def check_not_longitudinal(dataset: Dataset, task: str, longitudinal: Collection[str]) -> None:
    """A scan that was processed with the person's later ones has seen what is to be foretold."""
    if foretells(dataset.outcome.kind, dataset.outcome.names):
        refuse_longitudinal(task, dataset.keys.index.intersection(list(longitudinal)))


def foretells(kind: str, classes: Iterable[str]) -> bool:
    return kind == Events.kind or set(map(standard_label, classes)) >= _CONVERSION


def refuse_longitudinal(task: str, rows: Collection[str]) -> None:
    if len(rows):
        raise StudyError(
            f"Task {task} predicts later events, but {len(rows)} of its scans, such as "
            f"{min(rows)}'s, are longitudinal output, which draws on the person's later scans. "
            "Give the cross-sectional output (in FreeSurfer, the folders without .long.)."
        )


def _names_of(block: Block, column: Column) -> set[str]:
    """All by which params.yaml may name it."""
    own = (block.name, column.measure.block_name, column.name, column.written_as)
    names = {plain(name) for name in (*own, column.origin and column.origin.header) if name}
    return names | {family for family in ("mmse", "cdr") if family in plain(column.name)}


def check_names(predictors: Predictors, blocks: Iterable[Block], unread: Iterable[str]) -> None:
    """A misspelt name would do nothing. `unread` are the columns that readers have left out."""
    known = set(map(plain, unread)).union(*(_names_of(b, c) for b in blocks for c in b.columns))
    problems = [
        f"params.yaml: predictors.{key} names {name}, which is no block or column."
        + "".join(f" Did you mean {close}?" for close in get_close_matches(plain(name), known, 1))
        for key in ("leave_out", "allow")
        for name in getattr(predictors, key)
        if plain(name) not in known
    ]
    if problems:
        raise StudyError(*problems)


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def _named(dataset: Dataset, names: Collection[str]) -> set[str]:
    wanted = set(map(plain, names))
    return {
        c.name for b in dataset.blocks for c in b.columns if wanted and wanted & _names_of(b, c)
    }


def _defines_the_diagnosis(header: str, mmse_header: str | None) -> bool:
    name = plain(header)
    return bool(_DEFINES_THE_DIAGNOSIS.search(name)) or name == plain(mmse_header or "mmse")


def _disguised_outcomes(dataset: Dataset, task: str, allowed: Collection[str]) -> Iterator[str]:
    """Columns that by themselves tell a class from the rest, as no measurement does."""
    by_header = defaultdict(list)
    for block in dataset.blocks:
        for column in block.columns:
            if column.origin and column.name not in allowed:
                by_header[block.name, column.origin.header].append(column.name)
    chances = len(by_header) * len(dataset.outcome.names)
    for (name, header), names in by_header.items():
        values = dataset.features[names].to_numpy()
        known = ~np.isnan(values).any(axis=1)
        places = np.unique(values[known] @ 3.0 ** np.arange(len(names)), return_inverse=True)[1]
        for number, label in enumerate(dataset.outcome.names):
            accuracy, log_chance = _best_rule(places, dataset.outcome.labels[known] == number)
            if accuracy >= _DISGUISED and log_chance < log(_BY_CHANCE / chances):
                yield (
                    f"Task {task}: the column {header!r} of the block {name} tells {label} from "
                    f"the others by itself, with a balanced accuracy of {accuracy:.0%}. It seems "
                    f"to be the outcome in disguise. {_MEND}"
                )
                break


def _disguised_values(dataset: Dataset, task: str, allowed: Collection[str]) -> Iterator[str]:
    """A column in the order of the number or time; or several from which, with age, it follows.

    The age at the last contact, less the age now, is the time to the event.
    """
    headers = {
        c.name: c.origin.header for c in dataset.columns if c.origin and c.name not in allowed
    }
    if not (headers and dataset.outcome.values.size):
        return
    table = dataset.features[list(headers)]
    values = pd.Series(dataset.outcome.values, table.index)
    table = table.loc[:, (table.count() >= _FEW_VALUES) & (table.nunique() > 1)]
    with np.errstate(invalid="ignore", divide="ignore"):
        ranks = table.rank().corrwith(values.rank()).abs()
    named = list(ranks.index[ranks >= _DISGUISED])
    age, least = dataset.covariates.filter(["age"]), _EXACT[dataset.outcome.kind]
    usual = table.loc[:, table.notna().mean() >= _USUALLY_KNOWN]
    for given in (*(table[[name]] for name in table), usual) if not named else ():
        explained, slopes = _regressed(values, np.hstack([given, age]))
        if explained >= least and given.shape[1]:
            named = [given.columns[int(slopes[: given.shape[1]].argmax())]]
            break
    for name in named:
        yield (
            f"Task {task}: the outcome follows from the column {headers[name]!r}, alone or with "
            f"others, as from no measurement. It seems to be the outcome in disguise. {_MEND}"
        )


def _regressed(values: pd.Series, design: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
    """Among the rows without a gap: the adjusted R², and the size of each column's effect."""
    known = ~np.isnan(design).any(axis=1)
    x, y = design[known], values.to_numpy()[known]
    if len(y) < max(_FEW_VALUES, _ROWS_A_COLUMN * x.shape[1]) or not np.ptp(y):
        return 0.0, np.zeros(x.shape[1])
    x, y = x - x.mean(axis=0), y - y.mean()
    slopes = np.linalg.lstsq(x, y)[0]
    unexplained = np.var(y - x @ slopes, ddof=1 + x.shape[1]) / y.var(ddof=1)
    return 1 - unexplained, np.abs(slopes) * x.std(axis=0)


def _best_rule(places: NDArray[np.intp], member: NDArray[np.bool_]) -> tuple[float, float]:
    """The best rule's balanced accuracy, and the log of the chance of a faultless one by luck.

    A rule is a threshold or, among few values, any division of them.
    """
    if member.all() or not member.any():
        return 0.5, 0.0
    inside, outside = (np.bincount(places, rows) / rows.sum() for rows in (member, ~member))
    few, n, k = len(inside) <= _FEW_VALUES, len(member), int(member.sum())
    gap = np.abs(inside - outside).sum() / 2 if few else np.abs(np.cumsum(inside - outside)).max()
    labellings = lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
    return float(1 + gap) / 2, (len(inside) if few else 1) * log(2) - labellings
