"""Which subjects' features cannot be right, and which are merely unusual."""

from collections.abc import Sequence

import pandas as pd

_MM3_PER_LITRE = 1e6
_THICKEST_MM = 10
_OUTLIER_SD = 5
_SD_PER_MAD = 1.4826


def implausible(
    features: pd.DataFrame, head_size_litres: Sequence[float]
) -> dict[str, tuple[str, str]]:
    """A category and a reason for each subject whose processing has evidently failed."""
    failed = {}
    regions = features.drop(columns="eTIV", errors="ignore")
    empty = regions.le(0)
    for subject, row in empty[empty.any(axis=1)].iterrows():
        failed[str(subject)] = ("empty region", f"{row.idxmax()} is not above 0")
    # A spreadsheet that takes the point for a thousands separator turns 2.307 mm into 2307.
    too_thick = features.filter(regex="_thickness$").gt(_THICKEST_MM)
    for subject, row in too_thick[too_thick.any(axis=1)].iterrows():
        failed[str(subject)] = (
            "implausible thickness",
            f"{row.idxmax()} is over {_THICKEST_MM} mm",
        )
    if "eTIV" in features:
        low, high = head_size_litres
        litres = features["eTIV"] / _MM3_PER_LITRE
        for subject, size in litres[~litres.between(low, high)].items():
            reason = f"head size of {size:.3g} litres is outside {low} to {high}"
            failed[str(subject)] = ("implausible head size", reason)
    return failed


def implausible_head_sizes(sizes: pd.Series, usual: float) -> dict[str, tuple[str, str]]:
    """For a participants table's head sizes, whose unit is unknown."""
    reason = f"head_size is missing, or not within a factor of 2 of the usual {usual:g}"
    wrong = sizes.index[~(sizes.between(usual / 2, usual * 2) & sizes.gt(0))]
    return dict.fromkeys(wrong, ("implausible head size", reason))


def duplicated(features: pd.DataFrame, labels: pd.Series) -> dict[str, tuple[str, str]]:
    """One scan under several IDs would be on both sides of a split.

    The first ID stays if their labels agree; otherwise nobody knows whose scan it is.
    """
    if features.columns.empty:
        return {}
    failed = {}
    copies = features[features.duplicated(keep=False)]
    for _, group in copies.groupby(list(copies.columns)):
        ids = list(group.index)
        agree = labels[ids].nunique() == 1
        for subject in ids[agree:]:
            twin = next(other for other in ids if other != subject)
            reason = f"same features as {twin}" + ("" if agree else ", but another label")
            failed[subject] = ("identical features", reason)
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
