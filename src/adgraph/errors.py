"""Mistakes that a user can mend. They are shown without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class StudyError(Exception):
    """Problems that stop a study. Each one names the file, the cause and the mend."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class Problems(list[str]):
    """Gathers problems, so that the user learns of them all at once."""

    @contextmanager
    def gathered(self) -> Iterator[None]:
        try:
            yield
        except StudyError as error:
            self.extend(problem for problem in error.problems if problem not in self)

    def stop_if_any(self) -> None:
        if self:
            raise StudyError(*self)


class SubjectError(Exception):
    """A problem with one subject, who is excluded with this message as the reason."""


class NotApplicable(Exception):
    """The study lacks what a method needs. It is left out, and the report says so."""
