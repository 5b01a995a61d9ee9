"""A `stats` folder that holds given measures, laid out as FreeSurfer 7 writes it."""

from collections.abc import Mapping
from pathlib import Path

from adgraph.atlases.desikan import HEMISPHERES, PARCELS, SUBCORTICAL

_SEGMENT_IDS = (4, 10, 11, 12, 13, 17, 18, 26, 5, 43, 49, 50, 51, 52, 53, 54, 58, 44)


def write_subject(folder: Path, measures: Mapping[str, float]) -> None:
    """Curvatures and intensities, which nothing here reads, are the same for everyone."""
    stats = folder / "stats"
    stats.mkdir(parents=True, exist_ok=True)
    common = (
        "# simulated by adgraph: not a real person\n"
        "# cvs_version simulated\n"
        f"# subjectname {folder.name}\n"
        "# Measure EstimatedTotalIntraCranialVol, eTIV, Estimated Total Intracranial Volume, "
        f"{measures['eTIV']:.6f}, mm^3\n"
    )
    for hemisphere in HEMISPHERES:
        (stats / f"{hemisphere}.aparc.stats").write_text(_aparc(common, hemisphere, measures))
    (stats / "aseg.stats").write_text(_aseg(common, measures))


def _aparc(common: str, hemisphere: str, measures: Mapping[str, float]) -> str:
    text = (
        f"# Table of FreeSurfer cortical parcellation anatomical statistics\n{common}"
        f"# hemi {hemisphere}\n"
        f"# AnnotationFile ../label/{hemisphere}.aparc.annot\n"
        "# NTableCols 10\n"
        "# ColHeaders StructName NumVert SurfArea GrayVol ThickAvg ThickStd "
        "MeanCurv GausCurv FoldInd CurvInd\n"
    )
    for parcel in PARCELS:
        volume, thickness, spread, area = (
            measures[f"{hemisphere}_{parcel}_{kind}"]
            for kind in ("volume", "thickness", "thicknessstd", "area")
        )
        text += (
            f"{parcel:<40} {1.45 * area:5.0f} {area:6.0f} {volume:6.0f} {thickness:6.3f} "
            f"{spread:5.3f}     0.120     0.025       40     3.0\n"
        )
    return text


def _aseg(common: str, measures: Mapping[str, float]) -> str:
    text = (
        f"# Title Segmentation Statistics\n{common}"
        f"# NRows {len(SUBCORTICAL)}\n"
        "# NTableCols 10\n"
        "# ColHeaders  Index SegId NVoxels Volume_mm3 StructName "
        "normMean normStdDev normMin normMax normRange\n"
    )
    for index, (segment, name) in enumerate(zip(_SEGMENT_IDS, SUBCORTICAL, strict=True), 1):
        volume = measures[f"{name}_subcortical"]
        text += (
            f"{index:3} {segment:3} {volume:9.0f} {volume:10.1f}  {name:<30} "
            "70.0000     8.0000    30.0000   100.0000    70.0000\n"
        )
    return text
