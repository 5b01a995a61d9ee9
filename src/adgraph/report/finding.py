"""The report's opening: what the study found, in plain words, and what to distrust."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from adgraph.analyses.catalog import EXPERIMENTS
from adgraph.atlases.desikan import ATLAS as DESIKAN
from adgraph.params import CLASS, EVENT, NUMBER
from adgraph.report import added_value, outcomes, wording
from adgraph.report.blocks import Blocks, Table, Text
from adgraph.report.results import Results
from adgraph.report.wording import ANALYSES, listed, percent, records
from adgraph.scoring.confound_check import GAPS
from adgraph.scoring.ranking import in_top
from adgraph.scoring.statistics import ALPHA

_LEADS = {
    "multimodal": "On all blocks.",
    "label-ratio": "With few labels.",
    "nested-cv": "In nested CV.",
}
_NAMED_REGIONS = 5
_FEW_SPLITS = 10
_POOR_STABILITY = 0.4


def finding(results: Results) -> Blocks:
    yield from _confound_warnings(results)
    yield from _chance_warning(results)
    yield from _of_classes(results.of(CLASS))
    yield from outcomes.fixed_horizon(results)
    for own in map(results.of, (EVENT, NUMBER)):
        yield from outcomes.finding(own)
        if sentences := _regions(own, "multimodal") or _regions(own, "nested-cv"):
            yield Text(" ".join(sentences))
        yield from added_value.finding(own)
    for kind in (CLASS, EVENT, NUMBER):
        yield from _unseen_sites(results.of(kind))
    yield from _other_warnings(results)
    yield from _leaders_table(results.of(CLASS))


def _of_classes(results: Results) -> Blocks:
    for experiment in dict.fromkeys([*_LEADS, *EXPERIMENTS]):
        sentences = [*_leader(results, experiment), *_regions(results, experiment)]
        sentences += _left_out(results, experiment) if sentences else []
        if sentences:
            yield Text(" ".join(sentences), _LEADS.get(experiment, f"{ANALYSES[experiment]}."))
        if experiment == "multimodal":
            yield from added_value.finding(results)


def _confound_warnings(results: Results) -> Blocks:
    corrections = results.procedure.confounds
    rows = results.rows("confounds")
    for predictor, found in rows[rows["p_holm"] < ALPHA].groupby("predictor"):
        # A task that has the same people in both experiments is named once.
        same = ["task", "balanced_accuracy", "p_holm"]
        once = found.assign(in_both=found.duplicated(same, keep=False)).drop_duplicates(same)
        cases = listed(
            f"{percent(row.balanced_accuracy)}% "
            f"(chance {percent(row.chance)}%, {wording.p_clause(row.p_holm)}) "
            f"in {row.task if row.in_both else _task_name(results, row)}"
            for row in records(once)
        )
        if predictor == GAPS:
            lead, risk, done = "Gaps alone predict the label.", "who was measured", ""
            mend = "What a block adds is therefore measured among the people who have it."
        elif predictor != "demographics":
            lead = f"{str(predictor).capitalize()} alone predicts the label."
            risk = "the software" if predictor == "software" else "the scanner"
            column = str(predictor).replace(" ", "_")
            harmonised = corrections.harmonise and column in corrections.batch
            done = f"The features were harmonised by {predictor}" * harmonised
            mend = f"Consider confounds.harmonise, with batch: [{column}], in params.yaml."
            mend += " nested_cv.leave_site_out tests on unseen sites." * (predictor == "site")
        else:
            lead, risk = "Demographics alone predict the label.", found["variables"].iloc[0]
            regressed = [name for name in ("age", "sex") if name in corrections.regress]
            done = f"The features were corrected for {listed(regressed)}" if regressed else ""
            mend = "Consider confounds.regress in params.yaml, or matched groups."
            if not any(task.classes for task in results.all_tasks):
                mend = "See what each block adds to demographics."
        remedy = f"{done}, which can also remove part of a real effect." if done else mend
        text = f"From that alone, balanced accuracy is {cases}. A method's score may"
        yield Text(f"{text} reflect {risk}, and not the condition. {remedy}", lead, warning=True)


def _against_chance(results: Results) -> pd.DataFrame:
    """For each task, the method on the study's measures that is most clearly above chance."""
    rows = results.rows("overall", experiment=list(EXPERIMENTS))
    imaging = [name for name, each in results.methods.items() if each.inputs != "demographics"]
    rows = rows[rows["method"].isin(imaging)].sort_values("p_chance_holm", kind="stable")
    best = rows.drop_duplicates(["experiment", "task"]).sort_index()
    return best.assign(shown=best["p_chance_holm"] < ALPHA)


