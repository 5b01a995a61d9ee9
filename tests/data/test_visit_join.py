import numpy as np
import pandas as pd
import pytest

from adgraph.data.block import Block, Measure, Origin
from adgraph.data.extraction import Extraction
from adgraph.data.guards import screened
from adgraph.data.visit_join import at_visits
from adgraph.errors import StudyError
from adgraph.files import read_tsv, write_tsv
from adgraph.params import Predictors
from adgraph.sources.own.columns import columns_of
from tests.data.people import followed, with_block, with_values

PEOPLE = pd.DataFrame(
    {"date": ["2020-01-01", "2021-01-01", "2022-01-01"], "visit_number": [1, 2, 3]},
    ["sub-01 @ bl", "sub-01 @ m12", "sub-01 @ m24"],
)


def joined(rows, dates=None, mri=False, people=PEOPLE):
    """Each row's value is its number, from 1. A row that gets none has 0."""
    block = Block("b", "b", tuple(columns_of([Origin("x")], Measure("b", "b"))), mri)
    found = Extraction(pd.DataFrame({"x": np.arange(len(rows)) + 1.0}, rows), dates=dates or {})
    return list(
        at_visits(found, block, people, 90).features["x"].reindex(people.index, fill_value=0)
    )


def test_by_name_however_the_person_is_spelled():
    assert joined(["01 @ m24", "01 @ sc", "01 @ m6"]) == [2, 0, 1]


def test_by_the_nearest_date_within_the_window():
    days = ["2020-03-01", "2019-12-20", "2021-04-02", "20211101"]
    assert joined([f"01 @ {day}" for day in days]) == [2, 0, 4]


def test_a_name_does_not_let_in_what_was_measured_long_after():
    assert joined(["01 @ bl", "01 @ m12"], {"01 @ bl": "2020-11-20"}) == [0, 2, 0]
    assert joined(["01 @ bl"], {"01 @ bl": "2020-11-20"}) == [0, 1, 0]
    assert joined(["01"], {"01": "2022-02-01"}) == [0, 0, 1]


def test_what_names_no_time_is_of_the_first_visit_and_holds_on_unless_it_is_a_scan():
    assert joined(["01"]) == [1, 1, 1]
    assert joined(["01"], mri=True) == [1, 0, 0]


@pytest.mark.parametrize("mri", [False, True])
def test_a_row_whose_date_is_blank_among_dated_ones_joins_no_visit(mri):
    assert joined(["01 @ 2021-01-05", "01"], mri=mri) == [0, 1, 0]
    assert joined(["02 @ 2021-01-05", "01"], mri=mri) == [0, 0, 0]


def test_a_row_without_a_visit_takes_the_first():
    assert joined(["01 @ m12", "01 @ bl"], people=pd.DataFrame(index=["sub-01"])) == [2]


def test_files_give_the_person_and_the_visit_a_column_each(tmp_path):
    table = pd.DataFrame({"x": [1, 2]}, pd.Index(["01", "01 @ 02"], name="participant_id"))
    write_tsv(table, tmp_path / "t.tsv")
    assert (tmp_path / "t.tsv").read_text() == "participant_id\tat_visit\tx\n01\t\t1\n01\t02\t2\n"
    pd.testing.assert_frame_equal(read_tsv(tmp_path / "t.tsv"), table.reset_index())


def test_a_time_an_event_or_a_number_in_disguise_is_refused():
    task = followed()[0]
    years, (a, b) = task.outcome.values, np.random.default_rng(0).normal(size=(2, 200))
    for own, columns, name in (
        (task, {"days": np.where(task.outcome.happened, 365 * years, np.nan)}, "days"),
        (task, {"last_age": task.covariates["age"] + years, "a": a}, "last_age"),
        (task, {"last_age": (task.covariates["age"] + years).round().where(a < 1)}, "last_age"),
        (
            task,
            {"last_age": task.covariates["age"] + years}
            | {f"x{k}": np.roll(a, k) for k in range(60)},
            "last_age",
        ),
        (task, {"final": task.outcome.labels + 1}, "final"),
        (with_values(task, values=2 * a + b), {"a": a, "b": b}, "a"),
    ):
        with pytest.raises(StudyError, match=f"column '{name}'.*in disguise"):
            screened(with_block(own, "own", **columns), "t", Predictors())
    honest = with_block(task, "own", mmse=years + 2 * a, b=b)
    assert len(screened(honest, "t", Predictors())[0].columns) == 22
