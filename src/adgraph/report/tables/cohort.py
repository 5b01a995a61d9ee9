"""Who was studied. No trait is given of one to four people, or follows from what is."""

import pandas as pd

from adgraph.data.cohort import membership
from adgraph.data.members import HELD_OUT, of_task
from adgraph.data.visits import VISIT_NUMBER
from adgraph.report import wording
from adgraph.report.blocks import Blocks, Table, Text
from adgraph.report.primary import primaries
from adgraph.report.results import Results
from adgraph.report.wording import ANALYSES, GAP
from adgraph.rows import person_of
from adgraph.scoring.disclosure import NOT_GIVEN, OTHERS, to_pool, too_few
from adgraph.scoring.statistics import SMALLEST_CELL

_SEXES = {"F": "Women", "M": "Men"}
HIDDEN = (
    f"A mean of fewer than {SMALLEST_CELL} people is left empty, and so are all counts of the "
    "sexes if one of them is that small."
)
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
        + f" The other {counts.get('held_out', 0):,} were held out, and are in none of this "
        "section’s tables." * ("held_out" in counts)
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
    reasons = results.exclusions[results.exclusions["category"] != HELD_OUT]
    groups = reasons.groupby(["category", "feature_set"]).size().reset_index(name="n")
    yield from Table.of(
        "exclusions",
        "Reasons for leaving people out",
        "Someone left out of one feature set or task may still be used in another, so these "
        "counts can exceed those of the flow diagram.",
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
        "Each person's reason is in results/cohort/exclusions.tsv.",
    )


def cohort(results: Results) -> Blocks:
    rows, everyone = [], by_label(results.subjects)
    own = {results.atlas_name(n): n for n, block in results.blocks.items() if block.essential}
    parts = {
        title: by_label(results.subjects[results.subjects[membership(n)]])
        for title, n in own.items()
    }
    parts = {
        f"With {title}": part for title, part in parts.items() if _stands_apart(part, everyone)
    }
    for title, part in ({"Everyone": everyone} | parts).items():
        rows += [({"Who": title} if parts else {}) | row for row in groups(part)]
    kinds = {"MCIp", "MCIn"} & set(everyone["label"])
    yield from Table.of(
        "cohort",
        "The cohort",
        "Age in years and MMSE are mean and SD, over those who have a value."
        + " Not everyone has each kind of scan, so a group’s size differs between the parts "
        "of the table."
        * bool(parts)
        + " MCI here is those who are labelled neither MCIp nor MCIn; in a task it takes in "
        "all three."
        * bool(kinds and "MCI" in set(everyone["label"]))
        + " An outlier has a feature, or a likeness to the mean map, far from the cohort's median, "
        f"and was kept. {HIDDEN}",
        rows,
        "Outliers are marked in results/cohort/subjects.tsv.",
    )


def groups(people: pd.DataFrame) -> list[dict[str, object]]:
    """A row for each label. One small count of a sex hides all, as other tables have their sums."""
    rows = []
    sexes = pd.crosstab(people["label"], people["sex"]) if "sex" in people else pd.DataFrame()
    hidden = any(too_few(counts) for _, counts in sexes.items())
    for label, own in people.groupby("label"):
        row: dict[str, object] = {"Group": label, "People": len(own)}
        for column, heading in (("age", "Age"), ("mmse", "MMSE")):
            if column in own:
                known = own[column].dropna()
                enough = len(known) >= SMALLEST_CELL
                row[heading] = f"{known.mean():.1f} ± {known.std():.1f}" if enough else GAP
        for sex, counts in sexes.items():
            row[_SEXES.get(str(sex), f"Sex {sex}")] = GAP if hidden else counts.get(label, 0)
        row |= {"Sites": own["site"].nunique()} if "site" in own else {}
        marks = own.filter(like="_outlier")
        rows.append(row | ({"Outliers": marks.any(axis=1).sum()} if marks.size else {}))
    return rows


def _stands_apart(part: pd.DataFrame, everyone: pd.DataFrame) -> bool:
    """Whether it leaves some out, and not so few of a group that a subtraction describes them."""
    rest = everyone[~everyone["participant_id"].isin(part["participant_id"])]
    return len(rest) > 0 and not too_few(rest["label"].value_counts())


