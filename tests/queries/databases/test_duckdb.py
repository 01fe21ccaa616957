import subprocess
import sys
from datetime import date, timedelta

import pytest
from sqlalchemy import make_url

from impact_review.queries.errors import QueryFailed, SourceUnreachable
from impact_review.queries.run import Bindings, Source, run_query, run_unchecked

JUNE = Bindings(date(2026, 6, 1), date(2026, 6, 8), "Europe/Berlin")
MINUTE = timedelta(minutes=1)


@pytest.mark.parametrize(
    "sql", ["COPY signups TO 'out.csv'", "ATTACH 'out.db'", "SELECT * FROM read_csv('in.csv')"]
)
def test_no_other_file_can_be_read_or_created(duckdb, tmp_path, sql):
    (tmp_path / "in.csv").write_text("a\n1\n")
    with pytest.raises(QueryFailed):
        run_unchecked(duckdb.source, sql, JUNE, timeout=MINUTE)
    assert not list(tmp_path.glob("out.*"))


@pytest.mark.parametrize("url", ["duckdb:///gone.db", "duckdb://gone.db", "duckdb:///:memory:"])
def test_a_missing_file_is_unreachable_and_is_not_created(tmp_path, url):
    pytest.importorskip("duckdb")
    with pytest.raises(SourceUnreachable, match="the file is missing"):
        run_query(Source("warehouse", url), "SELECT 1", JUNE, timeout=MINUTE)
    assert not (tmp_path / "gone.db").exists()


def test_a_locked_file_is_worth_retrying(duckdb):
    code = (
        "import duckdb, sys; db = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-c", code, make_url(duckdb.source.url).database]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        with pytest.raises(SourceUnreachable, match="locked"):
            run_query(duckdb.source, "SELECT 1", JUNE, timeout=MINUTE)
    assert run_query(duckdb.source, "SELECT 1", JUNE, timeout=MINUTE).rows == [(1,)]
