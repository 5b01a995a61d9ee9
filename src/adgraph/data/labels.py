"""Diagnosis labels, and which of them make up a task's classes."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from adgraph.errors import StudyError

# The more advanced disease comes first, and so is the positive class.
PAPER_TASKS = {
    "AD-NC": ["AD", "NC"],
    "AD-MCI": ["AD", "MCI"],
    "NC-MCI": ["MCI", "NC"],
    "MCIn-MCIp": ["MCIp", "MCIn"],
    "3class": ["AD", "MCI", "NC"],
    "4class": ["AD", "MCIp", "MCIn", "NC"],
}
_SPELLINGS = {
    "NC": ("NC", "CN", "control", "HC"),
    "AD": ("AD", "Dementia"),
    "MCI": ("MCI", "EMCI", "LMCI"),
    "MCIp": ("MCIp", "pMCI"),
    "MCIn": ("MCIn", "sMCI"),
}
_STANDARD = {word.casefold(): label for label, words in _SPELLINGS.items() for word in words}


def plain_code(cell: str) -> str:
    """`1.0` is the code 1, once a program has saved it as a decimal."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", cell.strip().casefold())


def label_names(
    written: Iterable[str], *, standard: bool, rename: Mapping[str, str], classes: Collection[str]
) -> dict[str, str]:
    """The study's name for each label of the participants table."""
    spellings = {name.casefold(): name for name in classes}
    codes = {plain_code(name): name for name in classes if plain_code(name).lstrip("-").isdigit()}
    names = {}
    problems = []
    for label in sorted(set(written)):
        key = label.casefold()
        if label in rename:
            renamed = rename[label]
            names[label] = (standard_label(renamed) or renamed) if standard else renamed
        elif standard and (name := standard_label(label)):
            names[label] = name
        elif label not in classes and plain_code(label) in codes:
            names[label] = codes[plain_code(label)]
        elif label in classes or not (standard or key in spellings):
            names[label] = label
        elif key in spellings:
            problems.append(
                f"The participants table has the label {label!r}, and a task has the class "
                f"{spellings[key]!r}. Spell them alike, or map one to the other under "
                "cohort.rename in params.yaml."
            )
        else:
            known = ", ".join(word for words in _SPELLINGS.values() for word in words)
            problems.append(
                f"The participants table has the unknown label {label!r}; known are {known}. "
                "Map it under cohort.rename in params.yaml (to 'other' to leave those people "
                "out), or name your own classes with --task."
            )
    if problems:
        more = [f"... and {len(problems) - 8} more labels. Is the label column the right one?"]
        raise StudyError(*problems[:8], *(more if len(problems) > 8 else []))
    return names


def standard_label(label: str) -> str | None:
    return _STANDARD.get(label.casefold())


def class_of_label(classes: Sequence[str], *, standard: bool) -> dict[str, str]:
    """The class for each label that belongs to the task. MCI takes in both of its kinds."""
    kinds = {"MCIp": "MCI", "MCIn": "MCI"} if standard and "MCI" in classes else {}
    return kinds | {name: name for name in classes}


def paper_tasks(labels: Collection[str]) -> dict[str, list[str]]:
    """Those of the papers' tasks for which every class has someone."""
    return {
        name: classes
        for name, classes in PAPER_TASKS.items()
        if {of for label, of in class_of_label(classes, standard=True).items() if label in labels}
        == set(classes)
    }
