"""The pipeline's own files, written so that equal results are equal bytes."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from adgraph.rows import AT, person_of, row_name, visit_of_row

# Users choose these values, so `01` and `NA` must not turn into numbers or gaps.
TEXT_COLUMNS = (
    *("participant_id", "label", "sex", "site", "held_out_site", "task", "positive"),
    *("split_group", "software", "at_visit"),
)
# A spreadsheet would run a cell that starts so. An apostrophe before it keeps it text.
_FORMULA = r"(?=[=@]|[-+](?![\d.]+(e[-+]?\d+)?$))"


def read_tsv(path: Path | str, text: tuple[str, ...] = ()) -> pd.DataFrame:
    """Read a table back exactly. `text` names further columns that hold users' text."""
    table = pd.read_csv(
        path,
        sep="\t",
        dtype=dict.fromkeys((*TEXT_COLUMNS, *text), str),
        keep_default_na=False,
        na_values=[""],
    )
    if "at_visit" in table:
        visits = table.pop("at_visit").fillna("")
        table["participant_id"] = list(map(row_name, table["participant_id"], visits))
    return table


def read_summary(path: Path | str) -> pd.DataFrame:
    """A table of results/summary, with the users' text as they wrote it."""
    text = ("method", "other", "group", "reference", "region", "block", "feature", "cohort")
    more = {"settings": ("value",), "regression": ("score",), "confusion": ("truth", "prediction")}
    return unguarded(read_tsv(path, text + more.get(Path(path).stem, ())))


def write_tsv(frame: pd.DataFrame, path: Path) -> None:
    """Write a table. Its index becomes the first column if it has a name."""
    named = frame.index.name is not None
    if any(AT in str(row) for row in frame.get("participant_id", frame.index)):
        frame, named = (
            with_visits_apart(frame.copy().reset_index(drop=not named), "at_visit"),
            False,
        )
    frame.to_csv(path, sep="\t", index=named, lineterminator="\n")


def with_visits_apart(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    """With the person alone as `participant_id`, and the rest of each row's name in `column`."""
    rows, frame = frame["participant_id"], frame.copy()
    frame["participant_id"] = rows.map(person_of)
    frame.insert(list(frame).index("participant_id") + 1, column, rows.map(visit_of_row))
    return frame


def guarded(frame: pd.DataFrame) -> pd.DataFrame:
    """The table for a user's spreadsheet, in which their text stays text."""
    return frame.replace(f"^{_FORMULA}", "'", regex=True)


def unguarded(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.replace(f"^'{_FORMULA}", "", regex=True)


def read_json(path: Path | str) -> Any:
    return json.loads(Path(path).read_bytes())


def write_json(content: Any, path: Path) -> None:
    path.write_text(json.dumps(content, indent=1) + "\n")
