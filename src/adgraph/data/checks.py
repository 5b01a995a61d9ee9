"""Which subjects' features cannot be right, and which are merely unusual."""

from math import inf
from typing import NamedTuple

import pandas as pd

from adgraph.data.block import Block
from adgraph.data.design import with_scan_facts
from adgraph.data.extraction import Extraction
from adgraph.data.identity import match_key
from adgraph.data.lookalikes import same_scans
from adgraph.data.visits import other_visits
from adgraph.errors import StudyError
from adgraph.rows import person_of

_MM3_PER_LITRE = 1e6
_ANOTHER_UNIT = 3
_OUTLIER_SD = 5
_SD_PER_MAD = 1.4826
_FINE_VALUES, _TELLING_COLUMNS, _USUALLY_KNOWN = 50, 20, 0.9


class Failure(NamedTuple):
    category: str
    reason: str


def unusable(
    found: Extraction, block: Block, people: pd.DataFrame, usual_head_size: float | None
) -> dict[str, Failure]:
    """Why some of `people` can be neither trained on nor predicted.

    Their IDs are spelled as in `found`. `usual_head_size` is None if head size is not used.
    """
    causes = {
        "label and scan of different visits": other_visits(people, found.visits),
        "unreadable": found.excluded,
    }
    failed = {
        s: Failure(kind, why[s]) for kind, why in causes.items() for s in people.index if s in why
    }
    people = people.drop(index=list(failed))
    measures = found.features.loc[people.index]
    sizes = with_scan_facts(people, found, block).get("head_size")
    if sizes is not None and (usual := usual_head_size) is not None:
        # The unit of a participants table's head sizes is unknown.
        reason = f"head_size is missing, or not within a factor of 2 of the usual {usual:g}"
        wrong = sizes.index[~(sizes.between(usual / 2, usual * 2) & sizes.gt(0))]
        failed |= dict.fromkeys(wrong, Failure("implausible head size", reason))
    return failed | implausible(measures, block)


def implausible(measures: pd.DataFrame, block: Block) -> dict[str, Failure]:
    """Whose processing has evidently failed, as a value is outside its column's valid range."""
    failed = {}
    for column in reversed(block.columns):  # so that the first faulty column is the one named
        if column.optional:
            continue
        measure, values = column.measure, measures[column.name]
        low = -inf if measure.above is None else measure.above
        high = inf if measure.at_most is None else measure.at_most
        for subject, value in values[values.le(low) | values.gt(high)].items():
            category = f"implausible {measure.words}"
            if measure.head_size == "itself":
                size, least, most = (mm3 / _MM3_PER_LITRE for mm3 in (value, low, high))
                reason = f"head size of {size:.3g} litres is outside {least:g} to {most:g}"
            elif value > high:
                reason = f"{column.name} is over {high:g} {measure.unit}"
            else:
                category, reason = "empty region", f"{column.name} is not above {low:g}"
            failed[str(subject)] = Failure(category, reason)
    return failed


def in_another_unit(values: pd.DataFrame, usual: pd.Series, block: Block) -> dict[str, Failure]:
    """Whose values of one measure are, as a whole, several times the `usual` ones or a fraction."""
    failed = {}
    for measure in dict.fromkeys(c.measure for c in block.columns if c.measure.above == 0):
        own = [column.name for column in block.columns if column.measure == measure]
        ratios = values[own].div(usual[own]).median(axis=1)
        for subject, ratio in ratios[
            (ratios > _ANOTHER_UNIT) | (ratios < 1 / _ANOTHER_UNIT)
        ].items():
            reason = f"{measure.words} is {ratio:.2g} times the usual, so seems in another unit"
            failed[str(subject)] = Failure("another unit", reason)
    return failed


def finely_valued(values: pd.DataFrame) -> pd.Series:
    """Which columns are measurements. Strangers often agree in a category or a short scale."""
    return values.nunique() >= (values.count() / 2).clip(3, _FINE_VALUES)


def identifying(measures: pd.DataFrame, block: Block) -> pd.DataFrame:
    """The rows and columns, without gaps, by which one person can be told from another."""
    if block.essential:
        return measures[block.essential].dropna()
    values = measures[block.features].dropna(how="all")
    values = values.loc[:, finely_valued(values) & (values.notna().mean() >= _USUALLY_KNOWN)]
    return values.dropna() if values.shape[1] >= _TELLING_COLUMNS else values[:0]


def duplicated(features: pd.DataFrame, outcomes: pd.DataFrame) -> dict[str, Failure]:
    """One scan under several IDs would be on both sides of a split.

    The first ID stays if their outcomes agree; otherwise nobody knows whose scan it is.
    """
    failed = {}
    for rows in same_scans(features.to_numpy(float)):
        ids = list(features.index[rows])
        agree = bool((outcomes.loc[ids].nunique() <= 1).all())
        for subject in (s for s in ids if not (agree and person_of(s) == person_of(ids[0]))):
            if twin := next((s for s in ids if person_of(s) != person_of(subject)), None):
                reason = f"same features as {twin}" + ("" if agree else ", but another label")
                failed[subject] = Failure("identical features", reason)
    return failed


def robust_z(values: pd.DataFrame) -> pd.DataFrame:
    centred = values - values.median()
    spread = centred.abs().median() * _SD_PER_MAD
    return centred / spread.where(spread > 0)


def outliers(features: pd.DataFrame, similarity: pd.Series | None) -> pd.Series:
    """Who has a feature far from the median, or a map far less like the mean map than most."""
    unusual = robust_z(features).abs().gt(_OUTLIER_SD).any(axis=1)
    if similarity is None:
        return unusual
    return unusual | robust_z(similarity[features.index].to_frame()).iloc[:, 0].lt(-_OUTLIER_SD)


def family_keys(subjects: pd.DataFrame) -> pd.Series:
    """Of those who have a family. Its ID may be spelt in as many ways as a person's."""
    named = subjects.reindex(columns=["family"])["family"].dropna()
    return named.astype("str").map(match_key).astype("str")


def families(subjects: pd.DataFrame) -> list[pd.Index]:
    """The people of each. One that no test fold could hold is likely a code for no relatives."""
    people, found = len(set(map(person_of, subjects.index))), []
    for _, rows in subjects.groupby(family_keys(subjects)):
        found.append(members := rows.index.map(person_of).unique())
        if len(members) > max(10, people / 5):
            family = rows["family"].iloc[0]
            raise StudyError(
                f"{len(members)} of {people} people are in the family {family!r}, which is too "
                "many for relatives. If it stands for no relatives, say so in params.yaml, with "
                f"data.codes: {{family: {{{family}: n/a}}}}."
            )
    return found
