"""Volume, thickness and area in any parcellation for which FreeSurfer has written statistics."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from adgraph.atlases.desikan import HEMISPHERES
from adgraph.data.block import Block, Column
from adgraph.data.extraction import Extraction
from adgraph.data.identity import Conventions
from adgraph.errors import StudyError, SubjectError
from adgraph.sources.freesurfer import stats
from adgraph.sources.freesurfer.files import Subject, find_sources
from adgraph.sources.freesurfer.layout import HEAD_SIZE, MEASURES, head_size_column
from adgraph.sources.own.columns import located
from adgraph.sources.own.source import Parcellation
from adgraph.sources.tables.features import Reading, combine
from adgraph.sources.tables.numbers import Cell
from adgraph.sources.tables.table import some_of

_HEADERS = {kind: stats.CORTICAL_HEADERS[kind] for kind in ("volume", "thickness", "area")}
_NO_CORTEX = re.compile(r"unknown|medial.?wall|corpuscallosum|\?\?\?", re.IGNORECASE)


def read_parcellation(
    paths: list[Path], options: Parcellation, conventions: Conventions
) -> Extraction:
    """A small parcel may have no vertex in someone's brain, which leaves a gap."""
    sources = find_sources(paths, conventions.id_pattern)
    readings = [_reading(each, options.annotation) for own in sources for each in own.subjects]
    counts = Counter(name for reading in readings for name in reading.values if name != HEAD_SIZE)
    if not counts:
        raise StudyError(
            f"{some_of(paths)}: no subject has stats/lh.{options.annotation}.stats and its right "
            "side. Make them with mris_anatomical_stats, or correct data.parcellations in "
            "params.yaml. A table of aparcstats2table goes to --table."
        )
    columns = [c for kind in _HEADERS for c in located(_columns(list(counts), kind, options.name))]
    names = [column.name for column in columns]
    found = combine(readings, [HEAD_SIZE, *names], conventions, set(names))
    columns.append(head_size_column(options.head_size_litres))
    return replace(found, block=Block(options.name, options.name, tuple(columns)))


def _reading(subject: Subject, annotation: str) -> Reading:
    """A failure stands in the head size, which nobody can do without."""
    values: dict[str, Cell] = {}
    aseg, texts = subject.stats / "aseg.stats", []
    try:
        texts += [stats.read_stats(aseg)] if aseg.name in subject.files else []
        for side in HEMISPHERES:
            path = subject.stats / f"{side}.{annotation}.stats"
            texts.append(stats.read_stats(path, side))
            values |= {
                f"{side}_{parcel}_{kind}": stats.number(path, parcel, row[header])
                for parcel, row in stats.stats_rows(path, texts[-1], _HEADERS.values()).items()
                for kind, header in _HEADERS.items()
                if not _NO_CORTEX.search(parcel)
            }
        values[HEAD_SIZE] = stats.head_size(subject, texts)
    except SubjectError as error:
        values = {HEAD_SIZE: str(error)}
    return Reading(subject.scan, str(subject.stats), values, stats.software(subject, texts))


def _columns(names: list[str], kind: str, block: str) -> list[Column]:
    usual, sides = MEASURES[kind], {"lh": ("Left", "rh"), "rh": ("Right", "lh")}
    measure = replace(usual, block=f"{block}_{kind}", words=f"{block} {usual.words}")
    columns = []
    for name in (name for name in names if name.endswith(f"_{kind}")):
        side, other = sides[name[:2]]
        label = f"{side} {name[3:].removesuffix(f'_{kind}')} ({measure.words})"
        homologue = other + name[2:] if other + name[2:] in names else None
        columns.append(Column(name, label, measure, homologue=homologue, optional=True))
    return columns
