import time
from datetime import date, timedelta

import pytest
from sqlalchemy import make_url

from impact_review.queries.errors import QueryFailed
from impact_review.queries.run import Bindings, Source, run_query, run_unchecked

JUNE = Bindings(date(2026, 6, 1), date(2026, 6, 8), "Europe/Berlin")
MINUTE = timedelta(minutes=1)


def test_the_server_holds_the_time_out_and_the_read_only_flag(mariadb):
    sql = "SELECT @@max_statement_time, @@tx_read_only"
    assert run_unchecked(mariadb.source, sql, JUNE, timeout=MINUTE).rows == [(60, 1)]


def test_a_long_recursion_is_not_cut_short(mariadb):
    sql = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
             SELECT max(i) FROM n"""
    assert run_query(mariadb.source, sql, JUNE, timeout=MINUTE).rows == [(2000,)]


def test_the_deadline_holds_when_no_kill_can_be_sent(mariadb, monkeypatch):
    session = "impact_review.queries.databases.mysql.MysqlSession"
    monkeypatch.setattr(f"{session}.interrupt", lambda self: None)
    monkeypatch.setattr(f"{session}._limits", lambda self, request: "max_statement_time = 20")
    started = time.monotonic()
    with pytest.raises(QueryFailed, match=r"timed out after 0\.5 s and may still be running"):
        run_query(mariadb.source, "SELECT sleep(20)", JUNE, timeout=timedelta(seconds=0.5))
    assert time.monotonic() - started < 10


def test_a_select_only_account_can_read_and_cannot_write_a_file(mariadb, tmp_path):
    url = make_url(mariadb.source.url).set(drivername="mysql", username="reader", password="pä€")
    mariadb.execute(f"GRANT SELECT ON {url.database}.* TO reader@localhost IDENTIFIED BY 'pä€'")
    source = Source("warehouse", url.render_as_string(hide_password=False))
    assert run_query(source, "SELECT count(*) FROM signups", JUNE, timeout=MINUTE).rows == [(2,)]
    sql = f"SELECT 1 /*!50000 INTO OUTFILE '{tmp_path / 'out'}' */"
    with pytest.raises(QueryFailed, match="denied"):
        run_unchecked(source, sql, JUNE, timeout=MINUTE)
    assert not (tmp_path / "out").exists()
