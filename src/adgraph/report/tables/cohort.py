"""Who was studied. Counts of one to four people are hidden, as are their statistics."""

from collections.abc import Callable

import pandas as pd

from adgraph.data.cohort import membership
from adgraph.data.members import of_task
from adgraph.data.outcome_columns import describe_outcome
from adgraph.data.visits import VISIT_NUMBER
from adgraph.report import wording
from adgraph.report.blocks import Blocks, Table, Text
from adgraph.report.results import Results
from adgraph.report.wording import ANALYSES, GAP, cell_count
from adgraph.rows import person_of
from adgraph.scoring.statistics import SMALLEST_CELL

_HALVES = (
    " For this check a number is cut at its median, and an event by the horizon is set against "
    "being followed that long without one."
)


def inclusion(results: Results) -> Blocks:
    counts = results.counts
    yield Text(
        f"The inputs name {counts['people']:,} people: {counts['used']:,} used, "
        f"{counts['excluded']:,} excluded because of a problem with their data, and "
        f"{counts['not_selected']:,} not selected for any task."
    )
    if "visits" in counts:
        yield Text(
            f"Those used have {counts['visits']:,} visits. A person's visits stayed on one side of "
            "every split, and shared about one person's weight. Someone whose label "
            "changed is counted in each of their groups, and described at one visit."
        )
    if together := _people(results.subjects)["split_group"].duplicated(keep=False).sum():
        yield Text(
            f"{together:,} of those used share a family with another, or have a brain that looks "
            "like another's. Each such group was kept on one side of every split."
        )
    groups = results.exclusions.groupby(["category", "feature_set"]).size().reset_index(name="n")
    yield from Table.of(
        "exclusions",
        "Reasons for leaving people out",
        "Someone left out of one feature set or task may still be used in another. Each person's "
        "reason is in results/cohort/exclusions.tsv.",
        [
            {
                "Reason": row.category[:1].upper() + row.category[1:],
                "Left out of": wording.upper_first(row.feature_set)
                if row.feature_set.startswith(of_task(""))
                else results.atlas_name(row.feature_set),
                "People or visits" if "visits" in counts else "People": row.n,
            }
            for row in wording.records(groups)
        ],
    )


def cohort(results: Results) -> Blocks:
    rows = []
    for name in results.blocks:
        for label, people in _by_label(
            results.subjects[results.subjects[membership(name)]]
        ).groupby("label"):
            row = {"Features": results.atlas_name(name), "Group": label, "People": len(people)}
            for column, (heading, describe) in _DESCRIPTIONS.items():
                if column in people:
                    known = people[column].dropna()
                    row[heading] = describe(known) if len(known) >= SMALLEST_CELL else GAP
            rows.append(row | {"Outliers": people[f"{name}_outlier"].sum()})
    yield from Table.of(
        "cohort",
        "The cohort",
        "Age in years and MMSE are mean ± SD over those who have a value. An outlier has a "
        "feature, or a likeness to the mean map, far from the cohort's median. Outliers were kept, "
        "and are marked in results/cohort/subjects.tsv. Figures for fewer than "
        f"{SMALLEST_CELL} people are hidden.",
        rows,
    )


def tasks(results: Results) -> Blocks:
    rows = []
    for task in results.all_tasks:
        dataset = results.datasets[task.folder]
        sizes = ", ".join(f"{label} ({people})" for label, people in dataset.sizes().items())
        rows.append(
            {
                "Experiment": ANALYSES[task.experiment],
                "Task": task.name,
                "Outcome (people)": describe_outcome(dataset) if task.measured else sizes,
                "Inputs": ", ".join(block.title for block in results.used[task.folder]),
                "Features": len(results.features[task.folder]),
            }
        )
    caption = "The first class is the positive one. After Table 1 of Zhu et al."
    yield from Table.of("tasks", "The tasks", caption, rows)
    if lacking := [
        f"{count} in {task.name} ({ANALYSES[task.experiment].lower()})"
        for task in results.all_tasks
        if (count := results.lacking[task.folder])
    ]:
        yield Text(
            f"Those with none of a task's features took no part in it: {wording.listed(lacking)}."
        )


def sites(results: Results) -> Blocks:
    if "site" not in results.subjects:
        return
    people = _by_label(results.subjects)
    counts = pd.crosstab(people["site"].fillna("not given"), people["label"])
    yield from Table.of(
        "sites",
        "People at each site",
        "Where the groups come from different sites, a classifier can learn the scanner.",
        [
            {"Site": site} | {f"{label}, n": cell_count(count) for label, count in row.items()}
            for site, row in counts.iterrows()
        ],
    )


def confounds(results: Results) -> Blocks:
    yield from Table.of(
        "confounds",
        "The label predicted without any measure's value",
        "Cross-validated balanced accuracy of a least-squares classifier. The p-value is from "
        "shuffled labels, with Holm's correction within the task. Closely matched groups can "
        "score below chance." + _HALVES * any(task.measured for task in results.all_tasks),
        [
            {
                "Task": f"{row.task}, {ANALYSES[row.experiment]}",
                "Predictor": row.variables.capitalize(),
                "Balanced accuracy (%)": wording.percent(row.balanced_accuracy),
                "Chance (%)": wording.percent(row.chance),
                "p": wording.p_value(row.p_holm),
            }
            for row in wording.records(results.rows("confounds"))
        ],
    )


def processing(results: Results) -> Blocks:
    """What the readers recorded of the inputs."""
    versions = []
    for name, provenance in results.provenance.items():
        lead, software = f"{results.atlas_name(name)}.", provenance.get("software", {})
        atlas = [f"Atlas: {provenance['atlas']}."] if provenance.get("atlas") else []
        if notes := [*atlas, *provenance.get("notes", [])]:
            yield Text(" ".join(notes), lead)
        versions += [
            {"Features": results.atlas_name(name), "Software": version, "Scans": count}
            for version, count in software.items()
        ]
    yield from Table.of(
        "software",
        "Software that made the inputs",
        "Versions measure differently, so a mix can act like a difference between sites.",
        versions,
    )
    if results.maps is not None:
        low, median = results.maps.similarity.quantile([0.05, 0.5])
        yield Text(
            f"The maps' median correlation with their mean is {median:.3f}, and 95% of them reach "
            f"{low:.3f}."
        )


def _people(subjects: pd.DataFrame, *by: str) -> pd.DataFrame:
    """Each person's first row, or their first with each value of these columns."""
    rows = subjects.assign(participant_id=subjects["participant_id"].map(person_of))
    rows = rows.sort_values(VISIT_NUMBER, kind="stable") if VISIT_NUMBER in rows else rows
    return rows.drop_duplicates(["participant_id", *by])


def _by_label(subjects: pd.DataFrame) -> pd.DataFrame:
    known = subjects["label"].notna()
    subjects = subjects[
        known | ~known.groupby(subjects["participant_id"].map(person_of)).transform("any")
    ]
    labels = subjects["label"]
    return _people(
        subjects.assign(label=labels.fillna("No label" if labels.notna().any() else "All")), "label"
    )


def _mean_and_sd(values: pd.Series) -> str:
    return f"{values.mean():.1f} ± {values.std():.1f}"


def _counts(values: pd.Series) -> str:
    return ", ".join(f"{cell_count(n)} {code}" for code, n in sorted(values.value_counts().items()))


_DESCRIPTIONS: dict[str, tuple[str, Callable[[pd.Series], str]]] = {
    "age": ("Age", _mean_and_sd),
    "sex": ("Sex", _counts),
    "mmse": ("MMSE", _mean_and_sd),
    "site": ("Sites", lambda values: str(values.nunique())),
}
