"""What a reader should distrust, as warnings beside the findings."""

from adgraph.analyses.catalog import EXPERIMENTS
from adgraph.analyses.site_out import SiteOut
from adgraph.atlases.desikan import ATLAS as DESIKAN
from adgraph.report import leaders, wording
from adgraph.report.blocks import Blocks, Text
from adgraph.report.primary import all_trials
from adgraph.report.results import Results
from adgraph.report.wording import ANALYSES, listed, percent, records
from adgraph.scoring.confound_check import GAPS
from adgraph.scoring.statistics import ALPHA

_FEW_SPLITS = 10


def cautions(results: Results) -> Blocks:
    yield from _confound_warnings(results)
    yield from _chance_warning(results)
    yield from _unseen_sites(results)
    yield from _other_warnings(results)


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
            f"in {row.task if row.in_both else _task_name(results, row.task, row.experiment)}"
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


def at_chance(results: Results, experiment: str) -> list[str]:
    """The tasks in which no method on the study's measures is clearly above chance."""
    rows = results.rows("overall", experiment=experiment)
    own = [name for name, each in results.methods.items() if each.inputs != "demographics"]
    rivals = rows[rows["method"].isin(own)].groupby("task", sort=False)
    return [str(task) for task, each in rivals if not any(map(wording.beats_chance, records(each)))]


def _chance_warning(results: Results) -> Blocks:
    failed = [t for t in results.all_tasks if t.name in at_chance(results, t.experiment)]
    if not failed:
        return
    rows = results.rows("overall", experiment=list(EXPERIMENTS))
    everywhere = len(failed) == len(rows.drop_duplicates(["experiment", "task"]))
    names = (_task_name(results, task.name, task.experiment) for task in failed)
    text = (
        "No method that uses the measures does clearly better than chance in "
        f"{'any task' if everywhere else listed(names)}. Do not interpret the order of the "
        "methods or the regions there."
    )
    if rows["n"].min() < _FEW_SPLITS:
        text += " There are few splits, so the test is weak: the standard protocol has more."
    lead = "Nothing clearly beats chance." if everywhere else "Some results may be chance."
    yield Text(text, lead, warning=True)


def _unseen_sites(results: Results) -> Blocks:
    """For the tasks whose primary method was not tested so, the best of those that were."""
    told = [t.run.task.name for t in all_trials(results) if t.run.analysis == SiteOut.name]
    for best, row in leaders.best(results, [SiteOut.name]):
        if row.task not in told:
            clear = wording.beats_chance(row)
            chosen = f", the best of {best.methods} and corrected for that," * (best.methods > 1)
            yield Text(
                f"In {row.task}, {results.label(row.method)}{chosen} has "
                f"{wording.a_score(best.metric, best.corrected, best)} over {row.tested:,} people "
                f"at {wording.counted(row.n, 'site')}. It is {'' if clear else 'not '}clearly "
                "above chance.",
                "On unseen sites.",
                warning=not clear,
            )


def _other_warnings(results: Results) -> Blocks:
    for name, provenance in results.provenance.items():
        if len(versions := provenance.get("software", {})) > 1:
            text = f"The {results.atlas_name(name)} features come from {listed(versions)}."
            yield Text(text, "Software versions are mixed.", warning=True)
    rows = results.rows("diagnostics", metric="converged")
    if unfinished := [results.label(name) for name in rows[rows["mean"] < 1]["method"].unique()]:
        text = f"The solver reached its limit of steps in some splits of {listed(unfinished)}."
        yield Text(text, "Some fits did not converge.", warning=True)


def left_out(results: Results, experiment: str) -> list[str]:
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


def _task_name(results: Results, name: str, experiment: str) -> str:
    """With its experiment, if several have a task of that name."""
    shared = sum(task.name == name for task in results.all_tasks) > 1
    return name + f" ({wording.lower_first(ANALYSES[experiment])})" * shared