def tasks(results: Results) -> Blocks:
    rows = []
    names = [*results.procedure.tasks, *(task.name for task in results.all_tasks)]
    for task in sorted(results.all_tasks, key=lambda task: names.index(task.name)):
        sizes = results.datasets[task.folder].sizes()
        roles = dict(
            zip(task.classes[:1] + task.classes[-1:], ("Positive", "Reference"), strict=False)
        )
        rows += [
            {"Task": f"{task.name}, {wording.lower_first(ANALYSES[task.experiment])}"}
            | {"Group": label, "Role": roles.get(label), "People": people}
            for label, people in sizes.items()
        ]
    yield from Table.of(
        "tasks",
        "The people in each task",
        "Sensitivity is that for the positive class, whatever the order in the task’s name. An "
        "experiment takes only those who have its features, so one task can differ in size between "
        "experiments.",
        rows,
        "After Table 1 of Zhu et al.",
    )
    if lacking := [
        f"{count} in {task.name} ({ANALYSES[task.experiment].lower()})"
        for task in results.all_tasks
        if (count := results.lacking[task.folder])
    ]:
        yield Text(
            f"Those with none of a task's features took no part in it: {wording.listed(lacking)}."
        )


def inputs(results: Results) -> Blocks:
    yield from Table.of(
        "inputs",
        "The predictors in each task",
        "Every feature of these inputs was offered to the methods.",
        [
            {
                "Experiment": ANALYSES[task.experiment],
                "Task": task.name,
                "Inputs": ", ".join(block.title for block in results.used[task.folder]),
                "Features": len(results.features[task.folder]),
            }
            for task in results.all_tasks
        ],
    )


def missing(results: Results) -> Blocks:
    rows: list[dict[str, object]] = []
    for run in primaries(results):
        dataset = results.datasets[run.task.folder]
        gaps = {
            results.block_label(p.name, run.task.experiment): dataset.features[p.features].isna()
            for p in dataset.parts
        }
        gaps |= {
            f"{name} (covariate)": own.isna().to_frame()
            for name, own in dataset.covariates.filter(["age", "sex", "site"]).items()
        }
        for name, own in gaps.items():
            whole, some = own.all(axis=1).sum(), own.any(axis=1).sum()
            if some:
                counts = {
                    "Complete": len(own) - some,
                    "Partly missing": some - whole,
                    "Missing": whole,
                }
                rows.append(
                    {"Task": run.task.name, "Measure": name}
                    | counts
                    | {"Missing (%)": wording.percent(whole / len(own))}
                )
    unit = "visits" if "visits" in results.counts else "people"
    yield from Table.of(
        "missing",
        "Missing data",
        f"Numbers of {unit} in each task’s primary analysis. Measures that everyone had are not "
        "listed. Nobody was dropped for these gaps.",
        rows,
    )
    if not rows:
        yield Text("Nobody in a task’s primary analysis lacked a value.", "Missing data.")


def sites(results: Results) -> Blocks:
    if "site" not in results.subjects:
        return
    people = by_label(results.subjects)
    counts = pd.crosstab(people["site"].fillna(NOT_GIVEN), people["label"])
    if len(pooled := to_pool(counts)) == len(counts):
        yield Text(
            "The sites are too small to list by group without revealing a count under "
            f"{SMALLEST_CELL}."
        )
        return
    counts = counts.groupby(lambda site: OTHERS if site in pooled else site).sum()
    yield from Table.of(
        "sites",
        "People at each site",
        "Where the groups come from different sites, a classifier can learn the scanner."
        + f" The others are {len(pooled)} sites, joined so that no count under {SMALLEST_CELL}"
        " can be worked out." * bool(pooled),
        [
            {"Site": site} | {f"{label}, n": count for label, count in row.items()}
            for site, row in counts.sort_index(
                key=lambda names: names == OTHERS, kind="stable"
            ).iterrows()
        ],
    )


def confounds(results: Results) -> Blocks:
    yield from Table.of(
        "confounds",
        "The label predicted without any measure's value",
        "Cross-validated balanced accuracy of a least-squares classifier, with an approximate 95% "
        "confidence interval. The p-value is from shuffled labels, with Holm's correction within "
        "the task. Closely matched groups can "
        "score below chance." + _HALVES * any(task.measured for task in results.all_tasks),
        [
            {
                "Task": f"{row.task}, {wording.lower_first(ANALYSES[row.experiment])}",
                "Predictor": row.variables.capitalize(),
                "Balanced accuracy (%)": wording.with_interval(row.balanced_accuracy, row),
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


def by_label(subjects: pd.DataFrame) -> pd.DataFrame:
    known = subjects["label"].notna()
    subjects = subjects[
        known | ~known.groupby(subjects["participant_id"].map(person_of)).transform("any")
    ]
    labels = subjects["label"]
    return _people(
        subjects.assign(label=labels.fillna("No label" if labels.notna().any() else "All")), "label"
    )
