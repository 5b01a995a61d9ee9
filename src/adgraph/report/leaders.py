"""Which method did best in each task, and whether that lead is more than noise."""

from collections.abc import Iterable, Iterator
from typing import Any

from adgraph.analyses.catalog import EXPERIMENTS
from adgraph.analyses.site_out import SiteOut
from adgraph.report import wording
from adgraph.report.blocks import Blocks, Items, Table
from adgraph.report.results import Results
from adgraph.report.wording import ANALYSES, percent, records
from adgraph.scoring.statistics import ALPHA


def best(results: Results, analyses: Iterable[str]) -> Iterator[tuple[Any, Any]]:
    """Each task's row of best.tsv, with that method's row of overall.tsv."""
    for analysis in analyses:
        for row in records(results.rows("best", experiment=analysis)):
            own = results.rows("overall", experiment=analysis, task=row.task, method=row.method)
            yield row, records(own)[0]


def in_words(results: Results, experiment: str) -> Blocks:
    items = [_leader(results, row) for _, row in best(results, [experiment])]
    yield from [Items("The best method in each task", items)] * bool(items)


def _leader(results: Results, row: Any) -> str:
    name, score = results.label(row.method), wording.a_score(row.metric, row.mean, row)
    chance = "" if wording.beats_chance(row) else " That is not clearly above chance."
    leads = _rivals(results, row)
    if not leads:
        return f"{row.task}: {name}, the only method on the study's measures, has {score}.{chance}"
    lead, second = leads[0], results.label(leads[0].other)
    if lead.difference < 1e-9:
        return f"{row.task}: {name} and {second} share the lead, with {score}.{chance}"
    verdict = f"That lead is {'more than' if lead.p_holm < ALPHA else 'within'} noise."
    if not lead.p_holm >= 0:
        verdict = "There are too few splits to tell whether that lead is more than noise."
    margin = percent(lead.difference) if lead.difference >= 0.0005 else "less than 0.1"
    return (
        f"{row.task}: {name} leads, with {score}, {margin} points ahead of {second}. "
        f"{verdict}{chance}"
    )


def _rivals(results: Results, row: Any) -> list[Any]:
    """Its lead over each other method on the study's measures, the smallest first."""
    leads = records(results.leads(row.experiment, row.task, row.method, row.metric))
    return [lead for lead in leads if results.methods[lead.other].inputs != "demographics"]


def table(results: Results) -> Blocks:
    rows = []
    for chosen, row in best(results, [*EXPERIMENTS, SiteOut.name]):
        leads = _rivals(results, row)
        rows.append(
            {
                "Experiment": ANALYSES[row.experiment],
                "Task": row.task,
                "Best method": results.label(row.method),
                "Balanced accuracy (%)": wording.with_interval(row.mean, row),
                "Corrected for the choice (%)": wording.with_interval(chosen.corrected, chosen),
                "Above chance": wording.verdict(row),
                "Other methods": len(leads),
                "Clearly behind": sum(x.p_holm < ALPHA and x.difference > 0 for x in leads),
            }
        )
    yield from Table.of(
        "best_methods",
        "The best method in each task",
        "Among those that use the measures, with 95% confidence intervals. The choice was "
        "corrected for by bootstrap. Both verdicts are at the 5% level, and allow for overlapping "
        "splits and for the number of methods.",
        rows,
        "The best of several scores is optimistic, so quote the corrected one.",
    )
