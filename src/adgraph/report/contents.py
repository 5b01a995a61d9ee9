"""The report's table of contents. A piece with nothing to show yields no block."""

from collections.abc import Callable, Collection
from dataclasses import replace

from adgraph.params import CLASS, EVENT, NUMBER
from adgraph.report import added_value, cautions, leaders, methods_text, outcomes
from adgraph.report.blocks import Blocks, Plot, Table, Text
from adgraph.report.figures import brains, curves, flow, frequency, learned_graph, validation
from adgraph.report.figures import outcomes as outcome_figures
from adgraph.report.figures import scores as score_figures
from adgraph.report.finding import finding
from adgraph.report.primary import primaries, trials
from adgraph.report.results import Results
from adgraph.report.tables import cohort, held_out, primary, procedure, published, regions, scores
from adgraph.report.wording import listed

Section = Callable[[Results], Blocks]
_EXPERIMENTS = {
    "multimodal": "Everyone who had any of the study’s measures took part, and each method was "
    "tested by cross-validation on all of them. A block is one kind of measure.",
    "label-ratio": "This repeats the experiment of Zhu et al. (2022), which asks how well a method "
    "does with few diagnoses. It sees everyone’s features, but only some people’s labels.",
    "nested-cv": "This repeats the experiment of Liu et al. (2013). Each fold of people is "
    "predicted by a model whose features and settings were chosen within the other folds.",
}


def _participants(results: Results) -> Blocks:
    yield from flow.diagram(results)
    yield from cohort.inclusion(results)
    yield from cohort.cohort(results)
    yield from cohort.tasks(results)
    yield from cohort.inputs(results)
    yield from cohort.missing(results)


def _quality(results: Results) -> Blocks:
    yield from cohort.processing(results)
    yield from brains.atlas_over_mean_map(results)
    yield from cohort.sites(results)
    yield from cohort.confounds(results)


def _primary(results: Results) -> Blocks:
    yield from outcomes.finding(results)
    yield from primary.scores(results)
    yield from validation.roc(results)
    yield from primary.confusion(results)
    yield from primary.predictive_values(results)
    yield from outcome_figures.risk_groups(results)
    yield from outcome_figures.predicted_against_observed(results)
    yield from validation.calibration(results)
    yield from primary.calibration(results)
    yield from validation.decision_curve(results)
    yield from primary.coefficients(results)


def _elsewhere(results: Results) -> Blocks:
    yield from held_out.cohorts(results)
    yield from held_out.outcomes(results)
    yield from held_out.inputs(results)
    for kind, prefix in _PREFIXES.items():
        yield from _of(kind, _scores_elsewhere, prefix)(results)
    yield from held_out.not_tested(results)


def _scores_elsewhere(results: Results) -> Blocks:
    yield from held_out.scores(results)
    yield from scores.unseen_sites(results)


def _added_value(results: Results) -> Blocks:
    yield from added_value.finding(results)
    yield from added_value.figure(results)
    yield from added_value.table(results)


def _features(results: Results, experiment: str) -> Blocks:
    for method in results.featured_rankers(experiment)[-1:]:
        yield from brains.top_regions(results, experiment, method, apart=True)
        yield from regions.by_task(results, experiment, method)
    yield from regions.stability(results, experiment)


def _all_blocks(results: Results) -> Blocks:
    yield from _opening(results, "multimodal")
    yield from scores.scores(results, "multimodal")
    yield from scores.leader_tests(results, "multimodal")
    yield from curves.roc(results, "multimodal")


def _few_labels(results: Results) -> Blocks:
    yield from _opening(results, "label-ratio")
    yield from score_figures.by_label_ratio(results)
    yield from _scores_and_tests(results, "label-ratio")
    yield from learned_graph.before_and_after(results)
    yield from scores.graph_change(results)
    yield from score_figures.ablations(results)
    yield from curves.sensitivity(results)


def _few_label_regions(results: Results) -> Blocks:
    yield from _regions(results, "label-ratio")
    yield from frequency.over_tasks(results)
    yield from score_figures.top_region_accuracy(results)


def _nested_cv(results: Results) -> Blocks:
    yield from _opening(results, "nested-cv")
    yield from _scores_and_tests(results, "nested-cv")
    yield from scores.regression(results)


def _nested_cv_regions(results: Results) -> Blocks:
    yield from _regions(results, "nested-cv")
    yield from scores.selection(results)


def _further_checks(results: Results) -> Blocks:
    yield from leaders.table(results)
    yield from scores.permutation(results)
    for experiment in (*_EXPERIMENTS, "leave-site-out"):
        yield from scores.subgroups(results, experiment)
    yield from scores.frozen(results)


