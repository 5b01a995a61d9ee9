import csv
import io
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adgraph.data.identity import Conventions
from adgraph.errors import StudyError
from adgraph.sources import limits
from adgraph.sources.tables.participants import read_participants

CLEAN = (
    "participant_id,diagnosis,age,sex,site,mmse\n"
    "007,AD,71.5,F,Zürich,21\n"
    "NA,NC,68.125,M,Leeds,n/a\n"
    "x3,,80,F,Zürich,26\n"
)
ROWS = list(csv.reader(io.StringIO(CLEAN)))
EXPECTED = pd.DataFrame(
    {
        "label": ["AD", "NC", None],
        "age": [71.5, 68.125, 80],
        "sex": ["F", "M", "F"],
        "site": ["Zürich", "Leeds", "Zürich"],
        "mmse": [21, None, 26],
    },
    index=pd.Index(["007", "NA", "x3"], name="participant_id"),
)
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("participants") / "people.csv"

    def read(content, label="diagnosis", columns=None, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_participants(path, label, columns or {}, **options)

    return read


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
    "wordy title": "Age sex site and diagnosis of each subject by id with mmse\n" + CLEAN,
    "title": "Participants\nSite:,Leeds; and others\n\n" + CLEAN,
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "headers": CLEAN.replace(
        ",".join(ROWS[0]), "Subject ID,DIAGNOSIS,Age (years),Gender,Site,MMSE"
    ),
    "letter case": CLEAN.replace("F,Zürich,26", "female,zürich,26").replace(",M,", ",m,"),
    "two files joined": CLEAN + CLEAN,
    "a row of means": CLEAN + "Mean,,73.2,,,23.5\n",
    "Excel 97 workbook": Path(__file__).with_name("participants.xls").read_bytes(),
    "workbook": workbook(notes=[["Subject"]], data=[["Study"], [], *ROWS]),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_ordinary_ways_of_saving_give_the_clean_result(read, content):
    pd.testing.assert_frame_equal(read(content), EXPECTED)


def test_numbers_in_a_workbook_become_plain_ids_and_labels(read):
    people = read(workbook(data=[["ID", "diagnosis", "age"], [12.0, 1.0, 70.125]]))
    assert people.to_dict("index") == {"12": {"label": "1", "age": 70.125}}


def test_asking_for_a_usual_column_changes_nothing(read):
    people = read("id,Gender,diagnosis\na,f,-\n", numeric=["mmse"], text=["sex", "label"])
    assert people.to_dict("records") == [{"label": "-", "sex": "F"}]


def test_a_table_of_ids_alone(read):
    assert list(read("participant_id\nsub 1\nsub 2\n", label=None).index) == ["sub 1", "sub 2"]


def test_the_users_own_headers_and_further_columns(read):
    people = read(
        "code;group;scanner;TIV;apoe;age\na;x;3T;1.500.000,5;34;71\n",
        "group",
        {"participant_id": "code", "site": "scanner", "head_size": "TIV"},
        numeric=["head_size"],
        text=["apoe"],
    )
    assert people.to_dict("records") == [
        {"label": "x", "age": 71, "site": "3T", "head_size": 1500000.5, "apoe": "34"}
    ]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "5.5"], [1234, 5.5]),
        (["1,234", "5,5"], [1.234, 5.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1 234", "1’234.5", "−2e3"], [1234, 1234.5, -2000]),
    ],
)
def test_other_cells_settle_what_a_comma_means(read, cells, values):
    text = "id;x\n" + "".join(f"s{i};{cell}\n" for i, cell in enumerate(cells))
    assert read(text, None, numeric=["x"])["x"].tolist() == values


@pytest.mark.parametrize("cells", [["1,234", "7"], ["1.234", "7"], ["1,234", "5.5", "5,5"]])
def test_a_number_with_two_readings_is_refused(read, cells):
    text = "id;x\n" + "".join(f"s{i};{cell}\n" for i, cell in enumerate(cells))
    with pytest.raises(StudyError, match=r"line 2: x is '1.234', which could mean 1\.234 or 1234"):
        read(text, None, numeric=["x"])


def test_head_size_is_a_number_in_any_unit(read):
    people = read('id,diagnosis,Head size\na,AD,"1,450,000"\nb,NC,n/a\n')
    assert people["head_size"].dropna().to_dict() == {"a": 1450000}


@pytest.mark.parametrize(("label", "columns"), [("dx", ["label", "age"]), ("group", ["age"])])
def test_an_optional_label_is_read_if_it_is_there(read, label, columns):
    assert list(read("id,dx,age\na,AD,70\n", label, label_optional=True)) == columns


