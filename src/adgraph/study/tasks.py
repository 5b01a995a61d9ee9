"""The tasks of a new study: those that the user names, or else those that the data allow."""

import logging
import re
from collections.abc import Mapping, Sequence

import pandas as pd

from adgraph.data.filters import filtered_out
from adgraph.data.identity import Conventions
from adgraph.data.labels import PAPER_TASKS, label_names, paper_tasks, plain_code, standard_label
from adgraph.data.outcome_columns import check_outcome, has_outcome, outcome_of
from adgraph.errors import StudyError
from adgraph.params import Data, Measured, Selection, TimeToEvent
from adgraph.pipeline.settings import validated
from adgraph.sources.adni.source import CONVERSION, Adni, AdniPeople, which_rows
from adgraph.sources.source import PARTICIPANTS
from adgraph.sources.tables.outcomes import outcome_positions
from adgraph.sources.tables.participants import open_table
from adgraph.sources.tables.source import Participants
from adgraph.study.request import Request

_CONVERSION = CONVERSION.model_copy(update={"horizon": Adni().horizon_months / 12})
_SIMULATED = TimeToEvent(time="years_followed", event="conversion", horizon=3)


def choose_tasks(request: Request) -> dict[str, Sequence[str] | Measured]:
    named = [[name.strip() for name in task.split(":")] for task in request.tasks]
    outcomes = {_task_name(each.headers[-1:]): each for each in request.outcomes}
    if request.adni:
        outcomes = {n: _CONVERSION if each == CONVERSION else each for n, each in outcomes.items()}
    tasks = {_task_name(classes): classes for classes in named}
    if len({*tasks, *outcomes}) < len(named) + len(request.outcomes):
        raise StudyError("Two of the tasks would have the same name. Give each task once.")
    default = not (named or outcomes)
    with_classes = default or bool(named) or request.label != "diagnosis"
    to_read = {_CONVERSION.event: _CONVERSION} if default and request.adni else outcomes
    people = _people(request, to_read, with_classes)
    if named:
        _check_classes(named, set(people["label"].dropna()), standard=not request.participants)
    elif with_classes:
        tasks = _paper_tasks(set(people["label"].dropna()))
    if default and request.demo:
        outcomes = {_SIMULATED.event: _SIMULATED}
    if default and request.adni:
        outcomes = _conversion(people)
    return {**tasks, **outcomes}


def _people(request: Request, outcomes: Mapping[str, Measured], with_classes: bool) -> pd.DataFrame:
    """With their labels. The other columns wait for `check`, as their mends need params.yaml."""
    if request.adni:
        rows = which_rows(False, outcomes.values())
        return AdniPeople(
            PARTICIPANTS, [str(request.adni)], Adni(), False, rows, {**outcomes}
        ).read()
    if not request.participants:
        return pd.DataFrame({"label": ["AD", "NC", *["MCIp", "MCIn"] * request.demo]})
    naming = {name: getattr(request, name) for name in ("id_pattern", "headers", "all_visits")}
    conventions = Conventions.of(validated(Data, naming))
    for task, each in outcomes.items():
        own = each.in_columns(request.columns)
        headers = [*own.headers, *request.columns.values()]
        outcome_positions(open_table(request.participants, headers, conventions), task, own)
    if not with_classes:
        return pd.DataFrame()
    columns = {k: v for k, v in request.columns.items() if k in ("participant_id", "visit")}
    paths = [str(request.participants)]
    return Participants(
        PARTICIPANTS, paths, request.label, columns, conventions=conventions, usual=()
    ).read()


def _check_classes(named: Sequence[Sequence[str]], labels: set[str], standard: bool) -> None:
    known = labels | {"MCI"} if standard else labels
    codes = {code for code in map(plain_code, known) if code.lstrip("-").isdigit()}
    given = {name for classes in named for name in classes if plain_code(name) not in codes}
    if absent := sorted(given - known):
        raise StudyError(
            f"--task names {', '.join(map(repr, absent))}, which nobody has as a label. The "
            f"labels are {', '.join(sorted(labels)[:20])}."
        )


def _paper_tasks(labels: set[str]) -> dict[str, list[str]]:
    tasks = paper_tasks({standard_label(label) or label for label in labels})
    if not tasks:
        raise StudyError(
            f"The labels ({', '.join(sorted(labels))}) allow none of the papers' tasks "
            f"({', '.join(PAPER_TASKS)}). Name the classes to tell apart with --task A:B."
        )
    try:
        label_names(labels, standard=True, rename={}, classes=())
    except StudyError as error:  # it stops a run, but its mend needs the study's params.yaml
        logging.getLogger("adgraph").warning(error)
    return tasks


def _conversion(people: pd.DataFrame) -> dict[str, Measured]:
    """Unless too few were followed."""
    task = _CONVERSION.event
    unwanted = filtered_out(list(people.index), people, {}, Selection().leave_out)
    people = people[has_outcome(people, task) & ~people.index.isin(list(unwanted))]
    try:
        check_outcome(task, outcome_of(people, task, _CONVERSION), people.index)
    except StudyError as error:
        logging.getLogger("adgraph").info(f"{str(error).partition('. ')[0]}, so it is left out.")
        return {}
    return {task: _CONVERSION}


def _task_name(words: Sequence[str]) -> str:
    """The classes' or the column's name, as far as it is safe in a path."""
    return re.sub(r"[^A-Za-z0-9_.+-]+", "_", "-".join(words)).lstrip("_.+-")[:80] or "task"
