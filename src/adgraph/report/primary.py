"""Each task's primary method, and the people on whom it was tested."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from adgraph.analyses.analysis import Run
from adgraph.analyses.site_out import SiteOut
from adgraph.methods.fusion.declared import FUSION
from adgraph.methods.method import LABEL_RATIO, MULTIMODAL, NESTED_CV
from adgraph.params import HOLD_OUT
from adgraph.report.results import Results
from adgraph.report.wording import records
from adgraph.sources.catalog import ADAPTED, UNADAPTED

_PREFERRED = (MULTIMODAL, NESTED_CV, LABEL_RATIO)


@dataclass(frozen=True)
class Trial:
    """One run of a primary method. `title` names its people in a table or a legend."""

    results: Results
    run: Run

    @property
    def title(self) -> str:
        if self.run.cohort:
            return self.results.cohort_title(self.run.cohort)
        titles = {SiteOut.name: "Unseen sites", LABEL_RATIO: "Random splits"}
        return titles.get(self.run.analysis, "Cross-validation")

    @cached_property
    def overall(self) -> Any:
        return records(self.rows("overall"))[0]

    @property
    def is_clear(self) -> bool:
        """Above chance. A method that no score chose needs no correction for the others."""
        return bool(self.overall.ci_low > self.overall.chance)

    @property
    def before(self) -> "Trial | None":
        """If it is after an adaptation: the same people's, without that."""
        if not (name := str(self.run.cohort)).endswith(ADAPTED):
            return None
        return Trial(self.results, replace(self.run, cohort=name.removesuffix(ADAPTED) + UNADAPTED))

    def rows(self, table: str, **wanted: Any) -> pd.DataFrame:
        return self.results.rows_of(self.run, table, **wanted)


def primaries(results: Results) -> list[Run]:
    """For each task: the method in params.yaml, or else fusion, or else the first that is listed.

    No score has a say in it.
    """
    order = [results.procedure.primary, FUSION.name, *results.procedure.methods]

    def place(run: Run) -> tuple[bool, int, int]:
        name, experiment = run.method.name, run.task.experiment
        aside = run.method.inputs == "demographics" or bool(run.method.ablation_of)
        return (
            aside and name != results.procedure.primary,
            [*order, name].index(name),
            [*_PREFERRED, experiment].index(experiment),
        )

    runs = [
        r
        for r in results.all_runs
        if r.analysis == r.task.experiment and r.method.output != "ranking"
    ]
    names = dict.fromkeys(run.task.name for run in sorted(runs, key=results.task_order))
    return [min((run for run in runs if run.task.name == name), key=place) for name in names]


def trials(results: Results, primary: Run) -> list[Trial]:
    """In its experiment, and then at unseen sites and on each held-out cohort."""
    further = (
        run
        for analysis in (SiteOut.name, HOLD_OUT)
        for run in results.runs(analysis)
        if (run.task, run.method.name) == (primary.task, primary.method.name)
        if not str(run.cohort).endswith(UNADAPTED)
    )
    return [Trial(results, run) for run in (primary, *further)]


def all_trials(results: Results) -> list[Trial]:
    return [trial for run in primaries(results) for trial in trials(results, run)]