def _chance_warning(results: Results) -> Blocks:
    best = _against_chance(results)
    failed = best[~best["shown"]]
    if failed.empty:
        return
    everywhere = len(failed) == len(best)
    where = (
        "any task" if everywhere else listed(_task_name(results, row) for row in records(failed))
    )
    text = (
        f"No method that uses the measures is shown to do better than chance in {where}. "
        "Do not interpret the order of the methods or the regions there."
    )
    if failed["n"].min() < _FEW_SPLITS:
        text += " There are few splits, so the test is weak: the standard protocol has more."
    lead = "Nothing clearly beats chance." if everywhere else "Some results may be chance."
    yield Text(text, lead, warning=True)


def _unseen_sites(results: Results) -> Blocks:
    for best, row in _best(results, ["leave-site-out"]):
        who, shown = wording.tested_at_sites(results.size(row), row), row.p_chance_holm < ALPHA
        chosen = f", the best of {best.methods} and corrected for that," * (best.methods > 1)
        yield Text(
            f"In {row.task}, {results.label(row.method)}{chosen} has "
            f"{wording.a_score(best.metric, best.corrected)} (95% confidence interval "
            f"{percent(best.ci_low)} to {percent(best.ci_high)}) over {who}. "
            f"It is {'' if shown else 'not '}clearly above chance.",
            "On unseen sites.",
            warning=not shown,
        )


def _best(results: Results, analyses: Iterable[str]) -> Iterator[tuple[Any, Any]]:
    """Each task's row of best.tsv, with that method's row of overall.tsv."""
    for analysis in analyses:
        for best in records(results.rows("best", experiment=analysis)):
            own = results.rows("overall", experiment=analysis, task=best.task, method=best.method)
            yield best, records(own)[0]


def _other_warnings(results: Results) -> Blocks:
    for name, provenance in results.provenance.items():
        if len(versions := provenance.get("software", {})) > 1:
            text = f"The {results.atlas_name(name)} features come from {listed(versions)}."
            yield Text(text, "Software versions are mixed.", warning=True)
    rows = results.rows("diagnostics", metric="converged")
    if unfinished := [results.label(name) for name in rows[rows["mean"] < 1]["method"].unique()]:
        text = f"The solver reached its limit of steps in some splits of {listed(unfinished)}."
        yield Text(text, "Some fits did not converge.", warning=True)


def _leader(results: Results, experiment: str) -> list[str]:
    rows = results.rows("overall", experiment=experiment)
    if rows.empty:
        return []
    scores = rows.pivot(index="method", columns="task", values="mean")
    means = scores.dropna().mean(axis=1).sort_values(ascending=False, kind="stable")
    tasks, best = list(rows["task"].unique()), results.label(means.index[0])
    where = f"in {tasks[0]}" if len(tasks) == 1 else f"averaged over {len(tasks)} tasks"
    chance = percent(rows.drop_duplicates("task")["chance"].mean())
    score = f"a balanced accuracy of {percent(means.iloc[0])}% {where} (chance is {chance}%)"
    if len(means) == 1:
        return [f"{best}, the only classifier, has {score}."]
    second, gap = results.label(means.index[1]), means.iloc[0] - means.iloc[1]
    if gap < 1e-9:
        return [f"{best} and {second} share the lead, with {score}."]
    pairs = [results.leads(experiment, task, means.index[0], "balanced_accuracy") for task in tasks]
    tests = [records(pair[pair["other"] == means.index[1]])[0] for pair in pairs]
    clear = [test.task for test in tests if test.p_holm < ALPHA and test.difference > 0]
    if not any(test.p_holm >= 0 for test in tests):
        verdict = "There are too few splits to tell whether that lead is more than noise."
    elif not clear:
        verdict = "That lead is within noise" + " in every task" * (len(tasks) > 1) + "."
    elif len(tasks) == 1:
        verdict = "That lead is more than noise."
    else:
        others = ", and not in the other tasks" * (len(clear) < len(tasks))
        verdict = f"That lead is more than noise in {listed(clear)}{others}."
    margin = percent(gap) if gap >= 0.0005 else "less than 0.1"
    return [f"{best} leads, with {score}, {margin} points ahead of {second}.", verdict]


