"""Mistakes that a user can mend. They are shown without a traceback."""


class StudyError(Exception):
    """Problems that stop a study. Each one names the file, the cause and the mend."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class SubjectError(Exception):
    """A problem with one subject, who is excluded with this message as the reason."""
