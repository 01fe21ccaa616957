"""Saving a synthetic export, and querying its folder."""

from datetime import date, timedelta
from pathlib import Path

from openpyxl import Workbook

from impact_review.queries.run import Bindings, Source, run_query

IN_RANGE = "day >= :start AND day < :end"


def save(text, name="t.csv"):
    Path(name).write_text(text, encoding="utf-8")


def save_workbook(name, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)


def result(sql, options="", zone="UTC"):
    source = Source("exports", f"files:///{Path.cwd()}{options}")
    year = Bindings(date(2026, 1, 1), date(2027, 1, 1), zone)
    return run_query(source, sql, year, timeout=timedelta(seconds=60))


def read(sql, options="", zone="UTC"):
    return result(sql, options, zone).rows
