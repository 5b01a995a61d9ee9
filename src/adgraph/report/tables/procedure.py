"""What was tuned, what it cost, and what was left out."""

import json
from typing import Any

from adgraph.analyses.catalog import EXPERIMENTS
from adgraph.report.blocks import Blocks, Table
from adgraph.report.results import Results
from adgraph.report.wording import ANALYSES, records


def left_out(results: Results) -> Blocks:
    """An analysis is not named if its whole experiment was left out for the same reason."""
    rows = results.left_out.drop_duplicates(["experiment", "method", "left_out"])
    yield from Table.of(
        "left_out",
        "Methods that were left out",
        "They were asked for, but these data cannot support them.",
        [
            {
                "Experiment": ANALYSES[row.analysis],
                "Method": results.label(row.method),
                "Reason": row.left_out,
            }
            for row in records(rows)
        ],
    )


def grids(results: Results) -> Blocks:
    rows = []
    for experiment in EXPERIMENTS:
        runs = results.runs(experiment)
        for label, method in {run.method.label: run.method for run in runs}.items():
            tasks, grid = [run.task.name for run in runs if run.method.label == label], method.grid
            chosen = results.rows("settings", experiment=experiment, method=method.name, task=tasks)
            shares = chosen.groupby(["setting", "value"])["share"].sum().reset_index()
            most = shares.sort_values("share", kind="stable").groupby("setting")["value"].last()
            tuned = [
                f"{name}: {', '.join(_shown(value, most.get(name)) for value in values)}"
                for name, values in grid.items()
                if len(values) > 1
            ]
            fixed = [
                f"{name}: {_shown(values[0])}" for name, values in grid.items() if len(values) == 1
            ]
            rows.append(
                {"Experiment": ANALYSES[experiment], "Method": label}
                | {"Tuned": "; ".join(tuned) or None, "Fixed": "; ".join(fixed) or None}
            )
    caption = "Names are those of params.yaml. A star marks the value that was chosen most often."
    yield from Table.of("settings", "The settings of each method", caption, rows)


def cost(results: Results) -> Blocks:
    yield from Table.of(
        "cost",
        "The work done",
        "Summed over all analyses, with tuning.",
        [
            {
                "Method": results.label(row.method),
                "Fits": f"{row.fits:,}",
                "Epochs": f"{row.epochs:,}",
            }
            for row in records(results.rows("cost"))
        ],
    )


def _shown(value: Any, most_chosen: str | None = None) -> str:
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    return text + "*" * (json.dumps(value) == most_chosen)
