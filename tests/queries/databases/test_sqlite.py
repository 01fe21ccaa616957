import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest
from sqlalchemy import make_url

from impact_review.queries.errors import QueryFailed, SourceUnreachable
from impact_review.queries.run import Bindings, Source, run_query, run_unchecked

JUNE = Bindings(date(2026, 6, 1), date(2026, 6, 8), "Europe/Berlin")
MINUTE = timedelta(minutes=1)


def rows(source, sql, timeout=MINUTE):
    return run_query(source, sql, JUNE, timeout=timeout).rows


def test_dates_are_bound_as_sqlite_writes_them(sqlite):
    assert rows(sqlite.source, "SELECT :start, :end, :start_utc") == [
        ("2026-06-01", "2026-06-08", "2026-05-31 22:00:00")
    ]


@pytest.mark.parametrize(
    ("timestamp", "day"),
    [
        ("'2026-05-31 22:30:00'", "2026-06-01"),
        ("'2026-05-31T21:59:59.999Z'", "2026-05-31"),
        ("'2026-05-31T17:30:00-05:00'", "2026-06-01"),
        ("unixepoch('2026-05-31 22:30:00')", "2026-06-01"),
        ("strftime('%s', '2026-05-31 22:30:00')", "2026-06-01"),
        ("'2026-05-31'", "2026-05-31"),
        ("NULL", None),
    ],
)
def test_local_day_is_the_date_in_the_reviews_zone(sqlite, timestamp, day):
    assert rows(sqlite.source, f"SELECT local_day({timestamp})") == [(day,)]


def test_local_day_names_a_value_it_cannot_read(sqlite):
    with pytest.raises(QueryFailed, match=r"local_day.*'31/05/2026'"):
        rows(sqlite.source, "SELECT local_day('31/05/2026')")


def test_virtual_tables_can_be_read(sqlite):
    sqlite.execute("CREATE VIRTUAL TABLE notes USING fts5(body)")
    sqlite.execute("INSERT INTO notes VALUES ('invite sent')")
    assert rows(sqlite.source, "SELECT sum(value) FROM json_each('[1, 2, 3]')") == [(6,)]
    assert rows(sqlite.source, "SELECT count(*) FROM notes WHERE notes MATCH 'invite'") == [(1,)]


@pytest.mark.parametrize("sql", ["VACUUM INTO '{}'", "ATTACH '{}' AS other"])
def test_no_other_file_can_be_created(sqlite, tmp_path, sql):
    with pytest.raises(QueryFailed):
        run_unchecked(sqlite.source, sql.format(tmp_path / "copy.db"), JUNE, timeout=MINUTE)
    assert not (tmp_path / "copy.db").exists()


@pytest.mark.parametrize(
    "url", ["sqlite:///gone.db", "sqlite://gone.db", "sqlite:///file:gone.db?mode=rwc&uri=true"]
)
def test_a_missing_file_is_unreachable_and_is_not_created(tmp_path, monkeypatch, url):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SourceUnreachable, match="the file is missing"):
        rows(Source("warehouse", url), "SELECT 1")
    assert not (tmp_path / "gone.db").exists()


def test_a_locked_file_is_worth_retrying(sqlite):
    with closing(sqlite3.connect(make_url(sqlite.source.url).database)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        with pytest.raises(SourceUnreachable, match="locked"):
            rows(sqlite.source, "SELECT * FROM signups", timedelta(seconds=0.1))
