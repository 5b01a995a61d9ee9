"""What was tuned, what it cost, and what was left out."""

import json

import pandas as pd

from adgraph.analyses.catalog import EXPERIMENTS
from adgraph.report.blocks import Blocks, Table
from adgraph.report.results import Results
from adgraph.report.wording import ANALYSES, lower_first, number, records


def left_out(results: Results) -> Blocks:
    """An analysis is not named if its whole experiment was left out for the same reason."""
    rows = results.left_out.drop_duplicates(["experiment", "method", "cohort", "left_out"])
    yield from Table.of(
        "left_out",
        "Methods that were left out",
        "They were asked for, but these data cannot support them.",
        [
            {
                "Experiment": ANALYSES[row.analysis]
                if pd.isna(row.cohort)
                else results.cohort_title(row.cohort),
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
            shares = chosen.groupby(["setting", "value"])["share"].sum() / len(tasks)
            rows += [
                {
                    "Method": f"{label}, {lower_first(ANALYSES[experiment])}",
                    "Setting": name,
                    "Value": f"{value:.4g}" if isinstance(value, float) else str(value),
                    "Chosen (% of splits)": number(
                        100 * shares.get((name, json.dumps(value)), 0), 0
                    )
                    if values[1:]
                    else None,
                }
                for name, values in grid.items()
                for value in values
            ]
    caption = "A setting with one value was fixed. Of the others, tuning chose one in each split."
    yield from Table.of(
        "settings", "The settings of each method", caption, rows, "Names are those of params.yaml."
    )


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
