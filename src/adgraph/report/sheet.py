"""A one-page sheet on one new subject."""

from collections.abc import Mapping

from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from adgraph.data.block import Column
from adgraph.data.outcome_columns import in_years
from adgraph.params import CLASS
from adgraph.report import anatomy, wording
from adgraph.report.figures.brains import brain_rows
from adgraph.report.figures.style import own_style
from adgraph.report.rendering import TEMPLATES, data_uri, finish, image_bytes

_SHOWN_REGIONS = 8
_LARGEST_Z = 3


def subject_sheet(
    *,
    participant_id: str,
    task: str,
    method: str,
    prediction: str | float,
    prevalence: str,
    probabilities: Mapping[str, float],
    contributions: Mapping[Column, float],
    deviations: Mapping[Column, float],
    missing: str,
    reference_class: str,
    unlike_training: bool,
    validation: Mapping[str, float],
    simulated: bool,
    kind: str = CLASS,
    horizon: float | None = None,
) -> str:
    """An HTML page that needs no other file.

    Args:
        prevalence: The class shares that the probabilities assume, in words.
        probabilities: By class, or the risk by each year.
        contributions: By feature column, the log-odds towards the predicted class, or what
            it adds to the number or to the log of the hazard.
        deviations: By feature column, the z-score against `reference_class`.
        missing: The blocks that the person lacks, in words.
        validation: The model's out-of-fold scores.
        kind, horizon: That of the outcome, and the years by which an event's `prediction` is.
    """
    strongest = sorted(contributions, key=lambda column: -abs(contributions[column]))
    largest = max(map(abs, contributions.values()), default=0)
    drivers = [
        {
            "name": column.label,
            "contribution": contributions[column],
            "share": abs(contributions[column]) / largest,
            "deviation": deviations.get(column),
        }
        for column in strongest[:_SHOWN_REGIONS]
        if contributions[column]
    ]
    return TEMPLATES.get_template("sheet.html").render(
        participant_id=participant_id,
        task=task,
        method=method,
        probabilities=probabilities,
        prediction=prediction,
        prevalence=prevalence,
        drivers=drivers,
        image=_deviation_image(deviations, simulated),
        missing=missing,
        reference_class=reference_class,
        unlike_training=unlike_training,
        validation=validation,
        simulated=simulated,
        wording=wording,
        of_classes=kind == CLASS,
        horizon=horizon and in_years(horizon),
    )


def _deviation_image(deviations: Mapping[Column, float], simulated: bool) -> str | None:
    by_measure = anatomy.by_measure(deviations)
    rows = [(wording.upper_first(measure.words), values) for measure, values in by_measure]
    if not rows:
        return None
    with own_style({"savefig.dpi": 130}):
        scale = ScalarMappable(Normalize(-_LARGEST_Z, _LARGEST_Z), "RdBu")
        figure = brain_rows(rows, scale, "z-score (red is lower)")
        finish(figure, simulated)
        return data_uri(image_bytes(figure, "png"))
