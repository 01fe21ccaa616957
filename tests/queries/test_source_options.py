from datetime import date, timedelta
from pathlib import Path

import pytest

from impact_review import Settings
from impact_review.measurement.fetch import Fetcher
from impact_review.queries.errors import QueryFailed, SourceUnreachable
from impact_review.queries.run import Bindings, Source, run_query

JUNE = Bindings(date(2026, 6, 1), date(2026, 6, 8), "UTC")
MINUTE = timedelta(minutes=1)


def test_options_come_from_the_file_and_the_environment_and_are_not_shown(monkeypatch):
    Path("impact-review.toml").write_text(
        '[sources]\nMain = "sqlite://"\n[source_options.Main]\nport = 1\nssl = {ca = "hunter"}\n'
    )
    monkeypatch.setenv("IMPACT_REVIEW_SOURCE_OPTIONS__MAIN__PASSWORD", "1234")
    settings = Settings()
    fetcher = Fetcher.of(settings)
    source = fetcher.source("main")
    assert source.options == {"port": 1, "ssl": {"ca": "hunter"}, "password": "1234"}
    assert "hunter" not in f"{settings!r} {settings.model_dump_json()} {fetcher} {source}"


@pytest.mark.parametrize("name", ["postgres", "general"])
def test_an_option_reaches_the_driver_and_no_error(request, name):
    url = request.getfixturevalue(name).source.url
    source = Source("warehouse", url, {"application_name": "hunter"})
    sql = "SELECT current_setting('application_name')"
    assert run_query(source, sql, JUNE, timeout=MINUTE).rows == [("hunter",)]
    with pytest.raises(QueryFailed, match=r'integer: "\*\*\*"'):
        run_query(source, f"{sql}::int", JUNE, timeout=MINUTE)


def test_an_unknown_option_is_not_quoted(warehouse):
    source = Source("warehouse", warehouse.source.url, {"token": "hunter"})
    with pytest.raises(SourceUnreachable, match="source_options") as raised:
        run_query(source, "SELECT 1", JUNE, timeout=MINUTE)
    assert "hunter" not in str(raised.value)
