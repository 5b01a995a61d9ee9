"""The pipeline's own files, written so that equal results are equal bytes."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

# Users choose these values, so `01` and `NA` must not turn into numbers or gaps.
TEXT_COLUMNS = (
    *("participant_id", "label", "sex", "site", "held_out_site", "task", "positive"),
    *("split_group", "software"),
)
# A spreadsheet would run a cell that starts so. An apostrophe before it keeps it text.
_FORMULA = r"(?=[=@]|[-+](?![\d.]+(e[-+]?\d+)?$))"


def read_tsv(path: Path | str, text: tuple[str, ...] = ()) -> pd.DataFrame:
    """Read a table back exactly. `text` names further columns that hold users' text."""
    return pd.read_csv(
        path,
        sep="\t",
        dtype=dict.fromkeys((*TEXT_COLUMNS, *text), str),
        keep_default_na=False,
        na_values=[""],
    )


def write_tsv(frame: pd.DataFrame, path: Path) -> None:
    """Write a table. Its index becomes the first column if it has a name."""
    frame.to_csv(path, sep="\t", index=frame.index.name is not None, lineterminator="\n")


def guarded(frame: pd.DataFrame) -> pd.DataFrame:
    """The table for a user's spreadsheet, in which their text stays text."""
    return frame.replace(f"^{_FORMULA}", "'", regex=True)


def unguarded(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.replace(f"^'{_FORMULA}", "", regex=True)


def read_json(path: Path | str) -> Any:
    return json.loads(Path(path).read_bytes())


def write_json(content: Any, path: Path) -> None:
    path.write_text(json.dumps(content, indent=1) + "\n")
