"""What `predict` is given: its inputs, and how they are written."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import TracebackType
from typing import Any, Self

import pandas as pd
from pydantic import ValidationError

from adgraph.analyses.fitting.model_files import Description
from adgraph.errors import StudyError
from adgraph.params import Data

Input = Path | str | pd.DataFrame
# The settings under `data` that say how a cohort is written, and the options that replace them.
_FLAGS = {
    "columns": "--column",
    "visit": "--visit",
    "id_pattern": "--id-pattern",
    "headers": "--header",
    "codes": "--code",
    "missing_values": "--missing-value",
}


class Given:
    """While it is open, DataFrames are files, and so pass the same readers and checks."""

    def __enter__(self) -> Self:
        self._folder = TemporaryDirectory()
        self._names: dict[str, str] = {}
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._folder.cleanup()
        if self._names and isinstance(error, StudyError):
            raise StudyError(*map(self._named, error.problems)) from None

    def paths(self, name: str, inputs: Input | Sequence[Input] | None) -> list[str]:
        listed = [inputs] if isinstance(inputs, Path | str | pd.DataFrame) else inputs or []
        paths = (self._file(name, x) if isinstance(x, pd.DataFrame) else str(x) for x in listed)
        return list(filter(None, paths))

    def renamed(self, reasons: Mapping[str, str]) -> dict[str, str]:
        return {subject: self._named(reason) for subject, reason in reasons.items()}

    def _file(self, name: str, table: pd.DataFrame) -> str:
        path = str(Path(self._folder.name, f"{len(self._names)}.tsv"))
        self._names[path] = f"the DataFrame for {name}"
        # An index without a name holds the IDs, unless it only numbers the rows.
        numbered = table.index.names == [None] and pd.api.types.is_integer_dtype(table.index)
        twice = [level for level in table.index.names if level in table.columns]
        labels = [level or "participant_id" for level in table.index.names]
        table.to_csv(path, sep="\t", index=not (numbered or twice), index_label=labels)
        return path

    def _named(self, text: str) -> str:
        for path, name in self._names.items():
            text = text.replace(path, name)
        return text


@contextmanager
def in_options() -> Iterator[None]:
    """The readers word their advice for a study."""
    try:
        yield
    except StudyError as error:
        if "params.yaml" not in str(error):
            raise
        options = ", ".join(f"{flag} for data.{name}" for name, flag in _FLAGS.items())
        raise StudyError(
            *error.problems,
            f"A saved model does not read params.yaml. Give predict {options}, or "
            "--code label:OLD=NEW for cohort.rename.",
        ) from None


def as_written(model: Description, files: Data, **settings: Any) -> Data:
    """The `files`, with the study's settings but for each that is not None here.

    A setting is replaced whole, as two cohorts' codes must not mix. An empty one is turned off.
    """
    given = {name: value or None for name, value in settings.items() if value is not None}
    try:
        data = Data.model_validate(given)
    except ValidationError as error:
        faults = (f"{_FLAGS[str(fault['loc'][0])]}: {fault['msg']}." for fault in error.errors())
        raise StudyError(*faults) from None
    if not (files.participants or files.tables) and (
        data.columns or data.codes or data.missing_values
    ):
        raise StudyError("--column, --code and --missing-value describe --participants. Give it.")
    if files.adni and data.visit:
        raise StudyError("--adni gives baseline diagnoses, so drop --visit.")
    own = {name: getattr(data if name in given else model, name) for name in _FLAGS}
    return files.model_copy(update=own | {"all_visits": model.all_visits, "label": model.label})


def codes_in_force(model: Description, data: Data) -> Mapping[str, Any]:
    """The meanings given to the cells of the participants table, which may be another cohort's."""
    settings = data.model_dump(include={"codes", "missing_values"}) | {"rename": model.rename}
    return {
        n: value for n, value in settings.items() if value and (data.participants or data.tables)
    }
