"""Scores, statistics and region rankings: results/summary."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from adgraph.files import read_json, read_tsv, write_json, write_tsv
from adgraph.pipeline.stages.left_out import without_left_out
from adgraph.scoring.finished_runs import FinishedRun, TaskCohort
from adgraph.scoring.summary import summarise, summary_table

_EXPERIMENT_OF = {
    "label-ratio": "label-ratio",
    "sensitivity": "label-ratio",
    "nested-cv": "nested-cv",
    "leave-site-out": "nested-cv",
    "regression": "nested-cv",
    "permutation": "nested-cv",
}
_RUN_FILES = ("splits", "predictions", "importance", "sensitivity", "permutations")


def run(spec: dict[str, Any], out: Path) -> None:
    spec = without_left_out(spec)
    tasks = {(task["experiment"], task["name"]): _read_task(task) for task in spec["tasks"]}
    finished, frozen, cost = [], [], []
    for entry in spec["runs"]:
        analysis, method, folders = entry["analysis"], entry["method"], entry["folders"]
        files = _join_parts([Path(folder) for folder in folders])
        spent = files["splits"].reindex(columns=["fits", "epochs"]).sum().astype(int)
        cost.append({"method": method, "fits": spent["fits"], "epochs": spent["epochs"]})
        if analysis == "frozen":
            models = [read_json(Path(folder) / "model.json") for folder in folders]
            frozen += [model | model["validation"] | {"method": method} for model in models]
        else:
            task = tasks[_EXPERIMENT_OF[analysis], entry["task"]]
            finished.append(FinishedRun(analysis, task, method, entry["selects"], files))

    tables = summarise(list(tasks.values()), finished, spec["top"], spec["seed"])
    tables["frozen"] = summary_table("frozen", frozen)
    tables["cost"] = summary_table("cost", cost).groupby("method", sort=False).sum().reset_index()
    data = "simulated" if spec["simulated"] else "real"
    for name, table in tables.items():
        write_tsv(table.assign(data=data), out / f"{name}.tsv")
    write_json({"data": data} | _headline(tables["overall"]), out / "metrics.json")


def _read_task(task: dict[str, Any]) -> TaskCohort:
    folder = Path(task["folder"])
    subjects = read_tsv(folder / "subjects.tsv").set_index("participant_id")
    features = read_json(folder / "task.json")["features"]
    return TaskCohort(task["experiment"], task["name"], task["classes"], features, subjects)


def _join_parts(folders: list[Path]) -> dict[str, pd.DataFrame]:
    return {
        name: pd.concat(
            [
                read_tsv(folder / f"{name}.tsv", ("truth", "prediction", "score"))
                for folder in folders
            ],
            ignore_index=True,
        )
        for name in _RUN_FILES
        if any((folder / f"{name}.tsv").exists() for folder in folders)
    }


def _headline(overall: pd.DataFrame) -> dict[str, Any]:
    headline: dict[str, Any] = defaultdict(lambda: defaultdict(dict))
    for row in overall.dropna(subset="mean").to_dict("records"):
        score = {"balanced_accuracy": round(row["mean"], 4)}
        headline[row["experiment"]][row["task"]][row["method"]] = score
    return headline
