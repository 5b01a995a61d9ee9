"""The class shares to which a model's probabilities refer."""

from collections.abc import Mapping
from dataclasses import replace
from math import isclose

import numpy as np

from adgraph.analyses.fitting.frozen import Frozen
from adgraph.analyses.fitting.model_files import Description
from adgraph.errors import StudyError

Prevalence = float | Mapping[str, float]
Shares = dict[str, float]
_ROUNDING = 0.011  # of shares that are written with two digits


def at_prevalence(
    frozen: Frozen, model: Description, prevalence: Prevalence | None
) -> tuple[Frozen, Shares | None]:
    """The model for a population with these shares, by Bayes' rule, and the shares in force."""
    if prevalence is None:
        return frozen, model.class_shares
    if model.measured:
        raise StudyError(f"--prevalence is for classes, and {model.task} is a {model.kind}.")
    if model.class_shares is None:
        raise StudyError(
            "This model does not record the class shares that it assumes, so --prevalence cannot "
            "change them. Run its study again, and use the new model."
        )
    shares = _completed(prevalence, model.classes)
    odds = [shares[name] / model.class_shares[name] for name in model.classes]
    calibration = replace(frozen.calibration, offsets=frozen.calibration.offsets + np.log(odds))
    return replace(frozen, calibration=calibration), shares


def _completed(prevalence: Prevalence, classes: list[str]) -> Shares:
    """A bare number is the first class's share. One class may be left out, and takes the rest."""
    given = dict(prevalence) if isinstance(prevalence, Mapping) else {classes[0]: prevalence}
    if unknown := [name for name in given if name not in classes]:
        raise StudyError(
            f"--prevalence names {unknown[0]!r}, but the task's classes are {', '.join(classes)}."
        )
    for name, share in given.items():
        if not 0 < share < 1:
            raise StudyError(
                f"--prevalence gives {name} the share {share:g}. It must be above 0 and below 1: "
                "write 10% as 0.1."
            )
    rest, total = [name for name in classes if name not in given], sum(given.values())
    if len(rest) > 1:
        raise StudyError(
            f"--prevalence needs a share for all but one of {', '.join(classes)}. Repeat it, as in "
            f"--prevalence {classes[0]}=0.1 --prevalence {classes[1]}=0.2."
        )
    if rest and total < 1 and not isclose(total, 1):
        given[rest[0]], total = 1 - total, 1
    elif rest or abs(total - 1) > _ROUNDING:
        must = f"leaves nothing for {rest[0]}" if rest else "is not 1"
        raise StudyError(f"The shares of --prevalence add up to {total:g}, which {must}.")
    return {name: given[name] / total for name in classes}
