"""Tables of the cohorts that only tested the final models."""

from collections import Counter

from adgraph.data.dataset import Dataset
from adgraph.params import HOLD_OUT, NUMBER
from adgraph.report import wording
from adgraph.report.blocks import Blocks, Table
from adgraph.report.primary import all_trials
from adgraph.report.results import Results
from adgraph.report.tables.cohort import described
from adgraph.report.tables.scores import MEANS, SAME_ANSWER, score_cells, task_with_positive
from adgraph.report.wording import ANALYSES, records
from adgraph.rows import person_of
from adgraph.sources.catalog import ADAPTED


def cohorts(results: Results) -> Blocks:
    rows = []
    tested = [t for t in all_trials(results) if t.run.cohort and not t.run.cohort.endswith(ADAPTED)]
    for task in {trial.run.task.name: trial.run.task for trial in tested}.values():
        own = {t.title: results.datasets[t.run.folders[0]] for t in tested if t.run.task == task}
        for title, dataset in ({"Development": results.datasets[task.folder]} | own).items():
            rows += [{"Task": task.name, "Cohort": title} | row for row in _groups(dataset)]
    yield from Table.of(
        "cohorts",
        "The cohorts side by side",
        "The final models were fitted on the development cohort alone. The others count those who "
        "could be tested. Age is in years, as mean and SD. Figures that rest on fewer than 5 "
        "people are left empty, with those from which they would follow.",
        rows,
    )


def _groups(dataset: Dataset) -> list[dict[str, object]]:
    dataset, rows = dataset.take(dataset.one_of_each_person()), []
    for number, name in enumerate(dataset.outcome.names):
        own = dataset.take(dataset.outcome.labels == number)
        people = own.covariates.filter(["age", "sex"])
        people = people.assign(outcome=own.outcome.values) if own.outcome.kind == NUMBER else people
        rows.append({"Group": name, "People": len(own)} | described(people))
    return rows


def scores(results: Results) -> Blocks:
    means = MEANS * any(len(task.classes) > 2 for task in results.all_tasks)
    tables = {
        False: ("scores_hold-out", "Every final model on the held-out people", ""),
        True: (
            "scores_adapted",
            "Every final model after its adaptation to each site",
            f" The {results.procedure.adapt_on} controls of each site on whom it was adapted were "
            "not tested.",
        ),
    }
    for adapted, (name, title, how) in tables.items():
        runs = [
            run for run in results.runs(HOLD_OUT) if str(run.cohort).endswith(ADAPTED) == adapted
        ]
        yield from Table.of(
            name,
            title,
            "With 95% confidence intervals, and no correction for the number of "
            f"models.{SAME_ANSWER}{how}{means}",
            [
                {
                    "Task": f"{task_with_positive(run.task)}, "
                    f"{results.cohort_words(str(run.cohort))}",
                    "Method": run.method.label,
                    "Features as in": ANALYSES[run.task.experiment],
                    "People": records(results.rows_of(run, "overall"))[0].tested,
                }
                | score_cells(results.rows_of(run, "scores"))
                for run in sorted(runs, key=lambda run: (run.cohort, results.task_order(run)))
            ],
            "To choose a method by this table would make these people part of the training.",
        )


def not_tested(results: Results) -> Blocks:
    rows: list[dict[str, object]] = []
    for trial in (trial for trial in all_trials(results) if trial.run.cohort):
        folder = trial.run.folders[0]
        reasons = results.not_tested[folder]
        tested = set(map(person_of, results.datasets[folder].keys.index))
        people = reasons.assign(person=reasons["participant_id"].map(person_of))
        people = people[~people["person"].isin(tested)].drop_duplicates("person")
        rows += [
            {"Task": f"{trial.run.task.name}, {results.cohort_words(str(trial.run.cohort))}"}
            | {"Reason": wording.upper_first(reason), "People": count}
            for reason, count in Counter(people["reason"]).most_common()
        ]
    yield from Table.of(
        "not_tested",
        "Held-out people who were not tested",
        "For the primary method. Excluded means that their features could not be used.",
        rows,
        "Each person’s reason is in not_tested.tsv, under results/fits/hold-out.",
    )
