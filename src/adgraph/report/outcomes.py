"""What was found of a number or of a time to an event, in words and in tables."""

from collections.abc import Iterator

from adgraph.analyses.analysis import Run
from adgraph.analyses.catalog import EXPERIMENTS
from adgraph.data.labels import standard_label
from adgraph.data.members import of_task
from adgraph.data.outcome_columns import (
    NO_TIME_AT_RISK,
    describe_outcome,
    event_column,
    in_years,
    value_column,
)
from adgraph.params import EVENT
from adgraph.report import wording
from adgraph.report.blocks import Blocks, Table, Text
from adgraph.report.primary import primaries
from adgraph.report.results import Results
from adgraph.report.tables.scores import score_cells
from adgraph.report.wording import percent, records
from adgraph.rows import person_of
from adgraph.scoring.agreement import EVERYONE

_CAPTIONS = {
    "c_index": "The C-index is the share of pairs of people in which the one with the higher risk "
    "had the event first. The AUC and the Brier score, of which lower is better, are at the task's "
    "horizon and weighted for censoring.",
    "r2": "The errors are in the outcome's own unit. R² is the share of its variance that is "
    "explained.",
}


def finding(results: Results) -> Blocks:
    for run in (run for run in primaries(results) if run.task.measured):
        yield Text(" ".join(_sentences(results, run)), f"{run.task.name}.")


def _sentences(results: Results, run: Run) -> Iterator[str]:
    task = run.task
    yield f"{describe_outcome(results.datasets[task.folder])}."
    for other in records(results.rows("overall", experiment=task.experiment, task=task.name)):
        if (
            other.method != run.method.name
            and results.methods[other.method].inputs == "demographics"
        ):
            yield (
                f"{wording.upper_first(results.demographics(task, ('age', 'sex')))} alone: "
                f"{wording.a_score(other.metric, other.mean, other)}."
            )
    for whole in records(results.rows_of(run, "calibration", group=EVERYONE)):
        if task.kind == EVENT:
            yield (
                f"The mean predicted risk by the horizon is {percent(whole.predicted)}%, and the "
                f"observed risk {wording.figure('auc', whole.observed, whole, '%')}."
            )
    idle = results.exclusions[results.exclusions["category"] == NO_TIME_AT_RISK]
    used = set(map(person_of, results.datasets[task.folder].keys.index))
    people = set(
        idle.loc[idle["feature_set"] == of_task(task.name), "participant_id"].map(person_of)
    )
    if count := len(people - used):
        yield f"Another {count:,} had no time at risk; results/cohort/exclusions.tsv names them."


def fixed_horizon(results: Results) -> Blocks:
    """Whom the papers' two classes of MCI leave out."""
    papers = [
        t.name for t in results.all_tasks if set(map(standard_label, t.classes)) == {"MCIp", "MCIn"}
    ]
    labels = results.labels
    if not (papers and (count := labels.get("MCI", 0))):
        return
    everyone = count + labels.get("MCIp", 0) + labels.get("MCIn", 0)
    text = (
        f"It leaves out {count:,} of the {everyone:,} people with MCI, who are labelled neither a "
        "converter nor stable"
    )
    mend = "A time to an event keeps them: add one under tasks in params.yaml."
    for task in [task for task in results.all_tasks if task.kind == EVENT][:1]:
        horizon = results.procedure.mci_years or results.horizon(task.name)
        people = results.participants
        people = people[people["label"].map(standard_label, "ignore") == "MCI"]
        short = people[event_column(task.name)].eq(0) & people[value_column(task.name)].lt(horizon)
        if lost := people.index[short].map(person_of).nunique():
            text += f"; {lost:,} of them were followed for less than {in_years(horizon)}"
        mend = f"The task {task.name} keeps all who were followed, and gives the risk."
    yield Text(
        f"{text}. So its share of converters is no conversion rate. {mend}",
        f"{papers[0]} is not everyone with MCI.",
    )


def scores(results: Results) -> Blocks:
    yield from Table.of(
        "scores",
        "Scores of every method",
        f"Means over the test folds, with 95% confidence intervals. {_CAPTIONS[results.metric]}",
        [
            {"Task": f"{row.task}, {wording.lower_first(wording.ANALYSES[row.experiment])}"}
            | {"Method": results.label(row.method)}
            | score_cells(
                results.rows("scores", experiment=row.experiment, task=row.task, method=row.method)
            )
            | {"Above chance": wording.verdict(row)}
            for row in records(results.rows("overall", experiment=list(EXPERIMENTS)))
        ],
    )
