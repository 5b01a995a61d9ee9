"""The report's opening: one sentence for each task, and the table that it rests on."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from adgraph.analyses.analysis import Run
from adgraph.analyses.site_out import SiteOut
from adgraph.methods.method import LABEL_RATIO
from adgraph.params import CLASS, EVENT, HOLD_OUT
from adgraph.prediction.application import LACK
from adgraph.report import added_value, cautions, outcomes, wording
from adgraph.report.blocks import Blocks, Table, Text
from adgraph.report.primary import Trial, all_trials, primaries, trials
from adgraph.report.results import Results
from adgraph.report.terms import spelled_out
from adgraph.report.wording import listed, percent, records
from adgraph.scoring.ranking import in_top
from adgraph.sources.catalog import ADAPTED, UNADAPTED

_NAMED_REGIONS = 3
_POOR_STABILITY = 0.4


def finding(results: Results) -> Blocks:
    for run in primaries(results):
        own = results.of(run.task.kind)
        tested = trials(own, run)
        clauses = [f"{_people(own, run)}, {_scores(tested)}", *_untested(own, run, tested)]
        clauses += added_value.clauses(own, run.task.name)
        clauses += _regions(own, run) if tested[0].is_clear else []
        doubtful = not all(trial.is_clear for trial in tested)
        yield Text(f"{'; '.join(clauses)}.", f"{run.task.name}.", warning=doubtful)
    yield from cautions.cautions(results)
    yield from outcomes.fixed_horizon(results)
    yield from _table(results)


def _people(results: Results, run: Run) -> str:
    dataset = results.datasets[run.task.folder]
    people, sizes = len(set(dataset.people)), dataset.sizes()
    if run.task.kind == CLASS:
        groups = listed(f"{count:,} {spelled_out(name)}" for name, count in sizes.items())
        twice = ", some in two classes" * (sum(sizes.values()) > people)
        return f"Among {people:,} people, {groups}{twice}"
    if run.task.kind == EVENT:
        return f"Among {people:,} people, of whom {sizes['event']:,} had the event"
    return f"Among {people:,} people"


def _scores(tested: list[Trial]) -> str:
    first, *others = (trial for trial in tested if not trial.before)
    row = first.overall
    scores = [
        f"{wording.a_score(row.metric, row.mean)} {wording.interval_words(row)}{_where(first)}"
    ]
    scores += [f"{_figure(trial)} {_where(trial)}{_lacked(trial)}" for trial in others]
    clear, unclear = (
        [_where(t, counts=False) for t in (first, *others) if t.is_clear == own]
        for own in (True, False)
    )
    chance = f"clearly above chance ({percent(row.chance)}%)"
    if clear and unclear:
        verdict = f"which is {chance} {listed(clear)}, but not {' or '.join(unclear)}"
    elif others:
        verdict = f"{'each' if clear else 'none of them'} {chance}"
    else:
        verdict = f"which is {'not ' * bool(unclear)}{chance}"
    clauses = [f"the primary method, {first.run.method.label}, had {listed(scores)}, {verdict}"]
    for error in records(first.rows("scores", metric="mae")):
        clauses.append(
            f"its mean absolute error {_where(first)} was "
            f"{wording.figure('mae', error.mean, error)}"
        )
    for trial in tested:
        if before := trial.before:
            cohort = trial.results.cohort_words(str(trial.run.cohort).removesuffix(ADAPTED))
            clauses.append(
                f"adapting it to {cohort} took it from {percent(before.overall.mean)}% to "
                f"{_figure(trial)} in the {trial.overall.tested:,} people who had no part in that"
            )
    return "; ".join(clauses)


def _figure(trial: Trial) -> str:
    return wording.figure(trial.overall.metric, trial.overall.mean, trial.overall, "%")


def _lacked(trial: Trial) -> str:
    """The blocks that nobody in a held-out cohort had."""
    rows = records(trial.results.cautions[trial.run.folders[0]]) if trial.run.cohort else []
    blocks = [
        trial.results.block_label(row.caution.removeprefix(LACK), trial.run.task.experiment)
        for row in rows
        if row.caution.startswith(LACK) and row.people == trial.overall.tested
    ]
    return f" (who lacked {listed(blocks)})" if blocks else ""


def _where(trial: Trial, counts: bool = True) -> str:
    row, run = trial.overall, trial.run
    if run.cohort:
        return f"in {f'{row.tested:,} people of ' * counts}{trial.results.cohort_words(run.cohort)}"
    if run.analysis == SiteOut.name:
        sites = f"{wording.counted(row.n, 'site')} left out of training in turn"
        return f"at {sites if counts else 'unseen sites'}"
    return (
        "on random splits with few labels" if run.analysis == LABEL_RATIO else "in cross-validation"
    )


def _untested(results: Results, run: Run, tested: list[Trial]) -> Iterator[str]:
    key = {"task": run.task.name, "method": run.method.name, "experiment": run.task.experiment}
    untested = results.left_out[results.left_out["analysis"] == HOLD_OUT]
    for row in records(untested[untested[list(key)].eq(list(key.values())).all(axis=1)]):
        if not row.cohort.endswith(UNADAPTED):
            yield f"it could not be tested in {results.cohort_words(row.cohort)}"
    if not (tested[1:] or len(untested)):
        yield "it was not tested at unseen sites or in another cohort"


def _regions(results: Results, run: Run) -> list[str]:
    """The primary method's or, if it ranks nothing, those of its experiment's best ranker."""
    experiment, columns = run.task.experiment, results.columns(run.task.experiment)
    key = {"experiment": experiment, "task": run.task.name}
    ranking = set(results.rows("regions", **key)["method"])
    rankers = [m for m in (run.method.name, *results.featured_rankers(experiment)) if m in ranking]
    if not rankers:
        return []
    rows = results.rows("regions", **key, method=rankers[0])
    who = "it" if rankers[0] == run.method.name else results.label(rankers[0])
    top = records(rows[in_top(rows, results.top)])
    clear = [row for row in top if pd.notna(row.direction)]
    regions = [row for row in clear if columns[row.region].atlas]
    if not top:
        return [f"{who} selected no region"]
    if not clear:
        return [f"none of the features that {who} ranked highest clearly goes with the outcome"]
    by_direction = defaultdict(list)
    for row in (regions or clear)[:_NAMED_REGIONS]:
        label = columns[row.region].label
        by_direction[wording.direction(row)].append(
            f"the {wording.lower_first(label)}" if regions else label
        )
    named = ", and ".join(f"{listed(names)}, {way}" for way, names in by_direction.items())
    stability = results.rows("stability", **key, method=rankers[0])["stability"].iloc[0]
    doubt = ", though that choice varies much between splits" * bool(stability < _POOR_STABILITY)
    return [
        f"and the {'regions' if regions else 'features'} that {who} ranked highest, of those with "
        f"a clear direction, are {named}{doubt}"
    ]


def _table(results: Results) -> Blocks:
    yield from Table.of(
        "main_results",
        "The primary method in each task",
        "The method is the one that the study’s settings name. Scores are on people whom the model "
        "had not seen, with 95% confidence intervals. A score is above chance if all of its "
        "interval is.",
        [
            {
                "Task": trial.run.task.name,
                "Tested in": trial.title,
                "People": (row := trial.overall).tested,
                "Method": trial.run.method.label,
                "Measure": wording.METRIC_NAMES[row.metric],
                "Score (%)": wording.with_interval(row.mean, row),
                "Chance (%)": percent(row.chance),
                "Above chance": wording.verdict(row, trial.is_clear),
            }
            for each in all_trials(results)
            for trial in filter(None, (each.before, each))
        ],
    )
