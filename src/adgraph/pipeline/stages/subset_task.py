"""subset, for each task: its subjects, features and splits."""

from pathlib import Path
from typing import Any

import pandas as pd

from adgraph.data import splits
from adgraph.data.confounds import Confounds, check_confounds
from adgraph.data.dataset import Task, build_task
from adgraph.data.dataset_files import write_partitions, write_task
from adgraph.data.design import Design
from adgraph.data.extraction import Extraction
from adgraph.errors import StudyError
from adgraph.pipeline.stages.extract import read_extracted, read_people_table


def run(spec: dict[str, Any], out: Path) -> None:
    subjects = read_people_table(Path("results/cohort/subjects.tsv"))
    extraction = read_extracted(spec["design"]["feature_set"])
    task = task_of(spec, subjects, extraction)
    write_task(task, out, {"head_size_corrected": extraction.head_size_corrected})
    for analysis, partitions in partitions_of(spec, task).items():
        write_partitions(partitions, task.features.index, out / f"splits_{analysis}.tsv")


def task_of(spec: dict[str, Any], subjects: pd.DataFrame, extraction: Extraction) -> Task:
    design, measures = Design(**spec["design"]), extraction.features
    if design.head_size_correction and extraction.head_size_corrected:
        raise StudyError(
            "These maps are already corrected for head size. Set head_size_correction: false in "
            "params.yaml."
        )
    standard = spec["standard_labels"]
    return build_task(subjects, measures, spec["classes"], design, standard_labels=standard)


def partitions_of(spec: dict[str, Any], task: Task) -> dict[str, list[splits.Partition]]:
    """The splits of each analysis, once it is checked that the task can bear them."""
    name, seed, labels, plan = spec["name"], spec["seed"], task.labels, spec["splits"]
    if "ratios" in plan:
        splits.check_class_sizes(name, task.class_sizes(), splits.needed_for_ratios(plan["ratios"]))
        made = {"label-ratio": splits.label_ratio_splits(labels, **plan, seed=seed, task=name)}
    else:
        needed = splits.needed_for_folds(plan["folds"], spec["inner_folds"])
        splits.check_class_sizes(name, task.class_sizes(), needed)
        made = {"nested-cv": splits.cross_validation_splits(labels, **plan, seed=seed)}
        if spec["leave_site_out"]:
            made["leave-site-out"] = splits.site_splits(labels, task.covariates["site"], seed)
    first = next(iter(made.values()))[0]
    share = float((first.train | first.validation).mean())
    check_confounds(name, labels, task.covariates, Confounds(**spec["confounds"]), share)
    return made
