"""The order in time of each person's rows."""

import pandas as pd

from adgraph.data.identity import baseline_visit
from adgraph.errors import StudyError, SubjectError
from adgraph.rows import person_of, visit_of_row
from adgraph.sources.tables.table import Table, some_of


def visit_numbers(table: Table, people: pd.DataFrame) -> pd.Series:
    """From 1, by the dates, or else the ages, or else the visits' names."""
    numbers: dict[str, int] = {}
    clocks = [people[name].dropna().to_dict() for name in ("date", "age") if name in people]
    for rows in people.groupby(person_of).groups.values():
        telling = (c for c in clocks if len({c[row] for row in rows if row in c}) == len(rows))
        clock = next(telling, None)
        try:
            order = sorted(rows, key=clock.__getitem__) if clock else _by_name(list(rows))
        except SubjectError:
            raise StudyError(
                f"{table.name}: nothing gives the order of the visits {some_of(rows)}. Give each "
                "row a date or an age, or number the visits alike, as in bl, m6 and m12."
            ) from None
        numbers |= {row: number for number, row in enumerate(order, 1)}
    return pd.Series(numbers)


def _by_name(rows: list[str]) -> list[str]:
    left = {visit_of_row(row): row for row in rows}
    return [left.pop(baseline_visit(left)) for _ in rows]
