"""Tables of the cohorts that only tested the final models."""

from collections import Counter, defaultdict

import pandas as pd

from adgraph.data.visits import VISIT_NUMBER
from adgraph.params import HOLD_OUT, NUMBER
from adgraph.prediction.validation import LABEL
from adgraph.report import wording
from adgraph.report.blocks import Blocks, Table
from adgraph.report.primary import Trial, all_trials
from adgraph.report.results import Results
from adgraph.report.tables.cohort import HIDDEN, by_label, groups
from adgraph.report.tables.scores import MEANS, SAME_ANSWER, score_cells, task_with_positive
from adgraph.report.wording import ANALYSES, records
from adgraph.rows import person_of
from adgraph.sources.catalog import ADAPTED, UNADAPTED


def _trials(results: Results) -> list[Trial]:
    return [trial for trial in all_trials(results) if trial.run.cohort and not trial.before]


def cohorts(results: Results) -> Blocks:
    """By label, as tasks overlap, and their differences would describe few people."""
    tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
    for trial in _trials(results):
        tested = results.datasets[trial.run.folders[0]].covariates.reset_index()
        tables[trial.title].append(tested.rename(columns={LABEL: "label"}))
    people = {title: pd.concat(own) for title, own in tables.items()}
    development = results.subjects.filter(["participant_id", "label", "age", "sex", VISIT_NUMBER])
    yield from Table.of(
        "cohorts",
        "The cohorts side by side",
        "The final models were fitted on the development cohort alone. The others count those who "
        f"were tested in any task. Age is in years, as mean and SD. {HIDDEN}",
        [
            {"Cohort": title} | row
            for title, own in ({"Development": development} | people if people else {}).items()
            for row in groups(by_label(own.drop(columns="site", errors="ignore")))
        ],
    )


def outcomes(results: Results) -> Blocks:
    rows: list[dict[str, object]] = []
    tested = _trials(results)
    for task in {trial.run.task.name: trial.run.task for trial in tested}.values():
        own = {t.title: results.datasets[t.run.folders[0]] for t in tested if t.run.task == task}
        for title, dataset in ({"Development": results.datasets[task.folder]} | own).items():
            spread = {}
            if task.kind == NUMBER:
                values = dataset.outcome.values[dataset.one_of_each_person()]
                figures = map(wording.significant, (values.mean(), values.std(ddof=1)))
                spread = {"Outcome": " ± ".join(figures)}
            rows += [
                {"Task": task.name, "Cohort": title, "Group": name, "People": people} | spread
                for name, people in dataset.sizes().items()
            ]
    caption = "In each task’s primary analysis. A continuous outcome is given as mean and SD."
    yield from Table.of("cohort_outcomes", "The outcomes in each cohort", caption, rows)


def inputs(results: Results) -> Blocks:
    yield from Table.of(
        "held_out_inputs",
        "Missing and unusual inputs in the held-out cohorts",
        "For the primary method, among those who were tested. Someone who lacked a block was "
        "predicted from the others.",
        [
            {"Task": f"{trial.run.task.name}, {results.cohort_words(str(trial.run.cohort))}"}
            | {"They": row.caution, "People": row.people, "Of": trial.overall.tested}
            for trial in _trials(results)
            for row in records(results.cautions[trial.run.folders[0]])
        ],
    )


def scores(results: Results) -> Blocks:
    means = MEANS * any(len(task.classes) > 2 for task in results.all_tasks)
    tables = {
        False: ("scores_hold-out", "Every final model on the held-out people", ""),
        True: (
            "scores_adapted",
            "Every final model before and after its adaptation to each site",
            f" Both are on the same people: all but the {results.procedure.adapt_on} controls of "
            "each site on whom it was adapted.",
        ),
    }
    for adapted, (name, title, how) in tables.items():
        runs = [
            run
            for run in results.runs(HOLD_OUT)
            if str(run.cohort).endswith((ADAPTED, UNADAPTED)) == adapted
        ]
        yield from Table.of(
            name,
            title,
            "With 95% confidence intervals, and no correction for the number of "
            f"models.{how}{means}",
            [
                {
                    "Task": f"{task_with_positive(run.task)}, "
                    + results.cohort_words(str(run.cohort)),
                    "Method": run.method.label,
                    "Model from": ANALYSES[run.task.experiment],
                    "People": records(results.rows_of(run, "overall"))[0].tested,
                }
                | score_cells(results.rows_of(run, "scores"))
                for run in sorted(runs, key=results.task_order)
            ],
            "To choose a method by this table would make these people part of the training. "
            f"{SAME_ANSWER}",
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