def _regions(results: Results, experiment: str) -> list[str]:
    """The best ranker's leading regions, in the first task that is not under a chance warning."""
    best = _against_chance(results)
    failed = best[(best["experiment"] == experiment) & ~best["shown"]]["task"]
    rankers = results.featured_rankers(experiment)
    key = {
        "experiment": experiment,
        "method": rankers[:1] if results.kind == CLASS else rankers[-1:],
    }
    rankings = results.rows("stability", **key)
    for ranking in records(rankings[~rankings["task"].isin(failed)]):
        rows, label = (
            results.rows("regions", task=ranking.task, **key),
            results.label(ranking.method),
        )
        if not (top := records(rows[in_top(rows, _NAMED_REGIONS)])):
            return [f"{label} selected no region in {ranking.task}."]
        by_direction = defaultdict(list)
        for row in top:
            column = results.columns(experiment)[row.region]
            name = f"the {wording.lower_first(column.label)}" if column.atlas else column.label
            by_direction[wording.direction(row)].append(name)
        regions = "; and ".join(f"{listed(names)}, {way}" for way, names in by_direction.items())
        kind = (
            "regions" if all(c.atlas for c in results.columns(experiment).values()) else "features"
        )
        unstable = f"That choice varies much between splits (stability {ranking.stability:.2f})."
        named = f"In {ranking.task}, the {kind} that {label} ranks highest are {regions}."
        return [named, unstable] if ranking.stability < _POOR_STABILITY else [named]
    return []


def _left_out(results: Results, experiment: str) -> list[str]:
    """What a reader would take to be among the features, and is not."""
    sentences, tasks = [], results.tasks(experiment)
    regions = {
        c.region or "" for c in results.columns(experiment).values() if c.atlas == DESIKAN.name
    }
    others = any(c.atlas not in (None, DESIKAN.name) for c in results.columns(experiment).values())
    if regions and not others and not any("Hippocampus" in region for region in regions):
        mend = " desikan68.subcortical in params.yaml adds it." * (experiment != "multimodal")
        sentences.append(f"These features lack the hippocampus.{mend}")
    if scores := dict.fromkeys(name for task in tasks for name in results.withheld[task.folder]):
        where = listed(task.name for task in tasks if results.withheld[task.folder])
        they = "they were" if len(scores) > 1 else "it was"
        sentences.append(f"The diagnosis rests on {listed(scores)}, so {they} left out of {where}.")
    return sentences


def _leaders_table(results: Results) -> Blocks:
    rows = []
    for chosen, best in _best(results, dict.fromkeys([*_LEADS, *EXPERIMENTS, "leave-site-out"])):
        leads = results.leads(best.experiment, best.task, best.method, "balanced_accuracy")
        beaten = f"{((leads['p_holm'] < ALPHA) & (leads['difference'] > 0)).sum()} of {len(leads)}"
        rows.append(
            {
                "Experiment": ANALYSES[best.experiment],
                "Task": best.task,
                "Best method": results.label(best.method),
                "Balanced accuracy (%)": wording.with_interval(best.mean, best),
                "Corrected for the choice": wording.with_interval(chosen.corrected, chosen),
                "Above chance": wording.verdict(best.p_chance_holm),
                "Methods clearly behind": beaten if len(leads) else None,
            }
        )
    yield from Table.of(
        "best_methods",
        "The best method in each task",
        "Among those that use the measures, with 95% confidence intervals. "
        "The best of several scores is optimistic, so quote the one "
        "that is corrected for the choice (bootstrap bias correction). Both verdicts are at the "
        "5% level, corrected for overlapping splits and for the number of methods.",
        rows,
    )


def _task_name(results: Results, row: Any) -> str:
    """A task, with its experiment if both have a task of that name."""
    shared = sum(task.name == row.task for task in results.all_tasks) > 1
    return (
        f"{row.task} ({wording.lower_first(ANALYSES[row.experiment])})" if shared else str(row.task)
    )