def _published(results: Results) -> Blocks:
    yield from published.few_labels(results)
    yield from published.nested_cv(results)


def _methods(results: Results) -> Blocks:
    yield from methods_text.methods(results)
    yield from procedure.left_out(results)
    yield from procedure.grids(results)
    yield from procedure.cost(results)
    yield from methods_text.departures(results)


def _opening(results: Results, experiment: str) -> Blocks:
    if results.runs(experiment):
        yield Text(" ".join([_EXPERIMENTS[experiment], *cautions.left_out(results, experiment)]))
    yield from leaders.in_words(results, experiment)
    yield from score_figures.overview(results, experiment)


def _scores_and_tests(results: Results, experiment: str) -> Blocks:
    yield from scores.scores(results, experiment)
    yield from scores.leader_tests(results, experiment)
    yield from scores.proposed_tests(results, experiment)
    yield from curves.roc(results, experiment)


def _regions(results: Results, experiment: str) -> Blocks:
    yield from regions.over_tasks(results, experiment)
    for method in results.featured_rankers(experiment):
        yield from brains.top_regions(results, experiment, method)
        yield from regions.by_task(results, experiment, method)
    yield from regions.most_chosen(results, experiment)
    yield from regions.stability(results, experiment)


def _values(results: Results) -> Blocks:
    yield from _in(None, _primary)(results)
    yield from _in("multimodal", _added_value)(results)
    yield from outcomes.scores(results)
    for experiment in ("multimodal", "nested-cv"):
        yield from leaders.in_words(results, experiment)
        yield from scores.leader_tests(results, experiment)
        yield from _noted(results, experiment, _features(results, experiment))
        yield from scores.subgroups(results, experiment)
    yield from scores.permutation(results)
    yield from scores.frozen(results)


def _noted(results: Results, experiment: str | None, blocks: Blocks) -> Blocks:
    """Each figure names its tasks that are at chance: in an experiment, or for the primaries."""
    at_chance: Collection[str] = (
        cautions.at_chance(results, experiment)
        if experiment
        else [run.task.name for run in primaries(results) if not trials(results, run)[0].is_clear]
    )
    who = "No method is" if experiment else "The primary method is not"
    for block in blocks:
        if isinstance(block, Plot) and (
            names := [n for n in at_chance if n in (block.tasks or at_chance)]
        ):
            note = (
                f"{who} clearly above chance in {listed(names)}, so what is drawn for "
                f"{'it' if len(names) == 1 else 'them'} may be noise."
            )
            yield replace(block, caption=f"{block.caption} {note}")
        else:
            yield block


def _in(experiment: str | None, section: Section) -> Section:
    return lambda results: _noted(results, experiment, section(results))


def _of(kind: str, section: Section, prefix: str = "") -> Section:
    """The section, on the tasks of one kind. `prefix` keeps its files apart from the others'."""

    def make(results: Results) -> Blocks:
        own = results.of(kind)
        for block in section(own) if own.all_tasks else ():
            yield (
                replace(block, name=prefix + block.name)
                if isinstance(block, Table | Plot)
                else block
            )

    return make


_PREFIXES = {CLASS: "", EVENT: "event_", NUMBER: "continuous_"}
_OF_CLASSES = {
    "What each block adds": _in("multimodal", _added_value),
    "Regions and features": _in("multimodal", lambda results: _features(results, "multimodal")),
    "Methods on all blocks": _in("multimodal", _all_blocks),
    "Further checks": _further_checks,
}
_OF_PAPERS = {
    "few labels": _in("label-ratio", _few_labels),
    "regions with few labels": _in("label-ratio", _few_label_regions),
    "nested cross-validation": _in("nested-cv", _nested_cv),
    "regions in nested cross-validation": _in("nested-cv", _nested_cv_regions),
    "published results": _published,
}
SECTIONS: dict[str, Section] = {
    "Findings": finding,
    "Participants": _participants,
    "Quality and confounds": _quality,
    "Telling classes apart": _of(CLASS, _in(None, _primary)),
    "Time to an event": _of(EVENT, _values, _PREFIXES[EVENT]),
    "Continuous outcomes": _of(NUMBER, _values, _PREFIXES[NUMBER]),
    "Unseen sites and cohorts": _elsewhere,
    **{title: _of(CLASS, section) for title, section in _OF_CLASSES.items()},
    **{f"The papers: {title}": _of(CLASS, section) for title, section in _OF_PAPERS.items()},
    "Methods": _methods,
}
