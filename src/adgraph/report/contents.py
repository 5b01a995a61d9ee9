"""The report's table of contents. A piece with nothing to show yields no block."""

from collections.abc import Callable
from dataclasses import replace

from adgraph.params import CLASS, EVENT, NUMBER
from adgraph.report import added_value, methods_text, outcomes
from adgraph.report.blocks import Blocks, Plot, Table
from adgraph.report.figures import brains, curves, frequency, learned_graph
from adgraph.report.figures import outcomes as outcome_figures
from adgraph.report.figures import scores as score_figures
from adgraph.report.finding import finding
from adgraph.report.results import Results
from adgraph.report.tables import cohort, procedure, published, regions, scores


def _participants(results: Results) -> Blocks:
    yield from cohort.inclusion(results)
    yield from cohort.cohort(results)
    yield from cohort.tasks(results)


def _quality(results: Results) -> Blocks:
    yield from cohort.processing(results)
    yield from brains.atlas_over_mean_map(results)
    yield from cohort.sites(results)
    yield from cohort.confounds(results)


def _all_blocks(results: Results) -> Blocks:
    yield from score_figures.overview(results, "multimodal")
    yield from scores.scores(results, "multimodal")
    yield from scores.leader_tests(results, "multimodal")
    yield from curves.roc(results, "multimodal")


def _added_value(results: Results) -> Blocks:
    yield from added_value.figure(results)
    yield from added_value.table(results)


def _features(results: Results, experiment: str) -> Blocks:
    for method in results.featured_rankers(experiment)[-1:]:
        yield from brains.top_regions(results, experiment, method)
        yield from regions.by_task(results, experiment, method)
    yield from regions.stability(results, experiment)


def _few_labels(results: Results) -> Blocks:
    yield from score_figures.overview(results, "label-ratio")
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
    yield from score_figures.overview(results, "nested-cv")
    yield from _scores_and_tests(results, "nested-cv")
    yield from scores.regression(results)


def _nested_cv_regions(results: Results) -> Blocks:
    yield from _regions(results, "nested-cv")
    yield from scores.selection(results)


def _generalisation(results: Results) -> Blocks:
    yield from scores.unseen_sites(results)
    yield from scores.permutation(results)
    for experiment in ("multimodal", "label-ratio", "nested-cv", "leave-site-out"):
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


def _events(results: Results) -> Blocks:
    yield from outcomes.scores(results)
    yield from outcome_figures.risk_groups(results)
    yield from outcome_figures.calibration(results)
    yield from _further_of_values(results)


def _numbers(results: Results) -> Blocks:
    yield from outcomes.scores(results)
    yield from outcome_figures.predicted_against_observed(results)
    yield from _further_of_values(results)


def _further_of_values(results: Results) -> Blocks:
    yield from _added_value(results)
    for experiment in ("multimodal", "nested-cv"):
        yield from scores.leader_tests(results, experiment)
        yield from _features(results, experiment)
        yield from scores.subgroups(results, experiment)
    yield from scores.permutation(results)
    yield from outcomes.frozen(results)


def _of(
    kind: str, section: Callable[[Results], Blocks], prefix: str = ""
) -> Callable[[Results], Blocks]:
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


_OF_CLASSES = {
    "All blocks: classification": _all_blocks,
    "All blocks: what each adds": _added_value,
    "All blocks: features": lambda results: _features(results, "multimodal"),
    "Few labels: classification": _few_labels,
    "Few labels: regions": _few_label_regions,
    "Nested CV: classification": _nested_cv,
    "Nested CV: regions": _nested_cv_regions,
    "Subgroups and new subjects": _generalisation,
    "Published results": _published,
}
SECTIONS: dict[str, Callable[[Results], Blocks]] = {
    "Findings": finding,
    "Participants": _participants,
    "Quality and confounds": _quality,
    "Time to an event": _of(EVENT, _events, "event_"),
    "Continuous outcomes": _of(NUMBER, _numbers, "continuous_"),
    **{title: _of(CLASS, section) for title, section in _OF_CLASSES.items()},
    "Methods": _methods,
}
