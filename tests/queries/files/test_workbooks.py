"""Each sheet of an .xlsx file is a table."""

from datetime import date, datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from impact_review.queries.errors import QueryFailed
from impact_review.queries.files import folder
from tests.queries.files.folders import read, save, save_workbook


def test_dates_and_numbers_are_as_they_are_stored_whatever_the_options_say():
    at = datetime.fromisoformat("2026-03-04 09:30")
    save_workbook("t.xlsx", Sheet1=[["day", "at", "n", "ok"], [date(2026, 3, 4), at, 1.554, True]])
    for options in ("", "?decimal=comma&dates=month-first"):
        assert read("SELECT * FROM t", options) == [(date(2026, 3, 4), at, 1.554, True)]


def test_a_formula_gives_its_stored_value():
    save_workbook("unsaved.xlsx", A=[["n", "twice"], [21, "=A2*2"]])
    with ZipFile("unsaved.xlsx") as unsaved, ZipFile("saved.xlsx", "w") as saved:
        for name in unsaved.namelist():
            stored = unsaved.read(name).replace(b"<v />", b"<v></v>")
            saved.writestr(name, stored.replace(b"<v></v>", b"<v>42</v>"))
    assert read("SELECT sum(twice) FROM saved") == [(21 * 2,)]
    with pytest.raises(QueryFailed, match=r'"twice" holds no values.* open the workbook and save'):
        read("SELECT n, sum(twice) FROM unsaved GROUP BY 1")


def test_a_formulas_error_is_not_taken_for_an_empty_cell():
    save_workbook("t.xlsx", A=[["n"], [1], [2], ["#DIV/0!"]])
    with pytest.raises(QueryFailed, match=r'sheet "A" of t\.xlsx, column "n" holds "#DIV/0!"'):
        read("SELECT sum(n) FROM t")


def test_a_sheet_goes_by_its_name_and_a_csv_file_keeps_its_own():
    save("n\n1\n", "orders.csv")
    save_workbook("orders.xlsx", Orders=[["n"], [2]], Übersicht=[["n"], [3]], Both=[["n"], [4]])
    save_workbook("other.xlsx", Both=[["n"], [5]])
    save("not a workbook", "broken.xlsx")
    tables = {"orders": 1, "orders_orders": 2, "Übersicht": 3, "orders_both": 4, "other": 5}
    assert {name: read(f"SELECT n FROM {name}")[0][0] for name in tables} == tables
    with pytest.raises(QueryFailed, match='Write "orders_Both" or "other_Both"'):
        read('SELECT n FROM "both"')
    with pytest.raises(QueryFailed, match=r"In broken\.xlsx, the content is not a whole Excel"):
        read("SELECT n FROM broken")


def test_a_workbook_that_is_saved_again_is_read_again():
    for n in (1, 2):
        save_workbook("t.xlsx", A=[["n"], [n]])
        assert read("SELECT n FROM t") == [(n,)]


def test_one_that_unpacks_past_the_limit_is_refused_unopened(monkeypatch):
    monkeypatch.setattr(folder, "MAX_FILE_BYTES", 1_000_000)
    with ZipFile("t.xlsx", "w", ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 3_000_000)
    with pytest.raises(QueryFailed, match=r"3 MB in t\.xlsx once unpacked, over the limit of 1 MB"):
        read("SELECT * FROM t")
