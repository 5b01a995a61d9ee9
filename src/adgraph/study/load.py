"""`adgraph.load`."""

from collections.abc import Iterator, Mapping
from contextlib import chdir
from pathlib import Path

import pandas as pd

from adgraph.errors import StudyError
from adgraph.files import read_summary, read_tsv, with_visits_apart
from adgraph.pipeline.folder import require_study
from adgraph.pipeline.hashes import Hashes
from adgraph.pipeline.plan import make_plan
from adgraph.pipeline.receipts import why_outdated
from adgraph.pipeline.settings import load_settings
from adgraph.pipeline.stages.extract import read_people
from adgraph.pipeline.step import COHORT, FEATURES, SUMMARY
from adgraph.rows import AT
from adgraph.study.final_models import current_models, is_of_first_release


class Tables(Mapping[str, pd.DataFrame]):
    """A study's tables by name, as in `tables["scores"]` or `tables.scores`."""

    def __init__(self, tables: Mapping[str, pd.DataFrame]) -> None:
        vars(self).update(tables)

    def __getitem__(self, name: str) -> pd.DataFrame:
        table: pd.DataFrame = vars(self)[name]
        return table

    def __getattr__(self, name: str) -> pd.DataFrame:
        raise AttributeError(f"The study has no table {name!r}, only {', '.join(self)}.")

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def __repr__(self) -> str:
        return f"Tables({', '.join(f'{name}: {len(self[name])} rows' for name in self)})"


def load(study: Path | str) -> Tables:
    """The tables of results/summary, and `subjects`, `exclusions` and `features_<set>`.

    Results that no longer follow from the study's settings and data are refused.
    """
    require_study(study := Path(study))
    if not (study / SUMMARY / "scores.tsv").exists():
        raise StudyError(f"{study} has no current results. Run `adgraph run` first.")
    if is_of_first_release(study):
        current_models(study)  # no other of its receipts can be held against today's settings
    with chdir(study):
        plan, hashes = make_plan(load_settings()), Hashes()
        for step in () if is_of_first_release(Path()) else plan.steps[:-1]:
            if reason := why_outdated(step, hashes, any_code=True):
                raise StudyError(
                    f"{study / step.folder} is outdated: {reason}. Run `adgraph run` first."
                )
        people = {
            "subjects": read_people(f"{COHORT}/subjects.tsv").reset_index(),
            "exclusions": read_tsv(f"{COHORT}/exclusions.tsv"),
        } | {f"features_{n}": read_tsv(f"{FEATURES}/{n}.tsv") for n in plan.settings.feature_sets}
        summary = {path.stem: read_summary(path) for path in sorted(Path(SUMMARY).glob("*.tsv"))}
    for name, table in people.items():
        if table["participant_id"].str.contains(AT, regex=False).any():
            people[name] = with_visits_apart(table, "at_visit")
    return Tables(summary | people)