def test_one_row_a_person(read):
    text = "id,session_id,diagnosis\na,ses-M12,AD\na,ses-M00,MCI\nb,ses-M00,NC\n"
    assert read(text)["label"].to_dict() == {"a": "MCI", "b": "NC"}
    assert read(text)["visit"].to_dict() == {"a": "bl", "b": "bl"}
    later = read(text, conventions=Conventions("M12"))
    assert later["label"].dropna().to_dict() == {"a": "AD"}
    assert later["problem"].dropna().to_dict() == {"b": "has no visit m12"}


REFUSED = {
    "none of the first 50 rows is a header": b"",
    "has a header but no rows": "id,diagnosis\n",
    "has no column 'diagnosis'. Its columns are id, dx": "id,dx\na,AD\n",
    "has no column of IDs": ",diagnosis\n0,AD\n1,NC\n",
    "line 2 has 7 cells where the header has 6": CLEAN.replace("71.5", "71,5"),
    "line 4 has 3 cells where the header has 6": CLEAN[: CLEAN.index("0,F")],
    "line 2 cannot be split into cells": CLEAN.replace("AD", '"AD'),
    "age on line 2 is '>89', which is not a number": CLEAN.replace("71.5", ">89"),
    "age on line 2 is 'inf'": CLEAN.replace("71.5", "inf"),
    "no ID on line 4": CLEAN.replace("x3", ""),
    r"same ID differ: 007 \(lines 2, 4\)": CLEAN.replace("x3", "007"),
    "007 and 7 count as the same person": CLEAN.replace("x3", "7"),
    r"a spreadsheet has rounded the IDs 1\.23E\+11": CLEAN.replace("x3", "1.23E+11"),
    "columns 3 .* and 6 .* mean the same but differ on line 2": CLEAN.replace("mmse", "age"),
    "is '2', where the file seems cut short": CLEAN + "x4,NC,7,F,L,30\nx5,NC,7,F,L,2",
    "sheet 'old', .* sheet 'new': each could be the table": workbook(old=ROWS, new=ROWS),
    "cannot be opened as an Excel workbook": workbook(data=ROWS)[:900],
}


@pytest.mark.parametrize(("message", "content"), REFUSED.items(), ids=REFUSED)
def test_what_is_ambiguous_or_damaged_is_named(read, message, content):
    with pytest.raises(StudyError, match=f"people.csv.*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("limit", "value", "content", "unit"),
    [
        ("TABLE_BYTES", 10, CLEAN, "bytes"),
        ("TABLE_BYTES", 10_000, workbook(data=ROWS), "bytes once unzipped"),
        ("TABLE_ROWS", 2, CLEAN, "rows"),
        ("TABLE_COLUMNS", 5, CLEAN, "columns"),
        ("TABLE_CELLS", 10, workbook(data=ROWS), "cells"),
        ("SUBJECTS", 2, CLEAN, "subjects"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_limits(read, monkeypatch, limit, value, content, unit):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(StudyError, match=f"has more than {value:,} {unit}, the most"):
        read(content)


@pytest.mark.parametrize(
    ("name", "label", "numeric"),
    [
        ("ixi/participants.tsv", "age_group", []),
        ("aomic/participants.tsv", None, []),
        ("enigma/cov.csv", "Dx", ["AO", "ICV"]),
    ],
)
def test_real_tables_are_read_as_written(real_data, name, label, numeric):
    people = read_participants(real_data / name, label, {}, numeric)
    written = pd.read_csv(real_data / name, sep="\t" if "tsv" in name else ",", dtype=str)
    written = written.set_index(written.columns[0]).sort_index()
    written = written.rename(columns={label: "label", "Age": "age", "Sex": "sex"})
    assert {"age", "sex", *numeric} <= set(people)
    pd.testing.assert_frame_equal(
        people, written[people.columns].astype(people.dtypes), check_names=False
    )


@SEEDED
@given(
    st.lists(st.floats(1, 120), min_size=1, max_size=4),
    st.text("ab,;\t\"'| é", min_size=1).map("x{}x".format),
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_whatever_is_written_is_read_back(read, ages, label, delimiter, mark, encoding):
    text = io.StringIO()
    rows = [[f"s{i}", label, repr(age).replace(".", mark)] for i, age in enumerate(ages)]
    csv.writer(text, delimiter=delimiter).writerows([["id", "diagnosis", "age"], *rows])
    people = read(text.getvalue().encode(encoding))
    assert people.to_dict("list") == {"label": [label] * len(ages), "age": ages}


@SEEDED
@given(st.sampled_from(list(SAVED)), st.floats(0, 1), st.integers(0, 9), st.binary(max_size=4))
def test_damage_never_gives_a_traceback(read, way, share, lost, noise):
    data = SAVED[way].encode() if isinstance(SAVED[way], str) else SAVED[way]
    at = int(share * len(data))
    try:
        people = read(data[:at] + noise + data[at + lost :])
    except StudyError as error:
        message = str(error)
    else:
        assert people.index.is_unique
        return
    assert "people.csv" in message
