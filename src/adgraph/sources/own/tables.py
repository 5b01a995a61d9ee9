"""A block from any tables that have an ID, with numbers, categories and gaps."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from adgraph.data.block import Block, Measure, Origin
from adgraph.data.extraction import Extraction
from adgraph.data.identity import Conventions, match_key
from adgraph.errors import Problems, StudyError
from adgraph.sources.own.coding import Written, coded, origins_of
from adgraph.sources.own.columns import columns_of
from adgraph.sources.own.source import Table as Options
from adgraph.sources.tables import values
from adgraph.sources.tables.features import Reading, combine
from adgraph.sources.tables.id_columns import (
    FREESURFER_CORNER,
    Rows,
    decisions,
    names_the_row,
    read_rows,
)
from adgraph.sources.tables.numbers import Cell, read_numbers
from adgraph.sources.tables.participants import open_table
from adgraph.sources.tables.table import Table, header_key, some_of

_OUTCOME = re.compile(r"diagnosis(bl)?|dx(bl|change|curren)?|label|researchgroup")


@dataclass(frozen=True)
class _Opened:
    """`positions` has the predictors' places, by header."""

    table: Table
    rows: Rows
    positions: dict[str, int]


def read_predictors(
    paths: list[Path], options: Options, conventions: Conventions, held_out: Collection[str] = ()
) -> Extraction:
    """The tables may hold different people, or different columns of the same people."""
    opened = [_open(path, options, conventions) for path in paths]
    written, apart = defaultdict(list), set(map(match_key, held_out))
    for each in opened:
        for header, own in _written(each, apart).items():
            written[header].append(own)
    origins, notes = _origins(written, options), []
    if not origins and not (options.known and options.headers):
        wanted = some_of(_known_headers(options), 3)
        what = f"none of the model's columns ({wanted})" if wanted else "no column with values"
        raise StudyError(f"{some_of(paths)}: has {what} for the block {options.name}.")
    measure = Measure(options.name, options.name)
    columns = columns_of(origins, measure)
    readings, problems = [], Problems()
    for each in opened:
        cells: dict[str, dict[int, Cell]] = {}
        for column, origin in zip(columns, origins, strict=True):
            for own in written[origin.header]:
                if own.table is each.table:
                    with problems.gathered():
                        cells[column.name] = coded(own, origin, options.cells.codes)
        readings += [
            Reading(
                scan,
                f"{each.table.name}, line {line}",
                {n: cells[n][line] for n in cells if line in cells[n]},
                day=each.rows.days.get(line),
            )
            for line, scan in each.rows.scans.items()
        ]
    problems.stop_if_any()
    names = [column.name for column in columns]
    found = combine(readings, names, conventions, set(names))
    if censored := sum(own.censored for column in written.values() for own in column):
        notes.append(f"{censored} values such as >1700 or <8 are taken as that limit.")
    found.provenance["notes"] += notes
    found.provenance["left_out"] = [
        n for n in options.leave_out if any(_has(o.table, n) for o in opened)
    ]
    mri = options.mri or all(
        FREESURFER_CORNER.fullmatch(header_key(each.table.header[0])) for each in opened
    )
    return replace(found, block=Block(options.name, options.name, tuple(columns), mri))


def _has(table: Table, header: str) -> bool:
    return header_key(header) in map(header_key, table.header)


def _known_headers(options: Options) -> list[str]:
    columns = options.known.columns if options.known else ()
    return list(dict.fromkeys(column.origin.header for column in columns if column.origin))


def _open(path: Path, options: Options, conventions: Conventions) -> _Opened:
    named, wanted = options.cells.columns, _known_headers(options) or options.headers
    table = open_table(path, [*named.values(), *(wanted or ())], conventions)
    ids, visits = (
        table.find(named[key]) if key in named else None for key in ("participant_id", "visit")
    )
    rows = read_rows(table, ids, visits, dated=not options.headers)
    if wanted:
        found = {header: table.find(header) for header in wanted}
        positions = {header: at for header, at in found.items() if at is not None}
        if not options.known:
            _check_named(table, options, found, rows)
    else:
        positions = _all_predictors(table, options, rows)
    left_out = set(map(header_key, options.leave_out))
    positions = {name: at for name, at in positions.items() if header_key(name) not in left_out}
    codes = {header_key(column): names for column, names in options.cells.codes.items()}
    for header, position in positions.items():
        meanings = codes.get(header_key(header), {})
        values.decode(table, position, meanings, options.cells.missing_values)
    return _Opened(table, rows, positions)


def _check_named(table: Table, options: Options, found: dict[str, int | None], rows: Rows) -> None:
    for header, position in found.items():
        start = f"{table.name}: the block {options.name} names {header!r}, which is"
        if position is None:
            raise StudyError(f"{start} not among its columns ({some_of(table.header, 20)}).")
        if position in rows.columns:
            raise StudyError(
                f"{start} an ID or a visit. Take it out of data.blocks in params.yaml."
            )
        if header_key(header) in map(header_key, [options.label, *options.follow_up]):
            raise StudyError(f"{start} the outcome. Take it out of data.blocks in params.yaml.")


def _all_predictors(table: Table, options: Options, rows: Rows) -> dict[str, int]:
    places, unused = defaultdict(list), []
    outcomes = set(map(header_key, [options.label, *options.follow_up, *options.numbers]))
    for position, header in enumerate(table.header):
        key = header_key(header)
        outcome = key in outcomes or _OUTCOME.fullmatch(key)
        if outcome or names_the_row(header) or position in rows.columns:
            unused.append(header)
        else:
            places[header].append(position)
    if unused[1:]:
        decisions.debug(f"{table.name}: these columns are no predictors: {some_of(unused, 8)}.")
    return {header: table.one_of(own) for header, own in places.items()}


def _written(opened: _Opened, held_out: set[str]) -> dict[str, Written]:
    table, lines = opened.table, opened.rows.scans
    apart = frozenset(
        n for n, scan in lines.items() if held_out and match_key(scan.person) in held_out
    )
    numbers = read_numbers(table, opened.positions.values(), censored=True)
    return {
        header: Written(
            table,
            header,
            {line: scan.person for line, scan in lines.items()},
            {line: table.rows[line][at].strip() for line in lines},
            {
                line: cell
                for line, cell in zip(table.rows, numbers[at], strict=True)
                if line in lines
            },
            apart,
        )
        for header, at in opened.positions.items()
    }


def _origins(written: dict[str, list[Written]], options: Options) -> list[Origin]:
    """New subjects' columns are coded as the model's were."""
    if options.known:
        known = (column.origin for column in options.known.columns)
        return [origin for origin in known if origin and origin.header in written]
    origins, problems = [], Problems()
    for own in written.values():
        with problems.gathered():
            origins += origins_of([each.in_training() for each in own])
    problems.stop_if_any()
    return origins
